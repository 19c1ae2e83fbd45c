"""What is asked of an evaluation, and what can come of it."""

from typing import Any, Literal, NamedTuple, Protocol, TypeGuard

import attrs


class Job(NamedTuple):
    """One evaluation to make. It names its case by position, so that it stays small on its way to a worker."""

    hypothesis: Any
    subdomain: str
    position: int
    seed: int
    cap: float | None = None


@attrs.frozen(kw_only=True)
class Failure:
    """An evaluation that gave no usable number. `cap` is the one that the search ran it under, if any."""

    kind: Literal["raised", "invalid", "timed out", "crashed", "out of memory"]
    detail: str
    cap: float | None = None

    @property
    def summary(self) -> str:
        """One line: of a traceback, the last."""
        last = self.detail.strip().rpartition("\n")[2][:200]
        return f"{self.kind} ({last})" if last else self.kind


@attrs.frozen(kw_only=True)
class Censored:
    """A run that reached its cap. Its result is known only to be `bound` or more; `cost` is what it used."""

    bound: float
    cost: float


Observation = float | tuple[float, ...] | Censored | Failure
"""What an evaluation showed. A value is the objective or, with constraints, the objective and then each of those.

Values are bare numbers, since a run may hold millions of them.
"""


class Recorder(Protocol):
    """Stands in for a hypothesis during one evaluation, and records what happens."""

    def trace(self) -> bytes:
        """What it has recorded."""


class Recording(Protocol):
    """A hypothesis that records its runs. It only explores, so it is never a finalist."""

    def start_recording(self, seed: int) -> Recorder:
        """The object that `evaluate` receives for one run."""


def is_recording(hypothesis: Any) -> TypeGuard[Recording]:
    """Whether its class has `start_recording`. A proxy that answers to every name does not count."""
    return hasattr(hypothesis, "start_recording") and hasattr(type(hypothesis), "start_recording")


@attrs.frozen
class Traced:
    """An observation of a recording hypothesis, with what it recorded."""

    observation: Observation
    trace: bytes


Measurement = Observation | Traced
"""What an executor hands back for a job."""


def cost_of(observation: Observation) -> float:
    """What an evaluation is known to have cost. For a failure that is its cap, or zero if it had none."""
    if isinstance(observation, Failure):
        return observation.cap or 0.0
    if isinstance(observation, Censored):
        return observation.cost
    return max(observation[0] if isinstance(observation, tuple) else observation, 0.0)

"""What is asked of an evaluation, and what can come of it."""

from typing import Any, Literal, NamedTuple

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
    """An evaluation that gave no usable number."""

    kind: Literal["raised", "invalid", "timed out", "crashed", "out of memory"]
    detail: str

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


@attrs.frozen
class Traced:
    """An observation of a recording hypothesis, with what it recorded."""

    observation: Observation
    trace: bytes


Measurement = Observation | Traced
"""What an executor hands back for a job."""


def cost_of(observation: Observation) -> float:
    """What an evaluation adds to the total cost. That of a failure is not known."""
    if isinstance(observation, Failure):
        return 0.0
    if isinstance(observation, Censored):
        return observation.cost
    return max(observation[0] if isinstance(observation, tuple) else observation, 0.0)

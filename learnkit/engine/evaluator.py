"""One call of the user's `evaluate`, and what can come of it."""

import math
import traceback
from collections.abc import Mapping
from typing import Any, Literal

import attrs

from learnkit.engine.problem import Problem, takes_seed
from learnkit.errors import LearnkitError


@attrs.frozen
class Outcome:
    """A result together with how it came about: an episode, or a proof."""

    value: Any
    trace: Any = None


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


Job = tuple[Any, str, int, int]
"""A hypothesis, a subdomain, the position of a case in that subdomain, and a seed."""

Measurement = float | tuple[float, ...] | Failure
"""The objective; or, where there are constraints, the objective and then each constrained measure."""


class Evaluator:
    """Runs jobs. It holds the cases, so a worker receives them once and jobs stay small."""

    def __init__(self, problem: Problem) -> None:
        self._evaluate = problem.evaluate
        self._subdomains = dict(problem.subdomains)
        self._objective = problem.objective
        self._constraints = tuple(problem.constraints)
        self._seeded = takes_seed(problem.evaluate)
        self._made: tuple[str, int, Any] = ("", -1, None)

    def __call__(self, job: Job) -> Measurement:
        """Evaluate. Only a fault of the problem itself raises, as a `LearnkitError`."""
        hypothesis, subdomain, position, seed = job
        return self.measure(hypothesis, self.case(subdomain, position), seed)

    def measure(self, hypothesis: Any, case: Any, seed: int) -> Measurement:
        try:
            returned = self.call(hypothesis, case, seed)
        except TimeoutError as error:
            return Failure(kind="timed out", detail=str(error))
        except (Exception, SystemExit) as error:
            return Failure(kind="out of memory" if isinstance(error, MemoryError) else "raised", detail=_trace(error))
        return self.read(returned)

    def call(self, hypothesis: Any, case: Any, seed: int) -> Any:
        return self._evaluate(hypothesis, case, seed=seed) if self._seeded else self._evaluate(hypothesis, case)

    def case(self, subdomain: str, position: int) -> Any:
        """Look a case up, or make it. Jobs come case by case, so remembering the last one made is enough."""
        source = self._subdomains[subdomain]
        if not callable(source):
            return source[position]
        made_in, made_at, case = self._made
        if made_at != position or made_in != subdomain:
            try:
                case = source(position)
            except Exception as error:
                raise LearnkitError(
                    f"Subdomain {subdomain!r} could not make case {position}: {error!r}. "
                    "A function must give a case for every index from 0 up; give a list if there are only so many."
                ) from error
            self._made = (subdomain, position, case)
        return case

    def read(self, returned: Any) -> Measurement:
        """Turn whatever `evaluate` returned into a measurement."""
        if type(returned) is float and not self._constraints and math.isfinite(returned):
            return returned
        if isinstance(returned, Failure):  # as external programs report theirs
            return returned
        value = returned.value if isinstance(returned, Outcome) else returned
        if isinstance(value, Mapping):
            numbers = [_number(value[name]) for name in self._names(value)]
        else:
            numbers = [_number(value)]
            if self._constraints and numbers != [None]:
                raise LearnkitError("The problem has constraints, so evaluate must return a mapping of measures.")
        finite = [number for number in numbers if number is not None]
        if len(finite) < len(numbers):
            return Failure(kind="invalid", detail=f"evaluate returned {value!r:.200}, expected a finite number.")
        return tuple(finite) if self._constraints else finite[0]

    def _names(self, measures: Mapping[str, Any]) -> list[Any]:
        if self._objective is None:
            raise LearnkitError(f"evaluate returned the measures {list(measures)}. Set objective= to one of them.")
        names = [self._objective, *self._constraints]
        if missing := [name for name in names if name not in measures]:
            raise LearnkitError(f"evaluate returned the measures {list(measures)}, but the problem names {missing}.")
        return names


def _trace(error: BaseException) -> str:
    """The traceback from `evaluate` down, without the frames of this module."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals is globals():
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames))


def _number(value: Any) -> float | None:
    if isinstance(value, str | bytes):
        return None
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None

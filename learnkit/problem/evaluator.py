"""One call of the user's `evaluate`, and how its answer is read."""

import asyncio
import inspect
import math
import traceback
from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from learnkit.errors import LearnkitError
from learnkit.problem import event_loop
from learnkit.problem.jobs import Censored, Failure, Job, Measurement, Observation, Traced, is_recording
from learnkit.problem.problem import Problem, has_seed_parameter
from learnkit.problem.secrets import remember_secrets, without_secrets
from learnkit.problem.snapshot import Snapshot

_FAULTS = (Exception, SystemExit, asyncio.CancelledError)  # These fail one evaluation. Ctrl-C ends the run.
_CHECKED = 8  # The first so many evaluations in each subdomain are checked for a change to their case.


@attrs.frozen
class Outcome:
    """A result together with how it came about. `evaluate` may return one in place of a number.

    Attributes:
        value: a number, or a mapping of measures.
        trace: an episode or a proof, which `Lab.run` hands to the strategy.
    """

    value: Any
    trace: Any = None


class Evaluator:
    """Runs jobs. It holds the cases, so a worker receives them once and jobs stay small."""

    def __init__(self, problem: Problem) -> None:
        self._evaluate: Any = problem.evaluate
        self._subdomains = dict(problem.subdomains)
        self._objective = problem.objective
        self._constraints = tuple(problem.constraints)
        self._seeded = has_seed_parameter(problem.evaluate)
        self._capping = problem.capping
        self._plain = not (self._seeded or self._capping)
        self._made: tuple[str, int, Any] = ("", -1, None)
        self._checks_left = dict.fromkeys(self._subdomains, _CHECKED)
        remember_secrets()
        self.is_async = any(map(inspect.iscoroutinefunction, (self._evaluate, type(self._evaluate).__call__)))

    def __call__(self, job: Job) -> Measurement:
        """Evaluate. Only a fault of the problem itself raises, as a `LearnkitError`."""
        hypothesis, subdomain, position, seed, cap = job
        case = self.case(subdomain, position)
        if self._checks_left[subdomain] <= 0 and not is_recording(hypothesis):  # The usual way, kept short for speed.
            return self.measure(hypothesis, case, seed, cap)
        snapshot = self._snapshot(subdomain, case)
        recorder = recording(hypothesis, seed)
        observation = self.measure(recorder, case, seed, cap)
        _check_unchanged(snapshot, subdomain)
        return traced(observation, hypothesis, recorder)

    async def call_async(self, job: Job) -> Measurement:
        """As calling the evaluator, for an `async` evaluate in a running loop. Cancelling the task is no failure."""
        case = self.case(job.subdomain, job.position)
        snapshot = self._snapshot(job.subdomain, case)
        recorder = recording(job.hypothesis, job.seed)
        try:
            returned = await self._begin(recorder, case, job.seed, job.cap)
        except _FAULTS as error:
            if isinstance(error, asyncio.CancelledError) and (task := asyncio.current_task()) and task.cancelling():
                raise
            returned = _failure(error)
        _check_unchanged(snapshot, job.subdomain)
        return traced(self.read(returned, job.cap), job.hypothesis, recorder)

    def measure(self, hypothesis: Any, case: Any, seed: int, cap: float | None = None) -> Observation:
        try:
            # This does what `call` does. A cheap evaluate would notice the time of the further calls.
            returned = self._evaluate(hypothesis, case) if self._plain else self._begin(hypothesis, case, seed, cap)
            if type(returned) is not float:
                returned = _awaited(returned)
        except _FAULTS as error:
            return _failure(error)
        if type(returned) is float and cap is None and not self._constraints and math.isfinite(returned):
            return returned
        return self.read(returned, cap)

    def call(self, hypothesis: Any, case: Any, seed: int, cap: float | None = None) -> Any:
        """What `evaluate` returns, or raises."""
        return _awaited(self._begin(hypothesis, case, seed, cap))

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

    def read(self, returned: Any, cap: float | None = None) -> Observation:
        """Turn whatever `evaluate` returned into an observation."""
        if isinstance(returned, Failure):  # External programs report their failures so.
            return attrs.evolve(returned, detail=without_secrets(returned.detail))
        value = returned.value if isinstance(returned, Outcome) else returned
        several = isinstance(value, Mapping)
        objective = _number(self._pick(value, self._objective) if several else value)
        if cap is not None and objective >= cap:
            return Censored(bound=cap, cost=objective if objective < math.inf else cap)
        if self._constraints and not several and math.isfinite(objective):
            raise LearnkitError("The problem has constraints, so evaluate must return a mapping of measures.")
        numbers = (objective, *(_number(self._pick(value, name)) for name in self._constraints if several))
        if not all(map(math.isfinite, numbers)):
            shown = without_secrets(repr(value))[:200]
            return Failure(kind="invalid", detail=f"evaluate returned {shown}, expected a finite number.")
        return numbers if self._constraints else objective

    def _snapshot(self, subdomain: str, case: Any) -> Snapshot | None:
        """A snapshot of the case, if this is among the first evaluations of its subdomain."""
        if self._checks_left[subdomain] <= 0:
            return None
        self._checks_left[subdomain] -= 1
        return Snapshot(case)

    def _begin(self, hypothesis: Any, case: Any, seed: int, cap: float | None) -> Any:
        keywords: dict[str, Any] = {}
        if self._seeded:
            keywords["seed"] = seed
        if self._capping:
            keywords["cap"] = cap
        return self._evaluate(hypothesis, case, **keywords)

    def _pick(self, measures: Mapping[str, Any], name: str | None) -> Any:
        if name is None:
            raise LearnkitError(f"evaluate returned the measures {list(measures)}. Set objective= to one of them.")
        if name not in measures:
            raise LearnkitError(f"evaluate returned the measures {list(measures)}, but the problem names {name!r}.")
        return measures[name]


def recording(hypothesis: Any, seed: int) -> Any:
    """What `evaluate` is given: the hypothesis or, if it records its runs, a recorder for this one run."""
    return hypothesis.start_recording(seed) if is_recording(hypothesis) else hypothesis


def traced(observation: Observation, hypothesis: Any, recorder: Any) -> Measurement:
    """The observation, with the trace of the run if one was recorded."""
    if recorder is hypothesis or isinstance(observation, Failure):
        return observation
    return Traced(observation, recorder.trace())


def _awaited(returned: Any) -> Any:
    return event_loop.wait_for(returned) if inspect.isawaitable(returned) else returned


def _check_unchanged(snapshot: Snapshot | None, subdomain: str) -> None:
    if snapshot and (part := snapshot.changed_part()):
        raise LearnkitError(
            f"evaluate changes its case: it modified a {part} of a case in subdomain {subdomain!r}. Later hypotheses "
            "would meet the changed case, so the comparison would be unfair. Work on a copy, such as "
            "copy.deepcopy(case). If the change is only a cache, begin the attribute's name with an underscore."
        )


def _failure(error: BaseException) -> Failure:
    """With the traceback from `evaluate` down, without the frames of this module."""
    cause: BaseException | None = error
    while isinstance(cause, SystemError):  # Compiled code, such as numba's, reports Ctrl-C as the cause of this.
        cause = cause.__cause__
    if isinstance(cause, KeyboardInterrupt):
        raise cause
    if isinstance(error, TimeoutError):
        return Failure(kind="timed out", detail=without_secrets(str(error)))
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals is globals():
        frames = frames.tb_next
    detail = without_secrets("".join(traceback.format_exception(type(error), error, frames)))
    return Failure(kind="out of memory" if isinstance(error, MemoryError) else "raised", detail=detail)


def _number(value: Any) -> float:
    """NaN for whatever is no number. An array or a tensor of one element counts as that element."""
    try:
        if hasattr(value, "item") and not np.ma.is_masked(value):
            value = value.item()
        return math.nan if isinstance(value, str | bytes | np.ma.MaskedArray) else float(value)
    except _FAULTS:
        return math.nan

"""What the engine asks of an executor, and the simplest one."""

import math
import time
from collections.abc import Iterator, Sequence
from typing import Protocol

import attrs

from learnkit.problem.evaluator import Evaluator
from learnkit.problem.jobs import Failure, Job, Measurement


class Executor(Protocol):
    @property
    def width(self) -> int:
        """How many jobs can run at once."""

    def run(self, jobs: Sequence[Job], deadline: float) -> Iterator[tuple[int, Measurement]]:
        """Yield each job's index and measurement soon after it is known, in any order.

        No job starts after `deadline`, a `time.monotonic()` value or infinity. A job that hangs or crashes yields a
        `Failure`. A `LearnkitError` from the evaluator is raised here. The caller may abandon the iterator, but only
        to `close` the executor.
        """

    def close(self) -> None:
        """Stop everything that was started."""


@attrs.frozen(kw_only=True)
class Limits:
    """What one evaluation may take: seconds, and megabytes beyond what its worker began with."""

    timeout: float | None = None
    memory: float | None = None

    def timed_out(self) -> Failure:
        return Failure(kind="timed out", detail=f"The evaluation was stopped after {self.timeout:g} s.")

    def out_of_memory(self) -> Failure:
        return Failure(kind="out of memory", detail=f"The evaluation needed more than {self.memory:g} MB.")


class InProcess:
    """Runs jobs one after another in the calling process."""

    width = 1

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator

    def run(self, jobs: Sequence[Job], deadline: float) -> Iterator[tuple[int, Measurement]]:
        evaluate, timed = self._evaluator.__call__, deadline < math.inf  # A bound method is quicker to call.
        for index, job in enumerate(jobs):
            if timed and time.monotonic() >= deadline:
                return
            yield index, evaluate(job)

    def close(self) -> None:
        pass

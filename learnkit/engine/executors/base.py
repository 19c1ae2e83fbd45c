"""What the engine asks of an executor, and the simplest one."""

import time
from collections.abc import Iterator, Sequence
from typing import Protocol

from learnkit.engine.evaluator import Evaluator, Job, Measurement


class Executor(Protocol):
    def run(self, jobs: Sequence[Job], deadline: float) -> Iterator[tuple[int, Measurement]]:
        """Yield each job's index and measurement soon after it is known, in any order.

        No job starts after `deadline`, a `time.monotonic()` value or infinity. A job that hangs or crashes yields a
        `Failure`. A `LearnkitError` from the evaluator is raised here. The caller may abandon the iterator, but only
        to `close` the executor.
        """

    def close(self) -> None:
        """Stop everything that was started."""


class InProcess:
    """Runs jobs one after another in the calling process."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator

    def run(self, jobs: Sequence[Job], deadline: float) -> Iterator[tuple[int, Measurement]]:
        for index, job in enumerate(jobs):
            if time.monotonic() >= deadline:
                return
            yield index, self._evaluator(job)

    def close(self) -> None:
        pass

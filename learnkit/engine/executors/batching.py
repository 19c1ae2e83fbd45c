"""How jobs are cut into batches. It decides only how soon results come, never what they are."""

import math
from collections import deque
from collections.abc import Sequence

import attrs


@attrs.define(kw_only=True)
class Pace:
    """Sizes batches by the time that jobs have been taking.

    A batch should last at least `shortest` seconds, to be worth its round trip, and at most `longest`. Between the
    two, batches shrink as the backlog does, so that all workers finish together.
    """

    shortest: float
    longest: float
    seconds_a_job: float | None = None

    @property
    def patience(self) -> float:
        """How long a worker goes on with a batch before handing the rest back to be shared."""
        return 2 * self.longest

    def observe(self, jobs: int, seconds: float | None) -> None:
        if jobs and seconds is not None:
            latest = max(seconds / jobs, 1e-6)
            self.seconds_a_job = (latest + (self.seconds_a_job or latest)) / 2

    def size(self, waiting: int, total: int, workers: int) -> int:
        if self.seconds_a_job is None:
            return 1
        worthwhile = min(self.shortest / self.seconds_a_job, total / workers)
        wanted = max(waiting / (2 * workers), worthwhile)
        return max(1, math.ceil(min(wanted, self.longest / self.seconds_a_job)))


class Backlog:
    """The indices of the jobs not yet handed out. Neighbours stay together, since they share a case."""

    def __init__(self, total: int, pace: Pace) -> None:
        self._waiting = deque(range(total))
        self._total, self._pace = total, pace

    def __len__(self) -> int:
        return len(self._waiting)

    def take(self, workers: int) -> list[int]:
        size = self._pace.size(len(self), self._total, workers)
        return [self._waiting.popleft() for _ in range(min(size, len(self)))]

    def give_back(self, indices: Sequence[int]) -> None:
        self._waiting.extendleft(reversed(indices))

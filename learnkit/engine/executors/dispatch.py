"""Handing batches to an executor that is the user's, and gives a future for each."""

import abc
import contextlib
import functools
import queue
import time
import uuid
from collections.abc import Iterator, Sequence
from typing import Any

import attrs

from learnkit.engine.executors.base import Limits
from learnkit.engine.executors.batching import Backlog, Pace
from learnkit.engine.executors.wire import pack
from learnkit.problem.evaluator import Evaluator
from learnkit.problem.jobs import Job, Measurement

_LOOK_SECONDS = 1.0
_SMALL_PROBLEM = 10_000
"""Up to so many bytes, the problem rides with every batch, which saves asking for it."""


@attrs.frozen(kw_only=True)
class Request:
    """A batch on its way to another process. `problem` is the packed evaluator, if that process may lack it."""

    run: str
    jobs: bytes
    seconds_left: float
    patience: float
    limits: Limits
    problem: bytes | None


@attrs.frozen(kw_only=True)
class Reply:
    """The results of the first jobs of a batch; or none, and the name of a process that lacks the problem."""

    measurements: Sequence[Measurement] = ()
    seconds: float | None = None
    lacking: str | None = None


class Dispatcher(abc.ABC):
    """Cuts jobs into batches, keeps enough of them submitted, and submits again whatever comes back undone.

    `queue_length` is how many batches to submit ahead, for an executor that should see how much work is waiting.
    """

    def __init__(self, evaluator: Evaluator, limits: Limits, pace: Pace, *, queue_length: int = 0) -> None:
        self._evaluator, self._limits, self._pace, self._queue_length = evaluator, limits, pace, queue_length
        self._run = uuid.uuid4().hex
        self._batches: dict[Any, list[int]] = {}
        self._finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._lacking: list[str] = []
        self._timed_batches = 0

    @property
    @abc.abstractmethod
    def width(self) -> int:
        """How many batches can run at once."""

    @abc.abstractmethod
    def _submit(self, batches: list[list[Job]], deadline: float) -> list[Any]:
        """Return a future for each batch. The problem must go to those in `_lacking`."""

    @abc.abstractmethod
    def _replies(self, futures: list[Any]) -> Iterator[Reply]:
        """The reply of each of these finished futures."""

    @abc.abstractmethod
    def _withdraw(self) -> None:
        """The deadline has passed: forget the batches that can be kept from starting."""

    def run(self, jobs: Sequence[Job], deadline: float) -> Iterator[tuple[int, Measurement]]:
        backlog, self._timed_batches = Backlog(len(jobs), self._pace), 0
        results: list[tuple[int, Measurement]] = []
        while True:
            self._hand_out(jobs, backlog, deadline)  # Before yielding, so that they run while the caller works.
            yield from results
            if time.monotonic() >= deadline:
                self._withdraw()
            if not self._batches:
                return
            results, futures = [], self._wait()
            try:
                for future, reply in zip(futures, self._replies(futures), strict=True):
                    indices = self._batches.pop(future)
                    results += zip(indices, reply.measurements, strict=False)
                    backlog.give_back(indices[len(reply.measurements) :])
                    self._pace.observe(len(reply.measurements), reply.seconds)
                    self._timed_batches += bool(reply.measurements)
                    if reply.lacking:
                        self._lacking.append(reply.lacking)
            except Exception:
                yield from results  # These have been paid for.
                raise

    @functools.cached_property
    def _problem(self) -> bytes:
        return pack(self._evaluator, "The problem")

    def _request(self, batch: list[Job], deadline: float, *, with_problem: bool) -> Request:
        return Request(
            run=self._run,
            problem=self._problem if with_problem or len(self._problem) <= _SMALL_PROBLEM else None,
            jobs=pack(batch, "A hypothesis"),
            seconds_left=deadline - time.monotonic(),
            patience=self._pace.patience,
            limits=self._limits,
        )

    def _hand_out(self, jobs: Sequence[Job], backlog: Backlog, deadline: float) -> None:
        width = max(self.width, 1)
        batches: list[list[int]] = []
        while backlog and len(self._batches) + len(batches) < self._room(width, len(backlog), deadline):
            batches.append(backlog.take(width))
        if batches:
            futures = self._submit([[jobs[index] for index in indices] for indices in batches], deadline)
            for future, indices in zip(futures, batches, strict=True):
                self._batches[future] = indices
                future.add_done_callback(self._finished.put)

    def _room(self, width: int, waiting: int, deadline: float) -> float:
        """How many batches may be out. A queue hides the round trip; slow jobs join one only to be seen in it."""
        seconds, left = self._pace.seconds_a_job, deadline - time.monotonic()
        if left <= 0:
            return 0
        if seconds is None:
            return width
        slow = seconds >= self._pace.patience
        if slow and (waiting <= width or not self._queue_length):
            return width
        sure_to_start_in_time = width * left / (2 * max(seconds, self._pace.longest))
        # The queue lengthens gradually, since its batches are sized now, and these jobs may differ from the last.
        wanted = 2 * width + min(2 * self._timed_batches, self._queue_length)
        return max(width, min(sure_to_start_in_time - 1, wanted))

    def _wait(self) -> list[Any]:
        futures = []
        with contextlib.suppress(queue.Empty):
            futures.append(self._finished.get(timeout=_LOOK_SECONDS))
            while True:
                futures.append(self._finished.get_nowait())
        return [future for future in futures if future in self._batches]

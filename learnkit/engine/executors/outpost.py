"""What runs inside a Dask worker. Its threads only wait: each evaluates through a worker process of ours."""

import threading
import time
from collections.abc import Sequence

import attrs
import distributed

from learnkit.engine.evaluator import Job, Measurement
from learnkit.engine.executors.base import Limits
from learnkit.engine.executors.pool import wait_for
from learnkit.engine.executors.wire import unpack
from learnkit.engine.executors.worker import Worker

IDLE_SECONDS = 20.0
"""An outpost unused for so long is closed, since its client may have been killed. It opens again on demand."""

_lock = threading.Lock()
_outposts: dict[str, "_Outpost"] = {}


@attrs.frozen(kw_only=True)
class Order:
    """A batch. `problem` is the packed evaluator, sent only to a Dask worker that has asked for it."""

    run: str
    jobs: bytes
    seconds_left: float
    patience: float
    limits: Limits
    problem: bytes | None


@attrs.frozen(kw_only=True)
class Reply:
    """The results of the first jobs of a batch; or none, and the address of a Dask worker that lacks the problem."""

    measurements: Sequence[Measurement] = ()
    seconds: float | None = None
    lacking: str | None = None


def evaluate_batch(order: Order) -> Reply:
    deadline = time.monotonic() + order.seconds_left
    with _lock:  # held while loading, so that no thread forks in the middle of another's import
        if order.run not in _outposts:
            if order.problem is None:
                return Reply(lacking=distributed.get_worker().address)
            _outposts[order.run] = _Outpost(order.run, order.problem, order.limits)
        outpost = _outposts[order.run]
        jobs = unpack(order.jobs, "a hypothesis")
        worker = outpost.lend()
    try:
        return _evaluate(worker, jobs, deadline, order.patience, outpost)
    finally:
        if worker.busy:
            worker.close()
        with _lock:
            outpost.take_back(worker)


def close_outpost(run: str) -> None:
    with _lock:
        if run in _outposts:
            _outposts[run].close()


def _evaluate(worker: Worker, jobs: list[Job], deadline: float, patience: float, outpost: "_Outpost") -> Reply:
    measurements: list[Measurement] = []
    worker.send(jobs, deadline, patience)
    while worker.busy:
        wait_for([worker])
        if outpost.closed or _abandoned():
            break
        measurements += worker.collect()
    return Reply(measurements=measurements, seconds=worker.seconds)


def _abandoned() -> bool:
    """Whether nobody wants this task any more. Dask cannot stop a running task; it only marks it."""
    host = distributed.get_worker()
    task = host.state.tasks.get(host.get_current_task())
    return task is None or task.state == "cancelled" or host.status.name in ("closing", "closed")


class _Outpost:
    """One run's evaluator and worker processes. Call its methods under the lock."""

    def __init__(self, run: str, problem: bytes, limits: Limits) -> None:
        self._run, self._evaluator, self._limits = run, unpack(problem, "the problem"), limits
        self._idle: list[Worker] = []
        self._lent: set[Worker] = set()
        self._used = time.monotonic()
        self._closing = threading.Event()
        threading.Thread(target=self._expire, name="learnkit-outpost", daemon=True).start()

    @property
    def closed(self) -> bool:
        return self._closing.is_set()

    def lend(self) -> Worker:
        worker = self._idle.pop() if self._idle else Worker(self._evaluator, self._limits)
        self._lent.add(worker)
        return worker

    def take_back(self, worker: Worker) -> None:
        self._lent.remove(worker)
        self._used = time.monotonic()
        if self.closed:
            worker.close()
        else:
            self._idle.append(worker)

    def close(self) -> None:
        del _outposts[self._run]
        self._closing.set()
        for worker in (*self._lent, *self._idle):
            worker.stop()
        for worker in self._idle:
            worker.close()

    def _expire(self) -> None:
        while not self._closing.wait(IDLE_SECONDS / 10):
            with _lock:
                if not self.closed and not self._lent and time.monotonic() - self._used > IDLE_SECONDS:
                    self.close()

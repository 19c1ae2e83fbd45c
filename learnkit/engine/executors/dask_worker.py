"""What runs inside a Dask worker. Its threads only wait: each evaluates through a worker process of ours."""

import multiprocessing.connection
import threading
import time

import distributed

from learnkit.engine.executors.base import Limits
from learnkit.engine.executors.dispatch import Reply, Request
from learnkit.engine.executors.wire import unpack
from learnkit.engine.executors.worker import LOOK, Worker
from learnkit.problem.jobs import Job, Measurement

IDLE_SECONDS = 20.0
"""A run's processes end when unused for so long, since its client may have been killed. They start again on demand."""

_lock = threading.Lock()
_runs: dict[str, "_RunProcesses"] = {}


def evaluate_batch(request: Request) -> Reply:
    """The Dask task: evaluate in one of the run's processes, or ask for the problem."""
    deadline = time.monotonic() + request.seconds_left
    with _lock:  # It is held while loading, so that no thread forks in the middle of another's import.
        if request.run not in _runs:
            if request.problem is None:
                return Reply(lacking=distributed.get_worker().address)
            _runs[request.run] = _RunProcesses(request.run, request.problem, request.limits)
        processes = _runs[request.run]
        jobs = unpack(request.jobs, "a hypothesis")
        worker = processes.lend()
    try:
        return _evaluate(worker, jobs, deadline, request.patience, processes)
    finally:
        if worker.busy:
            worker.close()
        with _lock:
            processes.take_back(worker)


def close_run(run: str) -> None:
    """End this run's processes on this Dask worker."""
    with _lock:
        if run in _runs:
            _runs[run].close()


def _evaluate(worker: Worker, jobs: list[Job], deadline: float, patience: float, processes: "_RunProcesses") -> Reply:
    measurements: list[Measurement] = []
    worker.send(jobs, deadline, patience)
    while worker.busy:
        multiprocessing.connection.wait([worker], LOOK)  # type: ignore[list-item]
        if processes.closed or _abandoned():
            break
        measurements += worker.collect()
    return Reply(measurements=measurements, seconds=worker.seconds)


def _abandoned() -> bool:
    """Whether nobody wants this task any more. Dask cannot stop a running task; it only marks it."""
    host = distributed.get_worker()
    task = host.state.tasks.get(host.get_current_task())
    return task is None or task.state == "cancelled" or host.status.name in ("closing", "closed")


class _RunProcesses:
    """One run's evaluator and worker processes. Call its methods under the lock."""

    def __init__(self, run: str, problem: bytes, limits: Limits) -> None:
        self._run, self._evaluator, self._limits = run, unpack(problem, "the problem"), limits
        self._idle: list[Worker] = []
        self._lent: set[Worker] = set()
        self._used = time.monotonic()
        self._closing = threading.Event()
        threading.Thread(target=self._expire, name="learnkit-expiry", daemon=True).start()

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
        del _runs[self._run]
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

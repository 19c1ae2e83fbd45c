"""Worker processes on this machine, kept for the whole run."""

import multiprocessing.connection
import time
from collections.abc import Iterable, Iterator, Sequence

import attrs

from learnkit.engine.executors.base import Limits
from learnkit.engine.executors.batching import Backlog, Pace
from learnkit.engine.executors.worker import LOOK, Worker
from learnkit.problem.evaluator import Evaluator
from learnkit.problem.jobs import Job, Measurement


@attrs.define
class _Batch:
    indices: list[int]
    answered: int = 0


class WorkerProcesses:
    """Keeps each of its workers supplied with a batch."""

    def __init__(self, evaluator: Evaluator, workers: int, limits: Limits) -> None:
        self.width = workers
        self._workers = [Worker(evaluator, limits) for _ in range(workers)]
        self._pace = Pace(shortest=0.003, longest=0.05)

    def run(self, jobs: Sequence[Job], deadline: float) -> Iterator[tuple[int, Measurement]]:
        backlog = Backlog(len(jobs), self._pace)
        batches: dict[Worker, _Batch] = {}
        results: list[tuple[int, Measurement]] = []
        while True:
            for worker in self._workers:  # This comes before yielding, so that they work while the caller does.
                if backlog and not worker.busy and time.monotonic() < deadline:
                    batches[worker] = batch = _Batch(backlog.take(self.width))
                    worker.send([jobs[index] for index in batch.indices], deadline, self._pace.patience)
            yield from results
            if not batches:
                return
            multiprocessing.connection.wait(batches, LOOK)  # type: ignore[arg-type]
            results = []
            for worker in list(batches):
                results += self._collect(worker, batches, backlog)

    def close(self) -> None:
        for worker in self._workers:
            worker.stop()
        for worker in self._workers:
            worker.close()

    def _collect(
        self, worker: Worker, batches: dict[Worker, _Batch], backlog: Backlog
    ) -> Iterable[tuple[int, Measurement]]:
        batch, measurements = batches[worker], worker.collect()
        indices = batch.indices[batch.answered : batch.answered + len(measurements)]
        batch.answered += len(measurements)
        if not worker.busy:
            del batches[worker]
            backlog.give_back(batch.indices[batch.answered :])
            self._pace.observe(batch.answered, worker.seconds)
        return zip(indices, measurements, strict=True)

"""Evaluation on the user's `concurrent.futures.Executor`, which may be of threads, processes or other machines."""

import concurrent.futures
import functools
import time
from collections.abc import Callable, Iterator
from typing import Any

import attrs

from learnkit.engine.executors.base import Limits
from learnkit.engine.executors.batching import Pace
from learnkit.engine.executors.dispatch import Dispatcher, Reply, Request
from learnkit.engine.executors.wire import unpack
from learnkit.errors import LearnkitError
from learnkit.problem.evaluator import Evaluator
from learnkit.problem.jobs import Job

_UNKNOWN_WIDTH = 64
"""Too high a guess only makes batches smaller, where too low a one leaves workers idle."""
_RUNS_KEPT = 2

_evaluators: dict[str, Evaluator] = {}
"""In a process of the executor: the problems of the latest runs, so that each is loaded once."""


class FuturesExecutor(Dispatcher):
    """Runs batches on an executor that it neither owns nor can interrupt, so it enforces no limits."""

    def __init__(
        self, evaluator: Evaluator, executor: concurrent.futures.Executor, workers: int, limits: Limits
    ) -> None:
        given = [name for name, limit in attrs.asdict(limits).items() if limit]
        if given:
            raise LearnkitError(
                f"{' and '.join(given)} cannot be enforced on a {type(executor).__name__}, which has no way to stop a "
                "running call. Use workers= or a Dask client in its place, or keep to the limit inside evaluate."
            )
        super().__init__(evaluator, limits, Pace(shortest=0.005, longest=0.05))
        self._executor = executor
        # The interface has no size, but the standard pools, loky's and mpi4py's all keep it under this name.
        size = getattr(executor, "_max_workers", None)
        self._size = size or (workers if workers > 1 else _UNKNOWN_WIDTH)
        self._lacking = ["every process, at first"] * (size or 1)

    def close(self) -> None:
        """The executor is the caller's, and stays open. Batches that are running end by themselves."""
        self._withdraw()

    @property
    def width(self) -> int:
        return self._size

    def _submit(self, batches: list[list[Job]], deadline: float) -> list[Any]:
        futures = []
        for batch in batches:
            # No batch can be aimed at the process that asked, but each one that misses is answered by another.
            with_problem = bool(self._lacking and self._lacking.pop())
            task = _Task(
                here=functools.partial(_evaluate, self._evaluator, batch, deadline, self._pace.patience),
                request=functools.partial(self._request, batch, deadline, with_problem=with_problem),
            )
            try:
                futures.append(self._executor.submit(task))
            except RuntimeError as error:  # It is broken, or shut down.
                raise self._failed(error) from error
        return futures

    def _replies(self, futures: list[Any]) -> Iterator[Reply]:
        for future in futures:
            try:
                yield future.result()
            except LearnkitError:
                raise
            except Exception as error:  # Errors of evaluate come back as failures, so this is the executor's.
                raise self._failed(error) from error

    def _withdraw(self) -> None:
        self._batches = {future: indices for future, indices in self._batches.items() if not future.cancel()}

    def _failed(self, error: Exception) -> LearnkitError:
        return LearnkitError(
            f"The {type(self._executor).__name__} failed: {error!r}. No candidate is blamed, and with a journal the "
            "same call goes on from here. If evaluate can crash its process, use workers=, where it fails alone."
        )


@attrs.frozen(kw_only=True, getstate_setstate=False)
class _Task:
    """A batch as a function. Nothing is packed unless the executor pickles it, and then closures travel too."""

    here: Callable[[], Reply]
    request: Callable[[], Request]

    def __call__(self) -> Reply:
        return self.here()

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial, (_evaluate_request, self.request())


def _evaluate_request(request: Request) -> Reply:
    deadline = time.monotonic() + request.seconds_left
    evaluator = _evaluators.get(request.run)
    if evaluator is None:
        if request.problem is None:
            return Reply(lacking="a process")
        evaluator = _evaluators[request.run] = unpack(request.problem, "the problem")
        for run in list(_evaluators)[:-_RUNS_KEPT]:
            _evaluators.pop(run, None)
    return _evaluate(evaluator, unpack(request.jobs, "a hypothesis"), deadline, request.patience)


def _evaluate(evaluator: Evaluator, jobs: list[Job], deadline: float, patience: float) -> Reply:
    measurements = []
    begin = now = time.monotonic()
    for job in jobs:
        if now >= deadline or now - begin > patience:
            break
        measurements.append(evaluator(job))
        now = time.monotonic()
    return Reply(measurements=measurements, seconds=now - begin)

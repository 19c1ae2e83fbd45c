"""Evaluation on a Dask cluster.

A batch is a task with no dependencies, so the scheduler places it on any idle worker, and runs it again if that
worker is lost. The problem travels once to each Dask worker, when that one first replies that it lacks it.
"""

import contextlib
import logging
import time
import uuid
from collections.abc import Iterator
from typing import Any

import distributed

from learnkit.engine.executors.base import Limits
from learnkit.engine.executors.batching import Pace
from learnkit.engine.executors.dask_worker import close_run, evaluate_batch
from learnkit.engine.executors.dispatch import Dispatcher, Reply, Request
from learnkit.errors import LearnkitError
from learnkit.problem.evaluator import Evaluator
from learnkit.problem.jobs import Failure, Job

_RECOUNT_SECONDS = 1.0
_QUEUE_LENGTH = 500
"""So many batches may wait at the scheduler, since an adaptive cluster grows only with the work that it can see."""


class DaskExecutor(Dispatcher):
    """Runs batches through the user's Dask client."""

    def __init__(self, evaluator: Evaluator, client: distributed.Client, limits: Limits) -> None:
        super().__init__(evaluator, limits, Pace(shortest=0.4, longest=0.5), queue_length=_QUEUE_LENGTH)
        self._client = client
        # For each Dask worker, the last task that took the problem to it.
        self._deliveries: dict[str, distributed.Future] = {}
        self._threads, self._counted = -1, -float("inf")

    def close(self) -> None:
        """The client is the caller's, and stays open."""
        if self._client.status == "running":
            with contextlib.suppress(OSError):
                self._cancel()
                self._client.run(close_run, self._run, on_error="ignore")

    @property
    def width(self) -> int:
        if time.monotonic() - self._counted >= _RECOUNT_SECONDS:
            with self._connected():
                threads = sum(self._client.nthreads().values())
            if not threads and self._threads:
                logging.getLogger("learnkit").warning("The Dask cluster has no workers. Waiting for one to join.")
            self._threads, self._counted = threads, time.monotonic()
        return self._threads

    def _submit(self, batches: list[list[Job]], deadline: float) -> list[Any]:
        futures: list[distributed.Future] = []
        while self._lacking and len(futures) < len(batches):
            host = self._lacking.pop()
            if self._deliveries.get(host) not in self._batches and self._deliveries.get(host) not in futures:
                request = self._request(batches[len(futures)], deadline, with_problem=True)
                futures += self._map([request], workers=[host], allow_other_workers=True, priority=1)
                self._deliveries[host] = futures[-1]
        requests = [self._request(batch, deadline, with_problem=False) for batch in batches[len(futures) :]]
        return futures + self._map(requests) if requests else futures

    def _map(self, requests: list[Request], **placement: Any) -> list[distributed.Future]:
        """Submit together, since the scheduler spends more on each submission than on each task."""
        keys = [f"learnkit-{uuid.uuid4().hex}" for _ in requests]
        with self._connected():
            return self._client.map(evaluate_batch, requests, key=keys, **placement)

    def _replies(self, futures: list[Any]) -> Iterator[Reply]:
        with self._connected():
            try:
                return iter(self._client.gather(futures))
            except distributed.KilledWorker:
                return iter([self._reply_or_loss(future) for future in futures])

    def _reply_or_loss(self, future: distributed.Future) -> Reply:
        """Dask gives up on a task that has lost several workers. Jobs then go singly, until the cause stands alone."""
        try:
            return future.result()
        except distributed.KilledWorker:
            if len(self._batches[future]) == 1:
                return Reply(measurements=[Failure(kind="crashed", detail="Every Dask worker that tried it was lost.")])
            self._pace.seconds_a_job = None
            return Reply()

    def _withdraw(self) -> None:
        """Cancelling stops running tasks too, so it is only for those that would wait for ever."""
        if not self._threads:
            self._cancel()

    def _cancel(self) -> None:
        if self._batches:
            self._client.cancel(list(self._batches))
            self._batches.clear()

    @contextlib.contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except ImportError as error:
            raise LearnkitError(f"A Dask worker lacks a module: {error}. Install learnkit on every worker.") from error
        except Exception as error:
            lost = isinstance(error, OSError | distributed.CancelledError) or self._client.status != "running"
            if isinstance(error, LearnkitError) or not lost:
                raise
            raise LearnkitError(
                f"The Dask cluster is out of reach: {error}. With a journal, the same call goes on from here."
            ) from error

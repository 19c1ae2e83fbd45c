"""Evaluation on a Dask cluster.

A batch is a task with no dependencies, so the scheduler places it on any idle worker, and runs it again if that
worker is lost. The problem travels once to each Dask worker, when that one first replies that it lacks it.
"""

import contextlib
import logging
import queue
import time
import uuid
from collections.abc import Iterator, Sequence
from typing import Any

import distributed

from learnkit.engine.evaluator import Evaluator, Failure, Job, Measurement
from learnkit.engine.executors.base import Limits
from learnkit.engine.executors.batching import Backlog, Pace
from learnkit.engine.executors.outpost import Order, Reply, close_outpost, evaluate_batch
from learnkit.engine.executors.wire import pack
from learnkit.errors import LearnkitError

_RECOUNT_SECONDS = 1.0
_SMALL_PROBLEM = 10_000
"""Up to so many bytes, the problem rides with every batch, which saves asking for it."""


class Cluster:
    def __init__(self, evaluator: Evaluator, client: distributed.Client, limits: Limits) -> None:
        self._client, self._limits = client, limits
        self._problem = pack(evaluator, "The problem")
        self._run = uuid.uuid4().hex
        self._pace = Pace(shortest=0.4, longest=0.5)
        self._batches: dict[distributed.Future, list[int]] = {}
        self._finished: queue.SimpleQueue[distributed.Future] = queue.SimpleQueue()
        self._lacking: list[str] = []
        self._threads, self._counted = -1, -float("inf")

    def run(self, jobs: Sequence[Job], deadline: float) -> Iterator[tuple[int, Measurement]]:
        backlog = Backlog(len(jobs), self._pace)
        results: list[tuple[int, Measurement]] = []
        while True:
            self._count_threads()
            self._hand_out(jobs, backlog, deadline)
            yield from results
            if not self._threads and time.monotonic() >= deadline:
                self._cancel()
            if not self._batches:
                return
            results = []
            for future, reply in self._replies():
                indices = self._batches.pop(future)
                results += zip(indices, reply.measurements, strict=False)
                backlog.give_back(indices[len(reply.measurements) :])
                self._pace.observe(len(reply.measurements), reply.seconds)
                if reply.lacking:
                    self._lacking.append(reply.lacking)

    def close(self) -> None:
        """The client is the caller's, and stays open."""
        if self._client.status == "running":
            with contextlib.suppress(OSError):
                self._cancel()
                self._client.run(close_outpost, self._run, on_error="ignore")

    def _cancel(self) -> None:
        if self._batches:
            self._client.cancel(list(self._batches))
            self._batches.clear()

    def _count_threads(self) -> None:
        if time.monotonic() - self._counted < _RECOUNT_SECONDS:
            return
        with self._connected():
            threads = sum(self._client.nthreads().values())
        if not threads and self._threads:
            logging.getLogger("learnkit").warning("The Dask cluster has no workers. Waiting for one to join.")
        self._threads, self._counted = threads, time.monotonic()

    def _room(self, backlog: Backlog, deadline: float) -> int:
        """A second batch a thread hides the round trip and lets an adaptive cluster grow, but may delay the finish."""
        threads, seconds = max(self._threads, 1), self._pace.seconds_a_job
        if seconds is None or time.monotonic() + 4 * max(seconds, self._pace.longest) > deadline:
            return threads
        return 2 * threads if len(backlog) > threads or seconds < self._pace.patience else threads

    def _hand_out(self, jobs: Sequence[Job], backlog: Backlog, deadline: float) -> None:
        batches: list[list[int]] = []
        while (
            backlog
            and time.monotonic() < deadline
            and len(self._batches) + len(batches) < self._room(backlog, deadline)
        ):
            batches.append(backlog.take(max(self._threads, 1)))
        while batches and self._lacking:
            self._submit(jobs, [batches.pop()], deadline, self._lacking.pop())
        if batches:
            self._submit(jobs, batches, deadline)

    def _submit(self, jobs: Sequence[Job], batches: list[list[int]], deadline: float, host: str | None = None) -> None:
        """Together, since the scheduler spends more on each submission than on each task."""
        orders = [
            Order(
                run=self._run,
                jobs=pack([jobs[index] for index in indices], "A hypothesis"),
                seconds_left=deadline - time.monotonic(),
                patience=self._pace.patience,
                limits=self._limits,
                problem=self._problem if host or len(self._problem) <= _SMALL_PROBLEM else None,
            )
            for indices in batches
        ]
        keys = [f"learnkit-{uuid.uuid4().hex}" for _ in orders]
        placement: dict[str, Any] = {"workers": [host], "allow_other_workers": True} if host else {}
        with self._connected():
            futures = self._client.map(evaluate_batch, orders, key=keys, **placement)
        for future, indices in zip(futures, batches, strict=True):
            self._batches[future] = indices
            future.add_done_callback(self._finished.put)

    def _replies(self) -> list[tuple[distributed.Future, Reply]]:
        futures = []
        with contextlib.suppress(queue.Empty):
            futures.append(self._finished.get(timeout=_RECOUNT_SECONDS))
            while True:
                futures.append(self._finished.get_nowait())
        futures = [future for future in futures if future in self._batches]
        with self._connected():
            try:
                return list(zip(futures, self._client.gather(futures), strict=True))
            except distributed.KilledWorker:
                return [(future, self._reply_or_loss(future)) for future in futures]

    def _reply_or_loss(self, future: distributed.Future) -> Reply:
        """Dask gives up on a task that has lost several workers. Jobs then go singly, until the cause stands alone."""
        try:
            return future.result()
        except distributed.KilledWorker:
            if len(self._batches[future]) == 1:
                return Reply(measurements=[Failure(kind="crashed", detail="Every Dask worker that tried it was lost.")])
            self._pace.seconds_a_job = None
            return Reply()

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

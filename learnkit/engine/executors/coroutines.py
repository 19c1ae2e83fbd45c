"""Evaluation of an `async` evaluate, on the process's lasting event loop."""

import asyncio
import concurrent.futures
import contextlib
import itertools
import signal
import threading
import time
from collections.abc import Iterator, Sequence

from learnkit.engine.executors.base import Limits
from learnkit.engine.executors.stopwatch import start_timed
from learnkit.problem import event_loop
from learnkit.problem.evaluator import Evaluator
from learnkit.problem.jobs import Failure, Job, Measurement

_CLEANUP_SECONDS = 2.0
"""How long a cancelled evaluation is given to run its `finally` blocks."""
_WAKE_SECONDS = 0.5
"""On Windows, Ctrl-C cannot end a wait that has no timeout."""


class Coroutines:
    """Keeps up to `workers` evaluations in flight, and cancels those that overrun the timeout."""

    def __init__(self, evaluator: Evaluator, workers: int, limits: Limits) -> None:
        self.width = workers
        self._evaluator, self._limits = evaluator, limits
        self._tasks: set[asyncio.Task[Measurement]] = set()
        # The caller's own loop, as under asyncio.run, may have taken over Ctrl-C, but cannot act while we block it.
        self._callers_handler = None
        if _in_main_threads_loop() and callable(signal.getsignal(signal.SIGINT)):
            self._callers_handler = signal.signal(signal.SIGINT, signal.default_int_handler)

    def run(self, jobs: Sequence[Job], deadline: float) -> Iterator[tuple[int, Measurement]]:
        waiting = enumerate(jobs)
        running: dict[concurrent.futures.Future[Measurement], int] = {}
        finished: list[tuple[int, concurrent.futures.Future[Measurement]]] = []
        while True:
            if time.monotonic() < deadline:  # This comes before yielding, so that they run while the caller works.
                for index, job in itertools.islice(waiting, self.width - len(running)):
                    running[event_loop.start(self._evaluate(job))] = index
            for index, future in finished:
                yield index, future.result()
            if not running:
                return
            done, _ = concurrent.futures.wait(running, _WAKE_SECONDS, concurrent.futures.FIRST_COMPLETED)
            finished = [(running.pop(future), future) for future in done]

    def close(self) -> None:
        if self._callers_handler:
            signal.signal(signal.SIGINT, self._callers_handler)
        with contextlib.suppress(TimeoutError):  # An evaluate that blocks the loop must not block Ctrl-C too.
            event_loop.start(_cancel(self._tasks)).result(_CLEANUP_SECONDS)

    async def _evaluate(self, job: Job) -> Measurement:
        timeout = self._limits.timeout
        if timeout is None:
            task = self._kept(asyncio.create_task(self._evaluator.call_async(job)))
            await asyncio.wait([task])
        else:
            task, stopwatch = start_timed(self._evaluator.call_async(job))
            self._kept(task)
            while not task.done() and stopwatch.seconds < timeout:
                await asyncio.wait([task], timeout=timeout - stopwatch.seconds)
            if not task.done() or stopwatch.running > timeout:
                await _cancel({task})
                return self._limits.timed_out()
        return Failure(kind="raised", detail="The evaluation was cancelled.") if task.cancelled() else task.result()

    def _kept(self, task: asyncio.Task[Measurement]) -> asyncio.Task[Measurement]:
        """Keep a task until it is done, so that `close` can cancel it."""
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task


def _in_main_threads_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return threading.current_thread() is threading.main_thread()


async def _cancel(tasks: set[asyncio.Task[Measurement]]) -> None:
    cancelled = [task for task in tasks if task.cancel()]
    if cancelled:
        await asyncio.wait(cancelled, timeout=_CLEANUP_SECONDS)

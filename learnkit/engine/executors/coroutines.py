"""Evaluation of an `async` evaluate.

The engine blocks, and its caller may already be running an event loop, as a notebook is. So coroutines run on a loop
in a thread of its own. It lasts as long as the process, since a client or lock that has met one loop refuses another.
"""

import asyncio
import concurrent.futures
import contextlib
import functools
import itertools
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence

from learnkit.engine.executors.base import Limits
from learnkit.problem.evaluator import Evaluator
from learnkit.problem.jobs import Failure, Job, Measurement

_CLEANUP_SECONDS = 2.0
"""How long a cancelled evaluation is given to run its `finally` blocks."""


class Coroutines:
    """Keeps up to `workers` evaluations in flight, and cancels those that overrun the timeout."""

    def __init__(self, evaluator: Evaluator, workers: int, limits: Limits) -> None:
        self._evaluator, self._workers, self._limits = evaluator, workers, limits
        self._loop = _event_loop(os.getpid())
        self._tasks: set[asyncio.Task[Measurement]] = set()
        # The caller's own loop, as under asyncio.run, may have taken over Ctrl-C, but cannot act while we block it.
        self._callers_handler = None
        with contextlib.suppress(RuntimeError, ValueError):  # there is no such loop, or this is not the main thread
            if asyncio.get_running_loop() and callable(signal.getsignal(signal.SIGINT)):
                self._callers_handler = signal.signal(signal.SIGINT, signal.default_int_handler)

    def run(self, jobs: Sequence[Job], deadline: float) -> Iterator[tuple[int, Measurement]]:
        waiting = enumerate(jobs)
        running: dict[concurrent.futures.Future[Measurement], int] = {}
        finished: list[tuple[int, concurrent.futures.Future[Measurement]]] = []
        while True:
            if time.monotonic() < deadline:  # before yielding, so that they run while the caller works
                for index, job in itertools.islice(waiting, self._workers - len(running)):
                    running[asyncio.run_coroutine_threadsafe(self._evaluate(job), self._loop)] = index
            for index, future in finished:
                yield index, future.result()
            if not running:
                return
            # On Windows, Ctrl-C cannot end a wait that has no timeout.
            done, _ = concurrent.futures.wait(running, 0.5, concurrent.futures.FIRST_COMPLETED)
            finished = [(running.pop(future), future) for future in done]

    def close(self) -> None:
        if self._callers_handler:
            signal.signal(signal.SIGINT, self._callers_handler)
        with contextlib.suppress(TimeoutError):  # an evaluate that blocks the loop must not block Ctrl-C too
            asyncio.run_coroutine_threadsafe(_cancel(self._tasks), self._loop).result(_CLEANUP_SECONDS)

    async def _evaluate(self, job: Job) -> Measurement:
        task = asyncio.create_task(self._evaluator.call_async(job))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        await asyncio.wait([task], timeout=self._limits.timeout)
        if not task.done():
            await _cancel({task})
            return self._limits.timed_out()
        return Failure(kind="raised", detail="The evaluation was cancelled.") if task.cancelled() else task.result()


def blocking(evaluator: Evaluator) -> Callable[[Job], Measurement]:
    """The evaluator as a plain function, which runs an `async` evaluate on this process's one event loop."""
    if not evaluator.is_async:
        return evaluator
    loop = _event_loop(os.getpid())
    return lambda job: asyncio.run_coroutine_threadsafe(evaluator.call_async(job), loop).result()


async def _cancel(tasks: set[asyncio.Task[Measurement]]) -> None:
    if cancelled := [task for task in tasks if task.cancel()]:
        await asyncio.wait(cancelled, timeout=_CLEANUP_SECONDS)


@functools.cache
def _event_loop(pid: int) -> asyncio.AbstractEventLoop:
    """The running loop of this process. `pid` keeps a fork from getting its parent's, whose thread it lacks."""
    loop = asyncio.new_event_loop()

    def run() -> None:
        while True:
            with contextlib.suppress(KeyboardInterrupt, SystemExit):  # the task that raised it passes it on
                loop.run_forever()

    threading.Thread(target=run, name="learnkit-asyncio", daemon=True).start()
    return loop

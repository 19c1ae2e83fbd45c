"""The one event loop on which a process runs the user's coroutines.

The engine blocks, and its caller may already be running an event loop, as a notebook is. So this loop has a thread of
its own. It lasts as long as the process, because a client or a lock that has met one loop refuses another.
"""

import asyncio
import concurrent.futures
import contextlib
import os
import threading
from collections.abc import Awaitable
from typing import TypeVar

from learnkit.errors import LearnkitError

_T = TypeVar("_T")
_THREAD_NAME = "learnkit-asyncio"

_loops: dict[int, asyncio.AbstractEventLoop] = {}
"""By process id, since a forked process lacks the thread of its parent's loop."""


def start(awaitable: Awaitable[_T]) -> concurrent.futures.Future[_T]:
    """Begin to await this on the loop. Cancelling the future cancels it."""
    if threading.current_thread().name == _THREAD_NAME:
        raise LearnkitError(
            "A run with coroutines was started inside an async evaluate or propose, where it would wait for ever. "
            "Start it with asyncio.to_thread."
        )

    async def awaited() -> _T:
        return await awaitable

    return asyncio.run_coroutine_threadsafe(awaited(), _loop())


def wait_for(awaitable: Awaitable[_T]) -> _T:
    """Await this on the loop, and return its result. Ctrl-C cancels it."""
    future = start(awaitable)
    try:
        return future.result()
    finally:
        future.cancel()


def _loop() -> asyncio.AbstractEventLoop:
    pid = os.getpid()
    if pid not in _loops:
        loop = asyncio.new_event_loop()
        if _loops.setdefault(pid, loop) is loop:
            threading.Thread(target=_run, args=[loop], name=_THREAD_NAME, daemon=True).start()
        else:  # Another thread was quicker.
            loop.close()
    return _loops[pid]


def _run(loop: asyncio.AbstractEventLoop) -> None:
    while True:
        with contextlib.suppress(KeyboardInterrupt, SystemExit):  # The task that raised it passes it on.
            loop.run_forever()

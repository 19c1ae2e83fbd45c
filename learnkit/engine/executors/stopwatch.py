"""The time that a coroutine takes, without the time in which others hold up the event loop."""

import asyncio
import contextlib
import contextvars
import time
from collections.abc import Coroutine, Generator, Iterator
from typing import Any, ClassVar, TypeVar

_T = TypeVar("_T")


class Stopwatch:
    """Times one evaluation, with the tasks that it starts.

    Attributes:
        running: the seconds for which its own code has held the loop.
    """

    _all_running: ClassVar[float] = 0.0  # The same for all evaluations together. They share one loop.

    def __init__(self) -> None:
        self.running = 0.0
        self._start = self._idle_clock()

    @property
    def seconds(self) -> float:
        """The time since it began, less that in which other evaluations held the loop."""
        return self._idle_clock() - self._start + self.running

    @contextlib.contextmanager
    def step(self) -> Iterator[None]:
        """Count the code inside as this evaluation's."""
        start = time.monotonic()
        try:
            yield
        finally:
            seconds = time.monotonic() - start
            self.running += seconds
            Stopwatch._all_running += seconds

    def _idle_clock(self) -> float:
        """A clock that stands still while any evaluation holds the loop."""
        return time.monotonic() - Stopwatch._all_running


_current: contextvars.ContextVar[Stopwatch | None] = contextvars.ContextVar("stopwatch", default=None)


def start_timed(coroutine: Coroutine[Any, Any, _T]) -> tuple[asyncio.Task[_T], Stopwatch]:
    """Start a task on the running loop. The tasks that it starts inherit its context, and so its stopwatch."""
    asyncio.get_running_loop().set_task_factory(_make_task)
    stopwatch = Stopwatch()
    token = _current.set(stopwatch)
    task = asyncio.create_task(coroutine)
    _current.reset(token)
    return task, stopwatch


def _make_task(loop: asyncio.AbstractEventLoop, coroutine: Any, **options: Any) -> asyncio.Task[Any]:
    stopwatch = _current.get()
    return asyncio.Task(_Timed(coroutine, stopwatch) if stopwatch else coroutine, loop=loop, **options)


class _Timed(Coroutine[Any, Any, Any]):
    """A coroutine whose every step is counted."""

    def __init__(self, coroutine: Coroutine[Any, Any, Any], stopwatch: Stopwatch) -> None:
        self._coroutine, self._stopwatch = coroutine, stopwatch

    def send(self, value: Any) -> Any:
        with self._stopwatch.step():
            return self._coroutine.send(value)

    def throw(self, *error: Any) -> Any:
        with self._stopwatch.step():
            return self._coroutine.throw(*error)

    def close(self) -> None:
        self._coroutine.close()

    def __await__(self) -> Generator[Any, None, Any]:
        return self._coroutine.__await__()

    def __getattr__(self, name: str) -> Any:
        """Libraries such as anyio read the state of a task's coroutine."""
        return getattr(self._coroutine, name)

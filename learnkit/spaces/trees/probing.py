"""Calling a user's function on made-up arguments, to see what its export must give."""

import contextlib
import io
import itertools
import math
import random
import sys
from collections.abc import Callable, Collection, Sequence
from types import FrameType
from typing import Any

import numpy as np

from learnkit.exporting.runner import comparable

_MOST_CALLS = 200
_MOST_LINES = 10_000

Call = tuple[tuple[Any, ...], Any]
"""Arguments, and their result."""


def probe(function: Callable[..., Any], values: Sequence[Sequence[Any]], watched: Collection[str] = ()) -> list[Call]:
    """Call a function on combinations of `values`, which holds some for each parameter.

    The arguments may be outside the function's domain. So a call is left out if it raises, or if it runs for long in
    one of the `watched` files. If the results do not repeat, they are all `...`.
    """
    if math.prod(map(len, values)) <= _MOST_CALLS:
        rows = list(itertools.product(*values))
    else:
        rng = random.Random(0)
        rows = [tuple(map(rng.choice, values)) for _ in range(_MOST_CALLS)]
    calls = _calls(function, rows, watched)
    again = _calls(function, [row for row, _ in calls], watched)
    if repr(comparable(calls)) != repr(comparable(again)):
        return [(row, ...) for row, _ in calls]
    return calls


def _calls(function: Callable[..., Any], rows: Sequence[tuple[Any, ...]], watched: Collection[str]) -> list[Call]:
    calls = []
    with contextlib.redirect_stdout(io.StringIO()), np.errstate(all="ignore"):
        for row in rows:
            with contextlib.suppress(Exception, _Endless):
                calls.append((row, _bounded_call(function, row, watched)))
    return calls


class _Endless(BaseException):
    """Stops a call. It is no `Exception`, so that the user's code does not catch it."""


def _bounded_call(function: Callable[..., Any], row: tuple[Any, ...], watched: Collection[str]) -> Any:
    lines = itertools.count()

    def trace(frame: FrameType, *_: Any) -> Any:
        if frame.f_code.co_filename not in watched:
            return None
        if next(lines) > _MOST_LINES:
            raise _Endless
        return trace

    debugger = sys.gettrace()
    sys.settrace(trace)
    try:
        return function(*row)
    finally:
        sys.settrace(debugger)

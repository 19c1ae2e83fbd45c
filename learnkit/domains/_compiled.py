"""Compiling a portable module with numba, where it is installed. Without it, the same code runs as plain Python."""

import functools
import hashlib
import inspect
import logging
import math
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from learnkit.spaces.formula import arithmetic, program
from learnkit.spaces.formula.arithmetic import OPERATORS, bounded
from learnkit.spaces.formula.program import CODES, TIE, Program

try:
    import numba
    import numba.extending
except ImportError:
    numba = None  # type: ignore[assignment]


def kernel(portable: ModuleType) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Compile a function on first use, with those of the `portable` module that it calls."""

    def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
        if numba is None:
            return _uncompiled(function)
        for _, each in inspect.getmembers(portable, inspect.isfunction):
            if each.__module__ == portable.__name__:
                _helper(each)
        # numba's cache notices a change of the kernel's own file only. Its entries go by this name.
        files = [__file__, *map(inspect.getfile, [portable, arithmetic, program])]
        digest = hashlib.sha256(b"".join(Path(file).read_bytes() for file in files)).hexdigest()
        function.__qualname__ += f"_{digest[:12]}"
        try:
            return numba.njit(cache=True, error_model="numpy")(function)
        except RuntimeError:  # There is no folder in which the machine code could be kept.
            return numba.njit(error_model="numpy")(function)

    return compiled


def record_type(record: type) -> Any:
    """What `zeros` takes for a portable module's class of records."""
    return np.dtype(list(record.__annotations__.items()), align=True) if numba else record


def _helper(function: Callable[..., Any]) -> Callable[..., Any]:
    """Let kernels call this function. It must not allocate arrays, which spares it their reference counting."""
    if numba is not None:
        numba.extending.register_jitable(error_model="numpy", _nrt=False, forceinline=True)(function)
    return function


def _uncompiled(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def announced(*arguments: Any) -> Any:
        _warn_once()
        return function(*arguments)

    return announced


@functools.cache
def _warn_once() -> None:
    logging.getLogger("learnkit").warning(
        "numba is not installed, so this runs slowly: some hundreds of times as long. "
        'From a checkout of learnkit, run: pip install ".[numba]"'
    )


def _operator_switch() -> Callable[..., Any]:
    """A function `operate(code, a, b, c)` with a branch for each operator, since numba cannot call from a table."""
    names: dict[str, Any] = {"__name__": __name__}
    lines = ["def operate(code, a, b, c):"]
    for symbol, code in CODES.items():
        function, _, arity, _ = OPERATORS[symbol]
        names[f"operator{code}"] = _helper(function) if inspect.isfunction(function) else function
        lines.append(f"    if code == {code}: return 1.0 * operator{code}({', '.join('abc'[:arity])})")
    exec("\n".join([*lines, "    return 0.0"]), names)
    return _helper(names["operate"])


if numba is not None:
    zeros: Callable[..., Any] = np.zeros

    @numba.extending.register_jitable
    def as_rows(records: Any) -> Any:
        """A view of records of floats, with a row of numbers for each."""
        return records.view(np.float64).reshape(len(records), -1)

else:

    def zeros(count: int, kind: Any) -> Any:
        return [kind() for _ in range(count)]

    class as_rows:  # type: ignore[no-redef]
        def __init__(self, records: list[Any]) -> None:
            self._records = records

        def __getitem__(self, place: int) -> list[float]:
            record = self._records[place]
            return [getattr(record, field) for field in type(record).__annotations__]


_helper(bounded)
_operate = _operator_switch()


@_helper
def least(formula: Program, rows: Any, count: int, registers: Any) -> int:
    """Which of the first `count` rows of features has the least value; the first, among those that tie.

    `registers` has room for a row, and for the formula's constants and steps.
    """
    constants, steps, outputs, weights = formula
    first_step = len(registers) - len(steps)
    width = first_step - len(constants)
    for place in range(len(constants)):
        registers[width + place] = constants[place]
    best, threshold = 0, math.inf
    for row in range(count):
        features = rows[row]
        for place in range(width):
            registers[place] = features[place]
        for step in range(len(steps)):
            code, a, b, c = steps[step, 0], steps[step, 1], steps[step, 2], steps[step, 3]
            registers[first_step + step] = bounded(_operate(code, registers[a], registers[b], registers[c]))
        value = 0.0
        for term in range(len(outputs)):
            value += weights[term] * registers[outputs[term]]
        if value < threshold:
            best, threshold = row, value - TIE * abs(value)
    return best

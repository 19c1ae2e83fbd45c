"""The operators of formulas, in one table. Each is defined for all finite arguments.

numba compiles the functions on numbers as they stand, and exports copy or translate them.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

LIMIT = 1e50
"""Results are held within ±LIMIT, which is small enough for a squared error, and its variance, to stay finite."""

LOG_OVERFLOW = math.log(LIMIT) + 1


class Operator(NamedTuple):
    """An operator's two forms. If it `may_overflow`, the caller holds its result within ±LIMIT."""

    on_numbers: Callable[..., Any]
    on_arrays: Callable[..., np.ndarray]
    arity: int
    may_overflow: bool = False


def bounded(a: float) -> float:
    return LIMIT if a > LIMIT else -LIMIT if a < -LIMIT else a


def bounded_array(values: np.ndarray) -> np.ndarray:
    return np.minimum(np.maximum(values, -LIMIT), LIMIT)  # np.clip takes several times as long on small arrays.


def divide(a: float, b: float) -> float:
    if b == 0:
        return 1.0 if a == 0 else math.copysign(LIMIT, a)
    return a / b


def power(a: float, b: float) -> float:
    if b == 2:
        return a * a
    if a == 0:
        return 0.0 if b > 0 else 1.0 if b == 0 else LIMIT
    size = math.pow(abs(a), b) if b * math.log(abs(a)) < LOG_OVERFLOW else LIMIT
    return -size if a < 0 and abs(b) % 2 == 1 else size


def sqrt(a: float) -> float:
    return math.sqrt(abs(a))


def log(a: float) -> float:
    return math.log(abs(a)) if a != 0 else -LIMIT


def exp(a: float) -> float:
    return math.exp(min(a, LOG_OVERFLOW))


def select(test: float, yes: float, no: float) -> float:
    return yes if test != 0 else no


def _divide_arrays(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.where((a == 0) & (b == 0), 1.0, np.divide(a, b + 0.0))  # Adding 0.0 turns -0.0 into 0.0.


def _power_of_arrays(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.where((a < 0) & (b % 2 == 1), -1.0, 1.0) * np.abs(a) ** b


def _keeping_nan(operate: Callable[..., Any]) -> Callable[..., np.ndarray]:
    """For an operator that can turn NaN into a number, which would hide a missing value."""
    return lambda *arrays: operate(*arrays) + 0.0 * sum(arrays)


OPERATORS = {
    "+": Operator(operator.add, np.add, 2, may_overflow=True),
    "-": Operator(operator.sub, np.subtract, 2, may_overflow=True),
    "*": Operator(operator.mul, np.multiply, 2, may_overflow=True),
    "/": Operator(divide, _divide_arrays, 2, may_overflow=True),
    "min": Operator(min, np.minimum, 2),
    "max": Operator(max, np.maximum, 2),
    "^": Operator(power, _keeping_nan(_power_of_arrays), 2, may_overflow=True),
    "abs": Operator(abs, np.abs, 1),
    "sqrt": Operator(sqrt, lambda a: np.sqrt(np.abs(a)), 1),
    "log": Operator(log, lambda a: np.maximum(np.log(np.abs(a)), -LIMIT), 1),
    "exp": Operator(exp, np.exp, 1, may_overflow=True),
    "sin": Operator(math.sin, np.sin, 1),
    "cos": Operator(math.cos, np.cos, 1),
    "<": Operator(operator.lt, _keeping_nan(np.less), 2),
    "<=": Operator(operator.le, _keeping_nan(np.less_equal), 2),
    ">": Operator(operator.gt, _keeping_nan(np.greater), 2),
    ">=": Operator(operator.ge, _keeping_nan(np.greater_equal), 2),
    "==": Operator(operator.eq, _keeping_nan(np.equal), 2),
    "!=": Operator(operator.ne, _keeping_nan(np.not_equal), 2),
    "if": Operator(select, _keeping_nan(np.where), 3),
}
UNARY = tuple(symbol for symbol, each in OPERATORS.items() if each.arity == 1)
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")


def apply(symbol: str, *numbers: float) -> float:
    """An operator's result on numbers."""
    return bounded(float(OPERATORS[symbol].on_numbers(*numbers)))

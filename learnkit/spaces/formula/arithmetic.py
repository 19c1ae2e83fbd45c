"""The operators, on numbers and on arrays. Each is defined for all finite arguments and gives a finite result."""

import math
from collections.abc import Callable

import numpy as np

LIMIT = 1e50
"""Results are held within ±LIMIT, which is small enough for a squared error, and its variance, to stay finite."""

BINARY = ("+", "-", "*", "/", "min", "max", "^")
UNARY = ("abs", "sqrt", "log", "exp", "sin", "cos")
CODES = {name: code for code, name in enumerate(BINARY + UNARY)}
_ADD, _SUBTRACT, _MULTIPLY, _DIVIDE, _MIN, _MAX, _POWER, _ABS, _SQRT, _LOG, _EXP, _SIN, _COS = CODES.values()
_LOG_OVERFLOW = math.log(LIMIT) + 1


def apply(code: int, a: float, b: float) -> float:
    """One operator on numbers; a unary one ignores `b`. Written so that numba can compile it as it stands."""
    if code == _MULTIPLY:
        value = a * b
    elif code == _DIVIDE:
        value = a / b if b != 0 else 1.0 if a == 0 else math.copysign(LIMIT, a)
    elif code == _ADD:
        value = a + b
    elif code == _SUBTRACT:
        value = a - b
    elif code == _MIN:
        value = min(a, b)
    elif code == _MAX:
        value = max(a, b)
    elif code == _POWER:
        if b == 2:
            value = a * a
        elif a == 0:
            value = 0.0 if b > 0 else 1.0 if b == 0 else LIMIT
        else:
            value = abs(a) ** b if b * math.log(abs(a)) < _LOG_OVERFLOW else LIMIT
            value = -value if a < 0 and b % 2 == 1 else value
    elif code == _ABS:
        value = abs(a)
    elif code == _SQRT:
        value = math.sqrt(abs(a))
    elif code == _LOG:
        value = math.log(abs(a)) if a != 0 else -LIMIT
    elif code == _EXP:
        value = math.exp(min(a, _LOG_OVERFLOW))
    elif code == _SIN:
        value = math.sin(a)
    else:
        value = math.cos(a)
    return LIMIT if value > LIMIT else -LIMIT if value < -LIMIT else value


def bounded(value: float) -> float:
    return LIMIT if value > LIMIT else -LIMIT if value < -LIMIT else value


def apply_to_arrays(code: int, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """`apply`, element by element. The caller silences numpy's warnings."""
    return bounded_array(_ON_ARRAYS[code](a, b))


def bounded_array(values: np.ndarray) -> np.ndarray:
    return np.minimum(np.maximum(values, -LIMIT), LIMIT)  # np.clip takes several times as long on small arrays


_ON_ARRAYS: dict[int, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    _ADD: np.add,
    _SUBTRACT: np.subtract,
    _MULTIPLY: np.multiply,
    _DIVIDE: lambda a, b: np.where((a == 0) & (b == 0), 1.0, np.divide(a, b + 0.0)),  # adding 0.0 turns -0.0 into 0.0
    _MIN: np.minimum,
    _MAX: np.maximum,
    _POWER: lambda a, b: np.where((a < 0) & (b % 2 == 1), -1.0, 1.0) * np.abs(a) ** b,
    _ABS: lambda a, _: np.abs(a),
    _SQRT: lambda a, _: np.sqrt(np.abs(a)),
    _LOG: lambda a, _: np.log(np.abs(a)),
    _EXP: lambda a, _: np.exp(a),
    _SIN: lambda a, _: np.sin(a),
    _COS: lambda a, _: np.cos(a),
}

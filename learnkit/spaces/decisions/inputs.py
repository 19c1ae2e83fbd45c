"""What a simulator passes to a rule: options in any of their forms, and rewards."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from learnkit.errors import LearnkitError
from learnkit.phrases import counted, listing

_FLOAT = np.dtype(float)


def as_matrix(options: Any, features: Sequence[str]) -> tuple[np.ndarray, float]:
    """Finite numbers, with a row for each option and a column for each feature, and the sum of their squares."""
    matrix = options if type(options) is np.ndarray and options.dtype is _FLOAT else _converted(options, features)
    if matrix.ndim != 2 or matrix.shape[1] != len(features) or not len(matrix):
        raise LearnkitError(_wrong_shape(matrix, features))
    # One product is several times faster than isfinite, and vdot gives no warning when it overflows.
    squares = float(np.vdot(matrix, matrix))
    if not math.isfinite(squares) and not np.isfinite(matrix).all():
        row, column = np.argwhere(~np.isfinite(matrix))[0]
        raise LearnkitError(
            f"Option {row} has {features[column]} = {matrix[row, column]}, and choose needs finite numbers. "
            "Give a stand-in for what is missing or unbounded, or leave the option out."
        )
    return matrix, squares


def as_reward(reward: Any) -> float:
    """A finite number; else an error. Fixed rules check too, so that a fault shows in the very first run."""
    try:
        if math.isfinite(reward):
            return float(reward)
    except (TypeError, OverflowError):
        pass
    raise LearnkitError(f"feedback takes a finite number, negative for something bad; got {reward!r:.80}.")


def _converted(options: Any, features: Sequence[str]) -> np.ndarray:
    if hasattr(options, "columns") and not isinstance(options, np.ndarray):
        unnamed = list(options.columns) == list(range(len(features)))
        return _numbers(options) if unnamed else _by_column(options, options.columns, features)
    if isinstance(options, Mapping):
        return _by_column(options, options, features)
    if isinstance(options, np.ndarray):
        return _by_column(options, options.dtype.names, features) if options.dtype.names else _numbers(options)
    if isinstance(options, str | bytes | set | frozenset) or not isinstance(options, Iterable):
        raise LearnkitError(f"choose takes an array, a data frame or a list of mappings; got {options!r:.80}.")
    return _numbers([_row(option, place, features) for place, option in enumerate(options)])


def _by_column(table: Any, names: Any, features: Sequence[str]) -> np.ndarray:
    if missing := [name for name in features if name not in names]:
        raise LearnkitError(f"The options have no column {listing(missing)}. They have {listing(map(str, names))}.")
    return _numbers([table[name] for name in features]).T


def _row(option: Any, place: int, features: Sequence[str]) -> Any:
    if hasattr(option, "_asdict"):
        option = option._asdict()
    if not hasattr(option, "keys"):
        return option
    try:
        return [option[name] for name in features]
    except KeyError as error:
        raise LearnkitError(f"Option {place} has no {error}. It has {listing(map(str, option.keys()))}.") from None


def _numbers(values: Any) -> np.ndarray:
    try:
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError, OverflowError) as error:
        raise LearnkitError(f"choose needs one number for each feature of each option: {error}") from None


def _wrong_shape(matrix: np.ndarray, features: Sequence[str]) -> str:
    if matrix.ndim and not len(matrix):
        return "choose was given no options. Call it only when there is something to choose."
    hint = ""
    if matrix.ndim == 2 and len(matrix) == len(features):
        hint = " If the rows are the features, transpose it."
    elif matrix.ndim == 1:
        hint = " Each option is a row of its own, even with only one option or one feature."
    return (
        f"choose needs a row for each option and {counted(len(features), 'column')} ({listing(features)}); "
        f"got the shape {matrix.shape}.{hint}"
    )

"""Checks of settings, for the places where they enter."""

import math
import numbers
import operator
from collections.abc import Callable
from typing import Any

from learnkit.errors import LearnkitError

__all__ = ["check_count", "check_number", "field_check"]

Validator = Callable[[Any, Any, Any], None]

_LIMITS = {"at least": operator.ge, "above": operator.gt, "at most": operator.le, "below": operator.lt}


def check_number(
    name: str,
    value: Any,
    *,
    least: float | None = None,
    above: float | None = None,
    most: float | None = None,
    below: float | None = None,
) -> None:
    """Refuse anything but a finite number within the limits. `least` and `most` are themselves allowed."""
    _check(
        name,
        value,
        numbers.Real,
        "a finite number",
        {"at least": least, "above": above, "at most": most, "below": below},
    )


def check_count(name: str, value: Any, *, least: int = 1, most: int | None = None) -> None:
    """Refuse anything but a whole number from `least` to `most`."""
    _check(name, value, numbers.Integral, "a whole number", {"at least": least, "at most": most})


def check_flag(name: str, value: Any) -> None:
    """Refuse what would only pass for true, such as "false" or a step of 10."""
    if not is_hashable(value) or value not in {True, False}:
        raise LearnkitError(f"{name} must be True or False; got {value!r:.80}.")


def field_check(check: Callable[..., None], **limits: float) -> Validator:
    """A check as an attrs validator. None passes where it is the field's default."""

    def validate(_: Any, field: Any, value: Any) -> None:
        if value is not None or field.default is not None:
            check(field.name, value, **limits)

    return validate


def is_hashable(value: object) -> bool:
    """Unlike `isinstance(value, Hashable)`, this also looks inside a tuple."""
    try:
        hash(value)
    except TypeError:
        return False
    return True


def _check(name: str, value: Any, kind: Any, noun: str, limits: dict[str, float | None]) -> None:
    given = {words: limit for words, limit in limits.items() if limit is not None}
    finite = isinstance(value, kind) and not isinstance(value, bool) and -math.inf < value < math.inf
    if not finite or not all(_LIMITS[words](value, limit) for words, limit in given.items()):
        wanted = " and ".join(f"{words} {limit:.12g}" for words, limit in given.items())
        raise LearnkitError(f"{name} must be {noun}{', ' if wanted else ''}{wanted}; got {value!r:.80}.")

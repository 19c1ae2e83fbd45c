"""Checks of settings, for the places where they enter."""

import math
import numbers
from collections.abc import Callable
from typing import Any

from learnkit.errors import LearnkitError

__all__ = ["check_count", "check_number", "field_check"]

Validator = Callable[[Any, Any, Any], None]


def check_number(
    name: str, value: Any, *, least: float | None = None, above: float | None = None, below: float | None = None
) -> None:
    limits = {"at least": least, "above": above, "below": below}
    if (
        isinstance(value, bool)
        or not isinstance(value, numbers.Real)
        or not math.isfinite(value)
        or (least is not None and float(value) < least)
        or (above is not None and float(value) <= above)
        or (below is not None and float(value) >= below)
    ):
        wanted = " and ".join(f"{words} {limit:g}" for words, limit in limits.items() if limit is not None)
        raise LearnkitError(f"{name} must be a finite number{wanted and ', '}{wanted}; got {value!r}.")


def check_count(name: str, value: Any, *, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise LearnkitError(f"{name} must be a whole number, at least {least}; got {value!r}.")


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

"""Validators for the methods' settings."""

import math
from numbers import Real
from typing import Any

import attrs

from learnkit.errors import LearnkitError


def _require(holds: bool, owner: Any, field: "attrs.Attribute[Any]", value: Any, expected: str) -> None:
    if not holds:
        raise LearnkitError(f"{type(owner).__name__}: {field.name} is {value!r}, expected {expected}.")


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and math.isfinite(value)


def fraction(owner: Any, field: "attrs.Attribute[Any]", value: Any) -> None:
    _require(_is_number(value) and 0 <= value <= 1, owner, field, value, "a number from 0 to 1")


def step_size(owner: Any, field: "attrs.Attribute[Any]", value: Any) -> None:
    holds = value is None or (_is_number(value) and 0 < value <= 1)
    _require(holds, owner, field, value, "a number above 0 and at most 1, or None for a plain average")


def flag(owner: Any, field: "attrs.Attribute[Any]", value: Any) -> None:
    _require(value in (True, False), owner, field, value, "True or False")

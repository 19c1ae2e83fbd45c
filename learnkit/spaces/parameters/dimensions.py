"""The range of one parameter.

For `Parameters`, not for users, each maps its values onto the unit interval (`locate`) and back (`at`), and finds
another value about a step away on that interval (`near`).
"""

import math
from collections.abc import Iterable, Mapping
from collections.abc import Set as AbstractSet
from functools import cached_property
from numbers import Real as Number
from typing import Any

import attrs
import numpy as np

from learnkit.checks import check_count, check_flag, field_check
from learnkit.errors import LearnkitError
from learnkit.spaces.parameters.expressions import UNKNOWN, Expression
from learnkit.spaces.parameters.options import option_data, place_of


@attrs.frozen
class Real:
    """A parameter that is a real number.

    Attributes:
        low: its least value.
        high: its greatest.
        log: search it on a logarithmic scale, for which `low` must be above zero.
        digits: round it to so many decimals.
    """

    low: float
    high: float
    log: bool = attrs.field(default=False, validator=field_check(check_flag))
    digits: int | None = attrs.field(default=None, kw_only=True, validator=field_check(check_count, least=0))

    def __attrs_post_init__(self) -> None:
        _check_range(self)
        object.__setattr__(self, "low", float(self.low))
        object.__setattr__(self, "high", float(self.high))

    def __contains__(self, value: Any) -> bool:
        return _is_number(value) and self.low <= value <= self.high

    def at(self, position: float) -> float:
        """Return the value at a `position` from 0 to 1."""
        low, high = self.low, self.high
        if not 0 < position < 1:
            return high if position >= 1 else low
        value = low ** (1 - position) * high**position if self.log else low + (high - low) * position
        if self.digits is not None:
            value = round(value, self.digits) + 0.0  # no negative zero
        return low if value < low else high if value > high else value

    def locate(self, value: float) -> float:
        """Return the position of a `value`, from 0 to 1."""
        return _position(value, self.low, self.high, self.log)

    def near(self, value: float, step: float) -> float:
        """Return another value than this `value` if there is one, about a `step` away on the scale from 0 to 1."""
        position = self.locate(value)
        moved = self.at(position + step)
        return self.at(position - step) if moved == value else moved

    def encode(self, value: Any) -> Any:
        """Return a `value` as a plain float, for JSON."""
        return float(value) + 0.0 if _is_number(value) else value

    def decode(self, data: Any) -> float:
        """Return the value that `encode` turned into `data`, or raise a `ValueError` that says what was expected."""
        if not _is_number(data) or not -math.inf < data < math.inf:
            raise ValueError("a number")
        return float(data)

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by."""
        return {"kind": "real", "low": self.low, "high": self.high, "log": self.log, "digits": self.digits}


@attrs.frozen
class Integer:
    """A parameter that is a whole number.

    Attributes:
        low: its least value.
        high: its greatest.
        log: search it on a logarithmic scale, for which `low` must be above zero.
    """

    low: int
    high: int
    log: bool = attrs.field(default=False, validator=field_check(check_flag))

    def __attrs_post_init__(self) -> None:
        _check_range(self)
        if self.low % 1 or self.high % 1:
            raise LearnkitError(f"{self} has a bound that is not whole. Round it, or use Real.")
        object.__setattr__(self, "low", int(self.low))
        object.__setattr__(self, "high", int(self.high))

    def __contains__(self, value: Any) -> bool:
        return _is_number(value) and self.low <= value <= self.high and value % 1 == 0

    def at(self, position: float) -> int:
        """Return the value at a `position` from 0 to 1."""
        low, high = self.low, self.high
        if not 0 < position < 1:
            return high if position >= 1 else low
        if self.log:
            return min(max(round((low - 0.5) ** (1 - position) * (high + 0.5) ** position), low), high)
        return min(low + int((high - low + 1) * position), high)

    def locate(self, value: float) -> float:
        """Return the position of a `value`, from 0 to 1."""
        return _position(value, self.low - 0.5, self.high + 0.5, self.log)

    def near(self, value: int, step: float) -> int:
        """Return another value than this `value` if there is one, about a `step` away on the scale from 0 to 1."""
        moved = self.at(self.locate(value) + step)
        if moved != value or self.low == self.high:
            return moved
        upward = value == self.low or (step > 0 and value < self.high)
        return value + 1 if upward else value - 1

    def encode(self, value: Any) -> Any:
        """Return a `value` as a plain integer, for JSON."""
        return int(value) if _is_number(value) and value % 1 == 0 else value

    def decode(self, data: Any) -> int:
        """Return the value that `encode` turned into `data`, or raise a `ValueError` that says what was expected."""
        if not _is_number(data) or data % 1 != 0:
            raise ValueError("a whole number")
        return int(data)

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by."""
        return {"kind": "integer", "low": self.low, "high": self.high, "log": self.log}


def _as_options(options: Iterable[Any]) -> tuple[Any, ...]:
    if isinstance(options, str | bytes) or not isinstance(options, Iterable):
        raise LearnkitError(f"Choice takes a list of options, such as Choice(['a', 'b']), not {options!r}.")
    if isinstance(options, set | frozenset):  # a set's order changes from one process to the next
        options = sorted(options, key=repr)
    return tuple(option.item() if isinstance(option, np.generic) else option for option in options)


@attrs.frozen
class Choice:
    """One of some options, which may be any objects. If they are `ordered`, neighbours are taken to be alike."""

    options: tuple[Any, ...] = attrs.field(converter=_as_options)
    ordered: bool = attrs.field(default=False, kw_only=True)

    def __attrs_post_init__(self) -> None:
        if not self.options:
            raise LearnkitError("Choice has no options. Give it at least one.")
        for index, option in enumerate(self.options):
            if self._index(option) != index:
                raise LearnkitError(f"Choice has the option {option!r} twice. Remove one.")

    def __contains__(self, value: Any) -> bool:
        return self._index(value) is not None

    def at(self, position: float) -> Any:
        """Return the value at a `position` from 0 to 1."""
        if not 0 < position < 1:
            return self.options[-1 if position >= 1 else 0]
        return self.options[int(position * len(self.options))]

    def locate(self, value: Any) -> float:
        """Return the position of a `value`, from 0 to 1."""
        return ((self._index(value) or 0) + 0.5) / len(self.options)

    def near(self, value: Any, step: float) -> Any:
        """Return another option than this `value`: about a `step` away if they are ordered, and otherwise any."""
        index, count = self._index(value) or 0, len(self.options)
        if count == 1:
            return self.options[0]
        if self.ordered:
            return self.options[Integer(0, count - 1).near(index, step)]
        return self.options[(index + 1 + int(step * 2**40) % (count - 1)) % count]  # a step's low bits are uniform

    def encode(self, value: Any) -> Any:
        """Return the `value` where JSON can hold it, and otherwise its name and digest. Both outlive a reordering."""
        index = self._index(value)
        return value if index is None else self._data[index]

    def decode(self, data: Any) -> Any:
        """Return the value that `encode` turned into `data`, or raise a `ValueError` that says what was expected."""
        index = self._index(data)
        if index is None:
            index = place_of(data, self._data)
        if index is None:
            raise ValueError(f"one of {list(self.options)!r:.200}")
        return self.options[index]

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by."""
        return {"kind": "choice", "options": self.options, "ordered": self.ordered}

    @cached_property
    def _data(self) -> list[Any]:
        return [option_data(option, place) for place, option in enumerate(self.options)]

    def _index(self, value: Any) -> int | None:
        try:
            return self.options.index(value)
        except ValueError:  # absent; or among arrays, which have no plain equality
            return next((index for index, option in enumerate(self.options) if option is value), None)


Dimension = Real | Integer | Choice


@attrs.frozen(kw_only=True)
class Dependent:
    """A numeric range whose bounds follow other parameters, as irace allows."""

    low: Expression
    high: Expression
    whole: bool
    log: bool
    digits: int | None

    @property
    def names(self) -> AbstractSet[str]:
        return self.low.names | self.high.names

    def given(self, values: Mapping[str, Any]) -> Real | Integer | None:
        """The range under these values. There is none if it is empty, or if a bound needs an inactive parameter."""
        low, high = self.low(values), self.high(values)
        if low is UNKNOWN or high is UNKNOWN:
            return None
        try:
            if self.whole:
                return Integer(math.ceil(low), math.floor(high), self.log)
            return Real(low, high, self.log, digits=self.digits)
        except (LearnkitError, OverflowError, TypeError):
            return None

    def encode(self, value: Any) -> Any:
        return (Integer if self.whole else Real)(0, 1).encode(value)

    def decode(self, data: Any) -> Any:
        return (Integer if self.whole else Real)(0, 1).decode(data)

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by."""
        return {
            "kind": "dependent",
            "low": self.low,
            "high": self.high,
            "whole": self.whole,
            "log": self.log,
            "digits": self.digits,
        }


def _is_number(value: Any) -> bool:
    return type(value) in (float, int) or (isinstance(value, Number) and not isinstance(value, bool))


def _check_range(span: Real | Integer) -> None:
    if not (_is_number(span.low) and _is_number(span.high) and abs(span.high - span.low) < 1e308):
        raise LearnkitError(f"{span} needs two finite numbers as its bounds.")
    if span.low > span.high:
        raise LearnkitError(f"{span} has its lower bound above its upper one. Swap them.")
    if span.log and span.low <= 0:
        raise LearnkitError(f"{span} is on a log scale, so its bounds must be above zero.")


def _position(value: float, low: float, high: float, log: bool) -> float:
    if low == high:
        return 0.5
    if not low < value < high:
        return 1.0 if value >= high else 0.0
    if log:
        value, low, high = math.log(value), math.log(low), math.log(high)
    return (value - low) / (high - low) if high > low else 0.5

"""Tests on one attribute of an example, as text and as JSON."""

import json
import math
import re
import unicodedata
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import attrs

from learnkit.checks import is_hashable
from learnkit.errors import LearnkitError

KEYWORDS = frozenset({"if", "and", "or", "then", "else", "otherwise", "in", "not", "is", "missing", "known", "under"})


def _as_set(values: Iterable[Hashable]) -> frozenset[Hashable]:
    """`frozenset` itself, as a converter, is more than mypy can follow."""
    return frozenset(values)


@attrs.frozen(cache_hash=True)
class OneOf:
    """The condition that an attribute has one of some values. `a & b` is the condition that both hold.

    Attributes:
        attribute: its name.
        values: those that are allowed. None stands for a missing value.
        kind: the node of a taxonomy that the values make up, if they do.
    """

    attribute: str
    values: frozenset[Hashable] = attrs.field(converter=_as_set)
    kind: Hashable = None

    def holds(self, value: Any) -> bool:
        """Return whether the condition allows a `value`. None and NaN are the missing value."""
        return value in self.values or (value != value and None in self.values)

    def includes(self, other: "OneOf") -> bool:
        """Return whether this condition holds wherever the `other` does."""
        return self.values >= other.values

    def __and__(self, other: "OneOf | NoneOf") -> "OneOf":
        return OneOf(self.attribute, filter(other.holds, self.values))

    def __str__(self) -> str:
        if self.kind is not None:
            return f"{quote(self.attribute)} under {quote(self.kind)}"
        return _membership(self, "is missing", "=", "in")


@attrs.frozen(cache_hash=True)
class NoneOf:
    """The condition that an attribute has anything but some values, even one that was never seen.

    Attributes:
        attribute: its name.
        values: those that are forbidden. None stands for a missing value.
    """

    attribute: str
    values: frozenset[Hashable] = attrs.field(converter=_as_set)

    def holds(self, value: Any) -> bool:
        """Return whether the condition allows a `value`. None and NaN are the missing value."""
        return not (value in self.values or (value != value and None in self.values))

    def __and__(self, other: "OneOf | NoneOf") -> "OneOf | NoneOf":
        return other & self if isinstance(other, OneOf) else NoneOf(self.attribute, self.values | other.values)

    def __str__(self) -> str:
        return _membership(self, "is known", "!=", "not in")


@attrs.frozen(cache_hash=True)
class Within:
    """The condition that an attribute is a number in an interval. `a & b` is the condition that both hold.

    Attributes:
        attribute: its name.
        low: the lower bound, if there is one.
        high: the upper bound, if there is one.
        open_low: whether `low` itself is excluded.
        open_high: whether `high` itself is excluded.
    """

    attribute: str
    low: float = attrs.field(default=-math.inf, converter=float)
    high: float = attrs.field(default=math.inf, converter=float)
    open_low: bool = False
    open_high: bool = False

    def holds(self, value: Any) -> Any:
        """Return whether a `value`, or each of an array of them, lies in the interval. A missing one does not."""
        if value is None:
            return False
        above = value > self.low if self.open_low else value >= self.low
        return above & (value < self.high if self.open_high else value <= self.high)

    def includes(self, other: "Within") -> bool:
        """Return whether this condition holds wherever the `other` does."""
        return self._start <= other._start and self._end >= other._end

    def __and__(self, other: "Within") -> "Within":
        (low, open_low), (high, closed_high) = max(self._start, other._start), min(self._end, other._end)
        return Within(self.attribute, low, high, open_low, not closed_high)

    @staticmethod
    def cut_between(low: float, high: float) -> float:
        """Return a short decimal in the middle half of the gap from `low` to `high`, so that `low <= cut < high`."""
        low, high = float(low), float(high)
        middle = low / 2 + high / 2
        for digits in range(1, 17):
            short = float(f"{middle:.{digits}g}")
            if abs(short - middle) <= high / 4 - low / 4 and low <= short < high:
                return short
        return low

    @property
    def empty(self) -> bool:
        """Whether no number lies in the interval."""
        return self.low > self.high or (self.low == self.high and (self.open_low or self.open_high))

    @property
    def _start(self) -> tuple[float, bool]:
        return self.low, self.open_low

    @property
    def _end(self) -> tuple[float, bool]:
        return self.high, not self.open_high

    def __str__(self) -> str:
        name, low, high = quote(self.attribute), _number(self.low), _number(self.high)
        at_most = f"{name} {'<' if self.open_high else '<='} {high}"
        if self.low == self.high and not self.empty:
            return f"{name} = {low}"
        if self.low == -math.inf:
            return f"{name} is known" if self.high == math.inf else at_most
        if self.high == math.inf:
            return f"{name} {'>' if self.open_low else '>='} {low}"
        return f"{low} {'<' if self.open_low else '<='} {at_most}"


Condition = OneOf | NoneOf | Within


def is_missing(value: Any) -> bool:
    """Whether it is None, a NaN of any type, or pandas' NA, which refuses to be compared."""
    if type(value) in (str, float, int):  # These are most cells of a large table, so they skip the slower tests.
        return value != value
    return value is None or type(value).__name__ == "NAType" or (is_hashable(value) and value != value)


def all_hold(conditions: Iterable[Condition], example: Mapping[str, Any]) -> bool:
    """Return whether an example meets every condition. Its values are checked only after a failure, for speed."""
    for condition in conditions:
        try:
            if not condition.holds(example.get(condition.attribute)):
                return False
        except (AttributeError, TypeError) as error:
            if (value := value_of(example, condition.attribute)) is not None:
                raise LearnkitError(
                    f"An example has {value!r} for {condition.attribute!r}, which cannot be tested by: {condition}. "
                    "Give a number for a numeric attribute, one value for any other, and None where it is missing."
                ) from error
            if not condition.holds(None):
                return False
    return True


def value_of(example: Mapping[str, Any], attribute: str) -> Any:
    """Return an example's value of an attribute, or None if it is missing."""
    if not hasattr(example, "get"):
        raise LearnkitError(f"An example is {example!r:.80}; expected a mapping such as {{{attribute!r}: value}}.")
    value = example.get(attribute)
    return None if is_missing(value) else value


def quote(value: Any) -> str:
    """A name or value as it is written in a rule: bare where that cannot be misread."""
    text = str(value)
    bare = re.fullmatch(r"[\w.+\-/?%]+", text) and text.lower() not in KEYWORDS
    return text if bare else json.dumps(text, ensure_ascii=not text.isprintable())


def caseless(text: str) -> str:
    """The text without its letter case, or its choice among Unicode's ways to write one character."""
    return unicodedata.normalize("NFKC", text).casefold()


def in_order(values: Iterable[Any]) -> list[Any]:
    """An order that does not depend on hashing, with "9" before "10" and the missing value last."""

    def rank(value: Any) -> tuple[bool, int, str]:
        text = str(value)
        return value is None, len(text) if text.isdigit() else 0, text

    return sorted(values, key=rank)


def as_json(value: Any) -> Any:
    """Return a value as it is if JSON can hold it, and otherwise as text."""
    return value if value is None or isinstance(value, str | int | float) else str(value)


def encode_condition(condition: Condition) -> dict[str, Any]:
    data: dict[str, Any] = {"attribute": condition.attribute}
    if isinstance(condition, Within):
        if condition.low > -math.inf:
            data["above" if condition.open_low else "at_least"] = condition.low
        if condition.high < math.inf:
            data["below" if condition.open_high else "at_most"] = condition.high
        return data
    data["one_of" if isinstance(condition, OneOf) else "none_of"] = [as_json(v) for v in in_order(condition.values)]
    if isinstance(condition, OneOf) and condition.kind is not None:
        data["kind"] = as_json(condition.kind)
    return data


def decode_condition(data: Mapping[str, Any], attributes: Mapping[str, Any]) -> Condition:
    """Undo `encode_condition`. The declared `attributes` give back the values that JSON holds only as text."""
    name = data["attribute"]
    original = {as_json(value): value for value in getattr(attributes.get(name), "values", ())}
    if "one_of" in data:
        kind = data.get("kind")
        return OneOf(name, [original.get(v, v) for v in data["one_of"]], original.get(kind, kind))
    if "none_of" in data:
        return NoneOf(name, [original.get(v, v) for v in data["none_of"]])
    if unknown := data.keys() - {"attribute", "above", "at_least", "below", "at_most"}:
        raise LearnkitError(f"The saved condition on {name!r} has the unknown field {min(unknown)!r}.")
    low = data.get("above", data.get("at_least", -math.inf))
    high = data.get("below", data.get("at_most", math.inf))
    return Within(name, low, high, "above" in data, "below" in data)


def _membership(condition: OneOf | NoneOf, absent: str, one: str, several: str) -> str:
    """Write a condition with the operator for the missing value alone, for one value, or for several."""
    words = ["missing" if value is None else quote(value) for value in in_order(condition.values)]
    if words == ["missing"]:
        return f"{quote(condition.attribute)} {absent}"
    test = f"{one} {words[0]}" if len(words) == 1 else f"{several} {{{', '.join(words)}}}"
    return f"{quote(condition.attribute)} {test}"


def _number(value: float) -> str:
    return repr(value).removesuffix(".0")

"""The conditions of a selector's rules. They are those of `Rules`, and an interval that also takes a missing value."""

import itertools
from collections.abc import Iterable, Mapping
from typing import Any

import attrs
import numpy as np

from learnkit.problem.features import FeatureTable
from learnkit.spaces.conjunctions.conditions import Condition, OneOf, Within, decode_condition, encode_condition


@attrs.frozen
class OrMissing:
    """The condition that a feature lies in an interval, or is missing."""

    interval: Within

    @property
    def attribute(self) -> str:
        return self.interval.attribute

    def holds(self, value: Any) -> Any:
        return value is None or (value != value) | self.interval.holds(value)

    def __str__(self) -> str:
        return f"({self.interval} or missing)"


Test = Condition | OrMissing
Region = tuple[Test, ...]
"""The cases that meet all of some conditions, of which there is at most one for a feature."""


def contains(region: Region, table: FeatureTable) -> np.ndarray:
    """A mask of the table's rows that lie in the region."""
    mask = np.ones(table.size, dtype=bool)
    for test in region:
        column = table.columns[test.attribute]
        if isinstance(test, Within | OrMissing):
            mask &= test.holds(column)
        else:
            mask &= np.fromiter(map(test.holds, column.tolist()), bool, table.size)
    return mask


def narrowed(region: Region, test: Test) -> Region:
    """The part of the region that meets one more condition."""
    tests = {old.attribute: old for old in region}
    old = tests.get(test.attribute)
    tests[test.attribute] = test if old is None else _both(old, test)
    return tuple(tests.values())


def union(first: Region, second: Region) -> Region | None:
    """The two regions as one, if they differ only in two intervals that meet, or in two sets of values."""
    shared = tuple(test for test in first if test in second)
    if not len(first) == len(second) == len(shared) + 1:
        return None
    (one,), (other,) = ([test for test in region if test not in shared] for region in (first, second))
    if one.attribute != other.attribute:
        return None
    if isinstance(one, OneOf) and isinstance(other, OneOf):
        return (*shared, OneOf(one.attribute, one.values | other.values))
    if not isinstance(one, Within | OrMissing) or not isinstance(other, Within | OrMissing):
        return None
    lower, upper = sorted(map(_interval, (one, other)), key=lambda interval: interval.low)
    if lower.high != upper.low:
        return None
    interval = Within(one.attribute, lower.low, upper.high, lower.open_low)
    if interval == Within(one.attribute):
        return shared if one.holds(None) or other.holds(None) else (*shared, interval)
    return (*shared, OrMissing(interval) if one.holds(None) or other.holds(None) else interval)


def conjunctions(region: Region) -> Iterable[tuple[Condition, ...]]:
    """The region in the language of `Rules`, where a missing value takes a rule of its own."""
    ways: list[list[Condition]] = [
        [test.interval, OneOf(test.attribute, [None])] if isinstance(test, OrMissing) else [test] for test in region
    ]
    return itertools.product(*ways)


def encode_region(region: Region) -> list[dict[str, Any]]:
    return [
        encode_condition(test.interval) | {"or_missing": True}
        if isinstance(test, OrMissing)
        else encode_condition(test)
        for test in region
    ]


def decode_region(data: Iterable[Mapping[str, Any]]) -> Region:
    tests: list[Test] = []
    for stored in data:
        condition = decode_condition({key: value for key, value in stored.items() if key != "or_missing"}, {})
        tests.append(OrMissing(condition) if isinstance(condition, Within) and stored.get("or_missing") else condition)
    return tuple(tests)


def _interval(test: Within | OrMissing) -> Within:
    return test.interval if isinstance(test, OrMissing) else test


def _both(old: Test, new: Test) -> Test:
    """`new` divides the cases that meet `old`, so a set of values in it is already the narrower one."""
    if not isinstance(old, Within | OrMissing) or not isinstance(new, Within | OrMissing):
        return new
    interval = _interval(old) & _interval(new)
    return OrMissing(interval) if old.holds(None) and new.holds(None) else interval

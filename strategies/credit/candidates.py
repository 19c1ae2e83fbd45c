"""The terms that a rule might gain, chosen by how the features are distributed.

A product of two features that may both grow is capped. It would fit the usual states and take over in a rare one,
where it can, for instance, make a long queue attract ever more jobs.
"""

import itertools
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from learnkit.spaces import Decisions

from .sample import Sample

_BOUNDED = 2.0  # A feature is bounded if its range is at most this many times that of its middle 80%.
_OVERLAP = 0.15  # The lesser of two features is a term if each is the lesser at least this often.


class _Feature:
    def __init__(self, name: str, values: np.ndarray, starts: np.ndarray) -> None:
        self.name, self.values, self.text = name, values, _quoted(name)
        self.least, self.low, self.median, self.high, self.most = np.quantile(values, [0, 0.1, 0.5, 0.9, 1])
        # A quantity, such as the size of an order, offers its greatest value in most decisions.
        self.is_quantity = np.mean(np.maximum.reduceat(values, starts) == self.most) > 0.5

    @cached_property
    def is_flag(self) -> bool:
        return len(np.unique(self.values)) <= 2

    @property
    def tail(self) -> float:
        """How many times the whole range is, or may come to be, that of the middle 80%."""
        if self.is_flag or self.is_quantity:
            return 1.0
        if self.least == 0 and not (self.values % 1).any():
            # A count, such as a queue's length, only looks bounded because the present rule keeps it low.
            return _BOUNDED + 1
        return float((self.most - self.least) / (self.high - self.low)) if self.high > self.low else np.inf

    def rounded(self, number: float) -> float:
        """To about one digit of the feature's range, or of the number if that is finer."""
        return float(round(number, -int(np.floor(np.log10(min(abs(number), self.most - self.least) or 1)))))


def lone_terms(space: Decisions) -> list[str]:
    """The text of each feature as a term."""
    return [_quoted(name) for name in space.features]


def compound_terms(space: Decisions, sample: Sample) -> Iterator[tuple[str, frozenset[str]]]:
    """Squares, products, minima and hinges that the space's operators allow, each with the features that it uses."""
    columns = zip(space.features, sample.options.T, strict=True)
    features = [_Feature(name, values, sample.starts) for name, values in columns if np.ptp(values)]
    for a, b in itertools.combinations_with_replacement(features, 2):
        for text, operators in _product(a, b) + (_hinge(a) if a is b else _lesser(a, b)):
            if set(operators.split()) <= set(space.formula.operators):
                yield text, frozenset((a.name, b.name))


def _quoted(name: str) -> str:
    return f"`{name.replace('`', '``')}`"


def _product(a: _Feature, b: _Feature) -> list[tuple[str, str]]:
    if a is b and a.is_flag:
        return []
    if min(a.tail, b.tail) <= _BOUNDED:
        return [(f"{a.text}*{b.text}", "*")]
    capped, free = sorted((a, b), key=lambda one: (one.least < 0, one.tail))
    if capped.least < 0 or capped.high <= capped.least:
        return [(f"{a.text}*{b.text}", "*")]
    return [(f"{free.text}*min({capped.text}, {capped.rounded(capped.high)})", "* min")]


def _lesser(a: _Feature, b: _Feature) -> list[tuple[str, str]]:
    overlap = min(np.mean(a.values < b.values), np.mean(a.values > b.values))
    return [(f"min({a.text}, {b.text})", "min")] if overlap > _OVERLAP else []


def _hinge(a: _Feature) -> list[tuple[str, str]]:
    knee = 0.0 if a.least < 0 < a.most else a.rounded(a.median)
    return [(f"max({a.text}, {knee})", "max")] if a.least < knee < a.most and not a.is_flag else []

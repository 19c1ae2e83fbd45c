"""The examples in a form that is quick to count. A set of rows is an integer with one bit a row."""

import functools
import math
from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from learnkit.spaces import Condition, Interval, Rules

from .columns import DISCOUNT, Nominal, Numeric

Rows = int


class Evidence:
    def __init__(self, space: Rules, examples: Sequence[tuple[Any, Hashable]]) -> None:
        self.size = len(examples)
        self.everything: Rows = (1 << self.size) - 1
        self.columns: dict[str, Nominal | Numeric] = {}
        for name, kind in space.attributes.items():
            cells = [x.get(name) for x, _ in examples]
            self.columns[name] = Numeric(name, cells) if isinstance(kind, Interval) else Nominal(name, cells)
        self.places = {name: place for place, name in enumerate(self.columns)}  # ties go by column order, not by name
        code_of = {label: code for code, label in enumerate(space.labels)}
        codes = np.array([code_of[label] for _, label in examples])
        self.labelled: dict[Hashable, Rows] = {label: _packed(codes == code) for label, code in code_of.items()}
        self.n_labels = sum(map(bool, self.labelled.values()))
        self._n_varying = max(1, sum(bool(np.ptp(column.bins)) for column in self.columns.values()))
        self.name_price = DISCOUNT * math.log2(self._n_varying)
        self._meeting = functools.lru_cache(4096)(self._find_meeting)
        self.names_price = functools.cache(self._find_names_price)

    def covered(self, conditions: Iterable[Condition], rows: Rows) -> Rows:
        for condition in conditions:
            rows &= self._meeting(condition)
        return rows

    def indices(self, rows: Rows) -> np.ndarray:
        packed = np.frombuffer(rows.to_bytes((self.size + 7) // 8, "little"), np.uint8)
        return np.unpackbits(packed, bitorder="little").view(bool).nonzero()[0]

    def nominal_values(self, row: int, names: Collection[str]) -> tuple[Condition, ...]:
        """The row's own values of those of these attributes that are nominal, as conditions."""
        named = (column for name, column in self.columns.items() if name in names and isinstance(column, Nominal))
        return tuple(column.among([column.bins[row]], negated=False) for column in named)

    def _find_names_price(self, count: int) -> float:
        """The bits to say that a rule follows, what label it gives, and which attributes it tests."""
        ways = math.comb(max(self._n_varying, count), count) * (count + 1) * max(self.n_labels - 1, 1)
        return DISCOUNT * (1 + math.log2(ways))

    def values_price(self, conditions: Iterable[Condition]) -> float:
        return math.fsum([self.columns[condition.attribute].price(condition) for condition in conditions])

    def errors_price(self, errors: int) -> float:
        """The bits to list the wrongly labelled rows and correct them. Past chance level it rises by a bit a row."""
        others = max(self.n_labels - 1, 1)
        listed = min(errors, self.size * others // (others + 1))
        choices = math.lgamma(self.size + 1) - math.lgamma(listed + 1) - math.lgamma(self.size - listed + 1)
        return choices / math.log(2) + listed * math.log2(others) + errors - listed

    def _find_meeting(self, condition: Condition) -> Rows:
        return _packed(self.columns[condition.attribute].meets(condition))


def _packed(mask: np.ndarray) -> Rows:
    return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")

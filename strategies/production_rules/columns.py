"""One attribute over all the examples: the rows that a condition covers, its length in bits, and its best values."""

import math
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from learnkit.spaces import Condition, NoneOf, OneOf, Within

_MOST_BINS = 128
_MOST_THRESHOLDS = 32  # Neighbouring thresholds are nearly one choice, so more than these cost no more bits.
REDUNDANCY = 0.75  # Many lists of rules mean the same, so a plain code overstates their length, and is scaled by this.


class Nominal:
    """The column of a nominal attribute.

    Attributes:
        values: those that occur. None stands for a missing one.
        bins: each row's place in `values`.
        bits_by_count: the length of a condition that names 1, 2, ... values.
    """

    def __init__(self, name: str, cells: Sequence[Any]) -> None:
        values = {cell: None if cell != cell else cell for cell in dict.fromkeys(cells)}
        self.name = name
        self.values: list[Hashable] = sorted(set(values.values()), key=str)
        places = {value: code for code, value in enumerate(self.values)}
        codes = {cell: places[value] for cell, value in values.items()}
        self.bins = np.fromiter(map(codes.__getitem__, cells), np.int32, len(cells))
        self.width = len(self.values)
        # Only the first value that a condition names is discounted, or sets would memorize rare values.
        named = np.arange(1, self.width + 1)
        steps = np.log2(np.maximum((self.width - named + 1) / named, 1)) + 0.5
        steps[0] = REDUNDANCY * (math.log2(self.width) + (self.width > 2))
        self.bits_by_count = np.cumsum(steps)
        self.least_bits = float(steps[0])

    def meets(self, condition: Condition) -> np.ndarray:
        return np.array([condition.holds(value) for value in self.values])[self.bins]

    def bits(self, condition: Any) -> float:
        return float(self.bits_by_count[min(len(condition.values), self.width) - 1])

    def among(self, codes: Iterable[int], negated: bool) -> Condition:
        """Return the condition that allows the values at these places, or forbids them if `negated`."""
        values = {self.values[code] for code in codes}
        if negated and self.width == 2 and None not in self.values:
            return OneOf(self.name, set(self.values) - values)
        return NoneOf(self.name, values) if negated else OneOf(self.name, values)

    def typical(self, rows: np.ndarray) -> Condition:
        """A condition that is typical of these rows: their commonest value."""
        return self.among([int(np.bincount(self.bins[rows]).argmax())], negated=False)

    def refit(self, fixes: np.ndarray, breaks: np.ndarray, bits_per_error: float) -> list[Condition]:
        """Return the best set of values to allow and the best to forbid, to cover `fixes` and not `breaks`."""
        net = np.bincount(self.bins[fixes], minlength=self.width) - np.bincount(self.bins[breaks], minlength=self.width)
        found = []
        for negated, gains in ((False, net), (True, -net)):
            order = np.argsort(-gains, kind="stable")
            count = np.argmax(bits_per_error * np.cumsum(gains[order]) - self.bits_by_count) + 1
            found.append(self.among(order[:count], negated))
        return found


class Presence(Nominal):
    """A nominal column that says whether a numeric attribute is known."""

    def __init__(self, column: "Numeric") -> None:
        super().__init__(column.name, np.isnan(column.numbers).tolist())

    def among(self, codes: Iterable[int], negated: bool) -> Condition:
        missing = self.values[next(iter(codes))] != negated
        return OneOf(self.name, [None]) if missing else Within(self.name)


class Numeric:
    """The column of a numeric attribute. Rules are grown on `bins` of about equal size, and then refitted exactly."""

    def __init__(self, name: str, cells: Sequence[Any]) -> None:
        self.name = name
        self.numbers = np.array(cells, float)
        known = ~np.isnan(self.numbers)
        self._levels, ranks = np.unique(self.numbers[known], return_inverse=True)
        self._ranks = np.full(len(cells), len(self._levels), np.int32)
        self._ranks[known] = ranks
        if len(self._levels) > _MOST_BINS:
            counts = np.bincount(ranks)
            ranks = ((np.cumsum(counts) - counts) * _MOST_BINS // len(ranks))[ranks]
        self.bins = np.zeros(len(cells), np.int32)  # Bin 0 holds the missing values.
        self.bins[known] = ranks + 1
        self.width = int(self.bins.max()) + 1
        self.least_bits = REDUNDANCY * (1 + math.log2(min(max(len(self._levels) - 1, 1), _MOST_THRESHOLDS)))

    def meets(self, condition: Condition) -> np.ndarray:
        if isinstance(condition, Within):
            return np.asarray(condition.holds(self.numbers))
        return np.isnan(self.numbers) == condition.holds(None)

    def bits(self, condition: Condition) -> float:
        ends = math.isfinite(condition.low) + math.isfinite(condition.high) if isinstance(condition, Within) else 0
        return max(ends * self.least_bits, REDUNDANCY)

    def typical(self, rows: np.ndarray) -> Condition:
        """A condition that is typical of these rows: their lower half."""
        below_median = int(np.median(self.bins[rows]) - 0.5)
        return self.split(rows, max(below_median, 1), upper=False)

    def split(self, rows: np.ndarray, last_bin: int, upper: bool) -> Condition:
        """One side of the gap that these rows leave after a bin."""
        values, bins = self.numbers[rows], self.bins[rows]
        lower, higher = values[(bins <= last_bin) & (bins > 0)], values[bins > last_bin]
        if not len(lower) or not len(higher):
            return Within(self.name)
        cut = Within.cut_between(lower.max(), higher.min())
        return Within(self.name, low=cut, open_low=True) if upper else Within(self.name, high=cut)

    def refit(self, fixes: np.ndarray, breaks: np.ndarray, bits_per_error: float) -> list[Condition]:
        """Return the best upper bound, lower bound and interval, on the exact values and not the bins."""
        size = len(self._levels)
        fixed, broken = (np.bincount(self._ranks[rows], minlength=size)[:size] for rows in (fixes, breaks))
        [present] = np.nonzero(fixed + broken)
        if not len(present):
            return []
        levels, totals = self._levels[present], np.append(0, np.cumsum((fixed - broken)[present]))
        # The best interval is the run of levels over which the running total rises most.
        stop = int(np.argmax(totals - np.minimum.accumulate(totals)))
        spans = (
            (0, int(np.argmax(totals))),
            (int(np.argmin(totals)), len(levels)),
            (int(np.argmin(totals[: stop + 1])), stop),
        )
        return [self._spanning(levels, start, stop) for start, stop in dict.fromkeys(spans) if start < stop]

    def _spanning(self, levels: np.ndarray, start: int, stop: int) -> Within:
        """Return the interval that holds `levels[start:stop]`, with its bounds in the gaps on either side."""
        low = Within.cut_between(levels[start - 1], levels[start]) if start else -math.inf
        high = Within.cut_between(levels[stop - 1], levels[stop]) if stop < len(levels) else math.inf
        return Within(self.name, low, high, open_low=start > 0)

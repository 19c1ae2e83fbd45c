"""Growing one rule: add the condition of greatest information gain until only the wanted rows are left."""

import functools
import itertools
import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from learnkit.spaces import Condition, Within

from .columns import Nominal, Numeric, Presence
from .evidence import Evidence, Rows

Body = tuple[Condition, ...]
MOST_PIVOTS = 40
WIDE = 64  # an attribute with more values is counted apart, so that the others are not padded to its width


class Grower:
    def __init__(self, evidence: Evidence, names: Collection[str]) -> None:
        self._evidence = evidence
        columns = [column for name, column in evidence.columns.items() if name in names and np.ptp(column.bins)]
        self._columns = columns
        self._best = functools.lru_cache(512)(self._find_best)  # each pass regrows most rules from the same rows
        numeric = [column for column in columns if isinstance(column, Numeric)]
        nominal = [column for column in columns if isinstance(column, Nominal)]
        nominal += [Presence(column) for column in numeric if not column.bins.all()]
        groups = [[c for c in nominal if c.width <= WIDE], *([c] for c in nominal if c.width > WIDE)]
        self._blocks: list[_Sets | _Thresholds] = [_Sets(group) for group in groups if group]
        if numeric:
            self._blocks.append(_Thresholds(numeric))

    def grow(self, body: Body, wanted: Rows, unwanted: Rows) -> Body:
        evidence = self._evidence
        wanted, unwanted = evidence.covered(body, wanted), evidence.covered(body, unwanted)
        while wanted and unwanted and self._blocks:
            condition = self._best(wanted, unwanted)[1] or next(self._pivots(wanted, unwanted), None)
            if condition is None or evidence.covered([condition], unwanted) == unwanted:
                break
            body = _joined(body, condition)
            wanted, unwanted = evidence.covered([condition], wanted), evidence.covered([condition], unwanted)
        return body

    def look_ahead(self, wanted: Rows, unwanted: Rows) -> Body:
        """A first condition chosen for what the second then gains, for attributes that tell nothing on their own."""
        covered = self._evidence.covered
        pivots = itertools.islice(self._pivots(wanted, unwanted), MOST_PIVOTS)
        gains = {(pivot,): self._best(covered([pivot], wanted), covered([pivot], unwanted))[0] for pivot in pivots}
        return max(gains, key=gains.__getitem__, default=())

    def _find_best(self, wanted: Rows, unwanted: Rows) -> tuple[float, Condition | None]:
        rows = self._evidence.indices(wanted), self._evidence.indices(unwanted)
        return max((block.best(*rows) for block in self._blocks), key=lambda found: found[0])

    def _pivots(self, wanted: Rows, unwanted: Rows) -> Iterator[Condition]:
        """For each attribute, a condition that keeps some wanted rows and loses some unwanted ones."""
        covered, rows = self._evidence.covered, self._evidence.indices(wanted)
        pivots = (column.pivot(rows) for column in self._columns)
        return (pivot for pivot in pivots if covered([pivot], wanted) and covered([pivot], unwanted) != unwanted)


def _joined(body: Iterable[Any], condition: Any) -> Body:
    """The body with one condition more, which is merged into any on the same attribute."""
    conditions = {old.attribute: old for old in body}
    old = conditions.get(condition.attribute)
    alike = old is not None and isinstance(old, Within) == isinstance(condition, Within)
    conditions[condition.attribute] = old & condition if alike else condition
    return tuple(conditions.values())


class _Block:
    """Columns whose histograms are counted together, one row of bins a column."""

    def __init__(self, columns: Sequence[Any]) -> None:
        self.columns = columns
        self.shape = len(columns), max(column.width for column in columns)
        self._slots = np.empty((len(columns[0].bins), len(columns)), np.min_scalar_type(math.prod(self.shape)))
        for place, column in enumerate(columns):
            self._slots[:, place] = column.bins + place * self.shape[1]

    def count(self, rows: np.ndarray) -> np.ndarray:
        slots = self._slots.take(rows, axis=0).ravel()
        return np.bincount(slots, minlength=math.prod(self.shape)).reshape(self.shape)


class _Sets(_Block):
    """The best set of values is a run from one end, once the values are sorted by their share of wanted rows."""

    def __init__(self, columns: Sequence[Nominal]) -> None:
        super().__init__(columns)
        self._half = self.shape[1] // 2
        self._prices = np.array([np.pad(c.prices, (0, self._half), "edge")[: self._half] for c in columns])
        self._places = np.arange(len(columns))[:, None]

    def best(self, wanted: np.ndarray, unwanted: np.ndarray) -> tuple[float, Condition | None]:
        good, bad = self.count(wanted), self.count(unwanted)
        order = np.argsort((bad * len(wanted) - good * len(unwanted)) / (good + bad + 2), kind="stable")
        good, bad = good[self._places, order], bad[self._places, order]
        # What each condition keeps: first those that allow the best 1, 2, ... values, then those that forbid the worst.
        kept_good, kept_bad = (
            np.stack([counts[:, : self._half].cumsum(1), total - counts[:, : -self._half - 1 : -1].cumsum(1)])
            for counts, total in ((good, len(wanted)), (bad, len(unwanted)))
        )
        gain, (negated, place, last) = _best_gain(kept_good, kept_bad, len(wanted), len(unwanted), self._prices)
        if gain == -math.inf:
            return gain, None
        run = slice(-last - 1, None) if negated else slice(last + 1)
        seen = (good[place, run] + bad[place, run]) > 0
        return gain, self.columns[place].among(order[place, run][seen], bool(negated))


class _Thresholds(_Block):
    """The best bound is one side of the gap after some bin. Missing values, in bin 0, lie on neither."""

    def __init__(self, columns: Sequence[Numeric]) -> None:
        super().__init__(columns)
        self._prices = np.array([[column.least_price] for column in columns])

    def best(self, wanted: np.ndarray, unwanted: np.ndarray) -> tuple[float, Condition | None]:
        running = (self.count(rows)[:, 1:].cumsum(1) for rows in (wanted, unwanted))
        kept_good, kept_bad = (np.stack([counts, counts[:, -1:] - counts]) for counts in running)
        gain, (upper, place, last) = _best_gain(kept_good, kept_bad, len(wanted), len(unwanted), self._prices)
        if gain == -math.inf:
            return gain, None
        return gain, self.columns[place].split(np.append(wanted, unwanted), last + 1, bool(upper))


def _best_gain(
    good: np.ndarray, bad: np.ndarray, all_good: int, all_bad: int, prices: np.ndarray
) -> tuple[float, tuple[Any, ...]]:
    """Quinlan's FOIL gain in bits, less the condition's price, at its highest; and where that is."""
    gains = good * np.log2((good + 1e-9) / (good + bad + 1e-9) * ((all_good + all_bad) / all_good))
    gains = np.where(gains > 1e-6, gains - prices, -np.inf)
    at = np.unravel_index(np.argmax(gains), gains.shape)
    return float(gains[at]), at

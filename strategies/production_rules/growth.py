"""Growing one rule, as FOIL does: add the condition of greatest information gain until it covers no negative row."""

import functools
import itertools
import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from learnkit.spaces import Condition, Within

from .columns import Nominal, Numeric, Presence
from .training_set import Rows, TrainingSet

Body = tuple[Condition, ...]
_MOST_LOOKAHEADS = 40
_MOST_SHARED_WIDTH = 64  # An attribute with more values is counted apart, so that the others are not padded to it.


class Grower:
    """Grows the bodies of rules from conditions on the attributes with these `names`."""

    def __init__(self, training: TrainingSet, names: Collection[str]) -> None:
        self._training = training
        self._columns = [column for name, column in training.columns.items() if name in names and np.ptp(column.bins)]
        self._best = functools.lru_cache(512)(self._find_best)  # Each pass regrows most rules from the same rows.
        numeric = [column for column in self._columns if isinstance(column, Numeric)]
        nominal = [column for column in self._columns if isinstance(column, Nominal)]
        nominal += [Presence(column) for column in numeric if not column.bins.all()]
        narrow = [column for column in nominal if column.width <= _MOST_SHARED_WIDTH]
        self._histograms: list[_NominalHistograms | _NumericHistograms] = [_NominalHistograms(narrow)] if narrow else []
        self._histograms += [_NominalHistograms([column]) for column in nominal if column.width > _MOST_SHARED_WIDTH]
        if numeric:
            self._histograms.append(_NumericHistograms(numeric))

    def grow(self, body: Body, positives: Rows, negatives: Rows) -> Body:
        """Return the `body` with conditions added, until it covers no `negatives` or no condition helps."""
        training = self._training
        positives, negatives = training.covered(body, positives), training.covered(body, negatives)
        while positives and negatives and self._histograms:
            _, best = self._best(positives, negatives)
            condition = best or next(self._typical_conditions(positives, negatives), None)
            if condition is None or training.covered([condition], negatives) == negatives:
                break
            body = _joined(body, condition)
            positives, negatives = training.covered([condition], positives), training.covered([condition], negatives)
        return body

    def look_ahead(self, positives: Rows, negatives: Rows) -> Body:
        """A first condition chosen for what the second then gains, for attributes that tell nothing on their own."""
        covered = self._training.covered
        firsts = itertools.islice(self._typical_conditions(positives, negatives), _MOST_LOOKAHEADS)
        gains = {(first,): self._best(covered([first], positives), covered([first], negatives))[0] for first in firsts}
        return max(gains, key=gains.__getitem__, default=())

    def _find_best(self, positives: Rows, negatives: Rows) -> tuple[float, Condition | None]:
        rows = self._training.indices(positives), self._training.indices(negatives)
        return max((group.best(*rows) for group in self._histograms), key=lambda found: found[0])

    def _typical_conditions(self, positives: Rows, negatives: Rows) -> Iterator[Condition]:
        """For each attribute, a condition that keeps some positives and loses some negatives."""
        covered, rows = self._training.covered, self._training.indices(positives)
        typical = (column.typical(rows) for column in self._columns)
        return (one for one in typical if covered([one], positives) and covered([one], negatives) != negatives)


def _joined(body: Iterable[Any], condition: Any) -> Body:
    """The body with one condition more, which is merged into any on the same attribute."""
    conditions = {old.attribute: old for old in body}
    old = conditions.get(condition.attribute)
    alike = old is not None and isinstance(old, Within) == isinstance(condition, Within)
    conditions[condition.attribute] = old & condition if alike else condition
    return tuple(conditions.values())


class _Histograms:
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


class _NominalHistograms(_Histograms):
    """The best set of values is a run from one end, once the values are sorted by their share of positives."""

    def __init__(self, columns: Sequence[Nominal]) -> None:
        super().__init__(columns)
        self._half = self.shape[1] // 2
        self._bits = np.array([np.pad(c.bits_by_count, (0, self._half), "edge")[: self._half] for c in columns])
        self._places = np.arange(len(columns))[:, None]

    def best(self, positives: np.ndarray, negatives: np.ndarray) -> tuple[float, Condition | None]:
        pos, neg = self.count(positives), self.count(negatives)
        excess_negatives = (neg * len(positives) - pos * len(negatives)) / (pos + neg + 2)
        order = np.argsort(excess_negatives, kind="stable")
        pos, neg = pos[self._places, order], neg[self._places, order]
        kept_pos, kept_neg = self._kept(pos, len(positives)), self._kept(neg, len(negatives))
        gain, (negated, place, last) = _best_gain(kept_pos, kept_neg, len(positives), len(negatives), self._bits)
        if gain == -math.inf:
            return gain, None
        run = slice(-last - 1, None) if negated else slice(last + 1)
        seen = (pos[place, run] + neg[place, run]) > 0
        return gain, self.columns[place].among(order[place, run][seen], bool(negated))

    def _kept(self, counts: np.ndarray, total: int) -> np.ndarray:
        """The rows that each condition keeps: those that allow the best 1, 2, ... values, and that forbid the worst."""
        best_first, worst_first = counts[:, : self._half], counts[:, ::-1][:, : self._half]
        return np.stack([best_first.cumsum(1), total - worst_first.cumsum(1)])


class _NumericHistograms(_Histograms):
    """The best bound is one side of the gap after some bin. Missing values, in bin 0, lie on neither."""

    def __init__(self, columns: Sequence[Numeric]) -> None:
        super().__init__(columns)
        self._bits = np.array([[column.least_bits] for column in columns])

    def best(self, positives: np.ndarray, negatives: np.ndarray) -> tuple[float, Condition | None]:
        running = (self.count(rows)[:, 1:].cumsum(1) for rows in (positives, negatives))
        kept_pos, kept_neg = (np.stack([counts, counts[:, -1:] - counts]) for counts in running)
        gain, (upper, place, last) = _best_gain(kept_pos, kept_neg, len(positives), len(negatives), self._bits)
        if gain == -math.inf:
            return gain, None
        return gain, self.columns[place].split(np.append(positives, negatives), last + 1, bool(upper))


def _best_gain(
    pos: np.ndarray, neg: np.ndarray, all_pos: int, all_neg: int, bits: np.ndarray
) -> tuple[float, tuple[Any, ...]]:
    """Quinlan's FOIL gain in bits, less the condition's own bits, at its highest; and where that is."""
    gains = pos * np.log2((pos + 1e-9) / (pos + neg + 1e-9) * ((all_pos + all_neg) / all_pos))
    gains = np.where(gains > 1e-6, gains - bits, -np.inf)
    at = np.unravel_index(np.argmax(gains), gains.shape)
    return float(gains[at]), at

"""Growing a small tree over the features of cases. Each case has a row of numbers, one for each hypothesis."""

from collections.abc import Callable, Iterator

import attrs
import numpy as np

from learnkit.problem.features import FeatureTable
from learnkit.selection.conditions import OrMissing, Region, Test, contains, narrowed
from learnkit.spaces.conjunctions.conditions import OneOf, Within, in_order

Criterion = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""The worth of groups of cases, from their sums (hypotheses on the first axis) and their sizes."""

_MOST_NUMBERS = 200_000  # Features are scanned in blocks of about so many numbers, which fit a processor's cache.
_ROUGH_THRESHOLDS = 16  # Features compete on few thresholds, or those with many values would win by luck.
_ROUNDING = 1e-9


def saving(sums: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """What the best hypothesis for each group saves there."""
    return sums.max(axis=0)


def explained(sums: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The sum of squares that each group's means explain, as in a regression tree with several outputs."""
    return np.einsum("i...,i...->...", sums, sums) / np.maximum(sizes, 1)


@attrs.frozen
class Split:
    """Two conditions that divide some cases, and how much that raises the criterion."""

    worth: float
    tests: tuple[Test, Test]


@attrs.frozen(eq=False)
class Leaf:
    """A region, and the numbers of the rows that lie in it."""

    region: Region
    rows: np.ndarray

    def divided(self, split: Split, table: FeatureTable) -> list["Leaf"]:
        part = table.take(self.rows)
        return [Leaf(narrowed(self.region, test), self.rows[contains((test,), part)]) for test in split.tests]


def grow(table: FeatureTable, find: Callable[[np.ndarray], Split | None], most: int) -> Iterator[list[Leaf]]:
    """Yield the leaves of trees of one leaf, two and so on. `find` gives the best split of some rows, if any."""
    leaves = [Leaf((), np.arange(table.size))]
    splits: dict[Leaf, Split | None] = {}
    yield leaves
    while len(leaves) < most:
        splits |= {leaf: find(leaf.rows) for leaf in leaves if leaf not in splits}
        choices = [(leaf, split) for leaf in leaves if (split := splits[leaf])]
        if not choices:
            return
        parent, split = max(choices, key=lambda choice: choice[1].worth)
        place = leaves.index(parent)
        leaves = [*leaves[:place], *parent.divided(split, table), *leaves[place + 1 :]]
        yield leaves


class Splitter:
    """Finds the best split of a table's rows, such that each part has at least `fewest` of them."""

    def __init__(self, table: FeatureTable, criterion: Criterion, fewest: int) -> None:
        self._table, self._criterion, self._fewest = table, criterion, fewest
        self._numeric = [name for name, kind in table.kinds.items() if kind == "number"]
        self._texts = [name for name, kind in table.kinds.items() if kind == "text"]
        numbers = np.array([table.columns[name] for name in self._numeric]).reshape(-1, table.size)
        self._numbers = np.nan_to_num(numbers, nan=np.nan)  # A threshold must be finite.

    def best(self, rows: np.ndarray, values: np.ndarray) -> Split | None:
        """`values` has a row for each of these `rows`."""
        if len(rows) < 2 * self._fewest:
            return None
        columns = np.ascontiguousarray(values.T)
        block = max(_MOST_NUMBERS // values.size, 1)
        blocks = [slice(first, first + block) for first in range(0, len(self._numeric), block)]
        found = [self._by_number(rows, columns, features, _ROUGH_THRESHOLDS) for features in blocks]
        found += [self._by_text(rows, columns, name) for name in self._texts]
        best = max(filter(None, found), key=lambda split: split.worth, default=None)
        if best and best.tests[0].attribute in self._numeric:
            feature = self._numeric.index(best.tests[0].attribute)
            best = self._by_number(rows, columns, slice(feature, feature + 1), len(rows))
        whole = float(self._criterion(columns.sum(axis=1), np.array(len(rows))))
        if best is None or best.worth <= whole + _ROUNDING * abs(whole):
            return None
        return Split(best.worth - whole, best.tests)

    def _worth(self, sums: np.ndarray, sizes: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Of taking groups with these sums and sizes out of all the rows."""
        others = columns.shape[1] - sizes
        total = columns.sum(axis=1).reshape(-1, *[1] * (sums.ndim - 1))
        worth = self._criterion(sums, sizes) + self._criterion(total - sums, others)
        return np.where(np.minimum(sizes, others) >= self._fewest, worth, -np.inf)

    def _by_number(self, rows: np.ndarray, columns: np.ndarray, features: slice, count: int) -> Split | None:
        """About `count` thresholds of each feature are tried, with the missing values above and below."""
        numbers = self._numbers[features, rows]
        order = np.argsort(numbers, axis=1)  # Missing values come last.
        ordered = np.take_along_axis(numbers, order, axis=1)
        sums, sizes = columns[:, order].cumsum(axis=2)[:, :, :-1], np.arange(1, len(rows))
        missing = np.isnan(numbers)
        rises = _thinned(ordered[:, :-1] < ordered[:, 1:], count)
        ends = ~np.isnan(ordered[:, :-1]) & np.isnan(ordered[:, 1:])
        worth = [np.where(rises | ends, self._worth(sums, sizes, columns), -np.inf)]
        if missing.any():
            sums += (columns @ missing.T)[:, :, None]
            worth.append(np.where(rises, self._worth(sums, sizes + missing.sum(axis=1)[:, None], columns), -np.inf))
        stacked = np.array(worth)
        missing_below, feature, place = np.unravel_index(stacked.argmax(), stacked.shape)
        best = float(stacked.max())
        if best == -np.inf:
            return None
        name = self._numeric[features][feature]
        if ends[feature, place]:
            return Split(best, (Within(name), OneOf(name, [None])))
        cut = Within.cut_between(ordered[feature, place], ordered[feature, place + 1])
        below, above = Within(name, high=cut), Within(name, low=cut, open_low=True)
        if not missing[feature].any():
            return Split(best, (below, above))
        return Split(best, (OrMissing(below), above) if missing_below else (below, OrMissing(above)))

    def _by_text(self, rows: np.ndarray, columns: np.ndarray, name: str) -> Split | None:
        """The values are set apart that favour some hypothesis most, against the best one for all the rows.

        A feature with many values could sort the cases at will. So the split's worth is that of sorting each case by
        the other cases with its value.
        """
        texts = self._table.columns[name][rows].tolist()
        values = in_order(set(texts))
        code_of = {value: code for code, value in enumerate(values)}
        codes = np.array([code_of[text] for text in texts])
        sizes = np.bincount(codes)
        sums = np.array([np.bincount(codes, column) for column in columns])
        leader = sums.sum(axis=1).argmax()
        preferences = (sums - sums[leader]) / sizes
        orders = np.argsort(-preferences, axis=1, kind="stable")
        worth = self._worth(sums[:, orders].cumsum(axis=2), sizes[orders].cumsum(axis=1), columns)
        others = sizes[codes] - 1
        found = []
        for rival, order in enumerate(orders):
            last = int(worth[rival].argmax())
            threshold = preferences[rival, order[last : last + 2]].mean()
            others_prefer = (sums[rival] - sums[leader])[codes] - (columns[rival] - columns[leader])
            moved = (others > 0) & (others_prefer > threshold * others)
            (honest,) = self._worth(columns[:, moved].sum(axis=1, keepdims=True), moved.sum(keepdims=True), columns)
            apart = {values[code] for code in order[: last + 1]}
            tests = OneOf(name, apart), OneOf(name, set(values) - apart)
            found.append(Split(float(min(honest, worth[rival, last])), tests))
        return max(found, key=lambda split: split.worth)


def _thinned(marks: np.ndarray, count: int) -> np.ndarray:
    """Each row is cut into `count` stretches, and only the first mark of each stretch is kept."""
    stretch = np.arange(marks.shape[1]) * count // marks.shape[1]
    so_far = marks.cumsum(axis=1)
    before = (so_far - marks)[:, np.searchsorted(stretch, stretch)]
    return marks & (so_far == before + 1)

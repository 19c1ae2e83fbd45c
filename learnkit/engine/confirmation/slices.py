"""Looking for a loss that hides inside a subdomain: a slice, marked by features, in which a candidate is worse."""

import math
from collections.abc import Sequence

import attrs
import numpy as np

from learnkit.evaluation.gate import FEWEST_CASES
from learnkit.evaluation.statistics import cautious_p_value
from learnkit.evaluation.verdict import Slice
from learnkit.problem.features import FeatureTable
from learnkit.spaces.conjunctions.conditions import Condition, OneOf, Within

_LEAST_SHARE = 0.1
_FOLDS = 5
_MOST_BINS = 50
_COMPLEXITY = 1.0  # A second bound or condition must raise a slice's score by this many standard errors.


@attrs.frozen(eq=False)
class _Feature:
    """A column whose values are put into bins. The last bin holds the missing values.

    Attributes:
        codes: each case's bin.
        values: the least value in each of the other bins.
        highs: for numbers, the greatest.
    """

    name: str
    codes: np.ndarray
    values: np.ndarray
    highs: np.ndarray | None


@attrs.frozen(eq=False)
class _Part:
    """The cases whose feature lies in some of its bins, and how clearly they lose, less the `penalty` for it."""

    feature: _Feature
    bins: np.ndarray
    score: float
    penalty: float

    @property
    def mask(self) -> np.ndarray:
        return np.isin(self.feature.codes, self.bins, kind="table")


def find_slice(table: FeatureTable, gains: np.ndarray, margin: float, level: float) -> Slice | None:
    """A slice of at least a tenth of the cases that is shown, at this level, to lose more than the margin.

    A slice that was found on some cases would look bad on them by chance. So each fold of the cases is marked by the
    slice that the other folds give, and the test is made on the marked cases together.
    """
    losses = -gains - margin
    if np.count_nonzero(losses > 0) < FEWEST_CASES:
        return None
    losses = losses / np.abs(losses).max()
    features = [_binned(name, column) for name, column in table.columns.items()]
    folds = np.empty(gains.size, np.intp)
    folds[np.argsort(gains, kind="stable")] = np.arange(gains.size) % _FOLDS  # The order of the cases plays no part.
    marked = np.zeros(gains.size, dtype=bool)
    for fold in range(_FOLDS):
        if parts := _worst_slice(features, losses, folds != fold):
            marked |= _mask(parts) & (folds == fold)
    tested = losses[marked]
    if tested.size < FEWEST_CASES or cautious_p_value(np.append(tested, min(tested.min(), 0.0))) >= level:
        return None
    parts = _worst_slice(features, losses, np.ones(gains.size, dtype=bool))
    if not parts:
        return None
    inside = _mask(parts)
    return Slice(
        condition=" and ".join(str(_condition(part)) for part in parts),
        share=float(inside.mean()),
        n=int(inside.sum()),
        mean=float(gains[inside].mean()),
    )


def _mask(parts: Sequence[_Part]) -> np.ndarray:
    return np.logical_and.reduce([part.mask for part in parts])


def _worst_slice(features: Sequence[_Feature], losses: np.ndarray, among: np.ndarray) -> list[_Part]:
    """One or two conditions that mark the clearest loss among these cases; none if nothing loses."""
    fewest = math.ceil(_LEAST_SHARE * among.sum())
    penalty = _COMPLEXITY * float(losses[among].std())
    single = _worst_part(features, losses, among, fewest, penalty)
    # Of two conditions, the first may mark no loss by itself, but only a smaller gain.
    first = _worst_part(features, losses - losses[among].mean(), among, fewest, penalty)
    if first:
        others = [feature for feature in features if feature is not first.feature]
        second = _worst_part(others, losses, among & first.mask, fewest, penalty)
        if second and second.score - first.penalty - penalty > (single.score if single else 0.0):
            return [first, second]
    return [single] if single else []


def _worst_part(
    features: Sequence[_Feature], losses: np.ndarray, among: np.ndarray, fewest: int, penalty: float
) -> _Part | None:
    """The part with the highest score above zero. Its score is the sum of its losses over the root of their number."""
    worst, weights = None, losses[among]
    for feature in features:
        codes, size = feature.codes[among], feature.values.size + 1
        sums, counts = np.bincount(codes, weights, size), np.bincount(codes, minlength=size)
        if feature.highs is None:
            order = np.argsort(-sums / np.maximum(counts, 1), kind="stable")
            order = order[counts[order] > 0]
            starts, stops = np.zeros(order.size, np.intp), np.arange(1, order.size + 1)
            costs = np.zeros(order.size)
        else:
            order = np.arange(size)
            starts, stops = np.triu_indices(size, 1)
            costs = np.append(penalty * ((starts > 0) & (stops < size - 1)), 0.0)
            starts, stops = np.append(starts, size - 1), np.append(stops, size)  # The missing values by themselves.
        running_sums, running_counts = (np.append(0, np.cumsum(column[order])) for column in (sums, counts))
        cases = running_counts[stops] - running_counts[starts]
        scores = (running_sums[stops] - running_sums[starts]) / np.sqrt(np.maximum(cases, 1)) - costs
        scores[(cases < fewest) | (cases == codes.size)] = 0.0
        best = int(scores.argmax())
        if scores[best] > (worst.score if worst else 0.0):
            worst = _Part(feature, order[starts[best] : stops[best]], float(scores[best]), float(costs[best]))
    return worst


def _binned(name: str, column: np.ndarray) -> _Feature:
    if column.dtype == object:
        texts = sorted(set(column.tolist()) - {None})
        bins = {text: code for code, text in enumerate([*texts, None])}
        codes = np.fromiter(map(bins.__getitem__, column.tolist()), np.intp, column.size)
        return _Feature(name, codes, np.array(texts, dtype=object), None)
    known = np.sort(column[~np.isnan(column)])
    lows = np.unique(known)
    if lows.size > _MOST_BINS:
        quantiles = known[np.arange(_MOST_BINS) * known.size // _MOST_BINS]
        successors = lows[np.minimum(np.searchsorted(lows, quantiles, side="right"), lows.size - 1)]
        is_frequent = np.append(np.diff(quantiles) == 0, False)  # Such a value gets a bin of its own.
        lows = np.union1d(quantiles, successors[is_frequent])
    highs = np.append(known[np.searchsorted(known, lows[1:]) - 1], known[-1:])
    codes = np.where(np.isnan(column), lows.size, np.searchsorted(lows, column, side="right") - 1)
    return _Feature(name, codes, lows, highs)


def _condition(part: _Part) -> Condition:
    feature, first, last = part.feature, int(part.bins[0]), int(part.bins[-1])
    lows, highs = feature.values, feature.highs
    if highs is None or first == lows.size:
        values = [*lows.tolist(), None]
        return OneOf(feature.name, [values[code] for code in part.bins])
    if lows[first] == highs[last]:
        return Within(feature.name, lows[first], highs[last])
    low = _short_number(lows[first], highs[first - 1]) if first else -math.inf
    high = _short_number(highs[last], lows[last + 1]) if last + 1 < lows.size else math.inf
    return Within(feature.name, low, high)


def _short_number(inside: float, outside: float) -> float:
    """A bound with few digits that keeps the one value in a slice, and the other out."""
    if not float(inside).is_integer() and math.isfinite(inside - outside):
        for digits in range(1, 17):
            bound = float(f"{(inside + outside) / 2:.{digits}g}")
            if min(inside, outside) < bound < max(inside, outside):
                return bound
    return inside

"""From the gains of some hypotheses on some cases to a few regions, each with the hypothesis that saves most there."""

import itertools
import math

import numpy as np

from learnkit.evaluation import pwin
from learnkit.problem.features import FeatureTable
from learnkit.selection.conditions import Region, contains, union
from learnkit.selection.tree import Leaf, Split, Splitter, explained, grow, saving

_FOLDS = 5
_FEWEST_IN_LEAF = 3
_SHUFFLES = 9  # A split must beat so many with shuffled features, so a useless one is taken one time in ten.


def best_choices(table: FeatureTable, gains: np.ndarray, most: int) -> list[tuple[Region, int]]:
    """At most `most` regions that do not overlap, each with the column of `gains` that is best there.

    Regions where nothing gains are left out. The size of the tree is chosen by cross-validation.
    """
    if table.size < _FOLDS or not gains.size:
        return []
    size, values = _validated_size(table, gains, most), _with_incumbent(gains)
    choices = [(leaf.region, _best_column(values, leaf)) for leaf in _trees(table, values, size)[-1]]
    return _merged([(region, column - 1) for region, column in choices if column])


def provable_columns(table: FeatureTable, gains: np.ndarray, most: int, risk: float) -> list[int]:
    """The hypotheses that are worth a place at the gate, by backward elimination.

    The weakest is dropped until each is best on its own search cases at a `most`-th of the risk. Its cases then go
    to the others, which gives them larger samples and a larger share of the risk.
    """
    kept = list(range(gains.shape[1]))
    while len(kept) > 1 and table.size >= _FOLDS:
        values = _with_incumbent(gains[:, kept])
        chosen = np.zeros(table.size, dtype=int)
        for leaf in _trees(table, values, most)[-1]:
            chosen[leaf.rows] = _best_column(values, leaf)
        used = set(chosen.tolist()) - {0}
        sureness = {kept[column - 1]: _sureness(values[chosen == column], column) for column in sorted(used)}
        kept = list(sureness)
        if len(kept) <= 1 or min(sureness.values()) > 1 - risk / most:
            break
        kept.remove(min(sureness, key=sureness.__getitem__))
    return kept


def differing_regions(table: FeatureTable, gains: np.ndarray, most: int, rng: np.random.Generator) -> list[Region]:
    """At most `most` regions whose cases put the hypotheses in different orders, by a permutation test.

    None of the hypotheses need be good. Cases that disagree about them probably want different ones.
    """
    from scipy.stats import rankdata  # It takes half a second to import.

    ranks = rankdata(_with_incumbent(gains), axis=1)
    splitter = Splitter(table, explained, _fewest(table.size))

    def significant_split(rows: np.ndarray) -> Split | None:
        split = splitter.best(rows, ranks[rows])
        for _ in range(_SHUFFLES):
            by_chance = split and splitter.best(rows, ranks[rng.permutation(rows)])
            if split and by_chance and by_chance.worth >= split.worth:
                return None
        return split

    *_, leaves = grow(table, significant_split, most)
    return [leaf.region for leaf in leaves]


def _sureness(values: np.ndarray, column: int) -> float:
    """The lesser of its Pwin against the incumbent and against the next best, which may be a near twin."""
    totals = values.sum(axis=0)
    totals[column] = -np.inf
    return min(pwin(values[:, column] - values[:, rival]) for rival in (0, totals.argmax()))


def _merged(choices: list[tuple[Region, int]]) -> list[tuple[Region, int]]:
    """Neighbours with the same hypothesis become one region, where that can be written as one rule."""
    for first, second in itertools.combinations(choices, 2):
        if first[1] == second[1] and (both := union(first[0], second[0])) is not None:
            return _merged([(both, first[1]) if one is first else one for one in choices if one is not second])
    return choices


def _with_incumbent(gains: np.ndarray) -> np.ndarray:
    """The incumbent's column comes first, so it wins a tie. A failure costs more than any region could gain."""
    failure = -len(gains) * np.nanmax(np.abs(gains), initial=1e-9)
    return np.column_stack([np.zeros(len(gains)), np.nan_to_num(gains, nan=failure)])


def _trees(table: FeatureTable, gains: np.ndarray, most: int) -> list[list[Leaf]]:
    splitter = Splitter(table, saving, _fewest(table.size))
    return list(grow(table, lambda rows: splitter.best(rows, gains[rows]), most))


def _validated_size(table: FeatureTable, gains: np.ndarray, most: int) -> int:
    """The largest tree that is within one standard error of the best, if the best is that far ahead of one leaf.

    A leaf too many costs little, since its hypotheses are about equal there. But no tree is grown on noise alone.
    """
    values = _with_incumbent(gains)
    scores = _with_incumbent(np.nan_to_num(gains))  # The full cost of a failure would drown all else.
    saved = np.zeros((most, table.size))  # By size and case, when the case is held out.
    for fold in range(_FOLDS):
        held_out = np.arange(table.size) % _FOLDS == fold
        known, rows, unseen = values[~held_out], np.flatnonzero(held_out), table.take(held_out)
        for index, leaves in enumerate(_trees(table.take(~held_out), known, most)):
            saved[index:, rows] = 0.0
            for leaf in leaves:
                inside = rows[contains(leaf.region, unseen)]
                saved[index:, inside] = scores[inside, _best_column(known, leaf)]
    shortfalls = saved[saved.sum(axis=1).argmax()] - saved
    close = shortfalls.mean(axis=1) <= shortfalls.std(axis=1) / math.sqrt(table.size)
    return 1 if close[0] else int(np.flatnonzero(close)[-1]) + 1


def _best_column(gains: np.ndarray, leaf: Leaf) -> int:
    return int(gains[leaf.rows].sum(axis=0).argmax())


def _fewest(cases: int) -> int:
    return max(round(math.sqrt(cases / 2)), _FEWEST_IN_LEAF)

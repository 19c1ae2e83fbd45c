"""Deciding which terms of a sum are worth fitting, and which are worth keeping."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from learnkit import Lab, Scores

from .importance import change_price, note_importance
from .racing import best
from .standings import Judge
from .variation import identity

TERM_PRICE = 0.002  # The share of the gain that a term must earn to be worth reading.
FEWEST_ROWS = 4  # Fewer say too little of the noise.
_NEGLIGIBLE = 1e-7  # A weight below this belongs to a term that `widen` has just added.
_SINGLES_SHARE = 0.8  # This share of an ablation tests the parts one at a time.
_DOUBTS = (-1.0, 0.0, 1.0, 1.5)  # Each cut drops the parts whose effects are within so many standard errors of none.


class _Ablation(NamedTuple):
    """The best of a hypothesis and its cuts; and for each part tested, the gain lost without it and its error."""

    best: Any
    parts: list[Any]
    effects: np.ndarray
    errors: np.ndarray


def pruned(judge: Judge, hypothesis: Any, budget: float) -> Any:
    """The hypothesis without the terms that do not earn the judge's price, if the budget can tell which."""
    if budget < least_for_pruning(judge, hypothesis):
        return hypothesis
    return _ablation(judge, hypothesis, list(judge.lab.space.parts(hypothesis)), None, budget).best


def least_for_pruning(judge: Judge, hypothesis: Any) -> float:
    """With fewer evaluations, noise would choose the terms to drop."""
    return FEWEST_ROWS * (len(judge.lab.space.parts(hypothesis)) + 2) * judge.row_cost / _SINGLES_SHARE


def put_back(lab: Lab, hypothesis: Any, budget: float) -> Any:
    """The parameters without the changes from the incumbent that earn nothing. It notes what the others earn."""

    def changed(one: Any) -> list[str]:
        return [name for name in one if name in lab.incumbent and one[name] != lab.incumbent[name]]

    changes = changed(hypothesis)
    judge = Judge(lab, lambda one, gain: change_price(gain, len(changes)) * len(changed(one)))
    found = _ablation(judge, hypothesis, changes, lab.incumbent, budget)
    kept = [row for row, name in enumerate(found.parts) if name in changed(found.best)]
    note_importance(lab, [found.parts[row] for row in kept], found.effects[kept], found.errors[kept], least_share=0.0)
    return found.best


def _ablation(judge: Judge, whole: Any, parts: list[Any], baseline: Any, budget: float) -> _Ablation:
    """Test the whole without each part, then race the cuts that drop ever more of the least useful together."""
    lab, end = judge.lab, judge.lab.remaining - budget
    affordable = min(budget, lab.remaining) / judge.row_cost / (len(parts) + 2)
    count = max(int(_SINGLES_SHARE * affordable), int(affordable >= 1))
    untested = _Ablation(whole, [], np.empty(0), np.empty(0))
    if not parts or not count:
        return untested
    lesser = {part: _without(lab, whole, [part], baseline) for part in parts}
    scores = lab.test([whole, *lesser.values()], lab.cases(count))
    if scores.failed(whole):
        return untested
    parts = [part for part in parts if not scores.failed(lesser[part])]
    standings = judge.read(scores, [whole, *(lesser[part] for part in parts)])
    errors = standings.paired_errors([0] * len(standings))
    field = [whole]
    for doubt in _DOUBTS:
        hopes = judge.merits(standings, doubt * errors)
        spare = [parts[row] for row in np.argsort(-hopes[1:], kind="stable") if hopes[1 + row] >= hopes[0]]
        field += [_without(lab, whole, dropped, baseline) for dropped in (spare[:1], spare[: len(lesser) - 1])]
    field = list({identity(lab.space, one): one for one in field}.values())
    # If not all cuts can be paid for, the bolder ones are raced.
    field = field[:1] + field[:0:-1][: max(lab.remaining // judge.row_cost - 2, 0)]
    winner = best(judge, field, lab.remaining - end)[0] if len(field) > 1 else whole
    gains = judge.forecast.gain(standings.means)
    return _Ablation(winner, parts, gains[0] - gains[1:], errors[1:])


def first_steps(lab: Lab, hypothesis: Any) -> np.ndarray:
    """For a fit: in proportion to each number; for a weight that is still negligible, to a typical one.

    They err on the large side, since a step that is too large shows in the results and shrinks fast.
    """
    sizes = np.abs(lab.space.coordinates(hypothesis))
    fitted = sizes > _NEGLIGIBLE
    return np.where(fitted, 0.25 * sizes, 0.5 * (np.median(sizes[fitted]) if fitted.any() else 0.5))


def screened(judge: Judge, wide: Any, budget: float, most: int) -> tuple[Any, np.ndarray]:
    """The widened hypothesis with at most `most` of its new terms, and first steps that will not undo its gain.

    New terms are dropped if they change nothing, or if any weight does great harm, as when a denominator is often zero.
    The most promising of the rest stay.
    """
    lab = judge.lab
    parts, centre = list(lab.space.parts(wide)), lab.space.coordinates(wide)
    count = int(min(budget, lab.remaining) / judge.row_cost / (6 * len(centre) + 2))
    if not count:
        return wide, first_steps(lab, wide)
    new = [axis for axis in range(min(len(parts), len(centre))) if abs(centre[axis]) <= _NEGLIGIBLE]
    origin = np.where(np.isin(np.arange(len(centre)), new), 0.0, centre)  # so that each new term is tried alone
    reaches, promise = _reaches(lab, wide, origin, count)
    chosen = sorted((axis for axis in new if axis in promise), key=lambda axis: -promise[axis])[:most]
    narrow = _without(lab, wide, [parts[axis] for axis in new if axis not in chosen])
    steps = first_steps(lab, narrow)
    for axis, part in enumerate(lab.space.parts(narrow)[: len(steps)]):
        if (was := parts.index(part)) in promise and lab.space.coordinates(narrow)[axis] == centre[was]:
            steps[axis] = reaches[was] / 2.5
    return narrow, steps


def _reaches(lab: Lab, wide: Any, centre: np.ndarray, count: int) -> tuple[np.ndarray, dict[int, float]]:
    """By coordinate, a step of which neither sign costs a third of the gain; and its promise, if it has an effect."""
    space, cases = lab.space, lab.cases(count)
    hypothesis = space.moved(wide, centre)
    sizes = np.abs(centre)
    steps = np.minimum(max(sizes.max(initial=0.0), 0.5) / 2, np.where(sizes > _NEGLIGIBLE, 10 * sizes, np.inf))
    pending, promise = list(range(len(centre))), {}
    for _ in range(6):
        if lab.remaining < 2 * (len(pending) + 1) * len(cases):
            break
        moves = [steps * np.eye(len(centre))[axis] for axis in pending]
        pairs = [(space.moved(wide, centre + move), space.moved(wide, centre - move)) for move in moves]
        scores = lab.test([hypothesis, *(point for pair in pairs for point in pair)], cases)
        level, harsh = scores.mean(hypothesis), []
        for axis, pair in zip(pending, pairs, strict=True):
            worse, better = sorted(map(scores.mean, pair))
            if worse < 2 / 3 * level and (level > 0 or not np.isfinite(worse)):
                harsh.append(axis)
            elif not all(_same_results(scores, point, hypothesis) for point in pair):
                promise[axis] = better + (better - worse) / 2
        steps[harsh] /= 3
        pending = harsh
    return steps, promise


def _without(lab: Lab, hypothesis: Any, dropped: Collection[Any], baseline: Any = None) -> Any:
    lesser = lab.space.keep(hypothesis, [part for part in lab.space.parts(hypothesis) if part not in dropped], baseline)
    lab.derive(lesser, hypothesis)
    return lesser


def _same_results(scores: Scores, a: Any, b: Any) -> bool:
    return all(map(np.array_equal, scores.improvements(a).values(), scores.improvements(b).values()))

"""Preparing a fit of a sum: which of its new terms are worth fitting, and from what first steps."""

from typing import Any

import numpy as np

from learnkit import Lab, Scores

from .pruning import without
from .standings import Judge

_NEGLIGIBLE = 1e-7  # A weight below this belongs to a term that `widen` has just added.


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
    narrow = without(lab, wide, [parts[axis] for axis in new if axis not in chosen])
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


def _same_results(scores: Scores, a: Any, b: Any) -> bool:
    return all(map(np.array_equal, scores.improvements(a).values(), scores.improvements(b).values()))

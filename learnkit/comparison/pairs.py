"""One row of a grid against another: the improvements, each in its case's direction, and the gaps."""

import attrs
import numpy as np

from learnkit.comparison.grid import Grid
from learnkit.errors import LearnkitError
from learnkit.evaluation.normalization import normalize
from learnkit.formats.results import State


def improvements_over(grid: Grid, new: np.ndarray, old: np.ndarray, normalization: str) -> np.ndarray:
    """NaN where either has no result."""
    costs, others = np.where(grid.maximize, old, new), np.where(grid.maximize, new, old)
    return normalize(costs, others, normalization, maximize=False)


def not_positive(new: np.ndarray, old: np.ndarray) -> np.ndarray:
    """The cases that no ratio can describe. Two equal results are a tie, even at zero."""
    return (np.minimum(new, old) <= 0) & (normalize(new, old, "difference", maximize=False) != 0)


def candidate_improvements(grid: Grid, candidate: str, normalization: str) -> np.ndarray:
    new, old = grid.values[grid.hypotheses.index(candidate)], grid.values[0]
    if normalization != "difference" and (unusable := not_positive(new, old)).any():
        first = int(unusable.argmax())
        way_out = "Use --normalization difference, or raise small results with --floor, such as --floor 0.01."
        if -1 in (new[first], old[first]):
            way_out = f'{way_out} But if -1 marks a failed run, write "failed" in its place.'
        raise LearnkitError(
            f"The {normalization} normalization needs results above zero, but {candidate} has {new[first]:g} against "
            f"{old[first]:g} for {grid.hypotheses[0]} on {grid.case_names(unusable, most=1)}. {way_out}"
        )
    return improvements_over(grid, new, old, normalization)


@attrs.frozen(kw_only=True, eq=False)
class Gaps:
    """Masks of the cases that only one of the two has a result for."""

    failed: np.ndarray
    unmatched: np.ndarray


def gaps_of(grid: Grid, name: str) -> Gaps:
    """A case on which the baseline failed is no fault of the candidate's, and no evidence for it."""
    new, old = grid.states[grid.hypotheses.index(name)], grid.states[0]
    if len(grid.hypotheses) == 2 and ((new == State.MISSING) | (old == State.MISSING)).all():
        theirs, ours = (grid.case_names(states != State.MISSING) or "none" for states in (old, new))
        raise LearnkitError(
            f"{name} and {grid.hypotheses[0]} have no case in common: {name} has {ours}; {grid.hypotheses[0]} has "
            f"{theirs}. Give the cases the same names, or say what names them with --case."
        )
    absent_new, absent_old = (np.isin(states, (State.MISSING, State.SKIPPED)) for states in (new, old))
    return Gaps(
        failed=(new == State.FAILED) & (old == State.OK),
        unmatched=(absent_new & (old == State.OK)) | (absent_old & (new == State.OK)),
    )

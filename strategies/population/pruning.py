"""Ablation: dropping the terms of a sum, or the changes to parameters, that earn nothing."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from learnkit import Lab

from .importance import change_price, note_importance
from .racing import best
from .standings import Judge
from .variation import identity

TERM_PRICE = 0.002  # The share of the gain that a term must earn to be worth reading.
FEWEST_ROWS = 4  # Fewer say too little of the noise.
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
    lesser = {part: without(lab, whole, [part], baseline) for part in parts}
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
        field += [without(lab, whole, dropped, baseline) for dropped in (spare[:1], spare[: len(lesser) - 1])]
    field = list({identity(lab.space, one): one for one in field}.values())
    # If not all cuts can be paid for, the bolder ones are raced.
    field = field[:1] + field[:0:-1][: max(lab.remaining // judge.row_cost - 2, 0)]
    winner = best(judge, field, lab.remaining - end)[0] if len(field) > 1 else whole
    gains = judge.forecast.gain(standings.means)
    return _Ablation(winner, parts, gains[0] - gains[1:], errors[1:])


def without(lab: Lab, hypothesis: Any, dropped: Collection[Any], baseline: Any = None) -> Any:
    """The hypothesis with these parts dropped, or put back to those of the `baseline`."""
    lesser = lab.space.keep(hypothesis, [part for part in lab.space.parts(hypothesis) if part not in dropped], baseline)
    lab.derive(lesser, hypothesis)
    return lesser

"""The last steps for a leader: cutting what earns nothing, and settling its numbers one at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .racing import Row, race
from .standings import Judge

_POLISHING_STEP, _FINEST_STEP = 0.01, 5e-5  # From a rough number's error to its last digit, as shares of its range.


def shortened(judge: Judge, leader: Any, budget: float, rows: Sequence[Row], rivals: Sequence[Any] = ()) -> Any:
    """Race the leader against what one cut makes of it, for as long as a cut wins."""
    lab = judge.lab
    end = lab.remaining - budget
    while (left := lab.remaining - end) > 0:
        cuts = lab.space.shorter(leader)[-int(left / 4 / judge.row_cost + 1) :]
        for cut in cuts:
            lab.derive(cut, leader)
        ranked = race(judge, [leader, *rivals, *cuts], 0.7 * left, first=2, rows=rows, doubt=1.5).ranked
        if not ranked or ranked[0] is leader:
            break
        leader, rivals = ranked[0], ()
    return leader


def polished(judge: Judge, leader: Any, budget: float, rows: Sequence[Row]) -> Any:
    """A compass search: try a step each way along one number, and shorten the step where neither wins.

    It needs no slope, and so settles a threshold, of which only the few cases near it say anything.
    """
    lab = judge.lab
    end, steps = lab.remaining - budget, np.full(len(lab.space.coordinates(leader)), _POLISHING_STEP)
    for _ in range(int(budget)):  # Known results cost nothing, so the budget alone might never end it.
        if steps.max(initial=0.0) < _FINEST_STEP or (left := lab.remaining - end) < 4 * judge.row_cost:
            break
        axis, centre = int(steps.argmax()), lab.space.coordinates(leader)
        if len(centre) != len(steps):  # The space has simplified a number away.
            break
        move = steps[axis] * np.eye(len(steps))[axis]
        neighbours = [lab.space.moved(leader, centre + sign * move) for sign in (1, -1)]
        for neighbour in neighbours:
            lab.derive(neighbour, leader)
        # Close neighbours tie on most cases, so a race would take them for twins.
        tests = np.log(np.maximum(steps / _FINEST_STEP, 1)).sum() + 1
        count = max(int(left / judge.row_cost / (3 * tests + 1)), 1)
        rows = [*rows, *(lab.cases(1) for _ in range(count - len(rows)))]
        ranked = judge.test([leader, *neighbours], [case for row in rows[:count] for case in row]).hypotheses
        if ranked and ranked[0] is not leader:
            leader = ranked[0]
            steps[axis] *= 0.8
        else:
            steps[axis] /= 2.5
    return leader

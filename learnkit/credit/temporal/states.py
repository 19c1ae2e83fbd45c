"""The value of a state, whatever is done in it: the baseline that several methods subtract."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from learnkit.credit.temporal.episode import Episode, situations
from learnkit.credit.temporal.regression import regression


class StateValues:
    """The mean of a target in each state: a table, or a function of the features.

    With a `rate`, a table's entry is a plain average until it has `1 / rate` targets, and from then on follows the
    latest at that rate. A state that is new is worth the mean over all states.
    """

    def __init__(self, regressor: Any, rate: float | None) -> None:
        self._rate = rate or 0.0
        self._function = regression(regressor, rate)
        self._table: dict[Hashable, tuple[float, int]] = {}
        self._total, self._count = 0.0, 0

    def learn(self, episode: Episode, targets: Sequence[float]) -> None:
        """Learn a target for each step, or for only the first few."""
        self._total, self._count = self._total + sum(targets), self._count + len(targets)
        if episode.width:
            self._function.add(episode.matrix[: len(targets)], np.array(targets)[:, None])
            return
        table, rate = self._table, self._rate
        for state, target in zip(situations(episode)[0], targets, strict=False):
            value, count = table.get(state, (0.0, 0))
            table[state] = value + max(rate, 1 / (count + 1)) * (target - value), count + 1

    def along(self, episode: Episode) -> list[float]:
        """The value of each step's state, and last of all of what follows the episode.

        That is 0 after a true end. Where a cut episode does not say where it was cut, its last state stands in.
        """
        if not self._count:
            return [0.0] * (len(episode) + 1)
        if episode.width:
            values = self._function.predict(episode.matrix_to_end)[:, 0].tolist()
        else:
            (states, final), usual = situations(episode), (self._total / self._count, 0)
            values = [self._table.get(state, usual)[0] for state in (*states, states[-1] if final is None else final)]
        return values if episode.truncated else [*values[:-1], 0.0]

"""Finite temporal scope: a reward belongs to the last few decisions."""

import math
import warnings
from collections.abc import Iterable, Mapping, Sequence, Set
from numbers import Integral
from typing import Any

import attrs
import numpy as np

from learnkit.checks import check_flag, field_check
from learnkit.credit.temporal.episode import Episode, finite_rewards
from learnkit.credit.temporal.values import RuleValues
from learnkit.errors import LearnkitError

MAX_WIDTH = 1_000_000


def _weights(given: Any) -> tuple[float, ...]:
    if isinstance(given, Integral) and 1 <= int(given) <= MAX_WIDTH:
        return (1.0,) * int(given)
    try:
        weights = [] if isinstance(given, str | Mapping | Set) else [float(weight) for weight in given]
    except (TypeError, ValueError):
        weights = []
    if any(weights) and all(0 <= weight < math.inf for weight in weights):
        return tuple(weights)
    raise LearnkitError(
        f"The window's weights are {given!r}. Give a width from 1 to {MAX_WIDTH:,}, or one weight a lag, "
        "the latest decision's first: none negative, and not all zero."
    )


def share(rewards: Iterable[float], weights: int | Iterable[float], *, conserve: bool = True) -> np.ndarray:
    """Hand each reward back over a window: `weights[j]` is for the decision `j` steps before it.

    The weights that fall inside the episode are scaled to add up to one, so the total is kept. A reward that no
    weight reaches is unassigned, and a warning names it. With `conserve=False` the weights apply as they stand.
    """
    amounts, window = np.array(finite_rewards(rewards)), np.array(_weights(weights))
    if not conserve or not len(amounts):
        return _handed_back(amounts, window)
    reach = _reach(len(amounts), window)
    if len(lost := np.flatnonzero((reach == 0) & (amounts != 0))):
        warnings.warn(
            f"A reward of {amounts[lost].sum():g} is unassigned: "
            f"at steps {lost.tolist()} no decision of the episode has any weight.",
            stacklevel=2,
        )
    return _handed_back(amounts / np.where(reach > 0, reach, np.inf), window)


def _reach(steps: int, window: np.ndarray) -> np.ndarray:
    """The weight that lies inside the episode, for the reward of each step."""
    return np.cumsum(window)[np.minimum(np.arange(steps), len(window) - 1)]


def _handed_back(amounts: np.ndarray, window: np.ndarray) -> np.ndarray:
    steps = len(amounts)
    return np.convolve(amounts[::-1], window[:steps])[:steps][::-1] if steps else amounts


@attrs.define(kw_only=True, eq=False)
class LastDecision(RuleValues):
    """The Markovian model: a reward is the work of the latest decision alone.

    `rate` is the step size, or None for a plain average. Rules start at the value `initial`. Where episodes have
    features, a linear function takes the table's place, or the `regressor`, an object with `fit` and `predict`.
    """

    def _targets(self, episode: Episode) -> Sequence[float]:
        return episode.rewards


@attrs.define(eq=False)
class Window(RuleValues):
    """The non-Markovian model of finite scope: a decision is worth the weighted sum of the next few rewards.

    `weights` is a width, or one weight a lag. With `conserve`, a decision is worth its share of those rewards
    instead, which keeps the total but understates effects by about the width. The rest is as in `LastDecision`.
    """

    weights: tuple[float, ...] = attrs.field(default=4, converter=_weights)
    conserve: bool = attrs.field(default=False, validator=field_check(check_flag), kw_only=True)

    def share(self, episode: Episode) -> np.ndarray:
        """Share out the episode's rewards among its decisions, keeping the total."""
        return share(episode.rewards, self.weights)

    def _targets(self, episode: Episode) -> Sequence[float]:
        steps, window = len(episode), np.array(self.weights)
        targets = self.share(episode) if self.conserve else _handed_back(np.array(episode.rewards), window)
        if episode.truncated:  # the decision's own value stands in for the part of its window beyond the cut
            worths = self._values(episode).worths(episode)
            for step in range(max(0, steps - len(window) + 1), steps):
                targets[step] += window[steps - step :].sum() / window.sum() * worths[step]
        return targets.tolist()

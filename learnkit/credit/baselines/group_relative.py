"""Group-relative advantages: GRPO's (Shao et al., 2024), and GiGPO's (Feng, Xue, Liu and An, 2025)."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from learnkit.checks import check_flag, field_check
from learnkit.credit.temporal.episode import Episode
from learnkit.credit.temporal.method import Method
from learnkit.credit.temporal.returns import returns
from learnkit.credit.temporal.states import StateValues
from learnkit.credit.temporal.values import FRACTION, STEP_SIZE

_EPSILON = 1e-6  # It is added to a standard deviation, as in the reference code.


class _Groups:
    """The mean and the standard deviation of a return among the steps that share a state."""

    def __init__(self, regressor: Any, rate: float | None) -> None:
        self._means, self._variances = StateValues(regressor, rate), StateValues(regressor, rate)
        self._is_new = True

    def learn(self, episode: Episode, earned: Sequence[float], normalize: bool) -> None:
        if not normalize:
            self._means.learn(episode, earned)
            return
        # This is Welford's update. A mean of squares would lose the variance of rewards that have a large offset.
        before = self._gaps(episode, earned)
        self._means.learn(episode, earned)
        after = self._gaps(episode, earned)
        self._variances.learn(episode, (after * (after if self._is_new else before)).tolist())
        self._is_new = False

    def relative(self, episode: Episode, earned: Sequence[float], normalize: bool) -> np.ndarray:
        gaps = self._gaps(episode, earned)
        if not normalize:
            return gaps
        variances = np.array(self._variances.along(episode)[: len(earned)])
        return np.where(variances > 0, gaps / (np.sqrt(np.abs(variances)) + _EPSILON), 0.0)

    def _gaps(self, episode: Episode, earned: Sequence[float]) -> np.ndarray:
        return np.subtract(earned, self._means.along(episode)[: len(earned)])


@attrs.define(kw_only=True, eq=False)
class GroupRelative(Method):
    """Every decision gets its episode's total reward, less the mean total of the episodes from the same start (GRPO).

    With `by_state`, a decision also gets its return, discounted by `discount`, less the mean return of the steps in
    the same state (GiGPO). `normalize` divides each by its group's standard deviation, as GRPO does; it is off by
    default, as in GiGPO's code, which keeps effects in units of reward.

    It departs from the papers in three ways. A group is all that has been learned from, or with a `rate` about the
    latest `2 / rate`, in place of one batch. A state's group takes in the episodes from every start. And GiGPO's two
    advantages are averaged, where the paper adds them.
    """

    by_state: bool = attrs.field(default=False, validator=field_check(check_flag))
    normalize: bool = attrs.field(default=False, validator=field_check(check_flag))
    discount: float = attrs.field(default=1.0, validator=FRACTION)
    rate: float | None = attrs.field(default=None, validator=STEP_SIZE)
    _starts: _Groups = attrs.field(init=False, repr=False)
    _states: _Groups = attrs.field(init=False, repr=False)

    def __attrs_post_init__(self) -> None:
        self._starts, self._states = _Groups(self.regressor, self.rate), _Groups(self.regressor, self.rate)

    def _learn(self, episode: Episode) -> None:
        self._starts.learn(episode, [sum(episode.rewards)], self.normalize)
        if self.by_state:
            self._states.learn(episode, returns(episode.rewards, self.discount), self.normalize)

    def _effects(self, episode: Episode) -> np.ndarray:
        whole = self._starts.relative(episode, [sum(episode.rewards)], self.normalize)
        if not self.by_state:
            return np.repeat(whole, len(episode))
        return (whole + self._states.relative(episode, returns(episode.rewards, self.discount), self.normalize)) / 2

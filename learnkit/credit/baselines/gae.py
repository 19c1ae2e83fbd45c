"""Generalized advantage estimation (Schulman, Moritz, Levine, Jordan and Abbeel, 2016)."""

import attrs
import numpy as np

from learnkit.checks import check_flag, field_check
from learnkit.credit.temporal.episode import Episode
from learnkit.credit.temporal.lstd import LSTD
from learnkit.credit.temporal.method import Method
from learnkit.credit.temporal.returns import returns
from learnkit.credit.temporal.states import StateValues
from learnkit.credit.temporal.values import FRACTION, STEP_SIZE


@attrs.define(kw_only=True, eq=False)
class GAE(Method):
    """A decision's effect is the sum of the temporal-difference errors that follow it, fading by `discount * lam`.

    It learns only the values of states, so actions may be of any kind, and an effect carries the luck of its own
    episode. With `lam=1` it is REINFORCE with a baseline. The critic moves toward the λ-returns at the step size
    `rate`, as in Stable-Baselines3; the paper fits it to whole returns within a trust region.

    With `least_squares`, a critic over features solves for its values at once (LSTD), which needs far fewer episodes.
    Each episode then makes the earlier ones fade by the share `rate`.
    """

    lam: float = attrs.field(default=0.95, validator=FRACTION)
    discount: float = attrs.field(default=1.0, validator=FRACTION)
    rate: float | None = attrs.field(default=0.05, validator=STEP_SIZE)
    least_squares: bool = attrs.field(default=False, validator=field_check(check_flag))
    _critic: StateValues | LSTD = attrs.field(init=False, repr=False)

    def __attrs_post_init__(self) -> None:
        self._critic = StateValues(self.regressor, self.rate)

    def state_values(self, episode: Episode) -> np.ndarray:
        """The critic's value of each step's state, and last of what follows the episode: 0, unless it was cut."""
        return np.array(self._critic.along(episode) if self._has_steps(episode) else [0.0])

    def _lambda_returns(self, episode: Episode, values: list[float]) -> list[float]:
        return returns(episode.rewards, self.discount, lam=self.lam, next_values=values[1:])

    def _effects(self, episode: Episode) -> np.ndarray:
        values = self._critic.along(episode)
        return np.subtract(self._lambda_returns(episode, values), values[:-1])

    def _learn(self, episode: Episode) -> None:
        if self.least_squares and episode.width and not isinstance(self._critic, LSTD):
            self._critic = LSTD(self.discount, self.rate)
        if isinstance(self._critic, LSTD):
            self._critic.learn(episode)
        else:
            self._critic.learn(episode, self._lambda_returns(episode, self._critic.along(episode)))

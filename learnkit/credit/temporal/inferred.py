"""A temporal model learned from the episodes themselves."""

from collections.abc import Hashable

import attrs
import numpy as np

from learnkit.credit.temporal.episode import Episode
from learnkit.credit.temporal.inferred_function import InferredFunction
from learnkit.credit.temporal.inferred_table import InferredTable
from learnkit.credit.temporal.lags import USUAL_SAMPLE, Scope, usual_reward
from learnkit.credit.temporal.method import Method
from learnkit.credit.temporal.returns import returns
from learnkit.credit.temporal.values import bootstrapped

_REFIT_GROWTH = 1.1  # The models are fitted again whenever the episodes have grown by this factor.


@attrs.define(eq=False)
class Inferred(Method):
    """Learns when each action's consequences arrive, and counts the rewards of only those moments. It needs no tuning.

    For every rule and lag it contrasts the reward that followed the rule with the mean in the same context. Empirical
    Bayes keeps the contrasts that are real and shrinks the others away, and with them the noise of a whole return.
    An effect spread too thinly to show at any one lag is still caught in the return, or in a window of it. All
    episodes weigh the same, so it is slow to follow a policy that changes.

    It also fits a Markov model of the states, corrects that by whatever its temporal-difference errors show it to
    miss, and follows it unless the lags give the surer answer.

    With features, the effect at each lag is a linear function of them. Given a `regressor`, that is fitted for each
    action to the rewards within the scope that was found.
    """

    _table: InferredTable = attrs.field(init=False, factory=InferredTable, repr=False)
    _function: InferredFunction = attrs.field(init=False, repr=False)
    _first_rewards: list[float] = attrs.field(init=False, factory=list, repr=False)
    _step_reward: float = attrs.field(init=False, default=0.0, repr=False)
    _episodes: int = attrs.field(init=False, default=0, repr=False)
    _next_fit: float = attrs.field(init=False, default=0.0, repr=False)

    def __attrs_post_init__(self) -> None:
        self._function = InferredFunction(self.regressor)

    def value(self, rule: Hashable) -> float:
        """The reward expected from the rule's firing on. A rule not yet seen gets its context's mean.

        With features, a rule is a pair of features and an action.
        """
        return self._learner.value(rule)

    def targets(self, episode: Episode) -> np.ndarray:
        """For each decision, the return that followed. Learns nothing."""
        if not self._has_steps(episode):
            return np.zeros(0)
        rewards = bootstrapped(episode, self._learner) if self._episodes else episode.rewards
        return np.array(returns(rewards), dtype=float)

    def lags(self, rule: Hashable) -> dict[int | str, float]:
        """The learned temporal model of one rule: its effect at each lag.

        The keys "end" and "duration" hold its effect on the episode's last reward and through the episode's length,
        and "diffuse" what no single lag shows. Together they give the rule's value less its context's mean.
        """
        return self._learner.lags(rule)

    def scope(self) -> Scope:
        """The temporal scope of all decisions together, as a curve over lags. Until an effect shows, it is empty."""
        return self._learner.scope(self._step_reward)

    def inherit(self, child: Hashable, parent: Hashable) -> None:
        """Start a new rule with a few firings' worth of its parent's record."""
        self._table.inherit(child, parent)

    def forget(self, rule: Hashable) -> None:
        """Drop a rule that will not fire again."""
        self._table.forget(rule)

    @property
    def _learner(self) -> InferredTable | InferredFunction:
        return self._function if self._width else self._table

    def _learn(self, episode: Episode) -> None:
        if len(self._first_rewards) < USUAL_SAMPLE:
            self._first_rewards += episode.rewards
            self._step_reward = usual_reward(self._first_rewards)
        self._learner.record(episode, self._step_reward)
        self._episodes += 1
        if self._episodes >= self._next_fit:
            self._learner.refit(self._step_reward)
            self._next_fit = self._episodes * _REFIT_GROWTH

    def _effects(self, episode: Episode) -> np.ndarray:
        return self._learner.effects(episode) if self._episodes else np.zeros(len(episode))

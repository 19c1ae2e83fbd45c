"""What the methods have in common: a value for each rule, and effects that follow from the values."""

from collections.abc import Hashable, Sequence
from typing import Any, Protocol

import attrs
import numpy as np

from learnkit.checks import check_number, field_check
from learnkit.credit.temporal.episode import Episode
from learnkit.credit.temporal.functions import ActionFunctions, as_step
from learnkit.credit.temporal.method import Method
from learnkit.credit.temporal.returns import returns
from learnkit.credit.temporal.table import Averages

STEP_SIZE: Any = attrs.validators.optional(field_check(check_number, above=0, most=1))
"""None is a plain average."""

FRACTION = field_check(check_number, least=0, most=1)


class Values(Protocol):
    """The values of decisions, whether a table holds them or a function of the features gives them."""

    def worths(self, episode: Episode, start: int = 0) -> list[float]:
        """The value of each decision from `start` on."""

    def after(self, episode: Episode) -> float | None:
        """The value of the place where the episode was cut, or None if that place is not known."""

    def effects(self, episode: Episode) -> np.ndarray:
        """The value of each action taken, less the policy's mean."""


def bootstrapped(episode: Episode, values: Values, discount: float = 1.0) -> tuple[float, ...]:
    """The rewards, the last with what lies beyond a cut. Where that is unknown, the last decision's worth stands."""
    if not episode.truncated or not episode.actions:
        return episode.rewards
    beyond = values.after(episode)
    last = values.worths(episode, -1)[0] if beyond is None else episode.rewards[-1] + discount * beyond
    return (*episode.rewards[:-1], last)


@attrs.define(kw_only=True, eq=False)
class RuleValues(Method):
    """A table of rule values. Each rule estimates the payoff by itself, and a step is worth its rules' mean.

    Where episodes have features, a function for each action is fitted to the same targets instead.
    """

    rate: float | None = attrs.field(default=None, validator=STEP_SIZE)
    initial: float = attrs.field(default=0.0, validator=field_check(check_number))
    _table: Averages = attrs.field(init=False, repr=False)
    _functions: ActionFunctions = attrs.field(init=False, repr=False)

    def __attrs_post_init__(self) -> None:
        self._table = Averages(self.rate, self.initial)
        self._functions = ActionFunctions(self.regressor, self.rate, self.initial)

    def value(self, rule: Hashable) -> float:
        """The payoff expected when the rule fires. With features, a rule is a pair of features and an action."""
        if self._width:
            return self._functions.worths(as_step(rule, self._width))[0]
        return self._table.value(rule)

    def targets(self, episode: Episode) -> np.ndarray:
        """For each decision, the payoff toward which its value would move. Learns nothing."""
        return np.array(self._targets(episode) if self._has_steps(episode) else (), dtype=float)

    def assign(self, rule: Hashable, value: float) -> None:
        """Set a rule's value. In a plain average it counts as one observation."""
        check_number("A rule's value", value)
        self._table.start(rule, float(value))

    def inherit(self, child: Hashable, parent: Hashable) -> None:
        """Start a new rule at its parent's value."""
        self._table.start(child, self.value(parent))

    def forget(self, rule: Hashable) -> None:
        """Drop a rule that will not fire again."""
        self._table.forget(rule)

    def _targets(self, episode: Episode) -> Sequence[float]:
        raise NotImplementedError

    def _learn(self, episode: Episode) -> None:
        if episode.width:
            self._functions.add(episode, np.array(self._targets(episode))[:, None])
        else:
            self._table.choices.observe(episode)
            self._learn_table(episode)

    def _learn_table(self, episode: Episode) -> None:
        self._table.move(episode.rules, self._targets(episode))

    def _values(self, episode: Episode) -> Values:
        return self._functions if episode.width else self._table

    def _effects(self, episode: Episode) -> np.ndarray:
        return self._values(episode).effects(episode)

    def _rewards(self, episode: Episode, discount: float) -> tuple[float, ...]:
        return bootstrapped(episode, self._values(episode), discount)

    def _lambda_returns(self, episode: Episode, discount: float, lam: float) -> list[float]:
        next_values = [*self._values(episode).worths(episode, 1), 0.0]
        return returns(self._rewards(episode, discount), discount, lam=lam, next_values=next_values)

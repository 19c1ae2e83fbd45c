"""Profit sharing, the bucket brigade and TD(λ)."""

from collections.abc import Hashable, Sequence

import attrs

from learnkit.checks import check_flag, field_check
from learnkit.credit.temporal.episode import Episode, Rules
from learnkit.credit.temporal.returns import returns
from learnkit.credit.temporal.values import FRACTION, STEP_SIZE, RuleValues
from learnkit.errors import LearnkitError

FADED = 1e-9
"""A trace below this is dropped, so that a step's cost does not grow with the episode."""


@attrs.define(kw_only=True, eq=False)
class ProfitSharing(RuleValues):
    """Every rule that fired moves toward the payoff that followed it.

    With `decay=1` that is the whole payoff (Grefenstette); with less, the decision `j` steps before a payoff gets
    `decay**j` of it (Miyazaki). A rule that fires twice is paid twice, or with `once` only for its first firing.
    The other settings are as in `LastDecision`.
    """

    decay: float = attrs.field(default=1.0, validator=FRACTION)
    once: bool = attrs.field(default=False, validator=field_check(check_flag))

    def _targets(self, episode: Episode) -> Sequence[float]:
        return returns(self._rewards(episode, self.decay), self.decay)

    def _learn_table(self, episode: Episode) -> None:
        self._table.move(_first_firings(episode) if self.once else episode.rules, self._targets(episode))


def _first_firings(episode: Episode) -> list[Rules]:
    seen: set[Hashable] = set()
    firsts = []
    for rules in episode.rules:
        firsts.append(tuple(rule for rule in rules if rule not in seen))
        seen.update(rules)
    return firsts


@attrs.define(kw_only=True, eq=False)
class BucketBrigade(RuleValues):
    """Each rule bids `rate` of its strength, pays that to the rules that fired before it, and takes the reward.

    It is the bid that estimates the payoff, so `value` and `initial` are bids. Where several rules fire at once,
    each supplier is paid their mean bid. A `discount` below 1 taxes the payment.
    """

    rate: float | None = attrs.field(default=0.1, validator=STEP_SIZE)
    discount: float = attrs.field(default=1.0, validator=FRACTION)

    def strength(self, rule: Hashable) -> float:
        """Holland's strength, which tends to the payoff divided by `rate`."""
        if self.rate is None:
            raise LearnkitError("A strength is a bid divided by the rate, so it needs a fixed rate. Use value().")
        return self.value(rule) / self.rate

    def _targets(self, episode: Episode) -> Sequence[float]:
        return self._lambda_returns(episode, self.discount, lam=0.0)

    def _learn_table(self, episode: Episode) -> None:
        values, initial = self._table.values, self.initial
        suppliers: list[tuple[Hashable, float]] = []
        for rules, income in zip(episode.rules, self._rewards(episode, self.discount), strict=True):
            payment = self.discount * self._table.worth(rules) if suppliers else 0.0
            bidders = [(rule, self.rate or self._table.step_size(rule)) for rule in rules]
            for rule, rate in bidders:
                bid = values.get(rule, initial)
                values[rule] = bid + rate * (income - bid)
            for rule, rate in suppliers:
                values[rule] += rate * payment
            suppliers = bidders


@attrs.define(kw_only=True, eq=False)
class TDLambda(RuleValues):
    """An evaluation function over rules, learned online from temporal differences with eligibility traces.

    `lam` is λ, `discount` is γ and `rate` is α. Traces accumulate unless `replacing`. With features it
    learns after each episode, from the λ-returns: the forward view of the same method. The other settings are as in
    `LastDecision`.
    """

    rate: float | None = attrs.field(default=0.05, validator=STEP_SIZE)
    lam: float = attrs.field(default=0.8, validator=FRACTION)
    discount: float = attrs.field(default=1.0, validator=FRACTION)
    replacing: bool = attrs.field(default=False, validator=field_check(check_flag))

    def _targets(self, episode: Episode) -> Sequence[float]:
        return self._lambda_returns(episode, self.discount, self.lam)

    def _learn_table(self, episode: Episode) -> None:
        traces: dict[Hashable, float] = {}  # each already multiplied by its step size
        fade, last = self.discount * self.lam, len(episode) - 1
        for step, rules in enumerate(episode.rules):
            if step < last:
                target = episode.rewards[step] + self.discount * self._table.worth(episode.rules[step + 1])
            else:
                target = self._rewards(episode, self.discount)[-1]
            worth = self._table.worth(rules)
            traces = {rule: trace * fade for rule, trace in traces.items() if trace > FADED}
            self._mark(rules, worth, traces)
            values, error = self._table.values, target - worth
            for rule, trace in traces.items():
                values[rule] += error * trace

    def _mark(self, rules: Rules, worth: float, traces: dict[Hashable, float]) -> None:
        """Raise the traces of the rules that fire, and charge each for its own departure from their mean."""
        for rule in rules:
            rate, value = self._table.step_size(rule), self.value(rule)
            self._table.values[rule] = value + rate * (worth - value)
            traces[rule] = rate if self.replacing else traces.get(rule, 0.0) + rate

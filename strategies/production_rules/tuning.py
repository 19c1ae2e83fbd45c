"""What one rule costs and earns, in bits, and the changes to its values and variables that improve the balance."""

import math
from collections.abc import Collection, Iterator
from typing import NamedTuple

from learnkit.spaces import Condition, Production

from .evidence import Evidence, Rows
from .growth import Body

TINY = 1e-9
HANDFUL = 20


class Stakes(NamedTuple):
    """The rows that a rule at some place would put right or wrong by covering them, and a row's worth in bits."""

    wins: Rows
    losses: Rows
    worth: float


class Tuner:
    """`given` rules are known already and cost nothing. Naming a set of attributes that was `advised` is free."""

    def __init__(
        self, evidence: Evidence, simplicity: float, given: Collection[Production], advised: Collection[frozenset[str]]
    ) -> None:
        self._evidence, self._given, self._advised = evidence, frozenset(given), frozenset(advised)
        # A handful of examples can pay for no rule at all, and are more likely a definition than a noisy sample.
        self._scale = max(simplicity * evidence.size / (evidence.size + HANDFUL), 1000 * TINY)

    def price(self, rule: Production) -> float:
        if rule in self._given:
            return 0.0
        advised = self._advised and frozenset(condition.attribute for condition in rule.conditions) in self._advised
        names = 0.0 if advised else self._evidence.names_price(len(rule.conditions))
        return self._scale * (names + self._evidence.values_price(rule.conditions))

    def value(self, rule: Production, stakes: Stakes) -> float:
        covered = self._evidence.covered(rule.conditions, stakes.wins | stakes.losses)
        return stakes.worth * (2 * (covered & stakes.wins).bit_count() - covered.bit_count()) - self.price(rule)

    def tune(self, rule: Production, stakes: Stakes) -> Production:
        """Drop a variable or change a condition's values for as long as that pays."""
        value = self.value(rule, stakes)
        while True:
            scored = ((self.value(other, stakes), other) for other in self._neighbours(rule, stakes))
            best_value, best = max(scored, key=lambda pair: pair[0], default=(value, rule))
            if best_value <= value + TINY:
                return rule
            value, rule = best_value, best

    def prune(self, body: Body, wanted: Rows, unwanted: Rows) -> Body:
        """Drop each condition that tells wanted rows from unwanted ones by fewer bits than it costs."""
        evidence = self._evidence

        def counts(conditions: Body) -> tuple[int, int]:
            return evidence.covered(conditions, wanted).bit_count(), evidence.covered(conditions, unwanted).bit_count()

        def margin(condition: Condition) -> float:
            (good, bad), (all_good, all_bad) = counts(body), counts(_without(body, condition))
            told = _entropy(all_good, all_bad) - _entropy(good, bad) - _entropy(all_good - good, all_bad - bad)
            return told - self._scale * (evidence.name_price + evidence.values_price([condition]))

        while len(body) > 1 and margin(weakest := min(body, key=margin)) <= 0:
            body = _without(body, weakest)
        return body

    def _neighbours(self, rule: Production, stakes: Stakes) -> Iterator[Production]:
        evidence = self._evidence
        for condition in sorted(rule.conditions, key=lambda condition: evidence.places[condition.attribute]):
            rest = _without(rule.conditions, condition)
            yield Production(rest, rule.label)
            column = evidence.columns[condition.attribute]
            if column.width > 1:
                wins, losses = (evidence.numbers(evidence.covered(rest, rows)) for rows in (stakes.wins, stakes.losses))
                for changed in column.refit(wins, losses, stakes.worth / self._scale):
                    yield Production((*rest, changed), rule.label)


def _without(body: Body, condition: Condition) -> Body:
    return tuple(other for other in body if other is not condition)


def _entropy(good: int, bad: int) -> float:
    return sum(count * math.log2((good + bad) / count) for count in (good, bad) if count)

"""What one rule costs and earns, in bits, and the changes to its values and variables that improve the balance."""

import math
from collections.abc import Collection, Iterator
from typing import NamedTuple

from learnkit.spaces import Condition, Production

from .evidence import Evidence, Rows
from .growth import Body

TINY = 1e-9
HANDFUL = 20
_LEAST_SCALE = 1e-6  # even at simplicity 0, the shorter of two equally right rules wins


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
        self._scale = max(simplicity * evidence.size / (evidence.size + HANDFUL), _LEAST_SCALE)

    def is_given(self, rule: Production) -> bool:
        return rule in self._given

    def price(self, rule: Production) -> float:
        return 0.0 if self.is_given(rule) else self._price(rule.conditions)

    def value(self, rule: Production, stakes: Stakes) -> float:
        covered = self._evidence.covered(rule.conditions, stakes.wins | stakes.losses)
        return _earnings(covered, stakes) - self.price(rule)

    def tune(self, rule: Production, stakes: Stakes) -> Production:
        """Drop a variable or change a condition's values for as long as that pays."""
        value = self.value(rule, stakes)
        while True:
            best_value, best = max(self._neighbours(rule, stakes), key=lambda pair: pair[0], default=(value, ()))
            if best_value <= value + TINY:
                return rule
            value, rule = best_value, Production(best, rule.label)

    def trim(self, rule: Production) -> Production:
        """Drop conditions that exclude no example. Tuning may keep one, as testing every attribute is cheap to say."""
        evidence, body = self._evidence, rule.conditions
        if self.is_given(rule) or self._is_advised(body):
            return rule
        covered = evidence.covered(body, evidence.everything)
        for condition in rule.conditions:
            if len(body) > 1 and evidence.covered(rest := _without(body, condition), evidence.everything) == covered:
                body = rest
        return Production(body, rule.label)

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

    def _is_advised(self, body: Body) -> bool:
        return bool(self._advised) and frozenset(condition.attribute for condition in body) in self._advised

    def _price(self, body: Body) -> float:
        names = 0.0 if self._is_advised(body) else self._evidence.names_price(len(body))
        return self._scale * (names + self._evidence.values_price(body))

    def _neighbours(self, rule: Production, stakes: Stakes) -> Iterator[tuple[float, Body]]:
        """The rule's conditions with one dropped or changed, and the value that it would then have."""
        evidence = self._evidence

        def valued(body: Body, covered: Rows) -> tuple[float, Body]:
            return _earnings(covered, stakes) - self._price(body), body

        for condition in sorted(rule.conditions, key=lambda condition: evidence.places[condition.attribute]):
            rest, column = _without(rule.conditions, condition), evidence.columns[condition.attribute]
            rows = evidence.covered(rest, stakes.wins | stakes.losses)
            yield valued(rest, rows)
            wins, losses = rows & stakes.wins, rows & stakes.losses
            flawless = evidence.covered([condition], rows) == wins and column.price(condition) <= column.least_price
            if wins and losses and not flawless:
                worth = stakes.worth / self._scale
                for changed in column.refit(evidence.indices(wins), evidence.indices(losses), worth):
                    yield valued((*rest, changed), evidence.covered([changed], rows))


def _earnings(covered: Rows, stakes: Stakes) -> float:
    """`covered` are rows that are at stake."""
    return stakes.worth * (2 * (covered & stakes.wins).bit_count() - covered.bit_count())


def _without(body: Body, condition: Condition) -> Body:
    return tuple(other for other in body if other is not condition)


def _entropy(good: int, bad: int) -> float:
    return sum(count * math.log2((good + bad) / count) for count in (good, bad) if count)

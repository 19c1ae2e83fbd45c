"""The space of decision rules: `Formula`'s expressions, used as priorities."""

import functools
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import attrs
import numpy as np

from learnkit.errors import LearnkitError, blaming
from learnkit.spaces.decisions.exploring import ExploringRule
from learnkit.spaces.decisions.rule import DecisionRule
from learnkit.spaces.formula import Expression, Formula
from learnkit.spaces.formula.source import chooser_source


@attrs.frozen(init=False)
class Decisions:
    """Rules that choose one of several options by a priority formula, such as `-queue + 0.1*speed`.

    A simulator calls `rule.choose(options)` at each decision, and may call `rule.feedback(reward)` whenever something
    good or bad happens. The strategy "credit" learns from both.

    Args:
        features: the names of the numbers that describe an option.
        operators: those from which a search builds terms; by default `Formula`'s.
        max_size: the most names, numbers and operators in a rule.
        digits: the significant digits of the numbers that a search chooses.

    Attributes:
        formula: the space of the rules' formulas.
    """

    formula: Formula

    def __init__(
        self, features: Iterable[str], *, operators: Iterable[str] | None = None, max_size: int = 80, digits: int = 3
    ) -> None:
        settings: dict[str, Any] = {} if operators is None else {"operators": operators}
        with blaming("Decisions"):
            object.__setattr__(self, "formula", Formula(features, max_size=max_size, digits=digits, **settings))

    @property
    def features(self) -> tuple[str, ...]:
        """The names of the options' features, in the order of an array's columns."""
        return self.formula.features

    def parse(self, text: str) -> DecisionRule:
        """The rule whose priority is this formula. It may use any operator, and may be larger than `max_size`."""
        return DecisionRule(self.formula.parse(text))

    def contains(self, hypothesis: Any) -> bool:
        """Whether it is a rule over these features, and no larger than `max_size`."""
        return isinstance(hypothesis, DecisionRule) and self.formula.contains(hypothesis.expression)

    def sample(self, rng: np.random.Generator) -> DecisionRule:
        """A random rule."""
        return DecisionRule(self.formula.sample(rng))

    def mutate(self, hypothesis: DecisionRule, rng: np.random.Generator) -> DecisionRule:
        """A random neighbour of the rule."""
        return DecisionRule(self.formula.mutate(hypothesis.expression, rng))

    def crossover(self, a: DecisionRule, b: DecisionRule, rng: np.random.Generator) -> DecisionRule:
        """A rule made from parts of both."""
        return DecisionRule(self.formula.crossover(a.expression, b.expression, rng))

    def widen(self, hypothesis: DecisionRule, count: int, rng: np.random.Generator, **limits: Any) -> DecisionRule:
        """The rule with up to `count` more terms of negligible weight. See `Formula.widen`."""
        return DecisionRule(self.formula.widen(hypothesis.expression, count, rng, **limits))

    def coordinates(self, hypothesis: DecisionRule) -> np.ndarray:
        """One for each term's weight, then one for each number inside a term."""
        return self.formula.coordinates(hypothesis.expression)

    def moved(self, hypothesis: DecisionRule, coordinates: np.ndarray) -> DecisionRule:
        """The rule with the same terms, and its numbers at these coordinates."""
        return DecisionRule(self.formula.moved(hypothesis.expression, coordinates))

    def parts(self, hypothesis: DecisionRule) -> list[str]:
        """The terms, as text without their weights."""
        return self.formula.parts(hypothesis.expression)

    def keep(self, hypothesis: DecisionRule, parts: Collection[str], baseline: DecisionRule | None) -> DecisionRule:
        """The rule with only these terms; the others get the baseline's weights, or none."""
        rest = None if baseline is None else baseline.expression
        return DecisionRule(self.formula.keep(hypothesis.expression, parts, rest))

    def encode(self, hypothesis: DecisionRule | ExploringRule) -> Any:
        """A rule as its formula's text; an exploring rule as a mapping."""
        if not isinstance(hypothesis, ExploringRule):
            return self.formula.encode(_expression(hypothesis))
        # The tilt is kept term by term, since it may be longer than the parser allows a formula to be.
        weights = [weight for weight, _ in hypothesis.tilt.terms]
        tilt = [list(term) for term in zip(weights, self.formula.parts(hypothesis.tilt), strict=True)]
        return {"rule": str(hypothesis.rule), "tilt": tilt, "leeway": hypothesis.leeway, "label": hypothesis.label}

    def decode(self, data: Any) -> DecisionRule | ExploringRule:
        """The inverse of `encode`."""
        if not isinstance(data, Mapping):
            return self.parse(data)
        terms = tuple((float(weight), _parsed(self.formula, text).terms[0][1]) for weight, text in data["tilt"])
        rule = DecisionRule(_parsed(self.formula, data["rule"]))
        return ExploringRule(
            rule=rule, tilt=Expression(self.features, terms), leeway=data["leeway"], label=data["label"]
        )

    def describe(self, hypothesis: DecisionRule | ExploringRule) -> str:
        """The formula, broken into lines between its terms."""
        if isinstance(hypothesis, ExploringRule):
            return f"exploring around {self.describe(hypothesis.rule)}"
        return self.formula.describe(_expression(hypothesis))

    def syntax(self) -> str:
        """How a rule is written, in words for a proposer's prompt."""
        return f"{self.formula.syntax()} The option with the highest value is chosen."

    def export(self, hypothesis: DecisionRule, language: str, name: str) -> str:
        """For `learnkit.export`: the priority of the features in order, and `name_choose`, which picks an option."""
        return chooser_source(_expression(hypothesis), language, name)

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by."""
        return {"kind": "decisions", "formula": self.formula}


@functools.lru_cache(maxsize=1024)
def _parsed(formula: Formula, text: str) -> Expression:
    """The thousands of exploring rules in a journal share a few hundred texts, so each is parsed only once."""
    return formula.parse(text)


def _expression(hypothesis: Any) -> Expression:
    if not isinstance(hypothesis, DecisionRule):
        raise LearnkitError(f"{hypothesis!r:.80} is not a rule of this space. Make one with space.parse(text).")
    return hypothesis.expression

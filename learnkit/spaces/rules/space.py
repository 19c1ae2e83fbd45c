"""The space of ordered production rules."""

import math
from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import Any

import attrs
import numpy as np

from learnkit.errors import LearnkitError, blaming
from learnkit.exporting import LANGUAGES
from learnkit.phrases import listing
from learnkit.spaces.chance import pick
from learnkit.spaces.conjunctions.attributes import Interval, distinct, require_distinct_texts
from learnkit.spaces.conjunctions.conditions import (
    Condition,
    Within,
    as_json,
    decode_condition,
    encode_condition,
    quote,
)
from learnkit.spaces.conjunctions.space import Conjunction, Conjunctions
from learnkit.spaces.rules.lists import DecisionList, Production
from learnkit.spaces.rules.source import RulesWriter
from learnkit.spaces.rules.text import read_rules
from learnkit.spaces.rules.tree import draw_tree

MOST_BRED_RULES = 30
_MOST_LISTED = 30  # values of an attribute, in a prompt
_BITS_AN_END = 66  # a float, whether the end is there, and whether it is open


class Rules:
    """Ordered rules that give one of `labels` to an example. Attributes are declared as for `Conjunctions`.

    A condition on a nominal attribute allows or forbids a set of values, the missing value among them.
    """

    def __init__(self, attributes: Mapping[str, Any], labels: Iterable[Hashable]) -> None:
        self._bodies = Conjunctions(attributes)
        self.attributes = self._bodies.attributes
        with blaming("The labels"):
            self.labels = distinct(labels)
            require_distinct_texts(self.labels)
        if not self.labels:
            raise LearnkitError('Rules needs the labels that its rules may give, such as ["yes", "no"].')

    def __repr__(self) -> str:
        return f"Rules({self.attributes!r}, {self.labels!r})"

    def predict(self, hypothesis: DecisionList, example: Mapping[str, Any]) -> Any:
        """Return the label that the `hypothesis` gives to an `example`."""
        return hypothesis.predict(example)

    def constant(self, label: Hashable) -> DecisionList:
        """The hypothesis that gives this label to everything."""
        if label not in self.labels:
            raise LearnkitError(f"{label!r} is not among the labels {list(self.labels)!r:.200}. Declare it in Rules.")
        return DecisionList((), self.labels[self.labels.index(label)])

    def contains(self, hypothesis: Any) -> bool:
        """Return whether the `hypothesis` is a list of rules over these attributes and labels."""
        return (
            isinstance(hypothesis, DecisionList)
            and all(label in self.labels for label in [hypothesis.default, *(rule.label for rule in hypothesis.rules)])
            and all(self._fits(condition) for rule in hypothesis.rules for condition in rule.conditions)
        )

    def bits(self, hypothesis: DecisionList) -> int:
        """The length of the hypothesis in a prefix code fixed before any example is seen, for Occam's bound."""
        conditions = [condition for rule in hypothesis.rules for condition in rule.conditions]
        labels = (len(hypothesis.rules) + 1) * (2 + math.log2(len(self.labels)))
        names = len(conditions) * (1 + math.log2(len(self.attributes)))
        kinds = [self.attributes[condition.attribute] for condition in conditions]
        values = sum(2 * _BITS_AN_END if isinstance(kind, Interval) else len(kind.values) + 2 for kind in kinds)
        return math.ceil(labels + names + values)

    # Text

    def parse(self, text: str) -> DecisionList:
        """Read the rules in `text`, written as `describe` writes them, or as a person would."""
        return read_rules(text, self.attributes, self.labels)

    def syntax(self) -> str:
        """How rules are written, in words for a proposer's prompt."""
        lines = [
            "Rules, one a line, such as `if A = a and B > 2 and C in {c, d} then LABEL`, and last `else LABEL`. "
            f"The first that fits gives the label, one of: {listing(map(quote, self.labels), _MOST_LISTED)}."
        ]
        for name, kind in self.attributes.items():
            values = (
                f"{kind.low:g} to {kind.high:g}"
                if isinstance(kind, Interval)
                else listing(map(quote, kind.values), _MOST_LISTED)
            )
            lines.append(f"  {quote(name)}: {values}")
        return "\n".join(lines)

    def describe(self, hypothesis: DecisionList) -> str:
        """Return the rules of the `hypothesis`, one a line."""
        return str(hypothesis)

    def tree(self, hypothesis: DecisionList) -> str:
        """Return, as text, the decision tree that labels every example as the `hypothesis` does."""
        return draw_tree(hypothesis)

    def export(self, hypothesis: DecisionList, language: str, name: str) -> str:
        """For `learnkit.export`: the `hypothesis` in a `language`, as a function `name` that gives a label.

        It takes a mapping in Python, and the attributes in order in C.
        """
        if not self.contains(hypothesis):
            raise LearnkitError(f"{hypothesis!r:.80} is not a list of rules of this space. Use space.parse(text).")
        numeric = {attribute: isinstance(kind, Interval) for attribute, kind in self.attributes.items()}
        return self.source_of(RulesWriter(hypothesis, LANGUAGES[language], name, numeric))

    def source_of(self, writer: RulesWriter) -> str:
        return writer.verified_source()

    # Sampling

    def sample(self, rng: np.random.Generator) -> DecisionList:
        """Return one to three rules and a default, drawn with `rng`."""
        return DecisionList([self._draw(rng) for _ in range(rng.integers(1, 4))], pick(self.labels, rng))

    def mutate(self, hypothesis: DecisionList, rng: np.random.Generator) -> DecisionList:
        """Return the `hypothesis` with a new default, or a rule inserted, moved, deleted or changed, as `rng` draws."""
        rules, default, roll = list(hypothesis.rules), hypothesis.default, rng.random()
        if roll < 0.05:
            default = pick(self.labels, rng)
        elif not rules or (roll < 0.3 and len(rules) < MOST_BRED_RULES):
            rules.insert(rng.integers(len(rules) + 1), self._draw(rng))
        elif roll < 0.35:
            moved = rules.pop(rng.integers(len(rules)))
            rules.insert(rng.integers(len(rules) + 1), moved)
        elif roll < 0.45:
            del rules[rng.integers(len(rules))]
        else:
            at = rng.integers(len(rules))
            rules[at] = self._changed(rules[at], rng)
        return DecisionList(dict.fromkeys(rule for rule in rules if rule.conditions), default)

    def crossover(self, a: DecisionList, b: DecisionList, rng: np.random.Generator) -> DecisionList:
        """Return the first rules of `a`, then the last rules and the default of `b`, cut where `rng` draws."""
        rules = a.rules[: rng.integers(len(a.rules) + 1)] + b.rules[rng.integers(len(b.rules) + 1) :]
        return DecisionList(list(dict.fromkeys(rules))[: max(MOST_BRED_RULES, len(a.rules))], b.default)

    # Parts and storage

    def parts(self, hypothesis: DecisionList) -> list[Production]:
        """Return the rules of the `hypothesis`, each once."""
        return list(dict.fromkeys(hypothesis.rules))

    def keep(self, hypothesis: DecisionList, parts: Collection[Production], baseline: Any) -> DecisionList:
        """Return the `hypothesis` with only those rules that are among the `parts` or in the `baseline`."""
        shared = baseline.rules if baseline else ()
        return attrs.evolve(hypothesis, rules=[rule for rule in hypothesis.rules if rule in parts or rule in shared])

    def encode(self, hypothesis: DecisionList) -> dict[str, Any]:
        """Return the `hypothesis` as JSON values."""
        rules = [
            {"if": list(map(encode_condition, rule.conditions)), "then": as_json(rule.label)}
            for rule in hypothesis.rules
        ]
        return {"rules": rules, "else": as_json(hypothesis.default)}

    def decode(self, data: Mapping[str, Any]) -> DecisionList:
        """Return the rules that `encode` turned into `data`."""
        hypothesis = decode_rules(data, self.attributes, self.labels)
        if not self.contains(hypothesis):
            raise LearnkitError(
                f"The saved rules do not fit the attributes {', '.join(self.attributes):.200} and the labels "
                f"{list(self.labels)!r:.200}. Load them with the columns and labels that they were learned on."
            )
        return hypothesis

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by."""
        return {"kind": "rules", "attributes": self.attributes, "labels": self.labels}

    def _fits(self, condition: Condition) -> bool:
        kind = self.attributes.get(condition.attribute)
        if isinstance(condition, Within):
            return isinstance(kind, Interval)
        return condition.values <= {None} if isinstance(kind, Interval) else kind is not None

    def _draw(self, rng: np.random.Generator) -> Production:
        return Production(self._bodies.mutate(self._bodies.sample(rng), rng).conditions, pick(self.labels, rng))

    def _changed(self, rule: Production, rng: np.random.Generator) -> Production:
        if rng.random() < 0.1:
            return attrs.evolve(rule, label=pick(self.labels, rng))
        # Conditions that a conjunction cannot hold, such as `!=`, stay unless a new one takes their attribute.
        plain = [condition for condition in rule.conditions if self._bodies.contains(Conjunction([condition]))]
        body = self._bodies.mutate(Conjunction(plain), rng).conditions
        taken = {condition.attribute for condition in (*plain, *body)}
        return Production([*body, *(c for c in rule.conditions if c.attribute not in taken)], rule.label)


def decode_rules(data: Any, attributes: Mapping[str, Any], labels: Iterable[Hashable]) -> DecisionList:
    """Saved rules stand alone: the attributes and labels only give back values that JSON holds as text."""
    original = {as_json(label): label for label in labels}

    def rule(saved: Mapping[str, Any]) -> Production:
        body = [decode_condition(condition, attributes) for condition in saved["if"]]
        return Production(body, original.get(saved["then"], saved["then"]))

    try:
        return DecisionList(map(rule, data["rules"]), original.get(data["else"], data["else"]))
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise LearnkitError(f"{data!r:.120} is not a saved list of rules. Save one with learnkit.save.") from error

"""One rule of a selector, and its JSON form, in which a hypothesis is known by a name."""

from collections.abc import Iterable, Mapping
from typing import Any

import attrs
import numpy as np

from learnkit.engine.store.record import read_verdict
from learnkit.evaluation import Verdict
from learnkit.problem.features import FeatureTable
from learnkit.selection.conditions import Region, contains, decode_region, encode_region

_NOT_STORED = attrs.filters.exclude("hypothesis", "improvements")


@attrs.frozen(repr=False)
class Rule:
    """Use `hypothesis` for a case that meets all the `conditions`. The rules of a selector do not overlap.

    Attributes:
        conditions: each has the `attribute` that it tests and a method `holds(value)`, and prints as text.
        hypothesis: what to use.
        verdict: the gate's on that hypothesis, on all the unseen cases that were sent to it. A guess has none.
    """

    conditions: Region
    hypothesis: Any
    verdict: Verdict | None = None

    def applies(self, features: Mapping[str, Any]) -> bool:
        """Return whether a case with these `features` meets all the conditions."""
        return all(test.holds(features[test.attribute]) for test in self.conditions)

    @property
    def when(self) -> str:
        """The conditions as text."""
        return " and ".join(map(str, self.conditions)) or "always"

    def __repr__(self) -> str:
        return f"Rule({self.when!r}, {self.hypothesis!r:.200})"


def routes(rules: Iterable[Rule], table: FeatureTable, default: int) -> np.ndarray:
    """For each row, the number of the hypothesis that the rules send it to. They must name hypotheses by numbers."""
    numbers = np.full(table.size, default)
    for rule in rules:
        if all(test.attribute in table.columns for test in rule.conditions):
            numbers[contains(rule.conditions, table)] = int(rule.hypothesis)
    return numbers


def encode_rules(rules: Iterable[Rule]) -> list[dict[str, Any]]:
    return [
        {
            "conditions": encode_region(rule.conditions),
            "hypothesis": str(rule.hypothesis),
            "verdict": rule.verdict and attrs.asdict(rule.verdict, filter=_NOT_STORED),
        }
        for rule in rules
    ]


def decode_rules(data: Iterable[Mapping[str, Any]], hypotheses: Mapping[str, Any] | None = None) -> list[Rule]:
    """With `hypotheses`, each name is replaced by what it names."""
    rules = []
    for stored in data:
        hypothesis = stored["hypothesis"] if hypotheses is None else hypotheses[stored["hypothesis"]]
        verdict = stored["verdict"] and read_verdict({**stored["verdict"], "hypothesis": hypothesis})
        rules.append(Rule(decode_region(stored["conditions"]), hypothesis, verdict))
    return rules

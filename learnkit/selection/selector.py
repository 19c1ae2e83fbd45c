"""The selector that a user gets: it chooses, prints, and gives its rules to the export."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import attrs

from learnkit.display import Displayed, Items, Page
from learnkit.engine.journal import Recorded
from learnkit.problem.features import check_features
from learnkit.results.findings import Findings
from learnkit.selection.conditions import conjunctions
from learnkit.selection.page import selector_page
from learnkit.selection.rules import Rule, decode_rules
from learnkit.spaces import DecisionList, Interval, NoneOf, Production, Rules
from learnkit.spaces.codec import belongs, describe, encode, plain_text


@attrs.define(kw_only=True, eq=False, repr=False, slots=False)
class Selector(Displayed):
    """Chooses a hypothesis by the features of a case. `learn_selector` makes it; `save`, `load` and `export` take it.

    Attributes:
        rules: those of `choose`. Each has its `conditions`, its `hypothesis` and its `verdict`.
        refused: the rules that met the gate, and were not proven.
        guess_rules: those of `guess`.
        incumbent: what a case gets where no rule applies.
        repeated: whether the call only repeated what its journal held.
        data: all of this as JSON, in which the `hypotheses` are known by names.
    """

    data: Mapping[str, Any]
    hypotheses: Mapping[str, Any]
    space: Any
    repeated: bool = False
    rules: Sequence[Rule] = attrs.field(init=False)
    refused: Sequence[Rule] = attrs.field(init=False)
    guess_rules: Sequence[Rule] = attrs.field(init=False)
    incumbent: Any = attrs.field(init=False)

    def __attrs_post_init__(self) -> None:
        self.rules = decode_rules(self.data["rules"], self.hypotheses)
        self.refused = decode_rules(self.data["refused"], self.hypotheses)
        self.guess_rules = decode_rules(self.data["guess"], self.hypotheses)
        self.incumbent = self.hypotheses[self.data["incumbent"]]
        self._kinds = dict(self.data["features"])
        self._categories = {name: {*values, None} for name, values in self.data["categories"].items()}

    @classmethod
    def of(cls, result: Findings, data: Mapping[str, Any], space: Any) -> Self:
        """From a run, and the `data` that its stage holds."""
        names = [
            data["incumbent"],
            *(rule["hypothesis"] for key in ("rules", "refused", "guess") for rule in data[key]),
        ]
        run = {
            "evaluations": result.evaluations,
            "risk": result.risk,
            "own risk": result.news.risk,
            "remarks": [*data["remarks"], *result.warnings],
        }
        data = {key: value for key, value in data.items() if key != "feature digests"}  # Only a journal needs them.
        return cls(
            data={**data, **run},
            hypotheses={name: result.hypothesis_at(int(name)) for name in names},
            space=space,
            repeated=result.repeated,
        )

    @property
    def evaluations(self) -> int:
        """The calls of `evaluate`."""
        return int(self.data["evaluations"])

    @property
    def risk(self) -> float:
        """A bound on the chance that `choose` gives any hypothesis whose cases it does not truly improve."""
        return float(self.data["risk"])

    @property
    def warnings(self) -> tuple[str, ...]:
        """Failed evaluations, defaults that were applied, and whatever else should not pass in silence."""
        return tuple(self.data["remarks"])

    def choose(self, features: Mapping[str, Any]) -> Any:
        """Return a hypothesis that is proven for cases with such `features`, or else the incumbent."""
        return self._choice(self.rules, features)

    def guess(self, features: Mapping[str, Any]) -> Any:
        """Return the best choice for a case with these `features`. It has no guarantee."""
        return self._choice(self.guess_rules, features)

    def describe(self, hypothesis: Any) -> str:
        """Return a `hypothesis` as text, which is also how the exported rules name it."""
        if hypothesis is None:
            return "incumbent"
        known = hasattr(self.space, "describe") and belongs(self.space, hypothesis)
        return describe(self.space, hypothesis) if known else plain_text(hypothesis)

    def as_rules(self) -> tuple[Rules, DecisionList]:
        """Return the rules of `choose` with their space. A label is a hypothesis as `describe` gives it."""
        default = self.describe(self.incumbent)
        productions = [
            Production(conditions, self.describe(rule.hypothesis))
            for rule in self.rules
            for conditions in conjunctions(rule.conditions)
        ]
        if productions:
            guards = [Production([NoneOf(name, values)], default) for name, values in self._categories.items()]
            productions = [*guards, *productions]
        attributes = self._attributes([test for one in productions for test in one.conditions])
        labels = dict.fromkeys([default, *(one.label for one in productions)])
        return Rules(attributes, labels), DecisionList(productions, default)

    def to_dict(self) -> dict[str, Any]:
        """Return the selector as JSON values."""

        def shown(hypothesis: Any) -> dict[str, Any]:
            stored = hypothesis.data if isinstance(hypothesis, Recorded) else None
            data = encode(self.space, hypothesis) if self.space and belongs(self.space, hypothesis) else stored
            return {"hypothesis": data, "description": self.describe(hypothesis)}

        def listed(rules: Sequence[Rule]) -> list[dict[str, Any]]:
            return [
                {"when": rule.when, **shown(rule.hypothesis), "verdict": rule.verdict and rule.verdict.to_dict()}
                for rule in rules
            ]

        rules = {"rules": listed(self.rules), "refused": listed(self.refused), "guess": listed(self.guess_rules)}
        run = {"evaluations": self.evaluations, "risk": self.risk, "warnings": list(self.warnings)}
        return {**rules, "incumbent": shown(self.incumbent), **run}

    def to_page(self) -> Page:
        page = selector_page(self, self.data, self.rules, self.refused, self.guess_rules)
        again = Items(["These rules are repeated from the journal."] if self.repeated else [], prefix="Note: ")
        return attrs.evolve(page, blocks=[page.blocks, again])

    def __repr__(self) -> str:
        return f"Selector({list(self.rules)!r:.500})"

    def _choice(self, rules: Sequence[Rule], features: Mapping[str, Any]) -> Any:
        checked = check_features(features, self._kinds)
        if any(checked[name] not in values for name, values in self._categories.items()):
            return self.incumbent
        return next((rule.hypothesis for rule in rules if rule.applies(checked)), self.incumbent)

    def _attributes(self, tests: Sequence[Any]) -> dict[str, Any]:
        """The features that are tested, as `Rules` declares them. It needs at least one."""
        tested = {test.attribute for test in tests} or set(list(self._kinds)[:1])
        attributes: dict[str, Any] = {}
        for name in filter(tested.__contains__, self._kinds):
            if self._kinds[name] == "text":
                values = {value for test in tests if test.attribute == name for value in test.values}
                attributes[name] = sorted(values - {None}) or ["any"]
            else:
                attributes[name] = Interval(0, 1)  # Its range only guides sampling.
        return attributes

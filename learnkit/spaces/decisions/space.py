"""The space of decision rules: `Formula`'s expressions, used as priorities."""

import functools
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from learnkit.errors import LearnkitError, blaming
from learnkit.phrases import enumeration
from learnkit.spaces.decisions.exploring import ExploringRule
from learnkit.spaces.decisions.rule import DecisionRule, RulesByKind
from learnkit.spaces.decisions.source import rule_source
from learnkit.spaces.formula import Expression, Formula


@attrs.frozen(init=False)
class Decisions:
    """Rules that choose one of several options by a priority formula, such as `-queue + 0.1*speed`.

    A simulator calls `rule.choose(options)` at each decision, and may call `rule.feedback(reward)` whenever something
    good or bad happens. The strategy "credit" learns from both.

    Args:
        features: the names of the numbers that describe an option. For several kinds of decision, a mapping from
            each kind to its features. A hypothesis is then a `RulesByKind`.
        operators: those from which a search builds terms; by default `Formula`'s.
        max_size: the most names, numbers and operators in the rule of one kind.
        digits: the significant digits of the numbers that a search chooses.

    Attributes:
        kinds: the names of the kinds of decision; empty if there is one kind with no name.
        formulas: for each kind, the space of its formulas.
    """

    kinds: tuple[str, ...]
    formulas: tuple[Formula, ...]

    def __init__(
        self,
        features: Iterable[str] | Mapping[str, Iterable[str]],
        *,
        operators: Iterable[str] | None = None,
        max_size: int = 80,
        digits: int = 3,
    ) -> None:
        settings: dict[str, Any] = {"max_size": max_size, "digits": digits}
        if operators is not None:
            settings["operators"] = list(operators) if isinstance(operators, Iterator) else operators
        if not isinstance(features, Mapping):
            with blaming("Decisions"):
                self.__attrs_init__((), (Formula(features, **settings),))
            return
        if not features or not all(isinstance(kind, str) and kind.strip() for kind in features):
            raise LearnkitError(f"Decisions needs a name for each kind of decision; got {list(features)!r:.80}.")
        formulas = []
        for kind, names in features.items():
            with blaming(f"Decisions of the kind {kind!r}"):
                formulas.append(Formula(names, **settings))
        self.__attrs_init__(tuple(features), tuple(formulas))

    @property
    def formula(self) -> Formula:
        """The space of the rules' formulas, where there is one kind of decision."""
        if len(self.formulas) > 1:
            raise AttributeError("Each kind of decision has its own features and formula. See `formulas` and `spaces`.")
        return self.formulas[0]

    @property
    def features(self) -> tuple[str, ...]:
        """The names of the options' features in the order of an array's columns, where there is one kind."""
        return self.formula.features

    @property
    def spaces(self) -> list["Decisions"]:
        """For each kind of decision, a space of that kind alone."""
        return [
            Decisions(one.features, operators=one.operators, max_size=one.max_size, digits=one.digits)
            for one in self.formulas
        ]

    def joined(self, rules: Iterable[DecisionRule]) -> Any:
        """The hypothesis that has these rules, one for each kind. Its attribute `rules` gives them back."""
        rules = tuple(rules)
        return RulesByKind(self.kinds, rules) if self.kinds else rules[0]

    def parse(self, text: str | Mapping[str, str]) -> Any:
        """The rule whose priority is this formula. It may use any operator, and may be larger than `max_size`.

        With several kinds, give a mapping from each kind to its formula, or lines such as `route: -queue`.
        """
        if not self.kinds:
            return DecisionRule(self.formula.parse(text))  # type: ignore[arg-type]
        texts = self._by_kind(text) if isinstance(text, str) else text
        if not isinstance(texts, Mapping) or set(texts) != set(self.kinds):
            example = dict.fromkeys(self.kinds, "0")
            raise LearnkitError(f"Give one formula for each kind of decision, as in {example}; got {text!r:.80}.")
        expressions = []
        for kind, formula in zip(self.kinds, self.formulas, strict=True):
            with blaming(f"The rule for {kind!r}"):
                expressions.append(formula.parse(texts[kind]))
        return self._of(expressions)

    def contains(self, hypothesis: Any) -> bool:
        """Whether it has a rule over each kind's features, and none is larger than `max_size`."""
        if not isinstance(hypothesis, DecisionRule | RulesByKind) or hypothesis.kinds != self.kinds:
            return False
        return all(formula.contains(one) for formula, one in self._paired(hypothesis))

    def sample(self, rng: np.random.Generator) -> Any:
        """A random rule."""
        return self._of(formula.sample(rng) for formula in self.formulas)

    def mutate(self, hypothesis: Any, rng: np.random.Generator) -> Any:
        """A random neighbour of the rule, which differs in one kind of decision."""
        expressions = [one for _, one in self._paired(hypothesis)]
        place = int(rng.integers(len(expressions))) if self.kinds else 0
        expressions[place] = self.formulas[place].mutate(expressions[place], rng)
        return self._of(expressions)

    def crossover(self, a: Any, b: Any, rng: np.random.Generator) -> Any:
        """A rule made from parts of both."""
        pairs = zip(self._paired(a), b.rules, strict=True)
        return self._of(formula.crossover(one, other.expression, rng) for (formula, one), other in pairs)

    def widen(
        self, hypothesis: Any, count: int, rng: np.random.Generator, *, skip: Collection[str] = (), **limits: Any
    ) -> Any:
        """The rule with up to `count` more terms of negligible weight. See `Formula.widen`."""
        widened = [one for _, one in self._paired(hypothesis)]
        wanted = count + sum(len(one.terms) for one in widened)
        order = rng.permutation(len(widened))
        for share in (-(-count // len(widened)), count):  # Each kind gets an even share first, and then what is left.
            for place in order:
                more = min(share, wanted - sum(len(one.terms) for one in widened))
                skipped = {*self._own_parts(skip, place), "1"}  # A constant changes no choice.
                widened[place] = self.formulas[place].widen(widened[place], more, rng, skip=skipped, **limits)
        return self._of(widened)

    def coordinates(self, hypothesis: Any) -> np.ndarray:
        """For each kind: one for each term's weight, then one for each number inside a term."""
        return np.concatenate([formula.coordinates(one) for formula, one in self._paired(hypothesis)])

    def moved(self, hypothesis: Any, coordinates: np.ndarray) -> Any:
        """The rule with the same terms, and its numbers at these coordinates."""
        pairs = self._paired(hypothesis)
        ends = np.cumsum([len(formula.coordinates(one)) for formula, one in pairs[:-1]], dtype=int)
        pieces = np.split(np.asarray(coordinates), ends)
        return self._of(formula.moved(one, piece) for (formula, one), piece in zip(pairs, pieces, strict=True))

    def parts(self, hypothesis: Any) -> list[str]:
        """The terms, as text without their weights. With several kinds, each starts with its kind: `route: queue`."""
        pairs = zip(self._labels, self._paired(hypothesis), strict=True)
        return [label + part for label, (formula, one) in pairs for part in formula.parts(one)]

    def keep(self, hypothesis: Any, parts: Collection[str], baseline: Any) -> Any:
        """The rule with only these terms; the others get the baseline's weights, or none."""
        kept = []
        for place, (formula, one) in enumerate(self._paired(hypothesis)):
            rest = None if baseline is None else baseline.rules[place].expression
            kept.append(formula.keep(one, self._own_parts(parts, place), rest))
        return self._of(kept)

    def encode(self, hypothesis: Any) -> Any:
        """A rule as its formula's text; several kinds, or an exploring rule, as a mapping."""
        if isinstance(hypothesis, ExploringRule):
            rules = {name: self._as_terms(getattr(hypothesis, name)) for name in ("rule", "perturbation")}
            return attrs.asdict(hypothesis, recurse=False) | rules
        texts = [formula.encode(one) for formula, one in self._paired(hypothesis)]
        return {"kinds": dict(zip(self.kinds, texts, strict=True))} if self.kinds else texts[0]

    def decode(self, data: Any) -> Any:
        """The inverse of `encode`."""
        if not isinstance(data, Mapping):
            return self.parse(data)
        if "kinds" in data:
            return self.parse(data["kinds"])
        if "tilt" in data:  # Journals of format 2 hold their exploring rules in this form.
            rule = DecisionRule(_parsed(self.formula, data["rule"]))
            added = self._of_terms([data["tilt"]])
            return ExploringRule(rule=rule, perturbation=added, leeway=data["leeway"], label=data["label"])
        return ExploringRule(**{**data, **{name: self._of_terms(data[name]) for name in ("rule", "perturbation")}})

    def describe(self, hypothesis: Any) -> str:
        """The formula, broken into lines between its terms. Each kind starts a line."""
        if isinstance(hypothesis, ExploringRule):
            return f"exploring around {self.describe(hypothesis.rule)}"
        pairs = zip(self._labels, self._paired(hypothesis), strict=True)
        return "\n".join(label + formula.describe(one) for label, (formula, one) in pairs)

    def syntax(self) -> str:
        """How a rule is written, in words for a proposer's prompt."""
        lines = [label + formula.syntax() for label, formula in zip(self._labels, self.formulas, strict=True)]
        if self.kinds:
            lines.insert(0, f"A line for each of {enumeration(self.kinds)}: the name, a colon and a formula.")
        return "\n".join(lines) + " The option with the highest value is chosen."

    def export(self, hypothesis: Any, language: str, name: str) -> str:
        """For `learnkit.export`: the priority of the features in order, and `name_choose`, which picks an option.

        With several kinds, each has its own pair of functions, such as `name_route` and `name_route_choose`.
        """
        self._paired(hypothesis)
        return rule_source(hypothesis, language, name)

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by."""
        if self.kinds:
            return {"kind": "decisions by kind", "kinds": list(self.kinds), "formulas": list(self.formulas)}
        return {"kind": "decisions", "formula": self.formula}

    @property
    def _labels(self) -> list[str]:
        return [f"{kind}: " for kind in self.kinds] or [""]

    def _own_parts(self, parts: Collection[str], place: int) -> list[str]:
        label = self._labels[place]
        return [part.removeprefix(label) for part in parts if part.startswith(label)]

    def _paired(self, hypothesis: Any) -> list[tuple[Formula, Expression]]:
        if not isinstance(hypothesis, DecisionRule | RulesByKind) or hypothesis.kinds != self.kinds:
            raise LearnkitError(f"{hypothesis!r:.80} is not a rule of this space. Make one with space.parse(text).")
        return [(formula, rule.expression) for formula, rule in zip(self.formulas, hypothesis.rules, strict=True)]

    def _of(self, expressions: Iterable[Expression]) -> Any:
        return self.joined(map(DecisionRule, expressions))

    def _by_kind(self, text: str) -> dict[str, str] | None:
        """The formulas in lines such as `route: -queue`, or None if the text does not consist of such lines."""
        names = "|".join(map(re.escape, self.kinds))
        before, *pieces = re.split(rf"(?:^|[\n;])\s*({names})\s*:", text)
        texts = dict(zip(pieces[::2], pieces[1::2], strict=True))
        return None if before.strip() or 2 * len(texts) < len(pieces) else texts

    def _as_terms(self, hypothesis: Any) -> list[list[list[Any]]]:
        """Term by term, since an exploring rule may be longer than the parser allows a formula to be."""
        return [
            [[weight, text] for (weight, _), text in zip(one.terms, formula.parts(one), strict=True)]
            for formula, one in self._paired(hypothesis)
        ]

    def _of_terms(self, by_kind: Sequence[Sequence[Any]]) -> Any:
        expressions = []
        for formula, written in zip(self.formulas, by_kind, strict=True):
            terms = tuple((float(weight), _parsed(formula, text).terms[0][1]) for weight, text in written)
            expressions.append(Expression(formula.features, terms))
        return self._of(expressions)


@functools.lru_cache(maxsize=1024)
def _parsed(formula: Formula, text: str) -> Expression:
    """The thousands of exploring rules in a journal share a few hundred texts, so each is parsed only once."""
    return formula.parse(text)

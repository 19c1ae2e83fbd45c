"""The space of formulas over named features."""

import itertools
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

import attrs
import numpy as np

from learnkit.checks import check_count, field_check
from learnkit.errors import LearnkitError
from learnkit.exporting import LANGUAGES, verified
from learnkit.spaces import nodes
from learnkit.spaces.formula.algebra import simplified
from learnkit.spaces.formula.arithmetic import COMPARISONS, OPERATORS, UNARY, bounded_array
from learnkit.spaces.formula.breeding import Breeder
from learnkit.spaces.formula.expression import Expression
from learnkit.spaces.formula.source import formula_checks, formula_source
from learnkit.spaces.formula.terms import Term, Tree, constants
from learnkit.spaces.formula.text import MAX_NESTING, MAX_SYMBOLS, parse, term_texts, tree_text

_TRIES = 50
_NEGLIGIBLE = 1e-9
_MAX_DEPTH = MAX_NESTING // 2 - 1  # a level of a tree is at most two levels of its text: a bracket and a sign
_NUMBER_PER_COORDINATE = 2.0  # a step of 0.1 changes a weight by 0.2
_LINE_WIDTH = 100


def _names(given: Iterable[str]) -> tuple[str, ...]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise LearnkitError(f"Formula takes lists of names, such as ['x', 'y']; got {given!r}.")
    return tuple(sorted(given, key=str) if isinstance(given, set | frozenset) else given)


@attrs.frozen
class Formula:
    """Sums of weighted terms over the features, such as `2*x - 0.3*y/z`.

    A hypothesis is an `Expression`, which is called on the features' values. `parse` makes one from text.

    Attributes:
        features: their names.
        operators: what a search builds terms from. Besides the default ones there are `^ abs sqrt log exp sin cos`,
            the comparisons `< <= > >= == !=`, which give 1 or 0, and `if`, as in `if(x < 1, y, z)`.
        max_size: the most names, numbers and operators in a formula that a search builds.
        digits: the significant digits of the numbers that a search chooses.
    """

    features: tuple[str, ...] = attrs.field(converter=_names)
    operators: tuple[str, ...] = attrs.field(default=("+", "-", "*", "/", "min", "max"), converter=_names, kw_only=True)
    max_size: int = attrs.field(default=40, validator=field_check(check_count, least=3), kw_only=True)
    digits: int = attrs.field(default=4, validator=field_check(check_count), kw_only=True)

    def __attrs_post_init__(self) -> None:
        names = self.features
        if not names or not all(isinstance(name, str) and name for name in names) or len(set(names)) < len(names):
            raise LearnkitError(f"Formula needs one or more features, with names that differ; got {list(names)}.")
        if unknown := [name for name in self.operators if name not in list(OPERATORS)]:
            raise LearnkitError(f"Formula has no operator {unknown[0]!r}. Choose from: {' '.join(OPERATORS)}")
        if self.max_size >= MAX_SYMBOLS:
            raise LearnkitError(f"max_size must be under {MAX_SYMBOLS}; got {self.max_size}.")

    def parse(self, text: str) -> Expression:
        """Read and simplify the formula in `text`. It may use any operator, and may be larger than `max_size`."""
        if not isinstance(text, str):
            raise LearnkitError(f"A formula is text, such as '2*{self.features[0]} + 1'; got {text!r:.80}.")
        expression = Expression(self.features, simplified([(1.0, parse(text, self.features))]))
        parse(str(expression), self.features)  # what is accepted must stay within the limits once saved
        return expression

    def syntax(self) -> str:
        """How a formula is written, in words for a proposer's prompt."""
        forms = {name: f"{name}(a)" for name in UNARY} | {name: f"(a {name} b)" for name in COMPARISONS}
        forms |= {"min": "min(a, b)", "max": "max(a, b)", "if": "if(a < b, yes, no)"}
        operators = [forms.get(name, name) for name in dict.fromkeys(["+", "-", "*", *self.operators])]
        return (
            f"A formula on one line, over the features {', '.join(map(tree_text, self.features))}. It may use numbers, "
            f"brackets and {' '.join(operators)}, with at most {self.max_size} names, numbers and operators in all."
        )

    def contains(self, hypothesis: Any) -> bool:
        """Return whether the `hypothesis` is a formula over these features, and within `max_size`."""
        return (
            isinstance(hypothesis, Expression)
            and hypothesis.features == self.features
            and hypothesis.size <= self.max_size
            and all(nodes.depth(tree) <= _MAX_DEPTH for _, tree in hypothesis.terms)
        )

    def sample(self, rng: np.random.Generator) -> Expression:
        """Return a formula of up to three small terms, drawn with `rng`."""
        return self._bred(self._breeder(rng).sample, Expression(self.features, ((1.0, self.features[0]),)))

    def mutate(self, hypothesis: Expression, rng: np.random.Generator) -> Expression:
        """Return the `hypothesis` with one term added, dropped or changed, as drawn with `rng`."""
        return self._bred(lambda: self._breeder(rng).mutate(hypothesis.terms), hypothesis)

    def crossover(self, a: Expression, b: Expression, rng: np.random.Generator) -> Expression:
        """Return a formula with terms, or parts of terms, from both `a` and `b`, drawn with `rng`."""
        return self._bred(lambda: self._breeder(rng).crossover(a.terms, b.terms), a)

    def widen(
        self,
        hypothesis: Expression,
        count: int,
        rng: np.random.Generator,
        *,
        skip: Collection[str] = (),
        compounds: bool = True,
    ) -> Expression:
        """Return the `hypothesis` with up to `count` more terms, drawn with `rng`, whose weights are still negligible.

        Lone features come first, then `compounds` of them. Parts in `skip` are passed over, and so are those that
        would take it past `max_size`.
        """
        breeder = self._breeder(rng)
        wide = hypothesis
        parts: Iterable[Tree] = breeder.lone_parts()
        if compounds:
            parts = itertools.chain(parts, breeder.compounds(hypothesis.terms))
        for part in parts:
            if len(wide.terms) >= len(hypothesis.terms) + count:
                break
            for _, tree in self._tidy([(1.0, part)]).terms[:1]:
                if tree_text(tree) not in skip and all(tree != other for _, other in wide.terms):
                    wider = Expression(self.features, simplified([*wide.terms, (_NEGLIGIBLE, tree)]))
                    wide = wider if self.contains(wider) else wide
        return wide

    def coordinates(self, hypothesis: Expression) -> np.ndarray:
        """Return the numbers of the `hypothesis`: one for each term's weight, then one for each inside a term."""
        return np.array(_numbers(hypothesis.terms), dtype=float) / _NUMBER_PER_COORDINATE

    def moved(self, hypothesis: Expression, coordinates: np.ndarray) -> Expression:
        """Return the `hypothesis` with the numbers that these `coordinates` stand for. A term of weight 0 goes."""
        values = bounded_array(_NUMBER_PER_COORDINATE * np.asarray(coordinates, dtype=float)).tolist()
        pairs = zip(_numbers(hypothesis.terms), values, strict=True)
        numbers = [old if old == new else self._rounded(new) for old, new in pairs]
        terms = _with_numbers(hypothesis.terms, numbers)
        if len(numbers) == len(terms) and all(numbers):
            return Expression(self.features, terms)  # only the weights changed, so it is still simplified
        result = Expression(self.features, simplified(terms))
        return result if result.size <= max(self.max_size, hypothesis.size) else hypothesis

    def parts(self, hypothesis: Expression) -> list[str]:
        """Return the terms of the `hypothesis`, as text without their weights."""
        return [tree_text(tree) for _, tree in hypothesis.terms]

    def keep(self, hypothesis: Expression, parts: Collection[str], baseline: Expression | None) -> Expression:
        """Return the `hypothesis` with only these `parts`. The other terms get the `baseline`'s weights, or none.

        With no term kept, it is the baseline itself.
        """
        if baseline is not None and not parts and hypothesis.terms:
            return baseline
        fallback = {tree: weight for weight, tree in baseline.terms} if baseline is not None else {}
        terms = [(w if tree_text(tree) in parts else fallback.get(tree, 0.0), tree) for w, tree in hypothesis.terms]
        return Expression(self.features, tuple(term for term in terms if term[0]))

    def encode(self, hypothesis: Expression) -> str:
        """Return the text of the `hypothesis`, which is what journals and saved files hold."""
        return str(_checked(hypothesis))

    def decode(self, data: Any) -> Expression:
        """Return the formula that `encode` turned into `data`."""
        return self.parse(data)

    def export(self, hypothesis: Expression, language: str, name: str) -> str:
        """For `learnkit.export`: the `hypothesis` in a `language`, as a function `name` of the features in order."""
        source = formula_source(_checked(hypothesis), language, name)
        return verified(source, LANGUAGES[language], formula_checks(hypothesis, language, name))

    def describe(self, hypothesis: Expression) -> str:
        """Return the `hypothesis` as text, broken into lines between its terms."""
        first, *rest = term_texts(hypothesis.terms)
        lines = [first]
        for term in rest:
            if len(lines[-1]) + 1 + len(term) > _LINE_WIDTH:
                lines.append(" ")
            lines[-1] += f" {term}"
        return "\n".join(lines)

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by."""
        return {
            "kind": "formula",
            "features": self.features,
            "operators": self.operators,
            "max_size": self.max_size,
            "digits": self.digits,
        }

    def _breeder(self, rng: np.random.Generator) -> Breeder:
        return Breeder(self.features, self.operators, rng)

    def _bred(self, breed: Callable[[], Iterable[Term]], otherwise: Expression) -> Expression:
        """The first child that is new and fits the space."""
        for _ in range(_TRIES):
            child = self._tidy(breed())
            if child.terms and child != otherwise and self.contains(child):
                return child
        return otherwise

    def _tidy(self, terms: Iterable[Term]) -> Expression:
        """Simplified, with its numbers rounded."""
        exact = simplified(terms)
        rounded = _with_numbers(exact, [self._rounded(number) for number in _numbers(exact)])
        return Expression(self.features, exact if rounded == exact else simplified(rounded))

    def _rounded(self, number: float) -> float:
        return float(f"{number:.{self.digits}g}")


def _checked(hypothesis: Any) -> Expression:
    if not isinstance(hypothesis, Expression):
        raise LearnkitError(f"{hypothesis!r:.80} is not a formula of this space. Make one with space.parse(text).")
    return hypothesis


def _numbers(terms: Sequence[Term]) -> list[float]:
    return [weight for weight, _ in terms] + [value for _, tree in terms for _, value in constants(tree)]


def _with_numbers(terms: Sequence[Term], numbers: Sequence[float]) -> tuple[Term, ...]:
    inner = iter(numbers[len(terms) :])
    changed = []
    for weight, (_, tree) in zip(numbers, terms, strict=False):
        for path, _ in constants(tree):
            tree = nodes.replaced(tree, path, next(inner))
        changed.append((weight, tree))
    return tuple(changed)

"""The hypotheses of `Decisions`: one priority formula, or one for each kind of decision."""

import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar

import attrs
import numpy as np

from learnkit.errors import LearnkitError
from learnkit.phrases import enumeration
from learnkit.spaces.decisions.columns import Columns
from learnkit.spaces.decisions.inputs import as_matrix, as_reward
from learnkit.spaces.formula import Expression
from learnkit.spaces.formula.terms import Tree
from learnkit.spaces.nodes import subtrees

_LARGE = 1e48  # From here on a formula's arithmetic is bounded, which only `Expression` does.
_ROUNDING = 1e-12  # Sums that are added in another order differ by far less than this share of their terms' size.

T = TypeVar("T")


@attrs.frozen(repr=False)
class DecisionRule:
    """Chooses the option to which a formula gives the highest priority. Make one with `Decisions.parse`.

    Attributes:
        expression: the formula. `str(rule)` is its text.
    """

    expression: Expression

    @property
    def features(self) -> tuple[str, ...]:
        """The names of the options' features, in the order of an array's columns."""
        return self.expression.features

    @property
    def kinds(self) -> tuple[str, ...]:
        """Empty, since its one kind of decision has no name."""
        return ()

    @property
    def rules(self) -> tuple["DecisionRule", ...]:
        """The rule for each kind of decision, which is itself alone."""
        return (self,)

    def choose(self, options: Any) -> int:
        """The position of the option with the highest priority, the first of equals.

        `options` is an array or a list with a row for each option and a column for each feature, in the order of
        `features`. It may also be a data frame or a list of mappings, which are read by name and may hold more.
        """
        matrix, squares = as_matrix(options, self.expression.features)
        if squares >= _LARGE:
            return int(self.priorities(matrix).argmax())
        columns, weights, spread = self._compiled
        if self._rounding is not None:
            # One product is quickest. It rounds in its own way, so it decides only where the winner is clear.
            sums = columns.sums(matrix, spread)
            best = int(sums.argmax())
            highest = sums.item(best)
            sums[best] = -math.inf
            constant, linear, quadratic = self._rounding
            size = constant + math.sqrt(squares)
            if highest - sums.item(sums.argmax()) > (linear + quadratic * size) * size and abs(highest) < _LARGE:
                return best
        # The terms are added one by one, as an export adds them, so that both break a tie alike.
        sums = np.add.reduce(columns.values(matrix) * weights)
        best = int(sums.argmax())
        return best if abs(sums.item(best)) < _LARGE else int(self.priorities(matrix).argmax())

    def priorities(self, options: Any) -> np.ndarray:
        """The formula's value for each option. It takes the same `options` as `choose`."""
        matrix, _ = as_matrix(options, self.features)
        return np.asarray(self.expression(*matrix.T))

    def feedback(self, reward: float, to: int | None = None) -> None:
        """Report that something good (positive) or bad (negative) has happened. A fixed rule only checks the reward.

        `to` is the number of the decision that it is due to, if that is known. A run's first decision is number 0.
        """
        as_reward(reward)

    def __getitem__(self, kind: str) -> "DecisionRule":
        raise no_kinds(kind)

    def __str__(self) -> str:
        return str(self.expression)

    def __repr__(self) -> str:
        return f"DecisionRule({str(self)!r})"

    @functools.cached_property
    def _compiled(self) -> tuple[Columns, np.ndarray, np.ndarray]:
        """The terms, their weights as a column, and those as `Columns.sums` takes them."""
        terms = self.expression.terms
        columns = Columns(self.features, [tree for _, tree in terms])
        weights = np.array([weight for weight, _ in terms], dtype=float)
        return columns, weights[:, None], columns.spread(weights)

    @functools.cached_property
    def _rounding(self) -> tuple[float, float, float] | None:
        """The largest number inside a term, and the rounding error of the linear and of the quadratic terms at size 1.

        It is None if some term can be larger than that, such as a ratio.
        """
        terms, errors = self.expression.terms, {1: 0.0, 2: 0.0}
        for weight, tree in terms:
            if _degree(tree) not in errors:
                return None
            errors[int(_degree(tree))] += _ROUNDING * abs(weight)
        numbers = [abs(node) for _, tree in terms for _, node in subtrees(tree) if isinstance(node, float)]
        return max(numbers, default=0.0), errors[1], errors[2]


def _degree(tree: Tree) -> float:
    """A term grows at most as this power of the numbers in it."""
    if not isinstance(tree, tuple):
        return 1
    operator, degrees = tree[0], [_degree(child) for child in tree[1:]]
    if operator == "*":
        return sum(degrees)
    if operator == "^" and tree[2] == 2:
        return 2 * degrees[0]
    return max(degrees) if operator in ("+", "-", "min", "max", "abs") else math.inf


@attrs.frozen(repr=False)
class RulesByKind:
    """A rule for each kind of decision, as in `policy["route"].choose(options)`. Make one with `Decisions.parse`.

    Attributes:
        kinds: their names.
        rules: the rule of each.
    """

    kinds: tuple[str, ...]
    rules: tuple[DecisionRule, ...]

    def __getitem__(self, kind: str) -> DecisionRule:
        return of_kind(self._by_kind, kind)

    def __iter__(self) -> Iterator[str]:
        return iter(self.kinds)

    def choose(self, options: Any) -> int:
        """Refuse, since a decision must name its kind."""
        raise kind_missing(self.kinds)

    def feedback(self, reward: float, to: int | None = None) -> None:
        """As `DecisionRule.feedback`. Decisions are numbered across all kinds."""
        as_reward(reward)

    def __str__(self) -> str:
        return "\n".join(f"{kind}: {rule}" for kind, rule in self._by_kind.items())

    def __repr__(self) -> str:
        return f"RulesByKind({str(self)!r})"

    @functools.cached_property
    def _by_kind(self) -> dict[str, DecisionRule]:
        return dict(zip(self.kinds, self.rules, strict=True))


Policy = DecisionRule | RulesByKind


def of_kind(by_kind: Mapping[str, T], kind: str) -> T:
    try:
        return by_kind[kind]
    except (KeyError, TypeError):
        if not by_kind:
            raise no_kinds(kind) from None
        raise LearnkitError(f"There is no kind of decision {kind!r:.80}. There are {enumeration(by_kind)}.") from None


def no_kinds(kind: str) -> LearnkitError:
    return LearnkitError(
        f"There is no kind of decision {kind!r:.80}, since the space has no named kinds. "
        "Call policy.choose(options), or name them, as in Decisions({'route': [...], 'sequence': [...]})."
    )


def kind_missing(kinds: Sequence[str]) -> LearnkitError:
    return LearnkitError(
        f"The space has the kinds of decision {enumeration(kinds)}. "
        f"Say which one this is, as in policy[{kinds[0]!r}].choose(options)."
    )

"""A list of terms, from which a strategy builds rules by weights alone."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from learnkit.errors import LearnkitError
from learnkit.spaces.decisions.columns import Columns
from learnkit.spaces.decisions.rule import DecisionRule
from learnkit.spaces.decisions.space import Decisions
from learnkit.spaces.formula import Expression
from learnkit.spaces.formula.algebra import simplified


class DecisionTerms:
    """The terms that a rule for one kind of decision may have, so that a rule is a vector of weights.

    Args:
        space: the space of the rules. Of a space with several kinds, give one of its `spaces`.
        texts: one formula for each term, such as "queue*speed". Any weight in it is ignored, and so is a repetition.

    Attributes:
        names: the terms as `Decisions.parts` writes them.
    """

    def __init__(self, space: Decisions, texts: Iterable[str]) -> None:
        self._formula = space.formula
        expressions = [self._formula.parse(text) for text in texts]
        if sums := [expression for expression in expressions if len(expression.terms) != 1]:
            raise LearnkitError(f"{sums[0]} is not a single term.")
        trees = {self._formula.parts(expression)[0]: expression.terms[0][1] for expression in expressions}
        self.names, self._trees = list(trees), list(trees.values())
        self._columns = Columns(self._formula.features, self._trees)

    def values(self, options: np.ndarray) -> np.ndarray:
        """Each term's value, for an array whose last axis holds the features. That axis then holds the terms."""
        rows = options.reshape(-1, options.shape[-1])
        return self._columns.values(rows).T.reshape(*options.shape[:-1], len(self.names))

    def weights(self, rule: DecisionRule) -> np.ndarray:
        """The rule's weight for each term; 0 for one that it lacks."""
        present = {tree: weight for weight, tree in rule.expression.terms}
        return np.array([present.get(tree, 0.0) for tree in self._trees])

    def rule(self, weights: ArrayLike, *, rounded: bool = True) -> DecisionRule:
        """The rule with these weights. If `rounded`, they have the space's digits and the terms their usual order."""
        numbers = np.broadcast_to(np.asarray(weights, dtype=float), len(self._trees)).tolist()
        terms = tuple((weight, tree) for weight, tree in zip(numbers, self._trees, strict=True) if weight)
        if rounded:
            terms = simplified((float(f"{weight:.{self._formula.digits}g}"), tree) for weight, tree in terms)
        return DecisionRule(Expression(self._formula.features, terms))

"""One formula: a hypothesis of the `Formula` space."""

import functools
from typing import Any

import attrs
import numpy as np

from learnkit.errors import LearnkitError
from learnkit.spaces import nodes
from learnkit.spaces.formula.arithmetic import OPERATORS, bounded, bounded_array
from learnkit.spaces.formula.program import Listing, Program, as_arrays, listing_of
from learnkit.spaces.formula.terms import ONE, Term
from learnkit.spaces.formula.text import term_texts

_NUMBERS = (float, int, np.floating, np.integer)


@attrs.frozen(repr=False)
class Expression:
    """A simplified sum of weighted terms. Call it on numbers or arrays; `str` gives text that `Formula.parse` reads."""

    features: tuple[str, ...]
    terms: tuple[Term, ...]

    def __call__(self, /, *values: Any, **named: Any) -> Any:
        """The formula's value: `f(x=1, y=2)`, `f(1, 2)` in the order of the features, or `f(table)` by column name.

        Numbers give a float. Arrays are broadcast against each other, and give an array.
        """
        is_plain_row = len(values) == len(self.features) > 1 and not named
        inputs = values if is_plain_row else self._inputs(values, named)
        if all(isinstance(value, _NUMBERS) and value == value for value in inputs):  # only arrays carry NaN through
            return self._on_numbers([bounded(float(value)) for value in inputs])
        try:
            arrays = [bounded_array(np.asarray(value, dtype=float)) for value in inputs]
            zeros = np.zeros(np.broadcast_shapes(*{array.shape for array in arrays}))
        except (TypeError, ValueError) as error:
            raise LearnkitError(f"The formula {self} takes numbers, or arrays of one shape: {error}") from error
        with np.errstate(all="ignore"):
            return self._on_arrays(arrays, zeros)

    def __str__(self) -> str:
        return " ".join(term_texts(self.terms))

    def __repr__(self) -> str:
        return f"Expression({str(self)!r})"

    @property
    def size(self) -> int:
        """How many names, numbers and operators it has, every term counted with a weight and a sign."""
        return max(1, sum(2 if tree == ONE else 3 + nodes.size(tree) for _, tree in self.terms) - 1)

    @functools.cached_property
    def uses(self) -> tuple[str, ...]:
        """The features that it mentions."""
        leaves = {leaf for _, tree in self.terms for _, leaf in nodes.subtrees(tree) if isinstance(leaf, str)}
        return tuple(name for name in self.features if name in leaves)

    @functools.cached_property
    def _listing(self) -> Listing:
        return listing_of(self.features, tuple(tree for _, tree in self.terms))

    @functools.cached_property
    def _program(self) -> Program:
        return Program(*as_arrays(self._listing), np.array([weight for weight, _ in self.terms], dtype=float))

    def _inputs(self, values: tuple[Any, ...], named: dict[str, Any]) -> list[Any]:
        """A value for each feature, in order; 0 for one that is neither given nor used."""
        if len(values) == 1 and hasattr(table := values[0], "keys"):
            columns = {name: table[name] for name in self.features if name in table}
            if columns or not hasattr(table, "dtype"):  # a pandas Series may be a row by name, or a lone column
                values, named = (), columns | named
        if values and len(values) + len(named) != len(self.features):
            raise LearnkitError(
                f"A formula over {', '.join(self.features)} takes {len(self.features)} values, not "
                f"{len(values) + len(named)}. For a matrix with a column for each feature, call formula(*matrix.T)."
            )
        given = dict(zip(self.features, values, strict=False)) | named
        if len(given) < len(values) + len(named):
            raise LearnkitError(f"A feature is given twice. Values without names go to {', '.join(self.features)}.")
        if missing := [name for name in self.uses if name not in given]:
            raise LearnkitError(f"The formula {self} needs a value for {', '.join(missing)}.")
        return [given.get(name, 0.0) for name in self.features]

    def _on_numbers(self, registers: list[float]) -> float:
        registers += self._listing.constants
        for symbol, arguments in self._listing.steps:
            value = OPERATORS[symbol].on_numbers(*[registers[each] for each in arguments])
            registers.append(bounded(value))
        return bounded(self._total(registers, 0.0))

    def _on_arrays(self, registers: list[Any], zeros: np.ndarray) -> np.ndarray:
        registers += self._listing.constants
        for symbol, arguments in self._listing.steps:
            operator = OPERATORS[symbol]
            values = operator.on_arrays(*[registers[each] for each in arguments])
            registers.append(bounded_array(values) if operator.may_overflow else values)
        return bounded_array(self._total(registers, zeros))

    def _total(self, registers: list[Any], total: Any) -> Any:
        for (weight, _), output in zip(self.terms, self._listing.outputs, strict=True):
            total = total + weight * registers[output]
        return total


def program_of(expression: Expression) -> Program:
    """The form in which compiled kernels take a formula."""
    return expression._program

"""The values of several terms for a handful of options, in as few calls to numpy as possible.

On so little data each call costs more than its arithmetic. So operations of one kind are done together, in arrays
that are made once.
"""

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from learnkit.spaces.formula import Expression
from learnkit.spaces.formula.terms import Tree
from learnkit.spaces.nodes import depth, subtrees

# In this order, one pass computes terms such as x*min(y, 1) and x/(y + 1).
_UFUNCS = {"+": np.add, "-": np.subtract, "min": np.minimum, "max": np.maximum, "*": np.multiply, "/": np.divide}
_MOST_DEPTH = 3  # Deeper terms could overflow, which only `Expression` guards against.
_FEW_OPTIONS = 64  # With more, making the arrays costs little beside the arithmetic, and they are not kept.


class Columns:
    """Computes terms from a matrix of options."""

    def __init__(self, features: tuple[str, ...], terms: Sequence[Tree]) -> None:
        self._arguments = features, terms
        terms = [_without_squares(term) for term in terms]
        nodes = dict.fromkeys(node for term in terms if _is_quick(term) for _, node in subtrees(term))
        numbers = [node for node in nodes if isinstance(node, float)]
        operations = sorted((node for node in nodes if isinstance(node, tuple)), key=_turn)
        slow = list(dict.fromkeys(term for term in terms if not _is_quick(term)))
        self._nodes: list[Tree] = [*features, *numbers, *operations, *slow]
        place = {node: column for column, node in enumerate(self._nodes)}
        self._places = np.array([place[term] for term in terms], dtype=int)
        self._features = features
        self._slow = [(place[term], Expression(features, ((1.0, term),))) for term in slow]
        self._batches = []
        for _, members in itertools.groupby(operations, key=_turn):
            group = list(members)
            operands = np.array([[place[node[side]] for node in group] for side in (1, 2)])
            self._batches.append((_UFUNCS[group[0][0]], operands, slice(place[group[0]], place[group[-1]] + 1)))
        self._spare: dict[int, _Workspace] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Columns, self._arguments  # Copies of a workspace's views would no longer share their memory.

    def values(self, options: np.ndarray) -> np.ndarray:
        """A row for each term, and a column for each option."""
        workspace = self._spare.pop(len(options), None) or self._workspace(len(options))
        values = self._filled(workspace, options).take(self._places, 0)
        if len(options) <= _FEW_OPTIONS:
            self._spare[len(options)] = workspace
        return values

    def sums(self, options: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Each option's sum of the terms, up to rounding, under weights that `spread` has laid out."""
        if len(self._nodes) == len(self._features):
            return weights.dot(options.T)
        count = len(options)
        workspace = self._spare.pop(count, None) or self._workspace(count)  # Taken, so that no other thread has it.
        sums = weights.dot(self._filled(workspace, options))
        if count <= _FEW_OPTIONS:
            self._spare[count] = workspace
        return sums

    def spread(self, weights: np.ndarray) -> np.ndarray:
        """From a weight for each term, or rows of them, to the same for each value that is computed."""
        return weights @ (self._places[:, None] == np.arange(len(self._nodes)))

    def _workspace(self, count: int) -> "_Workspace":
        numbers = np.array([node if isinstance(node, float) else 0.0 for node in self._nodes])
        return _Workspace(numbers[:, None].repeat(count, 1), len(self._features), self._batches)

    def _filled(self, workspace: "_Workspace", options: np.ndarray) -> np.ndarray:
        values = workspace.values
        workspace.inputs[...] = options
        for ufunc, operands, both, left, right, results, rows in workspace.batches:
            values.take(operands, 0, both, "clip")
            if ufunc is np.divide and np.count_nonzero(right) < right.size:
                results[...] = [Expression(self._features, ((1.0, node),))(*options.T) for node in self._nodes[rows]]
            else:
                ufunc(left, right, out=results)
        for row, term in self._slow:
            values[row] = term(*options.T)
        return values


class _Workspace:
    """The columns' values for some number of options, with every view of them that is needed."""

    def __init__(self, values: np.ndarray, features: int, batches: Sequence[tuple[Any, np.ndarray, slice]]) -> None:
        self.values = values
        self.inputs = values[:features].T
        self.batches = []
        for ufunc, operands, rows in batches:
            both = np.empty((*operands.shape, values.shape[1]))
            self.batches.append((ufunc, operands, both, both[0], both[1], values[rows], rows))


def _without_squares(tree: Tree) -> Tree:
    if not isinstance(tree, tuple):
        return tree
    operator, *children = tree[0], *map(_without_squares, tree[1:])
    return ("*", children[0], children[0]) if operator == "^" and children[1] == 2 else (operator, *children)


@functools.lru_cache(maxsize=1024)
def _is_quick(tree: Tree) -> bool:
    operators = {node[0] for _, node in subtrees(tree) if isinstance(node, tuple)}
    return operators <= _UFUNCS.keys() and depth(tree) <= _MOST_DEPTH


def _turn(tree: Tree) -> int:
    """The operators take turns. An operation is done in its operator's first turn after its operands are ready."""
    if not isinstance(tree, tuple):
        return -1
    ready = max(map(_turn, tree[1:])) + 1
    return ready + (list(_UFUNCS).index(tree[0]) - ready) % len(_UFUNCS)

"""Formulas compiled to straight-line programs, so that one compiled kernel runs every formula."""

import functools
from typing import NamedTuple

import numpy as np

from learnkit.spaces.formula.arithmetic import OPERATORS
from learnkit.spaces.formula.terms import Tree
from learnkit.spaces.nodes import subtrees

TIE = 1e-13
"""Values that differ by less than this share are taken to be equal, since that is only rounding error."""

CODES = {symbol: code for code, symbol in enumerate(OPERATORS)}


class Listing(NamedTuple):
    """The registers hold the features, then the `constants`, and then the result of each of the `steps`."""

    constants: tuple[float, ...]
    steps: tuple[tuple[str, tuple[int, ...]], ...]  # An operator, and the registers of its arguments.
    outputs: tuple[int, ...]  # The register of each term.


class Program(NamedTuple):
    """A `Listing` as arrays, with the weights of the terms."""

    constants: np.ndarray
    steps: np.ndarray  # A row for each: the operator's code, and the registers of up to three arguments.
    outputs: np.ndarray
    weights: np.ndarray


@functools.lru_cache(maxsize=1024)
def listing_of(features: tuple[str, ...], trees: tuple[Tree, ...]) -> Listing:
    """The steps that compute the trees. A subtree that recurs is computed once."""
    leaves = [node for tree in trees for _, node in subtrees(tree) if not isinstance(node, tuple)]
    constants = dict.fromkeys(float(leaf) for leaf in leaves if not isinstance(leaf, str))
    inputs: list[Tree] = [*features, *constants]
    registers = {leaf: place for place, leaf in enumerate(inputs)}
    steps = []

    def register(tree: Tree) -> int:
        if isinstance(tree, tuple) and tree not in registers:
            steps.append((tree[0], tuple(map(register, tree[1:]))))
            registers[tree] = len(registers)
        return registers[tree]

    outputs = tuple(map(register, trees))
    return Listing(tuple(constants), tuple(steps), outputs)


@functools.lru_cache(maxsize=1024)
def as_arrays(listing: Listing) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """All of a `Program` but the weights, which formulas of one structure therefore share."""
    steps = np.zeros((len(listing.steps), 4), np.int64)
    for row, (symbol, arguments) in zip(steps, listing.steps, strict=True):
        row[: 1 + len(arguments)] = CODES[symbol], *arguments
    return np.array(listing.constants, float), steps, np.array(listing.outputs, np.int64)

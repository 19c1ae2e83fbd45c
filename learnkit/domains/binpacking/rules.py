"""Packing rules, and what they make of a list of items."""

import bisect
import itertools
import os
from typing import Any

import attrs
import numpy as np

from learnkit.domains._formulas import check_features, find_rule, glossary, legend
from learnkit.domains.binpacking.online import FEATURES, assign
from learnkit.errors import LearnkitError
from learnkit.formats.binpacking import Items
from learnkit.spaces.formula import Expression, Formula
from learnkit.spaces.formula.expression import program_of
from learnkit.spaces.formula.source import source_with

_MEANING = "Each item goes to the bin with the least value, open or new. Sizes are fractions of a bin."
_CAUTION = "\nIt keeps bins open for later items, so on short lists it may use more bins than Best Fit."


class PackingRules(Formula):
    """Formulas over the features of a bin. The bin with the least value takes the item."""

    def __init__(self) -> None:
        super().__init__(FEATURES, operators=("*", "/", "min", "max", "sqrt"), max_size=80, digits=3)

    def describe(self, hypothesis: Expression) -> str:
        """The formula, what its features mean, and a caution if it looks beyond the fit of the present item."""
        caution = _CAUTION if {"narrow", "twins", "crowding", "waste"} & set(hypothesis.uses) else ""
        return f"{super().describe(hypothesis)}\n\n{_MEANING}{caution}{legend(hypothesis, FEATURES)}"

    def syntax(self) -> str:
        """How a rule is written and what its features mean, in words for a proposer's prompt."""
        return f"{super().syntax()} {_MEANING}{glossary(FEATURES)}"

    def export(self, hypothesis: Expression, language: str, name: str) -> str:
        """For `learnkit.export`: the formula, and an online packer that computes its features."""
        check_features(hypothesis, self.features, "binpacking")
        return source_with((__package__, "export"), hypothesis, language, name, self.describe(hypothesis))

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by."""
        return {
            "kind": "packing rules",
            "features": self.features,
            "operators": self.operators,
            "max_size": self.max_size,
            "digits": self.digits,
        }


_SPACE = PackingRules()
NAMED = {
    "best-fit": _SPACE.parse("left"),
    "first-fit": _SPACE.parse("order"),
    "worst-fit": _SPACE.parse("new - left"),
}


def rule(text: str | os.PathLike[str]) -> Expression:
    """A rule by its name, from a saved file, or typed as a formula."""
    return find_rule(text, NAMED, _SPACE, _SPACE.parse)


@attrs.frozen(eq=False)
class Packing:
    """`assignment[i]` is the bin of item `i`. Bins are numbered from 0 in the order of their opening."""

    items: Items
    assignment: np.ndarray = attrs.field(repr=False)
    bins: int


def pack(rule: Expression, items: Items) -> Packing:
    """Place each item before the next is seen."""
    check_features(rule, _SPACE.features, "binpacking")
    if not isinstance(items, Items):
        raise LearnkitError(f"{items!r:.80} is not a list of items. Make one with Items(name, capacity, sizes).")
    assignment, bins = assign(items.sizes, int(items.capacity), program_of(rule))
    return Packing(items, assignment, int(bins))


def bins_used(rule: Expression, items: Items) -> float:
    return float(pack(rule, items).bins)


def lower_bound(items: Items) -> int:
    """Martello and Toth's L2: no packing, even one that sees the whole list, uses fewer bins."""
    capacity, sizes = int(items.capacity), sorted(items.sizes.tolist())
    totals = [0, *itertools.accumulate(sizes)]
    small = bisect.bisect_right(sizes, capacity // 2)  # each of the others needs a bin of its own
    extra = 0
    for threshold in set(sizes[:small]):
        first, last = bisect.bisect_left(sizes, threshold), bisect.bisect_right(sizes, capacity - threshold)
        overflow = totals[last] - totals[first] - (last - small) * capacity
        extra = max(extra, -(-overflow // capacity))
    return len(sizes) - small + extra

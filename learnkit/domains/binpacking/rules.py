"""Packing rules, and what they make of a list of items."""

import bisect
import itertools
import os
from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

from learnkit.domains._formulas import check_features, find_rule, glossary, legend
from learnkit.domains.binpacking import online
from learnkit.domains.binpacking.kernel import assign
from learnkit.errors import LearnkitError
from learnkit.exporting import LANGUAGES, PYTHON, Check, verified
from learnkit.formats.binpacking import Items
from learnkit.spaces.formula import Expression, Formula
from learnkit.spaces.formula.expression import program_of
from learnkit.spaces.formula.portable import rule_source
from learnkit.spaces.formula.source import formula_checks

FEATURES = {
    "item": "the item's size",
    "left": "the room that the bin would have left",
    "new": "1 for a new bin, else 0",
    "order": "the bin's place in the order of opening, from 0 for the oldest to 1 for a new one",
    "closes": "1 if no item seen so far would fit in what is left, else 0",
    "waste": "if the bin closes, what is left over the smallest item seen; else 0",
    "fits": "the share of the items seen so far that would fit in what is left",
    "narrow": "how much harder it becomes to find an item for this bin, if it stays open",
    "twins": "the change in the number of pairs of open bins with the same room",
    "crowding": "the change in the number of pairs of open bins with nearly the same room",
    "last": "1 if the bin had room for two more of the smallest item seen, and no longer would",
    "early": "like closes at the first item, fading to 0 at the 75th",
    "open": "the number of open bins, in tens",
}
_MEANING = "Each item goes to the bin with the least value, open or new. Sizes are fractions of a bin."
_SHORT_LISTS = "On shorter lists it may use more bins than Best Fit."


class PackingRules(Formula):
    """Formulas over the features of a bin. The bin with the least value takes the item.

    Args:
        shortest: the fewest items in a list that the rules are learned on. A rule's description says it.
    """

    _shortest: int | None = None

    def __init__(self, *, shortest: int | None = None) -> None:
        super().__init__(FEATURES, operators=("*", "/", "min", "max", "sqrt"), max_size=80, digits=3)
        object.__setattr__(self, "_shortest", shortest)

    def describe(self, hypothesis: Expression) -> str:
        """The formula, the lists that it was judged on, and what its features mean."""
        lines = [super().describe(hypothesis), "", _MEANING]
        if self._shortest and hypothesis not in NAMED.values():
            lines.append(f"It was judged only on lists of {self._shortest:,} items or more. {_SHORT_LISTS}")
        elif hypothesis not in NAMED.values():
            lines.append(f"A learned rule is by default for lists of 120 items or more. {_SHORT_LISTS}")
        return "\n".join(lines) + legend(hypothesis, FEATURES)

    def syntax(self) -> str:
        """How a rule is written and what its features mean, in words for a proposer's prompt."""
        return f"{super().syntax()} {_MEANING}{glossary(FEATURES)}"

    def export(self, hypothesis: Expression, language: str, name: str) -> str:
        """For `learnkit.export`: the formula, and an online packer that computes its features."""
        check_features(hypothesis, self.features, "binpacking")
        about = self.describe(hypothesis)
        source = rule_source(online, hypothesis, language, name, about, classes=online.MOST_CLASSES + 1)
        checks = [*formula_checks(hypothesis, language, name), *_packing_checks(hypothesis, language, name)]
        driver = "" if language == PYTHON.name else f"static struct {name}_yard *{name}_checked;"
        return verified(source, LANGUAGES[language], checks, driver=driver)

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by."""
        return super().journal_identity() | {"kind": "packing rules"}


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


def _packing_checks(rule: Expression, language: str, name: str) -> Iterator[Check]:
    """Short lists for an export to pack. Those with small bins have many ties."""
    rng = np.random.default_rng(0)
    for capacity in (10, 150, 1000):
        sizes = rng.integers(1, capacity * 2 // 3, 90).tolist()
        bins = pack(rule, Items("check", capacity, sizes)).assignment.tolist()
        if language == PYTHON.name:
            yield Check(f"list(map({name}_packer({capacity}), {sizes}))", bins)
            continue
        yield Check(f"({name}_checked = {name}_start({capacity})) != NULL", True)
        for size, chosen in zip(sizes, bins, strict=True):
            yield Check(f"{name}_place({name}_checked, {size})", chosen)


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

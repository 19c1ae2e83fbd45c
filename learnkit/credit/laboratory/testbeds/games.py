"""Games of twelve parts whose true structural credit, the Shapley value, is known."""

import functools
import itertools
from collections.abc import Callable, Hashable, Sequence

import attrs


@attrs.frozen(kw_only=True)
class Game:
    """A structural testbed: `value` scores any frozenset of the `parts`."""

    value: Callable[[frozenset[Hashable]], float]
    parts: Sequence[Hashable]


def additive() -> Game:
    """The control: each part adds its own weight."""
    weights = (3, 2, 1, 1, 0.5, 0.5, -1, -2, 0, 0, 0, 0)
    return Game(value=lambda kept: sum(weight for part, weight in enumerate(weights) if part in kept), parts=range(12))


def gates() -> Game:
    """Two parts that are redundant, three that need each other, a majority of three, one good, one bad, two idle."""

    def value(kept: frozenset[Hashable]) -> float:
        gated = 3 * bool(kept & {0, 1}) + 3 * (kept >= {2, 3, 4}) + 2 * (len(kept & {5, 6, 7}) >= 2)
        return gated + (8 in kept) - (9 in kept)

    return Game(value=value, parts=range(12))


def rules() -> Game:
    """The accuracy of a vote on the 6-bit multiplexer, a tie scoring a half.

    Its eight right rules are joined by a duplicate, a redundant rule, one too general and one wrong.
    """
    right = ("000###:0", "001###:1", "01#0##:0", "01#1##:1", "10##0#:0", "10##1#:1", "11###0:0", "11###1:1")
    parts = (*right, "001###:1 again", "0#11##:1", "##1###:1", "11###1:0")
    inputs = ["".join(bits) for bits in itertools.product("01", repeat=6)]
    votes = {rule: [_vote(rule, bits) for bits in inputs] for rule in parts}

    @functools.cache
    def value(kept: frozenset[Hashable]) -> float:
        margins = map(sum, zip(*(votes[rule] for rule in parts if rule in kept), strict=True))
        return 0.5 + sum((margin > 0) - (margin < 0) for margin in margins) / (2 * len(inputs))

    return Game(value=value, parts=parts)


def _vote(rule: str, bits: str) -> int:
    """1 for the right answer, -1 for the wrong one, and 0 where the rule does not match."""
    if any(wanted not in ("#", bit) for wanted, bit in zip(rule[:6], bits, strict=True)):
        return 0
    return 1 if rule[7] == bits[2 + int(bits[:2], 2)] else -1

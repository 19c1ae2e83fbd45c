"""The members of a version space as voters, and the question that divides them most evenly."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .searches import Boundaries

MOST_LISTED = 5000
WALKS = 96
FIRST_PANEL = 16
PACE = 4  # each round has this many times the voters, and as many times fewer candidates
FINALISTS = 8


def members(boundaries: Boundaries) -> list[Any] | None:
    """Every hypothesis from S to G, or None if the space cannot list them or they are too many."""
    space = boundaries.space
    listable = hasattr(space, "generalizations") and getattr(space, "size", 0) != math.inf
    if listable and boundaries.members is None and boundaries.sample is None:
        found = list(boundaries.held)
        met = set(found)
        for hypothesis in found:
            for wider in space.generalizations(hypothesis):
                if wider not in met and boundaries.admits(wider):
                    found.append(wider)
                met.add(wider)
                if len(found) > MOST_LISTED:
                    return None
        boundaries.members = found
    return boundaries.members


def voters(boundaries: Boundaries) -> list[Any]:
    """All members if they can be listed; else S, G and the members met on random walks from S towards G."""
    if (listed := members(boundaries)) is not None:
        return listed
    if boundaries.sample is None:
        rng = np.random.default_rng(0)
        can_walk = hasattr(boundaries.space, "generalizations") and boundaries.positives
        walked = [member for _ in range(WALKS) for member in _walk(boundaries, rng)] if can_walk else []
        boundaries.sample = list(dict.fromkeys([*boundaries.held, *boundaries.general, *walked]))
    return boundaries.sample


def most_divisive(space: Any, panel: Sequence[Any], candidates: Sequence[Any]) -> Any:
    """A race: a few voters judge all the candidates, and ever more of them judge the ever fewer that are left."""
    order = np.random.default_rng(0).permutation(len(panel))
    votes, left = np.zeros(len(candidates)), np.arange(len(candidates))
    asked = 0
    while asked < len(panel) and len(left) > 1:
        newcomers = [panel[at] for at in order[asked : max(FIRST_PANEL, PACE * asked)]]
        votes[left] += [sum(bool(space.covers(h, candidates[at])) for h in newcomers) for at in left.tolist()]
        asked += len(newcomers)
        most_even_first = np.argsort(np.abs(2 * votes[left] - asked), kind="stable")
        left = left[most_even_first[: max(FINALISTS, len(left) // PACE)]]
    return candidates[left[0]]


def _walk(boundaries: Boundaries, rng: np.random.Generator) -> list[Any]:
    """The middle of a random chain from S to G, which is where most of a version space lies."""
    chain = [boundaries.held[rng.integers(len(boundaries.held))]]
    for hypothesis in chain:
        steps = list(boundaries.space.generalizations(hypothesis))
        shuffled = (steps[at] for at in rng.permutation(len(steps)))
        if (wider := next(filter(boundaries.admits, shuffled), None)) is not None:
            chain.append(wider)
    return chain[len(chain) // 3 : len(chain) - len(chain) // 3]

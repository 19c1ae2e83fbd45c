"""Ways to choose parents. Any function of the standings and a random generator that gives a row will do."""

from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

import learnkit as lk

from .standings import Standings

Selection = Callable[[Standings, np.random.Generator], int]


@attrs.frozen
class Tournament:
    """The best of `size` members that are drawn at random. A size of 1 is a uniform choice."""

    size: int = 2

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.size, int) or self.size < 1:
            raise lk.LearnkitError(f"A tournament's size is a whole number from 1; got {self.size!r}.")

    def __call__(self, standings: Standings, rng: np.random.Generator) -> int:
        return int(rng.integers(len(standings), size=self.size).min())

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by."""
        return {"kind": "tournament", "size": self.size}


@attrs.frozen
class Lexicase:
    """Takes the subdomains in random order, and keeps the members that are near the best in each, until one is left.

    Near is within the median absolute deviation, as in epsilon-lexicase (La Cava, Spector and Danai, 2016). The best
    member in each subdomain also stays in the population, however it does elsewhere.
    """

    def __call__(self, standings: Standings, rng: np.random.Generator) -> int:
        rows = np.arange(len(standings))
        for means in standings.means.T[rng.permutation(len(standings.cases))]:
            rows = rows[means[rows] >= means[rows].max() - np.median(np.abs(means - np.median(means)))]
        return int(rng.choice(rows))

    def spared(self, standings: Standings) -> list[int]:
        """The rows of the standings that survive whatever their merit."""
        return standings.means[:, : len(standings.cases)].argmax(axis=0).tolist()

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by."""
        return {"kind": "lexicase"}

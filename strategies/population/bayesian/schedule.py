"""How the budget is spent: the size and number of generations, the cases of each, and when to stop."""

import math

import numpy as np

import learnkit as lk

from ..forecast import Division
from .process import FEW_AXES
from .surrogate import Surrogate

_BROOD = 7  # With the incumbent that is eight, which on four cases fills 2, 4, 8, 16 or 32 workers evenly.
_GENERATIONS = 32  # Up to two cases a subdomain; a larger budget buys more of both.
_MOST_GENERATIONS = 200
_EVEN_SHARE = 0.3  # This share of the cases is spread evenly over the subdomains, whatever the doubt.
_SCREENING_SHARE = 0.15  # Among many axes, this share of the generations tries each of them once.
_REGRET = 0.5  # The best point found is taken to fall short of the best there is by so many standard errors.
_CHEAP_GENERATIONS = 12  # Until so many have shown how much noise there is, a point gets one case a subdomain.


class Schedule:
    """A small budget goes furthest on many points with few cases each, down to one case of one subdomain.

    Attributes:
        brood: the number of hypotheses in a generation.
        done: the number of generations so far.
    """

    def __init__(self, lab: lk.Lab, surrogate: Surrogate) -> None:
        self._lab, self._surrogate = lab, surrogate
        self._division, self._first_reserve = Division(lab), lab.reserve
        self._total, count = self._left, len(lab.subdomains)
        self.brood = int(np.clip(math.sqrt(self._total / count) * 1.5 - 1, 1, _BROOD))
        self.done = 0
        self._owed = np.zeros(count)
        self._kept = max(count, self._total / self._generations / 2)  # This is for the finalists' own runs.
        self._opening = 2 if self._total >= (self.brood + 1) * (count + 1) + self._kept else 1
        if len(lab.space.categories) > FEW_AXES:
            self._opening = max(self._opening, int(min(_SCREENING_SHARE * self._generations, _CHEAP_GENERATIONS)))

    @property
    def is_opening(self) -> bool:
        """Whether the first fit must wait. The generations before it meet every subdomain between them."""
        return self.done < self._opening

    @property
    def progress(self) -> float:
        """How far the search has come, from 0 to 1."""
        if not self.is_opening and self._left - self._kept < self.brood + 1:
            return 1.0
        return min(self.done / self._generations, 1.0)

    def next_cases(self) -> list[lk.Case]:
        """The cases of the next generation. A subdomain that is not in doubt may get none."""
        subdomains = len(self._owed)
        affordable = (self._left - self._kept) / (self.brood + 1)
        wanted = affordable / max(self._generations - self.done, 1)
        if self.done < _CHEAP_GENERATIONS and wanted > 2 * subdomains:
            wanted = min(wanted, subdomains)
        step = 4 if wanted >= 6 else 1
        least = math.ceil(subdomains / self._opening) if self.is_opening else 1
        total = max(int(min(step * round(wanted / step), affordable)), least)
        self._owed += total * self._attention()
        counts = np.zeros(subdomains, dtype=int)
        for _ in range(total):
            counts[(self._owed - counts).argmax()] += 1
        self._owed -= counts
        self.done += 1
        pairs = zip(self._lab.subdomains, counts.tolist(), strict=True)
        return [case for name, count in pairs for case in self._lab.cases(count, name)]

    def last_test(self, finalists: int) -> tuple[int, int]:
        """How many of these finalists can still run before the gate, and on how many cases of each subdomain."""
        rows = self._left / len(self._owed)
        count = min(finalists, int(rows))
        return count, max(int(rows / max(count, 1)), 1)

    def divide_budget(self, finalists: int) -> None:
        """Keep for the gate what the leaders will need, once they have improved a little more."""
        means, spreads, _ = self._surrogate.estimates(self._surrogate.elite)
        errors = self._surrogate.errors
        self._division.settle(means + _REGRET * errors * (1 - math.sqrt(self.progress)), spreads, errors, finalists)

    @property
    def _left(self) -> float:
        return self._lab.remaining / self._lab.problem.repeats

    @property
    def _generations(self) -> int:
        total = self._total + (self._first_reserve - self._lab.reserve) / self._lab.problem.repeats
        most = max(total / (self.brood + 1), 1)
        wanted = _GENERATIONS * math.sqrt(max(most / len(self._lab.subdomains) / 2 / _GENERATIONS, 1))
        return int(min(wanted, most, _MOST_GENERATIONS))

    def _attention(self) -> np.ndarray:
        """Each subdomain's share of the cases: by its noise, and by how much an error there would cost."""
        surrogate, count = self._surrogate, len(self._owed)
        if not surrogate.leaders:
            return np.full(count, 1 / count)
        means, spreads = surrogate.process.means(surrogate.elite), surrogate.spreads(surrogate.elite).mean(axis=0)
        stakes = surrogate.forecast.stakes(means.mean(axis=0), spreads, surrogate.errors)
        weights = (spreads * stakes).reshape(-1, count).max(axis=0)
        weights = weights if weights.any() else np.ones(count)
        return _EVEN_SHARE / count + (1 - _EVEN_SHARE) * weights / weights.sum()

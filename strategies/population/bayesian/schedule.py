"""How the budget is spent: the size and number of generations, the cases of each, and when to stop."""

import itertools
import math

import numpy as np

import learnkit as lk

from .process import FEW_AXES

_BROOD = 7  # With the incumbent that is eight, which on four cases fills 2, 4, 8, 16 or 32 workers evenly.
_GENERATIONS = 32  # Up to two cases a subdomain; a larger budget buys more of both.
_MOST_GENERATIONS = 200
_SCREENING_SHARE = 0.15  # Among many axes, this share of the generations tries each of them once.
_MOST_SCREENINGS = 12


class Schedule:
    """A small budget goes furthest on many points with few cases each, down to one case of one subdomain.

    Attributes:
        brood: the number of hypotheses in a generation.
        done: the number of generations so far.
    """

    def __init__(self, lab: lk.Lab) -> None:
        self._lab, self._first_reserve = lab, lab.reserve
        self._total, count = self._left, len(lab.subdomains)
        self.brood = int(np.clip(math.sqrt(self._total / count) * 1.5 - 1, 1, _BROOD))
        self.done = 0
        self._left_if_new = self._total  # At most so much is left if half of the last generation's points were new.
        self._turns = itertools.cycle(lab.subdomains)
        self._kept = max(count, self._total / self._generations / 2)  # This is for the finalists' own runs.
        self._opening = 2 if self._total >= (self.brood + 1) * (count + 1) + self._kept else 1
        if len(lab.space.categories) > FEW_AXES:
            self._opening = max(self._opening, int(min(_SCREENING_SHARE * self._generations, _MOST_SCREENINGS)))

    @property
    def is_opening(self) -> bool:
        """Whether the first fit must wait. The generations before it meet every subdomain between them."""
        return self.done < self._opening

    @property
    def is_spent(self) -> bool:
        return not self.is_opening and self._left - self._kept < self.brood + 1

    @property
    def is_repeating(self) -> bool:
        """A short list of cases makes generations cheaper than planned. More follow, until most points are known."""
        return not self.is_opening and self.done >= self._generations and self._left > self._left_if_new

    def next_cases(self) -> list[lk.Case]:
        """The cases of the next generation. The subdomains take turns, so some may get none."""
        affordable = (self._left - self._kept) / (self.brood + 1)
        wanted = affordable / max(self._generations - self.done, 1)
        step = 4 if wanted >= 6 else 1
        least = math.ceil(len(self._lab.subdomains) / self._opening) if self.is_opening else 1
        total = max(int(min(step * round(wanted / step), affordable)), least)
        self.done += 1
        cases = [case for name in itertools.islice(self._turns, total) for case in self._lab.cases(1, name)]
        self._left_if_new = self._left - self.brood / 2 * len({(case.subdomain, case.id) for case in cases})
        return cases

    def last_test(self, finalists: int) -> tuple[int, int]:
        """How many of these finalists can still run before the gate, and on how many cases of each subdomain."""
        rows = self._left / len(self._lab.subdomains)
        count = min(finalists, int(rows))
        return count, max(int(rows / max(count, 1)), 1)

    @property
    def _left(self) -> float:
        return self._lab.remaining / self._lab.problem.repeats

    @property
    def _generations(self) -> int:
        total = self._total + (self._first_reserve - self._lab.reserve) / self._lab.problem.repeats
        most = max(total / (self.brood + 1), 1)
        wanted = _GENERATIONS * math.sqrt(max(most / len(self._lab.subdomains) / 2 / _GENERATIONS, 1))
        return int(min(wanted, most, _MOST_GENERATIONS))

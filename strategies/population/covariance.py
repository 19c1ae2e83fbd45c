"""Searching a space with coordinates: covariance adaptation on common cases, with more effort under noise."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from learnkit import Lab

from .elimination import best_first
from .gaussian import Gaussian, usual_size
from .noise import Merits, Noise
from .pairs import row_cost

_STEP = 0.2
_FEWEST_GENERATIONS = 50
_RACE_SHARE = 0.08


def search(lab: Lab) -> Iterator[list[Any]]:
    """Fit from the start; whenever that converges, fit again with more effort, from the best so far or elsewhere."""
    noise, start = Noise(), lab.start
    shortlist, growth = [start], 2.5 if hasattr(lab.space, "categories") else 100.0
    while True:
        fit = Fit(lab, start, np.full(len(lab.space.coordinates(start)), _STEP), noise, growth)
        for centre in fit.run((1 - _RACE_SHARE) * lab.remaining):
            yield [centre, shortlist[0]]
        rivals = [*shortlist, *fit.finalists(), *fit.milestones()]
        shortlist = best_first(lab, rivals, _RACE_SHARE / (1 - _RACE_SHARE) * fit.spent, noise.cases)[:2]
        yield shortlist
        if lab.remaining < 5 * generation_cost(lab, start):
            return
        noise.effort *= 2
        start = shortlist[0] if lab.rng.random() < 0.5 else lab.space.sample(lab.rng)


def generation_cost(lab: Lab, start: Any) -> int:
    """The evaluations of the smallest generation."""
    return (usual_size(len(lab.space.coordinates(start))) + 1) * row_cost(lab)


class Fit:
    """Tuning the numbers in one hypothesis, from first `steps` along each coordinate."""

    def __init__(self, lab: Lab, start: Any, steps: np.ndarray, noise: Noise, growth: float = 1.5) -> None:
        self._lab, self._start, self._noise = lab, start, noise
        self._categories = getattr(lab.space, "categories", None)
        self._gaussian = Gaussian(lab.space.coordinates(start), steps, growth, self._categories)
        self._merits = Merits(lab)
        self._centres: list[np.ndarray] = []
        self._best = start
        self._ties = 0
        self.spent = 0

    def run(self, budget: float, generations: float = math.inf) -> Iterator[Any]:
        """Yield the centre after each generation, until it converges or one of the limits is near."""
        lab = self._lab
        while True:
            cost = self._advance(affordable=budget / _FEWEST_GENERATIONS / row_cost(lab))
            yield lab.space.moved(self._start, self._centres[-1])
            converged = self._ties >= 8 or self._gaussian.converged
            unaffordable = self.spent + cost > budget or lab.remaining < 2 * cost + _RACE_SHARE / 2 * self.spent
            if converged or unaffordable or len(self._centres) >= generations:
                return

    def finalists(self) -> list[Any]:
        """The centre averaged over the latest generations, which cancels noise; the last centre; and the best point."""
        count = len(self._centres)
        return [self._averaged(count - count // 3 - 1, count), self._averaged(count - 1, count), self._best]

    def milestones(self) -> list[Any]:
        """Earlier centres, in case the search has passed its peak."""
        count = len(self._centres)
        return [self._averaged(count * eighth // 8, count * (eighth + 1) // 8 + 1) for eighth in (1, 3, 5)]

    def _advance(self, affordable: float) -> int:
        """One generation on fresh cases, and what one test of it costs. Every fourth has two, to measure the noise."""
        lab, noise = self._lab, self._noise
        size = noise.size(len(self._gaussian.centre), affordable)
        points = [lab.space.moved(self._start, point) for point in self._gaussian.ask(size, lab.rng)]
        cost = (size + 1) * noise.cases * row_cost(lab)
        twice = len(self._centres) % 4 == 1 and lab.remaining > 4 * cost
        tests = lab.test_each([(points, lab.cases(noise.cases)) for _ in range(1 + twice)])
        merits = [self._merits(scores, points, noise.trust) for scores in tests]
        if twice:
            noise.observe(*merits)
        merit = np.mean(merits, axis=0)
        self._gaussian.tell(merit, noise.trust)
        self._centres.append(self._gaussian.centre)
        self._ties = self._ties + 1 if merit.min() == merit.max() else 0
        for point in points:
            lab.derive(point, self._best)
        self._best = points[int(merit.argmax())]
        self.spent += cost * len(tests)
        return cost

    def _averaged(self, first: int, end: int) -> Any:
        centres = np.array(self._centres[first:end])
        centre = centres.mean(axis=0)
        if self._categories is not None:
            centre = np.where(np.array(self._categories) > 0, centres[-1], centre)
        hypothesis = self._lab.space.moved(self._start, centre)
        self._lab.derive(hypothesis, self._best)
        return hypothesis

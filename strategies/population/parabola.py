"""A short cut for costs that are a parabola in the terms' weights, as squared error is: solve for its lowest point."""

import itertools
from typing import Any, Self

import numpy as np

from learnkit import Case, Scores

from .quadratic import COSTS
from .standings import Judge

_MISFIT = 5e-4  # A cost is a parabola if it strays less than this, a little above what rounding the weights causes.
_SOLVED_TERMS = 6  # A parabola takes up to so many new terms at once; its cost grows with their square.


class Parabola:
    """For spaces with `widen`, whose first coordinates are the weights of their parts."""

    def __init__(self, judge: Judge, power: int) -> None:
        self._judge, self._lab, self._row_cost, self._power = judge, judge.lab, judge.row_cost, power
        self._count = 1

    @classmethod
    def detect(cls, judge: Judge, start: Any) -> Self | None:
        """Look along a line. A cost such as a root mean square is a parabola once it is squared."""
        lab = judge.lab
        wide = lab.space.widen(start, 2, lab.rng)
        centre, weights = lab.space.coordinates(wide), len(lab.space.parts(wide))
        direction = np.where(np.arange(len(centre)) < weights, lab.rng.normal(size=len(centre)), 0.0)
        distances = np.array([-20.0, -4.0, -1.0, 0.1, 1.0, 5.0, 20.0])
        if lab.remaining < 100 * judge.row_cost or lab.problem.constraints or lab.problem.capping:
            return None
        points = [lab.space.moved(wide, centre + distance * direction) for distance in distances]
        scores = lab.test(points, lab.cases(1))
        for parabola in (cls(judge, 1), cls(judge, 2)):
            costs = parabola._costs(scores, points)
            if np.isfinite(costs).all() and len(set(costs)) == len(costs):
                fit = np.polyfit(distances, costs, 2)
                if fit[0] > 0 and np.std(costs - np.polyval(fit, distances)) < _MISFIT * np.std(costs):
                    return parabola
        return None

    def room(self, hypothesis: Any, budget: float) -> int:
        """How many more terms can be solved for within about this budget."""
        terms = np.sqrt(1.3 * budget / self._count / self._row_cost) - 1.5
        return int(np.clip(terms - len(self._lab.space.parts(hypothesis)), 1, _SOLVED_TERMS))

    def solve(self, wide: Any, leader: Any) -> Any:
        """The best of the leader and the solutions for each number of terms."""
        lab = self._lab
        size = len(lab.space.parts(wide))
        cost = ((size + 1) * (size + 2) // 2 + 1) * self._row_cost
        count = min(self._count, lab.remaining // (2 * cost))
        if not count:
            return leader
        slope, curvature = self._measure(wide, size, lab.cases(count))
        if _underdetermined(curvature) or lab.rng.random() < 0.15:  # more cases as time goes on, against noise
            self._count = count + max(count // 2, 1)
        centre, solutions = lab.space.coordinates(wide), []
        for weights in _nested_minima(centre[:size], slope, curvature):
            solutions.append(lab.space.moved(wide, np.concatenate([weights, centre[size:]])))
            lab.derive(solutions[-1], wide)
        field = [leader, *solutions[::-1]]
        checks = min(2 * count, lab.remaining // ((len(field) + 1) * self._row_cost))
        ranked = self._judge.test(field, lab.cases(checks)).hypotheses
        return ranked[0] if ranked else leader

    def _measure(self, wide: Any, size: int, cases: list[Case]) -> tuple[np.ndarray, np.ndarray]:
        """First and second derivatives, from steps along each weight and each pair of weights."""
        space, centre = self._lab.space, self._lab.space.coordinates(wide)
        axes = np.eye(size, len(centre)) * np.where(np.abs(centre) > 1e-7, np.abs(centre) * 0.75, 0.5)
        pairs = list(itertools.combinations(range(size), 2))
        steps = [*axes, *-axes, *(axes[i] + axes[j] for i, j in pairs)]
        points = [wide, *(space.moved(wide, centre + step) for step in steps)]
        costs = self._costs(self._lab.test(points, cases), points)
        with np.errstate(all="ignore"):
            rise = costs[1:] - costs[0]
            up, down = rise[:size], rise[size : 2 * size]
            ahead, behind = (  # the steps as they were taken, after the space's rounding
                np.array([_coordinate(space, point, wide, axis) for axis, point in enumerate(group)]) - centre[:size]
                for group in (points[1 : size + 1], points[size + 1 : 2 * size + 1])
            )
            curvature = np.diag(2 * (up / ahead - down / behind) / (ahead - behind))
            for (i, j), both in zip(pairs, rise[2 * size :], strict=True):
                curvature[i, j] = curvature[j, i] = (both - up[i] - up[j]) / (ahead[i] * ahead[j])
            return up / ahead - np.diag(curvature) * ahead / 2, curvature

    def _costs(self, scores: Scores, points: list[Any]) -> np.ndarray:
        cost = COSTS[self._lab.problem.normalization]
        with np.errstate(all="ignore"):
            gains = [np.concatenate(list(scores.improvements(point).values())) for point in points]
            return np.array([(cost(each) ** self._power).sum() for each in gains])


def _coordinate(space: Any, point: Any, wide: Any, axis: int) -> float:
    return float(space.coordinates(point)[axis]) if space.parts(point) == space.parts(wide) else np.nan


def _underdetermined(curvature: np.ndarray) -> bool:
    """Whether the cases leave several directions flat. One may be flat because terms are alike."""
    with np.errstate(all="ignore"):
        units = np.sqrt(np.diag(curvature))
        scaled = np.nan_to_num(curvature / np.outer(units, units), nan=0.0, posinf=0.0, neginf=0.0)
    return int((np.abs(np.linalg.eigvalsh(scaled)) < 1e-7).sum()) > 1


def _nested_minima(centre: np.ndarray, slope: np.ndarray, curvature: np.ndarray) -> list[np.ndarray]:
    """Backward elimination: again and again, zero the weight whose loss raises the lowest point least."""
    free = np.flatnonzero(np.isfinite(slope) & np.isfinite(np.diag(curvature)) & (np.diag(curvature) > 0))
    curvature = np.nan_to_num(curvature, nan=0.0, posinf=0.0, neginf=0.0)
    pull, units = curvature @ centre - slope, np.sqrt(np.abs(np.diag(curvature)))
    minima = []
    while len(free):
        values, vectors = np.linalg.eigh(curvature[np.ix_(free, free)] / np.outer(units[free], units[free]))
        inverse = (vectors / np.maximum(np.abs(values), 1e-10)) @ vectors.T
        scaled = inverse @ (pull[free] / units[free])
        minima.append(np.zeros(len(centre)))
        minima[-1][free] = scaled / units[free]
        free = np.delete(free, np.argmin(scaled**2 / np.diag(inverse)))
    return minima

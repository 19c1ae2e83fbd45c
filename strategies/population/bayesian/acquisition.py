"""Choosing the points to try next."""

import math
from typing import Any

import numpy as np

import learnkit as lk

from ..importance import change_price, has_importance
from .process import FEW_AXES
from .surrogate import OVERCONFIDENCE, Surrogate

_FIRST_STEP = 0.3  # The spread of the first generations around the start, in a cube of side 1.
_STEPS = (0.04, 0.45)  # Later steps lie between these, evenly on a log scale.
_PROPOSALS = 300
_ANYWHERE = 45  # More proposals, drawn evenly from the cube.
_CONTENDERS = 100
_OPTIMISM = 2.0  # Proposals become contenders by their mean plus so many standard errors.
_MOST_LEAPS = 0.15  # About one axis of a step leaps to anywhere, but no more than this share of them.
_OVERSHOOT = 0.15  # A leap aims this far past the ends too, since a parameter may matter only at its very end.
_CLIMBING_STEPS, _CLIMBERS = (0.1, 0.1, 0.05, 0.05, 0.02), 6
_DRAWS = 200
_SOURCES = 12  # An axis may also take its value from one of so many trials.
_LUCK = 0.5  # A change must earn so many standard errors of a typical effect.
_LEAST_AXES = 0.1  # A step moves between this share of the axes and all of them.


class Acquisition:
    """Makes new hypotheses in a boxed space, and records where they came from."""

    def __init__(self, lab: lk.Lab, surrogate: Surrogate) -> None:
        self._lab, self._surrogate = lab, surrogate
        self._unordered = np.array(lab.space.categories) > 0
        self._starts = [lab.start, *lab.starts]

    def scatter(self, count: int) -> list[Any]:
        """Random steps from the incumbent and the user's starts, since these are likely to beat a random point."""
        parents = [self._starts[index % len(self._starts)] for index in range(count)]
        points = np.array([self._lab.space.coordinates(parent) for parent in parents])
        points = self._step(points, _FIRST_STEP) if points.shape[1] <= FEW_AXES else self._screen(points)
        children = list(map(self._lab.space.moved, parents, points))
        for child, parent in zip(children, parents, strict=True):
            self._lab.derive(child, parent)
        trials = self._surrogate.trials
        if self._lab.start is not self._lab.incumbent or (trials.kept and not trials.sound().any()):
            # The start is itself a random point, or everything near it has failed.
            children[count // 2 :] = [self._lab.space.sample(self._lab.rng) for _ in children[count // 2 :]]
        return children

    def sample(self, count: int) -> list[Any]:
        """The best point of each of so many draws from the posterior (Thompson sampling)."""
        surrogate, points = self._surrogate, self._contenders()
        draws = surrogate.process.draw(points, count, self._lab.rng)
        chosen: list[int] = []
        for merits in surrogate.merit(points, draws)[: len(points)]:
            merits[chosen] = -np.inf
            chosen.append(int(merits.argmax()))
        return [self.child(points[row]) for row in chosen]

    def climb(self) -> np.ndarray:
        """Points of a high merit by the model, found in ever smaller steps from the leaders."""
        surrogate = self._surrogate
        points = surrogate.elite
        for size in _CLIMBING_STEPS:
            points = np.vstack([points, self._step(self._lab.rng.choice(points, _CONTENDERS), size)])
            merits = surrogate.forecast.merit(*surrogate.estimates(points))
            points = self._snapped(points[np.argsort(-merits, kind="stable")[:_CLIMBERS]])
        return points

    def effects(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The axes along which a point differs from the incumbent; the gain that each earns, and its standard error."""
        lab, surrogate = self._lab, self._surrogate
        origin, tuned = lab.space.coordinates(lab.incumbent), lab.space.moved(lab.incumbent, point)
        undone = [lab.space.coordinates(lab.space.moved(tuned, one)) for one in _mixed(point, origin)]
        draws = surrogate.process.draw(np.vstack([point, *undone]), _DRAWS, lab.rng, OVERCONFIDENCE)
        gains = surrogate.forecast.gain(draws)
        effects = gains[:, :1] - gains[:, 1:]
        return np.flatnonzero(point != origin), effects.mean(axis=0), effects.std(axis=0)

    def put_back(self, point: np.ndarray) -> np.ndarray:
        """The best point nearby if each change from the incumbent has a price, found one axis at a time.

        A change must earn a little of the gain, and more than luck would give it in the model.
        """
        lab, surrogate = self._lab, self._surrogate
        if not has_importance(lab) or len(point) <= FEW_AXES:
            return point
        origin = lab.space.coordinates(lab.incumbent)
        axes, _, errors = self.effects(point)
        gain = surrogate.forecast.gain(surrogate.process.means(point[None]))[0]
        price = max(change_price(gain, len(axes)), _LUCK * np.median(errors) if len(axes) else 0.0)
        tried = surrogate.trials.points

        def improved(point: np.ndarray, sources: np.ndarray) -> np.ndarray | None:
            points = np.vstack([point, *(_mixed(point, source) for source in sources)])
            changes = (points != origin).sum(axis=1, keepdims=True)
            means = surrogate.process.means(points) - price * (changes - changes[0])
            best = int(surrogate.merit(point[None], means).argmax())  # Only the means differ, not the spreads.
            return points[best] if best else None

        for _ in range(2 * len(point)):
            better = improved(point, origin[None])
            if better is None:  # Values of other trials are many more to predict, so they come second.
                better = improved(point, tried[lab.rng.integers(len(tried), size=_SOURCES)])
            if better is None:
                break
            point = better
        return self._snapped(point[None])[0]

    def child(self, point: np.ndarray) -> Any:
        """The hypothesis at this point, as a child of the nearest leader."""
        leaders = self._surrogate.leaders
        distances = self._surrogate.process.kernel.distances(point[None], np.array([one.point for one in leaders]))
        nearest = leaders[int(distances.argmin())]
        if (nearest.point == point).all():
            return nearest.hypothesis
        child = self._lab.space.moved(self._lab.start, point)  # The start's own numbers keep their last digits so.
        self._lab.derive(child, nearest.hypothesis)
        return child

    def _screen(self, points: np.ndarray) -> np.ndarray:
        """Deal the axes out among the points, and give each another value there, so that none is overlooked."""
        rng, options = self._lab.rng, np.array(self._lab.space.categories)
        dealt = rng.permutation(len(options)) % len(points) == np.arange(len(points))[:, None]
        other_option = (points + rng.integers(1, np.maximum(options, 2)) / np.maximum(options, 1)) % 1
        end = np.where(rng.random(points.shape) < points, 0.0, 1.0)  # The farther end is the likelier.
        other_number = points + rng.uniform(0.2, 1, len(options)) * (end - points)
        return np.where(dealt, np.where(self._unordered, other_option, other_number), points)

    def _contenders(self) -> np.ndarray:
        """Many steps of many sizes from the leaders, thinned to those that could be the best."""
        rng, surrogate = self._lab.rng, self._surrogate
        parents = rng.choice(np.array([trial.point for trial in surrogate.leaders]), _PROPOSALS)
        sizes = np.exp(rng.uniform(math.log(_STEPS[0]), math.log(_STEPS[1]), (_PROPOSALS, 1)))
        points = np.vstack([self._step(parents, sizes), rng.random((_ANYWHERE, parents.shape[1]))])
        means, errors = surrogate.process.predict(points)
        hopes = surrogate.merit(points, means + _OPTIMISM * errors)
        return self._snapped(points[np.argsort(-hopes, kind="stable")[:_CONTENDERS]])

    def _step(self, points: np.ndarray, sizes: np.ndarray | float) -> np.ndarray:
        """A random step from each point, along some of the axes."""
        rng = self._lab.rng
        draws = rng.random(points.shape)
        moving = draws <= np.maximum(rng.uniform(_LEAST_AXES, 1, (len(points), 1)), draws.min(axis=1, keepdims=True))
        sizes = sizes / np.sqrt(moving.mean(axis=1, keepdims=True))
        moved = np.clip(points + sizes * rng.standard_normal(points.shape), 0, 1)
        switched = np.where(rng.random(points.shape) < sizes, rng.random(points.shape), points)
        stepped = np.where(moving, np.where(self._unordered, switched, moved), points)
        leaping = rng.random(points.shape) < min(1 / points.shape[1], _MOST_LEAPS)
        return np.where(leaping, np.clip(rng.uniform(-_OVERSHOOT, 1 + _OVERSHOOT, points.shape), 0, 1), stepped)

    def _snapped(self, points: np.ndarray) -> np.ndarray:
        """The nearest points that are members of the space, each once."""
        space = self._lab.space
        return np.unique([space.coordinates(space.moved(self._lab.start, point)) for point in points], axis=0)


def _mixed(point: np.ndarray, source: np.ndarray) -> np.ndarray:
    """For each axis along which they differ, the point with the source's coordinate there."""
    return np.where(np.eye(len(point), dtype=bool), source, point)[source != point]

"""How alike two points of a unit cube are: a Matérn 5/2 kernel, with a length scale for each axis."""

import math
from collections.abc import Sequence

import attrs
import numpy as np

LEVEL = 1.0  # added to every covariance, because the mean of a process is unknown
VARIANCE = 1.0 + LEVEL


@attrs.frozen(eq=False)
class Kernel:
    """`categories` is as in a boxed space. Two options of an unordered axis are as far apart as the ends of another."""

    categories: Sequence[int]
    lengths: np.ndarray

    def __call__(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        r = math.sqrt(5) * self.distances(a, b)
        return (1 + r + r * r / 3) * np.exp(-r) + LEVEL

    def distances(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """In length scales, from each point of `a` to each of `b`."""
        left, right = np.hstack(self._axes(a)), np.hstack(self._axes(b))
        return np.sqrt(np.maximum((left**2).sum(axis=1)[:, None] + (right**2).sum(axis=1) - 2 * left @ right.T, 0))

    def gradient(self, points: np.ndarray, slope: np.ndarray) -> np.ndarray:
        """By the logarithms of the lengths, of a loss whose symmetric `slope` by `self(points, points)` is given."""
        r = math.sqrt(5) * self.distances(points, points)
        weights = slope * (5 / 3) * (1 + r) * np.exp(-r)
        totals = weights.sum(axis=1)[:, None]
        # The weighted sum of squared gaps along an axis, without forming the gaps.
        return np.array([2 * np.vdot(axis, totals * axis - weights @ axis) for axis in self._axes(points)])

    def _axes(self, points: np.ndarray) -> list[np.ndarray]:
        """For each axis, in its length scale: its column, or a column for each option."""
        axes = []
        for column, options, length in zip(points.T[:, :, None], self.categories, self.lengths, strict=True):
            if options:
                chosen = np.minimum((column * options).astype(int), options - 1)
                column = (chosen == np.arange(options)) / math.sqrt(2)
            axes.append(column / length)
        return axes

"""The prior covariance of improvements over the incumbent, at points of a unit cube."""

import math
from collections.abc import Sequence
from functools import cached_property

import attrs
import numpy as np

_OPTION_GAP = 0.7  # Two options of an unordered axis are this far apart, where the ends of an ordered axis are 1 apart.


@attrs.frozen(eq=False)
class Kernel:
    """The covariance of `f(x) - f(origin)`, where f has a Matérn 3/2 kernel with a length scale for each axis.

    An improvement is such a difference, so it is known to be small near the incumbent before anything has run.

    Attributes:
        categories: as in a boxed space.
        origin: the incumbent's point, or None if it lies outside the space and so is unlike every point.
        lengths: the length scales.
    """

    categories: Sequence[int]
    origin: np.ndarray | None
    lengths: np.ndarray

    def __call__(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """The covariance of each point of `a` with each of `b`."""
        left, right = self._embedded(a), self._embedded(b)
        covariance = _matern(_distances(left, right))
        covariance += (1 - _matern(self._from_origin(left)))[:, None]
        covariance -= _matern(self._from_origin(right))
        return covariance

    def variances(self, points: np.ndarray) -> np.ndarray:
        """The diagonal of `self(points, points)`."""
        return 2 - 2 * _matern(self._from_origin(self._embedded(points)))

    def distances(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """From each point of `a` to each of `b`, in length scales."""
        return _distances(self._embedded(a), self._embedded(b))

    def gradient(self, points: np.ndarray, slope: np.ndarray) -> np.ndarray:
        """A loss's gradient by the logarithms of the lengths.

        `slope` is its gradient by the matrix `self(points, points)`, and is symmetric.
        """
        embedded = self._embedded(points)
        weights = slope * _decay(_distances(embedded, embedded))
        # This is the weighted sum of squared gaps along each column, without forming the gaps.
        by_column = 2 * (embedded * (weights.sum(axis=1)[:, None] * embedded - weights @ embedded)).sum(axis=0)
        if self.origin is not None:
            gaps = embedded - self._embedded(self.origin[None])
            by_column -= 2 * (slope.sum(axis=1) * _decay(self._from_origin(embedded))) @ gaps**2
        return np.bincount(self._axes, by_column)

    @cached_property
    def _axes(self) -> np.ndarray:
        """The axis of each column of the embedding."""
        return np.repeat(np.arange(len(self.categories)), np.maximum(self.categories, 1))

    @cached_property
    def _options(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The columns that stand for an option; for each, how many options its axis has, and which one it is."""
        options = np.array(self.categories)[self._axes]
        unordered = np.flatnonzero(options)
        return unordered, options[unordered], unordered - np.searchsorted(self._axes, self._axes[unordered])

    def _embedded(self, points: np.ndarray) -> np.ndarray:
        """The points in length scales, with a column for each ordered axis and for each option of the others."""
        columns = points[:, self._axes]
        if any(self.categories):
            unordered, options, option = self._options
            chosen = np.minimum((columns[:, unordered] * options).astype(int), options - 1) == option
            columns[:, unordered] = chosen * (_OPTION_GAP / math.sqrt(2))
        return columns / self.lengths[self._axes]

    def _from_origin(self, embedded: np.ndarray) -> np.ndarray:
        if self.origin is None:
            return np.full(len(embedded), 100.0)
        return np.linalg.norm(embedded - self._embedded(self.origin[None]), axis=1)


def _distances(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    squares = -2 * left @ right.T
    squares += (left**2).sum(axis=1)[:, None]
    squares += (right**2).sum(axis=1)
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)


def _matern(distances: np.ndarray) -> np.ndarray:
    r = math.sqrt(3) * distances
    return (1 + r) * np.exp(-r)


def _decay(distances: np.ndarray) -> np.ndarray:
    """How fast the kernel falls with half the squared distance."""
    return 3 * np.exp(-math.sqrt(3) * distances)

"""The search distribution of covariance adaptation: numbers in, numbers out.

This is CMA-ES with negative weights and diagonal decoding (Akimoto and Hansen, 2020): the scale of each axis is learned
apart from the correlations, and faster. Equation numbers are those of Hansen's tutorial (arXiv:1604.00772). Samples
come in mirrored pairs at right angles to each other, and unordered axes get a probability for each option.
"""

import math
from collections.abc import Sequence

import numpy as np

_MOST_CORRELATED = 100  # With more axes than this, correlations take too long to learn and to decompose.
_LEAST_STEP = 0.15  # No step is under this share of the gap between two whole numbers, or the next is never tried.
_STRAYING = 0.27  # However sure the options are, this share of the points tries another somewhere, as in CatCMA.
_OPTION_RATE = 0.3


def usual_size(dimensions: int) -> int:
    """The number of points in a generation (48)."""
    return 4 + int(3 * math.log(max(dimensions, 2)))


class CMAES:
    """`ask` for points, then `tell` their merits.

    Args:
        centre: where to begin.
        steps: the first standard deviation along each axis.
        growth: no step grows beyond so many times its first size. Where only the ratios of the coordinates matter,
            as in a priority rule, moving outward always pays, and unchecked steps would never become fine.
        categories: as in a boxed space. They also keep the points in the unit cube.
        gaps: the distance between neighbouring values on each axis; 0 where there is none.
    """

    def __init__(
        self,
        centre: np.ndarray,
        steps: np.ndarray,
        growth: float,
        categories: Sequence[int] | None = None,
        gaps: np.ndarray | None = None,
    ) -> None:
        self._boxed = categories is not None
        self._options = {axis: _favouring(centre[axis], count) for axis, count in enumerate(categories or ()) if count}
        self._ordered = np.array([axis not in self._options for axis in range(len(centre))], dtype=bool)
        self._mean = self._origin = np.array(centre, dtype=float)[self._ordered]
        size = len(self._mean)
        self._gaps = np.zeros(size) if gaps is None else gaps[self._ordered]
        self._first = self._scales = np.maximum(steps[self._ordered], self._gaps / 2)
        self._finest, self._widest = np.maximum(_LEAST_STEP * self._gaps, 1e-12 * self._first), growth * self._first
        self._root = self._inverse_root = np.eye(size)
        self._damping = 1.0
        self._path, self._trend = np.zeros(size), np.zeros(size)
        self._normals = self._points = np.empty((0, size))

    @property
    def centre(self) -> np.ndarray:
        point = np.empty(len(self._ordered))
        point[self._ordered] = np.clip(self._mean, 0, 1) if self._boxed else self._mean
        for axis, chances in self._options.items():
            point[axis] = (chances.argmax() + 0.5) / len(chances)
        return point

    @property
    def converged(self) -> bool:
        real = self._gaps == 0
        return bool(real.any() and (self._scales < 1e-5 * self._first)[real].all())

    def metric(self) -> np.ndarray:
        """The matrix that turns a point's offset from the centre into one of about 1 along every axis."""
        matrix = np.eye(len(self._ordered))
        matrix[np.ix_(self._ordered, self._ordered)] = self._inverse_root / self._scales[:, None]
        return matrix

    def snapped(self, points: np.ndarray) -> np.ndarray:
        """The points with each whole-numbered coordinate at the nearest of its values."""
        whole = self._gaps > 0
        axes, origin, gaps = np.flatnonzero(self._ordered)[whole], self._origin[whole], self._gaps[whole]
        points = points.copy()
        points[:, axes] = origin + gaps * np.round((points[:, axes].clip(1e-9, 1 - 1e-9) - origin) / gaps)
        return points

    def ask(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """An even number of points (38 to 40)."""
        half = _orthogonal_normals(count // 2, len(self._mean), rng)
        self._normals = np.vstack([half, -half])
        self._points = np.empty((count, len(self._ordered)))
        self._points[:, self._ordered] = self._mean + self._scales * (self._normals @ self._root)
        for axis, chances in self._options.items():
            options = np.searchsorted(np.cumsum(chances[:-1]), rng.random(count))
            self._points[:, axis] = (options + 0.5) / len(chances)
        return np.clip(self._points, 0, 1) if self._boxed else self._points

    def tell(self, merits: np.ndarray, trust: float = 1.0, *, unbiased: bool = False) -> None:
        """Move toward the better points. `trust`, from 0 to 1, slows the learning of shape from a noisy ranking.

        Mirrored points partly cancel, so steps shrink a little even under a random ranking. That speeds up a short or
        quiet search. A long and noisy one would stall, and must be `unbiased`.
        """
        if merits.min() == merits.max():  # On a plateau it looks further afield; if all failed, nearer.
            self._scales = np.minimum(self._scales * (1.5 if merits[0] > -math.inf else 0.5), self._widest)
            return
        weights, signed = _weights(merits)
        self._adapt_options(weights, trust)
        if not len(self._mean):
            return
        step, mass = weights @ self._normals, 1 / (weights @ weights)
        self._mean = self._mean + self._scales * (step @ self._root)  # (42)
        cancelled = (mass - 1) / (len(merits) - 1) if unbiased else 0.0
        step *= math.sqrt(mass / (1 - cancelled))
        self._adapt_shape(step, signed, mass, trust)
        self._adapt_step(step, mass)
        if self._boxed:  # The mean may lie a step beyond the last value's edge, so that a bound can be the answer.
            beyond = np.maximum(self._scales - self._gaps, -self._gaps / 2)
            self._mean = np.clip(self._mean, -beyond, 1 + beyond)

    def _adapt_options(self, weights: np.ndarray, trust: float) -> None:
        for axis, chances in self._options.items():
            picked = np.bincount((self._points[:, axis] * len(chances)).astype(int), weights, len(chances))
            straying = 1 - (1 - _STRAYING) ** (1 / len(self._options))
            target = (1 - straying) * picked + straying * (1 - picked) / max(len(chances) - 1, 1)
            chances += _OPTION_RATE * trust * (target - chances)

    def _adapt_step(self, step: np.ndarray, mass: float) -> None:
        """Longer steps while successive ones agree, shorter while they cancel (43, 44 and 55)."""
        size = len(step)
        rate = (mass + 2) / (size + mass + 5)
        self._path = (1 - rate) * self._path + math.sqrt(rate * (2 - rate)) * step
        expected = math.sqrt(size) * (1 - 1 / (4 * size) + 1 / (21 * size**2))
        damping = 1 + rate + 2 * max(0.0, math.sqrt((mass - 1) / (size + 1)) - 1)
        change = min(rate / damping * (float(np.linalg.norm(self._path)) / expected - 1), 0.5)
        self._scales = np.clip(self._scales * math.exp(change), self._finest, self._widest)

    def _adapt_shape(self, step: np.ndarray, signed: np.ndarray, mass: float, trust: float) -> None:
        """The rank-one and rank-mu updates (45 to 47), first of the scales and then of the correlations."""
        size = len(step)
        memory = 4 / (size + 4)
        self._trend = (1 - memory) * self._trend + math.sqrt(memory * (2 - memory)) * step
        lengths = np.square(self._normals).sum(axis=1)
        damped = np.where(signed < 0, signed * size / lengths, signed)
        one, many = _rates(size, size, mass)
        change = one * (self._trend**2 - 1) + many * (damped @ np.square(self._normals) - signed.sum())
        self._scales = self._scales * np.exp(np.clip(trust * change / (2 * self._damping), -0.5, 0.5))
        if 1 < size <= _MOST_CORRELATED:
            one, many = _rates(size, size * (size + 1) / 2, mass)
            update = one * np.outer(self._trend, self._trend) + many * (self._normals.T * damped) @ self._normals
            update = trust * (update - (one + many * signed.sum()) * np.eye(size))
            update *= min(1.0, 0.75 / max(-np.linalg.eigvalsh(update)[0], 1e-12))  # It must stay positive definite.
            self._decompose(self._root @ (np.eye(size) + update) @ self._root)

    def _decompose(self, covariance: np.ndarray) -> None:
        deviations = np.sqrt(np.diag(covariance))
        values, vectors = np.linalg.eigh(covariance / np.outer(deviations, deviations))
        roots = np.sqrt(np.maximum(values, 1e-12))
        self._scales = self._scales * deviations
        self._root, self._inverse_root = (vectors * roots) @ vectors.T, (vectors / roots) @ vectors.T
        self._damping = max(1.0, roots[-1] / roots[0] - 1)


def _favouring(coordinate: float, count: int) -> np.ndarray:
    chances = np.full(count, 0.7 / count)
    chances[min(int(coordinate * count), count - 1)] += 0.3
    return chances


def _orthogonal_normals(count: int, size: int, rng: np.random.Generator) -> np.ndarray:
    """Standard normal rows, at right angles to each other in blocks: they say more about the slope than chance ones."""
    normals = rng.standard_normal((count, size))
    if size > 1:
        for first in range(0, count, size):
            block = normals[first : first + size]
            axes, triangle = np.linalg.qr(block.T)
            block[:] = (axes * np.sign(np.diag(triangle)) * np.linalg.norm(block, axis=1)).T
    return normals


def _weights(merits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weights by rank for the better half, and the same with negative ones for the worse (49). Ties share theirs."""
    by_rank = math.log((len(merits) + 1) / 2) - np.log(np.arange(len(merits), 0, -1))
    good, bad = np.maximum(by_rank, 0), np.minimum(by_rank, 0)
    _, group, counts = np.unique(merits, return_inverse=True, return_counts=True)
    starts = np.cumsum(counts) - counts
    good, bad = ((np.add.reduceat(part, starts) / counts)[group] / abs(part.sum()) for part in (good, bad))
    return good, good + bad


def _rates(size: int, freedoms: float, mass: float) -> tuple[float, float]:
    """Akimoto and Hansen's learning rates, from the trend and from one generation, for so many degrees of freedom."""
    one = 1 / (2 * (freedoms / size + 1) * (size + 1) ** 0.75 + mass / 2)
    return one, min((mass + 1 / mass - 1.6) * one, 1 - one)

"""Gaussian processes over a unit cube: one for each output, with length scales in common."""

import math
from collections.abc import Sequence

import attrs
import numpy as np
from scipy.linalg import cho_solve, lapack, solve_triangular

_USUAL_LENGTH = 0.3  # times the square root of the number of axes
_JITTER = 1e-7


@attrs.frozen(kw_only=True)
class Observations:
    """Means over `counts` cases at `points`, by point and output. Points of one batch shared their cases, and with them
    the incumbent's luck."""

    points: np.ndarray
    means: np.ndarray
    counts: np.ndarray
    batches: np.ndarray


@attrs.frozen
class _Warp:
    """Standardizes, and compresses what lies far below the median, so that the bad regions do not set the scale."""

    centre: np.ndarray
    scale: np.ndarray

    def forward(self, values: np.ndarray) -> np.ndarray:
        z = (values - self.centre) / self.scale
        return np.where(z < -1, -1 - np.log(np.maximum(-z, 1)), z)

    def back(self, z: np.ndarray) -> np.ndarray:
        return self.centre + self.scale * np.where(z < -1, -np.exp(np.minimum(-1 - z, 30)), z)


class Processes:
    """Matérn 5/2 kernels. Each output has three variances of its own: signal, noise, and what a batch has in common."""

    def __init__(self, categories: Sequence[int], outputs: int) -> None:
        self._categories = list(categories)
        self._prior = np.concatenate(
            [
                np.full(len(categories), math.log(_USUAL_LENGTH * math.sqrt(len(categories)))),
                np.tile([0.5, -1, -1], outputs),
            ]
        )
        self._prior_spread = np.concatenate([np.full(len(categories), 0.7), np.tile([1.5, 3, 3], outputs)])
        self._logs = self._prior.copy()

    @property
    def lengths(self) -> np.ndarray:
        return np.exp(self._logs[: len(self._categories)])

    def fit(self, data: Observations, steps: int) -> None:
        """Condition on the data, after moving the hyperparameters some `steps` toward their posterior mode."""
        centre = np.median(data.means, axis=0)
        scale = np.quantile(data.means, 0.9, axis=0) - centre
        scale = np.where(scale > 0, scale, np.abs(data.means - centre).mean(axis=0))
        self._constant = scale == 0
        self._warp = _Warp(centre, np.where(self._constant, 1, scale))
        self._targets = np.minimum(self._warp.forward(data.means), 10)
        self._data = data
        self._together = data.batches[:, None] == data.batches
        if steps:
            self._logs = self._relearn(steps)
        shape = self._correlation(data.points, data.points)
        self._factors = [self._factor(shape, output, self._logs)[0] for output in range(data.means.shape[1])]
        self._weights = [
            cho_solve((factor, True), self._targets[:, output], check_finite=False)
            for output, factor in enumerate(self._factors)
        ]

    def mean(self, points: np.ndarray) -> np.ndarray:
        signal = self._variances(self._logs)[:, 0]
        return self._warp.back(
            (self._correlation(points, self._data.points) + 1) @ (np.transpose(self._weights) * signal)
        )

    def predict(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Means and standard errors, by point and output."""
        means = self.mean(points)
        errors = np.transpose(
            [np.sqrt(np.maximum(2 * signal - (known**2).sum(axis=0), 0)) for signal, known in self._explained(points)]
        )
        return means, np.where(self._constant, 0, means - self._warp.back(self._warp.forward(means) - errors))

    def draw(self, points: np.ndarray, count: int, rng: np.random.Generator, boldness: float) -> np.ndarray:
        """Joint samples of the posterior, by sample, point and output, its spread multiplied by `boldness`."""
        prior, deviations = self._correlation(points, points) + 1, []
        for signal, known in self._explained(points):
            covariance = signal * prior - known.T @ known + 1e-6 * signal * np.eye(len(points))
            root, fault = lapack.dpotrf(covariance, lower=True)
            root = np.diag(np.sqrt(np.abs(covariance.diagonal()))) if fault else root
            deviations.append(root @ rng.standard_normal((len(points), count)))
        spread = np.where(self._constant, 0, boldness * np.transpose(deviations))
        return self._warp.back(self._warp.forward(self.mean(points)) + spread)

    def distances(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """In length scales; two options of an unordered axis are as far apart as the ends of an ordered one."""
        left, right = self._embed(a), self._embed(b)
        return np.sqrt(np.maximum((left**2).sum(axis=1)[:, None] + (right**2).sum(axis=1) - 2 * left @ right.T, 0))

    def _embed(self, points: np.ndarray) -> np.ndarray:
        columns = [
            (_option(points[:, [axis]], options) == np.arange(options)) / math.sqrt(2) if options else points[:, [axis]]
            for axis, options in enumerate(self._categories)
        ]
        return np.hstack([column / length for column, length in zip(columns, self.lengths, strict=True)])

    def _gaps(self, points: np.ndarray) -> np.ndarray:
        """Squared distances along each axis, a row an axis."""
        gaps = (points.T[:, :, None] - points.T[:, None, :]) ** 2
        for axis in np.flatnonzero(self._categories):
            option = _option(points[:, axis], self._categories[axis])
            gaps[axis] = option[:, None] != option
        return gaps.reshape(len(gaps), -1)

    def _correlation(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        r = math.sqrt(5) * self.distances(a, b)
        return (1 + r + r * r / 3) * np.exp(-r)

    def _variances(self, logs: np.ndarray) -> np.ndarray:
        return np.exp(logs[len(self._categories) :]).reshape(-1, 3)

    def _factor(self, shape: np.ndarray, output: int, logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The Cholesky factor of an output's covariance, and the batches' part in that. The 1 is an unknown level."""
        signal, noise, luck = self._variances(logs)[output]
        counts = self._data.counts[:, output]
        shared = self._together * np.outer(luck / np.sqrt(counts), 1 / np.sqrt(counts))
        covariance = signal * (shape + 1) + shared
        covariance.flat[:: len(shape) + 1] += noise / counts + _JITTER * signal
        return lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)[0], shared

    def _explained(self, points: np.ndarray) -> list[tuple[float, np.ndarray]]:
        across = self._correlation(self._data.points, points) + 1
        return [
            (signal, solve_triangular(factor, signal * across, lower=True, check_finite=False))
            for signal, factor in zip(self._variances(self._logs)[:, 0], self._factors, strict=True)
        ]

    def _relearn(self, steps: int) -> np.ndarray:
        from scipy.optimize import minimize

        bounds = np.transpose([self._prior - 3.5 * self._prior_spread, self._prior + 3 * self._prior_spread])
        gaps, options = self._gaps(self._data.points), {"maxiter": steps, "maxfun": steps + 2}
        return minimize(
            self._loss, self._logs, args=(gaps,), jac=True, method="L-BFGS-B", bounds=bounds, options=options
        ).x

    def _loss(self, logs: np.ndarray, gaps: np.ndarray) -> tuple[float, np.ndarray]:
        """The negative log posterior of the hyperparameters and its gradient (Rasmussen and Williams, 5.8 and 5.9)."""
        axes, size = len(gaps), len(self._targets)
        inverse_squares = np.exp(-2 * logs[:axes])
        r = np.sqrt(5 * inverse_squares @ gaps).reshape(size, size)
        decay = np.exp(-r)
        shape = (1 + r + r * r / 3) * decay
        gradient = (logs - self._prior) / self._prior_spread**2
        loss = 0.5 * float(gradient @ (logs - self._prior))
        by_shape = np.zeros_like(shape)
        for output, (signal, noise, _) in enumerate(self._variances(logs)):
            if self._constant[output]:
                continue
            factor, shared = self._factor(shape, output, logs)
            weights = cho_solve((factor, True), self._targets[:, output], check_finite=False)
            loss += 0.5 * float(weights @ self._targets[:, output]) + float(np.log(factor.diagonal()).sum())
            lower = lapack.dpotri(factor, lower=True, overwrite_c=True)[0].T  # one triangle: weigh it twice
            lower.flat[:: size + 1] /= 2
            slope = lower - 0.5 * np.outer(weights, weights)
            by_shape += signal * slope
            gradient[axes + 3 * output : axes + 3 * output + 3] += (
                signal * (np.vdot(slope, shape) + slope.sum()),
                noise * slope.diagonal() @ (1 / self._data.counts[:, output]),
                np.vdot(slope, shared),
            )
        gradient[:axes] += inverse_squares * (gaps @ (by_shape * (5 / 3) * (1 + r) * decay).ravel())
        return loss, gradient


def _option(coordinates: np.ndarray, options: int) -> np.ndarray:
    return np.minimum((coordinates * options).astype(int), options - 1)

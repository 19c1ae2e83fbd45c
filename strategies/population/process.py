"""Gaussian processes over a unit cube, fitted to noisy improvements: one for each output.

They have a part in common, so a quiet subdomain informs a noisy one as far as the two agree.
"""

import math
from collections.abc import Sequence

import attrs
import numpy as np

from .kernel import Kernel
from .posterior import Data, Posterior

# The hyperparameters' priors, each a mean and a spread. All but the loading are logarithms.
_LENGTH = (math.log(0.3), 0.7)  # times the square root of the number of axes
_SETTINGS = ((1.0, 1.0), (-0.5, 1.5), (-1.0, 3.0), (-1.0, 3.0))  # in the order of a posterior's
_MEASURED_SPREAD = 0.3  # of the last two, once the scatter of single cases is known

_POOR = 0.5  # a point this far below the median, over all outputs, need not be fitted closely
_DISASTER = -4.0  # about twenty times as far below the median as the good points are above it
_LOWEST, _HIGHEST = -7.0, 10.0  # beyond these, a result counts for no more


@attrs.frozen(kw_only=True)
class Observations:
    """Means over `counts` cases at `points`, by point and output.

    Points of one batch shared their cases, and with them the incumbent's luck. `spreads` are the standard deviations
    of single cases near the best points, by output; zero where they are not known yet.
    """

    points: np.ndarray
    means: np.ndarray
    counts: np.ndarray
    batches: np.ndarray
    spreads: np.ndarray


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
    """Arrays end in an axis of outputs. An output that has never varied is taken to be constant."""

    def __init__(self, categories: Sequence[int], outputs: int) -> None:
        axes = len(categories)
        length = (_LENGTH[0] + math.log(axes) / 2, _LENGTH[1])
        self._categories = categories
        self._usual, self._spreads = np.transpose([*[length] * axes, *_SETTINGS * outputs])
        self._hyperparameters = self._usual.copy()

    @property
    def kernel(self) -> Kernel:
        return self._kernel(self._hyperparameters)

    def fit(self, seen: Observations, steps: int) -> None:
        """Condition on what was seen, after moving the hyperparameters some `steps` toward their posterior mode."""
        centre = np.median(seen.means, axis=0)
        scale = np.quantile(seen.means, 0.9, axis=0) - centre
        scale = np.where(scale > 0, scale, np.abs(seen.means - centre).mean(axis=0))
        self._varying = scale > 0
        self._warp = _Warp(centre, np.where(self._varying, scale, 1))
        targets = np.clip(self._warp.forward(seen.means), _LOWEST, _HIGHEST).T[self._varying]
        # Following the cliffs of poor regions would take short length scales, which then fit the noise near the best.
        slack = np.maximum(-targets.sum(axis=0) / max(len(targets), 1) - _POOR, 0) ** 2
        self._points = seen.points
        self._data = Data(targets=targets, counts=seen.counts.T[self._varying], batches=seen.batches, slack=slack)
        if steps:
            self._expect_noise(seen.spreads / self._warp.scale)
            self._relearn(steps)
        self._posterior = self._conditioned(self._hyperparameters)

    @property
    def disasters(self) -> np.ndarray:
        """For each point that was fitted, whether some result there was far out of line, as a penalty is."""
        return self._data.targets.min(axis=0, initial=0.0) < _DISASTER

    def predict(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Means and standard errors, by point and output."""
        across = self.kernel(self._points, points)
        means, errors = self._posterior.means(across), self._posterior.errors(across)
        expected = self._unwarped(means)
        return expected, expected - self._unwarped(means - errors)

    def draw(self, points: np.ndarray, count: int, rng: np.random.Generator, boldness: float) -> np.ndarray:
        """Joint samples of the posterior, by sample, point and output, its spread multiplied by `boldness`."""
        size, both = len(self._points), np.vstack([self._points, points])
        joint = self.kernel(both, both)
        means = self._posterior.means(joint[:size, size:])
        return self._unwarped(means[:, :, None] + boldness * self._posterior.deviations(joint, count, rng))

    def _unwarped(self, values: np.ndarray) -> np.ndarray:
        """From the posterior's units and order of axes to the caller's."""
        every_output = np.zeros((len(self._varying), *values.shape[1:]))
        every_output[self._varying] = values
        return self._warp.back(every_output.T)

    def _expect_noise(self, spreads: np.ndarray) -> None:
        """The scatter is half the candidate's and half the incumbent's. Left to the likelihood, a rough surface with
        lucky batches can explain it away."""
        known = spreads > 0
        self._settings(self._usual)[known, 2:] = np.log(np.maximum(spreads[known, None] ** 2 / 2, 1e-6))
        self._settings(self._spreads)[known, 2:] = _MEASURED_SPREAD

    def _relearn(self, steps: int) -> None:
        from scipy.optimize import minimize

        bounds = np.transpose([self._usual - 3.5 * self._spreads, self._usual + 3 * self._spreads])
        options = {"maxiter": steps, "maxfun": steps + 2}
        found = minimize(self._loss, self._hyperparameters, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
        self._hyperparameters = found.x

    def _loss(self, hyperparameters: np.ndarray) -> tuple[float, np.ndarray]:
        """Their negative log posterior, and its gradient."""
        posterior, surprise = self._conditioned(hyperparameters), (hyperparameters - self._usual) / self._spreads
        by_kernel, by_settings = posterior.slopes()
        gradient = surprise / self._spreads
        gradient[: len(self._categories)] += self._kernel(hyperparameters).gradient(self._points, by_kernel)
        self._settings(gradient)[self._varying] += by_settings
        return posterior.loss + float(surprise @ surprise) / 2, gradient

    def _conditioned(self, hyperparameters: np.ndarray) -> Posterior:
        kernel = self._kernel(hyperparameters)(self._points, self._points)
        return Posterior(self._data, kernel, self._settings(hyperparameters)[self._varying])

    def _kernel(self, hyperparameters: np.ndarray) -> Kernel:
        return Kernel(self._categories, np.exp(hyperparameters[: len(self._categories)]))

    def _settings(self, hyperparameters: np.ndarray) -> np.ndarray:
        """A view of them with a row an output."""
        return hyperparameters[len(self._categories) :].reshape(-1, len(_SETTINGS))

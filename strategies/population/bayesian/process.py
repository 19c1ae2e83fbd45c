"""A Gaussian process of the true improvement in each output, with its scale, priors and fitting."""

import math
from collections.abc import Sequence

import attrs
import numpy as np
from scipy.linalg import block_diag

from .kernel import Kernel
from .posterior import Block, Posterior

# The hyperparameters have normal priors, and all but the loading are logarithms. Each row gives a mean, the spread of
# a part that all axes (or all subdomains) have in common, and the spread of each one's own part.
_LENGTH = (math.log(0.5), 0.4, 0.5)  # The mean grows with the root of the number of axes (Hvarfner et al., 2024).
_SPARSE_LENGTH = (math.log(0.8), 0.4, 1.5)  # Among many axes a few are short, and most are too long to matter.
_SETTINGS = ((1.0, 0.8, 0.5), (-0.8, 1.2, 0.7), (-0.7, 1.5, 0.7), (-1.5, 2.0, 0.7))  # In the order of a posterior's.
FEW_AXES = 16
_WIDEST = 4.0  # No hyperparameter goes farther from its prior than this many standard deviations.

_POOLING = 0.7  # A subdomain's scale leans this far toward that of the others, since few results say little of it.
_KNEE = 2.5  # Results more than this many units below the median are compressed.
_LOWEST, _HIGHEST = -10.0, 10.0  # Beyond these a result counts for no more, so that a penalty does not swamp the rest.


@attrs.frozen(kw_only=True, eq=False)
class Observations:
    """What was measured at `points`.

    Attributes:
        means: the mean improvement by point and output; NaN where the point did not run there.
        overlaps: by subdomain and pair of points, the cases that they share over the product of their numbers of cases.
    """

    points: np.ndarray
    means: np.ndarray
    overlaps: np.ndarray


@attrs.frozen
class _Warp:
    """Standardizes each output, and takes the logarithm of what lies far below the median."""

    centre: np.ndarray
    scale: np.ndarray  # Zero for an output that has never varied.

    @classmethod
    def of(cls, means: np.ndarray, subdomains: int) -> "_Warp":
        centre, scale = np.zeros((2, means.shape[1]))
        for output, column in enumerate(means.T):
            if (values := column[~np.isnan(column)]).size:
                centre[output], high = np.quantile(values, (0.5, 0.9))
                is_plateau = math.isclose(high, centre[output])  # Equal results may differ by rounding.
                scale[output] = np.abs(values - centre[output]).mean() if is_plateau else high - centre[output]
        for measure in scale.reshape(-1, subdomains):
            if (varied := measure > 0).any():
                # The pull is limited, because subdomains may differ in scale by orders of magnitude.
                pull = np.log(measure[varied]).mean() - np.log(measure[varied])
                measure[varied] *= np.exp(_POOLING * np.clip(pull, -1, 1))
        return cls(centre, scale)

    def forward(self, values: np.ndarray) -> np.ndarray:
        z = (values - self.centre) / np.where(self.scale > 0, self.scale, np.inf) / _KNEE
        return np.clip(_KNEE * np.where(z < -1, -1 - np.log(np.maximum(-z, 1)), z), _LOWEST, _HIGHEST)

    def back(self, warped: np.ndarray) -> np.ndarray:
        z = warped / _KNEE
        return self.centre + self.scale * _KNEE * np.where(z < -1, -np.exp(np.minimum(-1 - z, 30)), z)


class GaussianProcess:
    """The true mean improvement over a unit cube, in each output: every subdomain of one measure, then of the next.

    The outputs have a part in common, so a quiet subdomain informs a noisy one as far as the two agree. One that has
    never varied is taken to be constant. Arrays end in an axis of outputs. `categories` and `origin` are the kernel's.
    """

    def __init__(
        self, categories: Sequence[int], origin: np.ndarray | None, subdomains: int, measures: int = 1
    ) -> None:
        axes = len(categories)
        usual, *spreads = _LENGTH if axes <= FEW_AXES else _SPARSE_LENGTH
        length = (usual + math.log(axes) / 2, *spreads)
        groups = [_prior([length], axes), *[_prior(_SETTINGS, subdomains)] * measures]
        self._usual = np.concatenate([mean for mean, _ in groups])
        self._root = block_diag(*(root for _, root in groups))
        self._whitened = np.zeros(len(self._usual))  # The hyperparameters are usual + root @ whitened.
        self._categories, self._origin, self._subdomains = categories, origin, subdomains
        self._posterior: Posterior | None = None
        self.kernel = self._hyperparameters(self._whitened)[0]

    def fit(self, seen: Observations, steps: int) -> None:
        """Condition on what was seen, after moving the hyperparameters some `steps` toward their posterior mode."""
        self._points, self._warp = seen.points, _Warp.of(seen.means, self._subdomains)
        self._zero = self._warp.forward(np.zeros(seen.means.shape[1]))
        self.varied = self._warp.scale > 0
        targets = self._warp.forward(seen.means) - self._zero
        names = np.unique(seen.points, axis=0, return_inverse=True)[1].ravel()
        self._blocks = []
        for output in np.flatnonzero(self.varied):
            rows = np.flatnonzero(~np.isnan(targets[:, output]))
            overlap, twins = seen.overlaps[output % self._subdomains][rows][:, rows], names[rows, None] == names[rows]
            self._blocks.append(Block(rows=rows, targets=targets[rows, output], overlap=overlap, twins=twins))
        if steps and self._blocks:
            self._relearn(steps)
        self.kernel, settings = self._hyperparameters(self._whitened)
        kernel = self.kernel(self._points, self._points)
        self._posterior = Posterior(self._blocks, kernel, settings[self.varied]) if self._blocks else None

    def means(self, points: np.ndarray) -> np.ndarray:
        """The expected improvements, by point and output."""
        if self._posterior is None:
            return np.tile(self._warp.centre, (len(points), 1))
        return self._unwarped(self._posterior.means(self.kernel(self._points, points)))

    def predict(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The expected improvements and their standard errors, by point and output."""
        if self._posterior is None:
            return self.means(points), np.zeros((len(points), len(self.varied)))
        across = self.kernel(self._points, points)
        means, errors = self._posterior.means(across), self._posterior.errors(across, self.kernel.variances(points))
        expected = self._unwarped(means)
        return expected, expected - self._unwarped(means - errors)

    def spreads(self, points: np.ndarray) -> np.ndarray:
        """The standard deviations of single cases around those means, before any compression of the poor ones."""
        spreads = np.zeros((len(points), len(self.varied)))
        if self._posterior is not None:
            spreads[:, self.varied] = self._posterior.spreads(self.kernel.variances(points)).T
        return spreads * self._warp.scale

    def draw(self, points: np.ndarray, count: int, rng: np.random.Generator, exploration: float = 1.0) -> np.ndarray:
        """Joint samples of the posterior, by sample, point and output, its spread multiplied by `exploration`."""
        if self._posterior is None:
            return np.tile(self.means(points), (count, 1, 1))
        size, both = len(self._points), np.vstack([self._points, points])
        joint = self.kernel(both, both)
        means = self._posterior.means(joint[:size, size:])
        return self._unwarped(means[:, :, None] + exploration * self._posterior.deviations(joint, count, rng))

    def _unwarped(self, values: np.ndarray) -> np.ndarray:
        """From the posterior's units and order of axes to the caller's."""
        every_output = np.zeros((len(self.varied), *values.shape[1:]))
        every_output[self.varied] = values
        return self._warp.back(every_output.T + self._zero)

    def _relearn(self, steps: int) -> None:
        from scipy.optimize import minimize

        bounds, options = [(-_WIDEST, _WIDEST)] * len(self._whitened), {"maxiter": steps, "maxfun": steps + 1}
        self._whitened = minimize(
            self._loss, self._whitened, jac=True, method="L-BFGS-B", bounds=bounds, options=options
        ).x

    def _loss(self, whitened: np.ndarray) -> tuple[float, np.ndarray]:
        """The hyperparameters' negative log posterior, and its gradient."""
        kernel, settings = self._hyperparameters(whitened)
        posterior = Posterior(self._blocks, kernel(self._points, self._points), settings[self.varied])
        by_settings = np.zeros_like(settings)
        by_kernel, by_settings[self.varied] = posterior.slopes()
        gradient = np.append(kernel.gradient(self._points, by_kernel), by_settings)
        return posterior.loss + float(whitened @ whitened) / 2, self._root.T @ gradient + whitened

    def _hyperparameters(self, whitened: np.ndarray) -> tuple[Kernel, np.ndarray]:
        """The kernel, and the posterior's settings."""
        values, axes = self._usual + self._root @ whitened, len(self._categories)
        kernel = Kernel(self._categories, self._origin, np.exp(values[:axes]))
        return kernel, values[axes:].reshape(-1, len(_SETTINGS))


def _prior(rows: Sequence[Sequence[float]], members: int) -> tuple[np.ndarray, np.ndarray]:
    """The mean, and a root of the covariance, of these hyperparameters for each of several like members."""
    mean, common, own = np.transpose(rows)
    # The symmetric root treats all members alike, whatever their order.
    together = np.kron(np.full((members, members), 1 / members), np.diag(np.sqrt(members * common**2 + own**2) - own))
    return np.tile(mean, members), together + np.diag(np.tile(own, members))

"""The linear algebra of several Gaussian processes that share a part: numbers in, numbers out.

Output k is `loading[k] * g + sqrt(own[k]) * h[k]`, where g and each h[k] are independent processes with one kernel. The
covariance of all the data is then block diagonal but for g, and Woodbury's identity inverts it in time that is linear
in the number of outputs. Arrays begin with an axis of outputs.
"""

import attrs
import numpy as np
from scipy.linalg import lapack, solve_triangular

from .kernel import VARIANCE

_JITTER = 1e-6


@attrs.frozen(kw_only=True, eq=False)
class Data:
    """`targets` are means over `counts` cases, by output and point. `slack` is more variance, for each point."""

    targets: np.ndarray
    counts: np.ndarray
    batches: np.ndarray
    slack: np.ndarray


class Posterior:
    """`settings` has a row an output: its loading, and the logarithms of three variances. They are those of its own
    process, of the noise in one case, and of the luck in one case, which the points of a batch have in common."""

    def __init__(self, data: Data, kernel: np.ndarray, settings: np.ndarray) -> None:
        self._data, self._kernel = data, kernel
        self._loading = settings[:, 0]
        self._own, self._noise, self._luck = np.exp(settings[:, 1:].T)
        self._together = data.batches[:, None] == data.batches

        size, half_log_determinant = len(kernel), 0.0
        self._inverses = np.empty((len(settings), size, size))  # of each output's covariance, were g known
        for output in range(len(settings)):
            root = _cholesky(self._block(output))
            half_log_determinant += np.log(root.diagonal()).sum()
            self._inverses[output] = _inverse(root)
        self._precision = np.tensordot(self._loading**2, self._inverses, 1)  # what the data say about g
        prior = _cholesky(kernel + _JITTER * np.eye(size))
        root = _cholesky(np.eye(size) + prior.T @ self._precision @ prior)
        self._doubt = solve_triangular(
            root, prior.T, lower=True, check_finite=False
        )  # g's covariance is doubt.T @ doubt
        self._weights = self._solve(data.targets[:, :, None])[:, :, 0]
        half_log_determinant += np.log(root.diagonal()).sum()
        self.loss = float(half_log_determinant + np.vdot(self._weights, data.targets) / 2)
        """The negative log likelihood, less a constant."""

    def means(self, across: np.ndarray) -> np.ndarray:
        """At new points, given the kernel from the data to them."""
        return self._mixed(self._weights[:, :, None])[:, :, 0] @ across

    def errors(self, across: np.ndarray) -> np.ndarray:
        """The standard errors of `means`."""
        shared = self._precision @ across
        known_of_shared, variances = _column_dots(shared, across), np.empty((len(self._own), across.shape[1]))
        for output, (square, own) in enumerate(zip(self._loading**2, self._own, strict=True)):
            solved = self._inverses[output] @ across
            unsure = self._doubt @ (shared + own * solved)
            known = square * (known_of_shared - _column_dots(unsure, unsure))
            known += own * (2 * square + own) * _column_dots(solved, across)
            variances[output] = VARIANCE * (square + own) - known
        return np.sqrt(np.maximum(variances, 0))

    def deviations(self, joint: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """Samples less their mean, by output, new point and sample. `joint` is the kernel of the data, then the new.

        Each is a sample of the prior, less what the posterior would have made of its noisy data (Matheron's rule).
        """
        size, outputs = len(self._kernel), len(self._own)
        root = _cholesky(joint + _JITTER * np.eye(len(joint)))
        processes = root @ rng.standard_normal((1 + outputs, len(joint), count))
        values = self._loading[:, None, None] * processes[0] + np.sqrt(self._own)[:, None, None] * processes[1:]
        noise, luck = rng.standard_normal((2, outputs, size, count))
        luck = luck[:, np.unique(self._data.batches, return_inverse=True)[1]]
        noise *= np.sqrt(self._noise[:, None] / self._data.counts + self._data.slack)[:, :, None]
        luck *= np.sqrt(self._luck[:, None] / self._data.counts)[:, :, None]
        return values[:, size:] - joint[size:, :size] @ self._mixed(self._solve(values[:, :size] + noise + luck))

    def slopes(self) -> tuple[np.ndarray, np.ndarray]:
        """Of `loss`, by the kernel's matrix and by the settings (Rasmussen and Williams, 5.9)."""
        common, through_all = self._loading @ self._weights, self._doubt @ self._precision
        by_kernel = (self._precision - through_all.T @ through_all - np.outer(common, common)) / 2
        by_settings = np.empty((len(self._own), 4))
        for output, (loading, weights) in enumerate(zip(self._loading, self._weights, strict=True)):
            through, scales = self._doubt @ self._inverses[output], self._data.counts[output] ** -0.5
            by_block = (self._inverses[output] - loading**2 * (through.T @ through) - np.outer(weights, weights)) / 2
            by_kernel += self._own[output] * by_block
            by_settings[output] = (
                loading * np.vdot(through, self._doubt) - weights @ self._kernel @ common,
                self._own[output] * np.vdot(by_block, self._kernel),
                self._noise[output] * by_block.diagonal() @ scales**2,
                self._luck[output] * scales @ (by_block * self._together) @ scales,
            )
        return by_kernel, by_settings

    def _block(self, output: int) -> np.ndarray:
        scales, own = self._data.counts[output] ** -0.5, self._own[output]
        block = own * self._kernel + self._together * np.outer(self._luck[output] * scales, scales)
        block.flat[:: len(block) + 1] += self._noise[output] * scales**2 + self._data.slack + _JITTER * own
        return block

    def _solve(self, values: np.ndarray) -> np.ndarray:
        """The inverse of the data's whole covariance times `values`, by output, point and column."""
        apart = self._inverses @ values
        common = self._doubt.T @ (self._doubt @ np.tensordot(self._loading, apart, 1))
        return apart - self._loading[:, None, None] * (self._inverses @ common)

    def _mixed(self, weights: np.ndarray) -> np.ndarray:
        """What each output's prediction takes from the weights of all."""
        common = np.tensordot(self._loading, weights, 1)
        return self._loading[:, None, None] * common + self._own[:, None, None] * weights


def _cholesky(matrix: np.ndarray) -> np.ndarray:
    return lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)[0]


def _inverse(root: np.ndarray) -> np.ndarray:
    """Of the matrix with this Cholesky factor. LAPACK fills one triangle only."""
    lower = lapack.dpotri(root, lower=True, overwrite_c=True)[0]
    lower.flat[:: len(lower) + 1] /= 2
    return lower + lower.T


def _column_dots(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", a, b)

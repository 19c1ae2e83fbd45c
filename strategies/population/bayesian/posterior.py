"""The linear algebra of Gaussian processes over points and cases that share a part: numbers in, numbers out.

The improvement of point x on case c in output k is

    loading[k] * g(x) + sqrt(own[k]) * h[k](x) + sqrt(interaction[k]) * u[c](x) + noise(x, c) - noise(incumbent, c)

where g, each h and each u are independent processes with one kernel. The first two terms are the output's true mean (a
linear model of coregionalization). The third is how one case differs from it, which more runs on that case cannot
average away. The covariance of all the data is block diagonal but for g, so Woodbury's identity inverts it in time that
is linear in the number of outputs. Arrays begin with an axis of outputs.
"""

from collections.abc import Sequence

import attrs
import numpy as np
from scipy.linalg import lapack, solve_triangular

_JITTER = 1e-6
_NUGGET = 1e-4  # Even exact results have this variance, since the kernel is never quite right.


@attrs.frozen(kw_only=True, eq=False)
class Block:
    """One output's data: at some `rows` of the points, `targets` that are each a mean over a set of cases.

    `overlap` is the number of cases that two rows share, over the product of their numbers of cases. `twins` says
    which rows are the same point, and so have the same noise on a case.
    """

    rows: np.ndarray
    targets: np.ndarray
    overlap: np.ndarray
    twins: np.ndarray


class Posterior:
    """The processes given the data in `blocks`, where `kernel` is the covariance of the points.

    `settings` has a row an output: its loading, and the logarithms of its own, interaction and noise variances.

    Attributes:
        loss: the negative log likelihood, less a constant.
    """

    def __init__(self, blocks: Sequence[Block], kernel: np.ndarray, settings: np.ndarray) -> None:
        self._blocks, self._kernel = blocks, kernel
        self._loading = settings[:, 0]
        self._own, self._interaction, self._noise = np.exp(settings[:, 1:].T)
        self._kernels = [kernel[block.rows][:, block.rows] for block in blocks]

        self._inverses = []  # of each output's covariance, were g known
        self._precision = np.zeros_like(kernel)  # what the data say about g
        self.loss = 0.0
        for output, block in enumerate(blocks):
            root = _cholesky(self._scatter(output) + self._own[output] * self._kernels[output])
            self.loss += np.log(root.diagonal()).sum()
            self._inverses.append(_inverse(root))
            _add_at(self._precision, block.rows, self._loading[output] ** 2 * self._inverses[output])
        prior = _cholesky(kernel.copy())
        root = _cholesky(lapack.dsygst(self._precision.T, prior, itype=2, lower=True)[0].T + np.eye(len(kernel)))
        self._root = solve_triangular(root, prior.T, lower=True, check_finite=False)  # g's covariance is root.T @ root
        self._weights = self._solve([block.targets[:, None] for block in blocks])[:, :, 0]
        fit = sum(weights[block.rows] @ block.targets for weights, block in zip(self._weights, blocks, strict=True))
        self.loss += np.log(root.diagonal()).sum() + fit / 2

    def means(self, across: np.ndarray) -> np.ndarray:
        """The true means at new points, given the kernel from the data's points to them."""
        return self._mixed(self._weights[:, :, None])[:, :, 0] @ across

    def errors(self, across: np.ndarray, variances: np.ndarray) -> np.ndarray:
        """The standard errors of `means`, given also the kernel's variances at the new points."""
        shared = self._precision @ across
        known_of_shared, through = _column_dots(shared, across), self._root @ shared
        left = np.empty((len(self._blocks), len(variances)))
        for output, (block, square, own) in enumerate(zip(self._blocks, self._loading**2, self._own, strict=True)):
            solved = self._inverses[output] @ across[block.rows]
            unsure = through + own * (self._root[:, block.rows] @ solved)
            known = square * (known_of_shared - _column_dots(unsure, unsure))
            known += own * (2 * square + own) * _column_dots(solved, across[block.rows])
            left[output] = variances * (square + own) - known
        return np.sqrt(np.maximum(left, 0))

    def spreads(self, variances: np.ndarray) -> np.ndarray:
        """The standard deviations of single cases around the true means, at points with these kernel variances."""
        return np.sqrt(np.outer(self._interaction, variances) + 2 * self._noise[:, None])

    def deviations(self, joint: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """Samples less their mean, by output, new point and sample. `joint` is the kernel of the data, then the new.

        Each is a sample of the prior, less what the posterior would have made of its noisy data (Matheron's rule).
        """
        size = len(self._kernel)
        processes = _cholesky(joint.copy()) @ rng.standard_normal((1 + len(self._blocks), len(joint), count))
        values = self._loading[:, None, None] * processes[0] + np.sqrt(self._own)[:, None, None] * processes[1:]
        seen = [
            values[output, block.rows]
            + _cholesky(self._scatter(output)) @ rng.standard_normal((len(block.rows), count))
            for output, block in enumerate(self._blocks)
        ]
        return values[:, size:] - joint[size:, :size] @ self._mixed(self._solve(seen))

    def slopes(self) -> tuple[np.ndarray, np.ndarray]:
        """The gradients of `loss` by the kernel's matrix and by the settings (Rasmussen and Williams, 5.9)."""
        common, through_all = self._loading @ self._weights, self._root @ self._precision
        by_kernel = (self._precision - through_all.T @ through_all - np.outer(common, common)) / 2
        by_settings = np.empty((len(self._blocks), 4))
        for output, (block, kernel, inverse) in enumerate(
            zip(self._blocks, self._kernels, self._inverses, strict=True)
        ):
            loading, weights, root = self._loading[output], self._weights[output, block.rows], self._root[:, block.rows]
            through = root @ inverse
            by_block = (inverse - loading**2 * (through.T @ through) - np.outer(weights, weights)) / 2
            by_overlap = by_block * block.overlap
            _add_at(by_kernel, block.rows, self._own[output] * by_block + self._interaction[output] * by_overlap)
            by_settings[output] = (
                loading * np.einsum("ij,ij", through, root) - weights @ (self._kernel @ common)[block.rows],
                self._own[output] * np.einsum("ij,ij", by_block, kernel),
                self._interaction[output] * np.einsum("ij,ij", by_overlap, kernel),
                self._noise[output] * (by_overlap.sum() + by_overlap[block.twins].sum()),
            )
        return by_kernel, by_settings

    def _scatter(self, output: int) -> np.ndarray:
        """The covariance of an output's targets around its true means."""
        block, noise = self._blocks[output], self._noise[output]
        scatter = block.overlap * (self._interaction[output] * self._kernels[output] + noise + noise * block.twins)
        scatter.flat[:: len(scatter) + 1] += _NUGGET
        return scatter

    def _solve(self, values: Sequence[np.ndarray]) -> np.ndarray:
        """The inverse of the data's whole covariance times each block's `values`, by output, point and column."""
        solved = np.zeros((len(values), len(self._kernel), values[0].shape[1]))
        for output, block in enumerate(self._blocks):
            solved[output, block.rows] = self._inverses[output] @ values[output]
        common = self._root.T @ (self._root @ np.tensordot(self._loading, solved, 1))
        for output, block in enumerate(self._blocks):
            solved[output, block.rows] -= self._loading[output] * (self._inverses[output] @ common[block.rows])
        return solved

    def _mixed(self, weights: np.ndarray) -> np.ndarray:
        """What each output's prediction takes from the weights of all."""
        common = np.tensordot(self._loading, weights, 1)
        return self._loading[:, None, None] * common + self._own[:, None, None] * weights


def _cholesky(matrix: np.ndarray) -> np.ndarray:
    """The lower factor of a symmetric matrix, of which the upper triangle is read. The matrix is changed.

    Rounding can leave a large covariance slightly indefinite, so the jitter grows until it is not.
    """
    for jitter in _JITTER * 100.0 ** np.arange(8):
        matrix.flat[:: len(matrix) + 1] += jitter
        root, failed = lapack.dpotrf(matrix.T, lower=True)
        if not failed:
            break
    return root


def _inverse(root: np.ndarray) -> np.ndarray:
    """The inverse of the matrix with this Cholesky factor. LAPACK fills one triangle only."""
    lower = lapack.dpotri(root, lower=True, overwrite_c=True)[0]
    lower.flat[:: len(lower) + 1] /= 2
    return lower + lower.T


def _add_at(matrix: np.ndarray, rows: np.ndarray, part: np.ndarray) -> None:
    matrix[np.s_[:, :] if len(rows) == len(matrix) else np.ix_(rows, rows)] += part


def _column_dots(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", a, b)

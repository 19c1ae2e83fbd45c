"""A quadratic model of the latest costs, which stands in for tests where it has predicted well.

The model is that of lq-CMA-ES (Hansen, 2019). As in saACM-ES (Loshchilov, Schoenauer and Sebag, 2012), the better it
ranked the last real generations, the more generations it ranks by itself.
"""

from collections import deque
from collections.abc import Callable

import numpy as np

from .cmaes import CMAES

_MOST_POINTS = 300  # A fit takes time as the cube of their number.
_MOST_GENERATIONS = 4  # A perfect model ranks so many for each real one.
_LEAST_AGREEMENT = 0.5  # At this rank correlation with real tests it ranks none.

COSTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "symmetric": lambda gain: np.where(gain >= 0, 1 / (1 + np.abs(gain)), 1 - gain),
    "log": lambda gain: np.exp(-gain),
    "ratio": lambda gain: 1 / (1 + gain),
    "harmonic": lambda gain: 1 - gain,
    "difference": lambda gain: -gain,
}
"""From an improvement back to the cost, in units of the incumbent's or less the incumbent's."""


def rank_correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Spearman's, or 0 if either has ties alone."""
    ranks = [np.unique(values, return_inverse=True)[1] for values in (first, second)]
    return float(np.corrcoef(ranks[0], ranks[1])[0, 1]) if ranks[0].any() and ranks[1].any() else 0.0


class Quadratic:
    """Fitted in the search distribution's own metric, and advances that distribution."""

    def __init__(self, cmaes: CMAES) -> None:
        size = len(cmaes.centre)
        coefficients = (size + 1) * (size + 2) // 2
        self._seen: deque[tuple[np.ndarray, float]] = deque(maxlen=min(3 * coefficients // 2 + 6, _MOST_POINTS))
        self._cmaes, self._agreement = cmaes, 0.0
        self._predict: Callable[[np.ndarray], np.ndarray] | None = None

    def advance(self, points: np.ndarray, costs: np.ndarray, rng: np.random.Generator) -> None:
        """Take in a real generation, and run as many on the model as it has earned."""
        cmaes, points, finite = self._cmaes, self._cmaes.snapped(points), np.isfinite(costs)
        if self._predict is not None:
            self._agreement += (rank_correlation(costs, self._predict(points)) - self._agreement) / 2
        self._seen.extend(zip(points[finite], costs[finite], strict=True))
        if not points[finite].size or (self._agreement < _LEAST_AGREEMENT / 2 and rng.random() < 0.5):
            self._predict = None  # A model that is of no use is fitted less often.
            return
        self._predict = self._fitted()
        earned = (self._agreement - _LEAST_AGREEMENT) / (1 - _LEAST_AGREEMENT)
        for _ in range(round(_MOST_GENERATIONS * earned)):
            cmaes.tell(-self._predict(cmaes.snapped(cmaes.ask(len(points), rng))))

    def _fitted(self) -> Callable[[np.ndarray], np.ndarray]:
        """Kernel ridge regression, in which far points count less."""
        centre, metric = self._cmaes.centre, self._cmaes.metric()
        points, costs = map(np.array, zip(*self._seen, strict=True))
        offsets = (points - centre) @ metric
        weights = 1 / (1 + np.square(offsets).mean(axis=1))
        kernel = _kernel(offsets, offsets) * np.outer(weights, weights)
        kernel += 1e-6 * np.median(kernel.diagonal()) * np.eye(len(kernel))
        duals = weights * np.linalg.solve(kernel, weights * (costs - np.median(costs)))
        return lambda new: _kernel((new - centre) @ metric, offsets) @ duals


def _kernel(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """A constant, the coordinates and their products. Squares count more, so that few points fit those first."""
    products = a @ b.T / a.shape[1]
    return 1 + products + products**2 + np.square(a) @ np.square(b).T / a.shape[1]

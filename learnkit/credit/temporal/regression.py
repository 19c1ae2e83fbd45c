"""Functions of features, fitted to targets that arrive an episode at a time."""

import copy
import math
import operator
from collections import deque
from typing import Any

import numpy as np

from learnkit.errors import LearnkitError

MOST_ROWS = 20_000
"""A user's regressor is fitted to the latest steps, up to so many, so that a fit's cost is bounded."""

REFIT_GROWTH = 1.2
"""What is costly to fit is fitted again whenever the data have grown by this factor, so the total time is linear."""

_FEWEST_ROWS = 30  # Many regressors refuse a handful of rows, so a line stands in until there are so many.
_STEPS_A_WEIGHT = 10
_BATCH_ROWS = 1000
_CONSTANT = 1e-12  # A variance under this share of the mean square is rounding.


def widened(table: np.ndarray, *shape: int) -> np.ndarray:
    """A table with zeros added, where needed, to give it at least this shape."""
    if all(map(operator.ge, table.shape, shape)):
        return table
    return np.pad(table, [(0, max(0, wanted - have)) for have, wanted in zip(table.shape, shape, strict=True)])


def with_intercept(features: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """A column of ones, and the features measured from an origin, which keeps their sums of squares accurate."""
    design = np.ones((len(features), features.shape[1] + 1))
    np.subtract(features, origin, out=design[:, 1:])
    return design


def standardizer(gram: np.ndarray) -> np.ndarray:
    """The matrix that gives each feature of `with_intercept` mean 0 and variance 1, given their sums of products.

    A feature that never varies becomes 0.
    """
    means, squares = gram[0] / gram[0, 0], gram.diagonal() / gram[0, 0]
    variances = squares - means**2
    scales = 1 / np.sqrt(np.where(variances > _CONSTANT * squares, variances, np.inf))
    matrix = np.diag(scales)
    matrix[0] = -means * scales
    matrix[0, 0] = 1
    return matrix


def _stacked(parts: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """The features and the targets of several episodes, as those of one."""
    if len(parts) == 1:
        return parts[0]
    size, width = (max(part[side].shape[1] for part in parts) for side in (0, 1))
    inputs = np.concatenate([widened(inputs, 0, size) for inputs, _ in parts])
    return inputs, np.concatenate([widened(targets, 0, width) for _, targets in parts])


class Moments:
    """The running sums of a regression: of products of the inputs with each other and with the targets.

    Rows wait until they are needed, since adding many at once is far quicker. Both sides may gain columns, which were 0
    in the earlier rows.
    """

    def __init__(self) -> None:
        self._gram = self._moments = np.zeros((0, 0))
        self._squares = np.zeros(0)
        self._waiting: list[tuple[np.ndarray, np.ndarray]] = []
        self._waiting_rows = 0

    def add(self, inputs: np.ndarray, targets: np.ndarray, kept: float = 1.0) -> None:
        """Add a row of targets for each row of inputs. The earlier rows keep the share `kept` of their weight."""
        if kept < 1:
            self._gram, self._moments, self._squares = (kept * sums for sums in self.totals())
        self._waiting.append((inputs, targets))
        self._waiting_rows += len(inputs)
        if self._waiting_rows > _BATCH_ROWS:
            self.totals()

    def totals(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Inputs by inputs, inputs by targets, and each target's squares."""
        if self._waiting:
            inputs, targets = _stacked(self._waiting)
            self._waiting, self._waiting_rows = [], 0
            size, width = inputs.shape[1], targets.shape[1]
            self._gram = widened(self._gram, size, size) + inputs.T @ inputs
            self._moments, self._squares = widened(self._moments, size, width), widened(self._squares, width)
            self._moments[:, :width] += inputs.T @ targets
            self._squares[:width] += np.einsum("ij,ij->j", targets, targets)
        return self._gram, self._moments, self._squares


class Linear:
    """Least squares for several targets at once, kept as running sums. It is the same on any scale of the features.

    With a `rate`, old steps fade: an episode makes up that share of the sums, or less if it has under ten steps
    for each weight to fit. This is a gradient step normalized by the features' covariance, as in recursive least
    squares with forgetting.
    """

    def __init__(self, rate: float | None = None) -> None:
        self._rate = rate
        self._origin = np.zeros(0)
        self._sums = Moments()
        self._weights: np.ndarray | None = None

    def add(self, features: np.ndarray, targets: np.ndarray) -> None:
        """Learn a row of targets for each row of features. Columns that earlier rows lacked were 0 there."""
        if not self._origin.size:
            self._origin = features[0]
        design = with_intercept(features, self._origin)
        share = (self._rate or 0.0) * min(1.0, len(design) / (_STEPS_A_WEIGHT * design.shape[1]))
        self._sums.add(design, targets, 1 - share)
        self._weights = None

    def predict(self, features: np.ndarray) -> np.ndarray:
        """A row of targets for each row of features."""
        if self._weights is None:
            gram, moments, _ = self._sums.totals()
            steps, size, standard = gram[0, 0], len(gram), standardizer(gram)
            ridge = np.full(size, size**2 / steps + 1e-9 * steps)  # It matters only until steps outnumber weights.
            ridge[0] = 0
            system = standard.T @ gram @ standard + np.diag(ridge)
            self._weights = standard @ np.linalg.solve(system, standard.T @ moments)
        return (features - self._origin) @ self._weights[1:] + self._weights[0]


class Refitted:
    """A user's regressor, of which a copy for each target is fitted afresh to the latest steps as they grow.

    With a `rate`, only the last `2 / rate` episodes are kept, which hold as much as fading at that rate would.
    """

    def __init__(self, regressor: Any, rate: float | None = None) -> None:
        self._regressor = regressor
        self._kept: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=math.ceil(2 / rate) if rate else None)
        self._due: list[tuple[np.ndarray, np.ndarray]] = []
        self._fitted: list[Any] = []
        self._rows = self._fresh = self._last_fit = 0

    def add(self, features: np.ndarray, targets: np.ndarray) -> None:
        """Learn a row of targets for each row of features. The fit itself waits until a prediction needs it."""
        if len(self._kept) == self._kept.maxlen:
            self._rows -= len(self._kept.popleft()[0])
        self._kept.append((features, targets))
        self._rows += len(features)
        self._fresh += len(features)
        while self._rows - len(self._kept[0][0]) >= MOST_ROWS:
            self._rows -= len(self._kept.popleft()[0])
        if self._fresh >= (REFIT_GROWTH - 1) * self._last_fit:
            self._due, self._last_fit, self._fresh = list(self._kept), self._rows, 0

    def predict(self, features: np.ndarray) -> np.ndarray:
        """A row of targets for each row of features."""
        if self._due:
            inputs, outputs = _stacked(self._due)
            self._fitted, self._due = [self._fit(inputs, column) for column in outputs.T], []
        return np.column_stack([np.ravel(fitted.predict(features)) for fitted in self._fitted]).astype(float)

    def _fit(self, inputs: np.ndarray, targets: np.ndarray) -> Any:
        if len(inputs) < _FEWEST_ROWS:
            line = Linear()
            line.add(inputs, targets[:, None])
            return line
        fitted = copy.deepcopy(self._regressor)
        try:
            fitted.fit(inputs, targets)
        except (ValueError, TypeError) as error:
            raise LearnkitError(f"The regressor could not be fitted to {len(inputs):,} steps: {error}") from error
        return fitted


def regression(regressor: Any, rate: float | None = None) -> Linear | Refitted:
    """A function to be learned: linear, unless the user has given a regressor."""
    return Linear(rate) if regressor is None else Refitted(regressor, rate)

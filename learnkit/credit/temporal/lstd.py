"""Least-squares temporal differences (Bradtke and Barto, 1996)."""

import numpy as np

from learnkit.credit.temporal.episode import Episode
from learnkit.credit.temporal.regression import standardizer, with_intercept


class LSTD:
    """The linear value of a state under which the temporal-difference errors are uncorrelated with the features.

    With a `rate`, each episode makes the earlier ones fade by that share.
    """

    def __init__(self, discount: float = 1.0, rate: float | None = None) -> None:
        self._discount, self._kept = discount, 1 - (rate or 0.0)
        self._origin = np.zeros(0)
        self._sums = np.zeros((0, 0))
        self._weights: np.ndarray | None = None

    def learn(self, episode: Episode) -> np.ndarray:
        """Learn an episode, and give the row that follows each step: the next of `rows`."""
        if not self._origin.size:
            self._origin, self._sums = episode.matrix[0], np.zeros((episode.width + 1, 2 * episode.width + 3))
        rows = self.rows(episode)
        self._sums *= self._kept
        self._sums += rows[:-1].T @ np.column_stack([rows[:-1], rows[1:], episode.rewards])
        self._weights = None
        return rows[1:]

    def rows(self, episode: Episode) -> np.ndarray:
        """What `weights` apply to, for each step and for what follows the last: zeros, unless the episode was cut."""
        final = episode.matrix[-1] if episode.final_features is None else episode.final_features
        rows = with_intercept(np.vstack([episode.matrix, final]), self._origin)
        rows[-1] *= episode.truncated
        return rows

    def along(self, episode: Episode) -> list[float]:
        """The value of each step's state, and last of what follows the episode."""
        return (self.rows(episode) @ self.weights).tolist() if self._origin.size else [0.0] * (len(episode) + 1)

    @property
    def weights(self) -> np.ndarray:
        """The solution. Where no episode ever ends, the level of the values is open, and the least is taken."""
        if self._weights is None:
            size = len(self._sums)
            gram, following, paid = self._sums[:, :size], self._sums[:, size:-1], self._sums[:, -1]
            standard = standardizer(gram)
            system = standard.T @ (gram - self._discount * following) @ standard
            self._weights = standard @ np.linalg.lstsq(system, standard.T @ paid, rcond=1e-10)[0]
        return self._weights

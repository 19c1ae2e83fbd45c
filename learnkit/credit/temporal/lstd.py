"""Least-squares temporal differences (Bradtke and Barto, 1996)."""

import numpy as np

from learnkit.credit.temporal.episode import Episode
from learnkit.credit.temporal.regression import Moments, standardizer, with_intercept


class LSTD:
    """The linear value of a state under which the temporal-difference errors are uncorrelated with the features.

    With a `rate`, each episode makes the earlier ones fade by that share.
    """

    def __init__(self, discount: float = 1.0, rate: float | None = None) -> None:
        self._discount, self._kept = discount, 1 - (rate or 0.0)
        self._origin = np.zeros(0)
        self._sums = Moments()
        self._weights: np.ndarray | None = None

    def learn(self, episode: Episode) -> np.ndarray:
        """Learn an episode, and give the row that follows each step: the next of `rows`."""
        if not self._origin.size:
            self._origin = episode.matrix[0]
        rows = self.rows(episode)
        self._sums.add(rows[:-1], np.column_stack([rows[1:], episode.rewards]), self._kept)
        self._weights = None
        return rows[1:]

    def rows(self, episode: Episode) -> np.ndarray:
        """What `weights` apply to, for each step and for what follows the last: zeros, unless the episode was cut."""
        rows = with_intercept(episode.matrix_to_end, self._origin)
        rows[-1] *= episode.truncated
        return rows

    def along(self, episode: Episode) -> list[float]:
        """The value of each step's state, and last of what follows the episode."""
        return (self.rows(episode) @ self.weights).tolist() if self._origin.size else [0.0] * (len(episode) + 1)

    @property
    def weights(self) -> np.ndarray:
        """The solution. Where no episode ever ends, the level of the values is open, and the least is taken."""
        if self._weights is None:
            gram, moments, _ = self._sums.totals()
            following, paid = moments[:, :-1], moments[:, -1]
            standard = standardizer(gram)
            system = standard.T @ (gram - self._discount * following) @ standard
            self._weights = standard @ np.linalg.lstsq(system, standard.T @ paid, rcond=1e-10)[0]
        return self._weights

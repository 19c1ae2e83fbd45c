"""Running sums from which to tell how each action changes what follows it, as a linear function of the features."""

from collections.abc import Iterable

import attrs
import numpy as np
from scipy import sparse

from learnkit.credit.temporal.episode import Episode
from learnkit.credit.temporal.functions import Policy
from learnkit.credit.temporal.regression import Moments, standardizer, with_intercept
from learnkit.credit.temporal.shrinkage import Contrasts, noise_variance

_RANK = 1e-10  # A direction with less than this share of the steps' weight is taken as never seen.


@attrs.frozen(kw_only=True, eq=False)
class Terms:
    """A table of contrasts whose rows are uncorrelated terms, and the matrix that turns those into weights."""

    table: Contrasts
    to_weights: np.ndarray


class FeatureTally:
    """Regresses some columns on the features, and on the features times each action's surprise.

    The surprise is 1 for the action taken, less its probability. It has mean 0 in every state, so the effects come out
    right even where the value of a state is not linear in the features (Robinson, 1988).
    """

    def __init__(self) -> None:
        self.policy = Policy()
        self._origin = np.zeros(0)
        self._sums = Moments()

    def record(self, episode: Episode, blocks: Iterable[tuple[slice, np.ndarray]]) -> None:
        """Add an episode, given blocks of its steps with a line of columns for each step."""
        taken = self.policy.observe(episode)
        if not self._origin.size:
            self._origin = episode.matrix[0]
        surprises = np.eye(len(self.policy.actions))[taken]
        surprises -= self.policy.chances(episode) if episode.probabilities else 1 / surprises.shape[1]
        factors = np.column_stack([np.ones(len(taken)), surprises])
        for block, columns in blocks:
            base = with_intercept(episode.matrix[block], self._origin)
            design = (factors[block, :, None] * base[:, None, :]).reshape(len(base), -1)
            self._sums.add(design, columns)

    def terms(self) -> Terms:
        """The actions' weights for each column, whitened so as to stay near the features themselves (ZCA)."""
        gram, moments, squares = self._sums.totals()
        size, steps = len(self._origin) + 1, gram[0, 0]
        standard = sparse.kron(sparse.identity(len(gram) // size), standardizer(gram[:size, :size]), format="csr")
        gram, moments, squares = standard.T @ gram @ standard / steps, standard.T @ moments / steps, squares / steps
        base, base_rank = _inverse_root(gram[:size, :size])
        shared, usual = base @ gram[:size, size:], base @ moments[:size]
        whitener, votes = _inverse_root(gram[size:, size:] - shared.T @ shared)
        means = whitener @ (moments[size:] - shared.T @ usual)
        spread = squares - (usual**2).sum(axis=0)
        freedom = steps - base_rank.sum() - votes.sum()
        noise = noise_variance(steps * (spread - (means**2).sum(axis=0)), freedom, spread, squares)
        table = Contrasts(
            means=means, variances=np.outer(votes, noise) / steps, votes=votes, weights=np.ones(len(votes))
        )
        return Terms(table=table, to_weights=standard[size:, size:] @ whitener)

    def effects(self, episode: Episode, weights: np.ndarray) -> np.ndarray:
        """The effect of each decision, given weights from `Terms.to_weights`."""
        values = with_intercept(episode.matrix, self._origin) @ weights.reshape(len(self.policy.actions), -1).T
        return self.policy.centred(episode, values)


def _inverse_root(gram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The symmetric root of a pseudo-inverse, and how much of each coordinate lies among the directions seen."""
    sizes, directions = np.linalg.eigh(gram)
    directions, sizes = directions[:, sizes > _RANK], sizes[sizes > _RANK]
    seen = (directions**2).sum(axis=1)
    return (directions / np.sqrt(sizes)) @ directions.T, np.where(seen > _RANK, seen, 0.0)

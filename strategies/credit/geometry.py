"""How far apart two rules are, judged by the decisions that they meet rather than by their weights."""

from collections.abc import Mapping

import numpy as np

from learnkit.spaces import DecisionTerms

from .sample import Sample

LEEWAY = 4.0
"""In typical leads: how far behind the rule's choice an option may be and still be explored."""

_NEAR_RIVALS, _RIVALS = 3, 9
_DISTANT_WEIGHT = 1e-3  # Options beyond the rivals count a little, so that every term that varies has some length.
_RIDGE = 0.1  # Keeps terms that nearly repeat each other from getting huge weights of opposite signs.
_COMPOUND_SHARE = 0.3  # Of a perturbation's squared length.
_COMPOUNDS_AT_ONCE = 16  # A perturbation has only so many compounds, so that it is quick to run.
_ROUNDING = 1e-11  # Values that differ by less than this share of them do not differ.
_WILD = 1e30  # Only a division by zero gives such a value.


def contrasts(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The differences between the terms' values for two options, without those that mean nothing."""
    differences = values - others
    sizes = np.abs(differences)
    differences[(sizes > _WILD) | (sizes <= _ROUNDING * np.abs(values))] = 0
    return differences


class Geometry:
    """The neighbourhood of the rule for one kind of decision. No feature's scale matters in it.

    The squared length of a change of weights is the mean square of what it does to the lead of the rule's choices
    over their rivals, where a lead beyond the leeway counts in proportion. This plays the part of the Fisher metric
    in a natural policy gradient (Kakade, 2002), for a rule that is deterministic.

    Attributes:
        centre: the rule's weights, scaled so that its choice typically leads the nearest rivals by 1.
        metric: the matrix of squared lengths, in which the centre has length 1 unless the rule is indifferent.
        directions: a row for each term that varies, at right angles to the centre. A standard normal mixture of them
            has a length of about 1.
        is_compound: whether each direction belongs to a term that is neither a feature nor one of the user's.
    """

    def __init__(
        self,
        terms: DecisionTerms,
        weights: np.ndarray,
        is_compound: np.ndarray,
        samples: Mapping[str, Sample],
        emphasis: Mapping[str, float],
    ) -> None:
        found = {}
        for name, sample in samples.items():
            values = terms.values(sample.options)
            rivals, choices, ranks = sample.rivals(values @ weights)
            found[name] = contrasts(values[choices], values[rivals]), ranks
        leads = [_typical(changes[ranks <= _NEAR_RIVALS] @ weights) for changes, ranks in found.values()]
        self.centre = weights / (np.mean(leads) if any(leads) else 1.0)
        metric = np.zeros((len(weights), len(weights)))
        for name, (changes, ranks) in found.items():
            changes /= np.hypot(changes @ self.centre, LEEWAY)[:, None]
            near = changes[ranks <= _RIVALS]
            metric += emphasis[name] * (near.T @ near / len(near) + _DISTANT_WEIGHT * np.diag((changes**2).mean(0)))
        self.metric = metric / (self.centre @ metric @ self.centre or max(len(samples), 1) / LEEWAY)
        self._varies = metric.diagonal() > 0
        self.is_compound = is_compound[self._varies]
        self.directions = self._directions(is_compound)

    def length(self, change: np.ndarray) -> float:
        return float(np.sqrt(change @ self.metric @ change))

    def perturbations(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Random changes of a length of about 1. As far as they can be, they are at right angles to each other."""
        plain, compounds = np.flatnonzero(~self.is_compound), np.flatnonzero(self.is_compound)
        mixtures = np.zeros((count, len(self.directions)))
        mixtures[:, plain] = rng.standard_normal((count, len(plain)))
        if count <= len(plain):
            mixtures[:, plain] = np.linalg.qr(mixtures[:, plain].T)[0].T * np.sqrt(len(plain))
        chosen = rng.choice(compounds, min(len(compounds), _COMPOUNDS_AT_ONCE), replace=False)
        mixtures[:, chosen] = rng.standard_normal((count, len(chosen))) * np.sqrt(len(compounds) / max(len(chosen), 1))
        return mixtures @ self.directions

    def pruned(self, weights: np.ndarray, *, most: int, tolerances: np.ndarray, spared: np.ndarray) -> np.ndarray:
        """The nearest weights with at most so many terms, by the optimal brain surgeon (Hassibi and Stork, 1993).

        A term also goes if the others can stand in for it to within its tolerance, a share of the rule's length. Terms
        that are `spared`, or that do not vary, stay as they are.
        """
        weights = weights.copy()
        free = np.flatnonzero((weights != 0) & self._varies & ~spared)
        units = np.sqrt(self.metric.diagonal()[free])
        inverse = np.linalg.inv(self.metric[np.ix_(free, free)] / np.outer(units, units))
        scaled, left = weights[free] * units, np.ones(len(free), dtype=bool)
        allowed, others = (tolerances[free] * self.length(weights)) ** 2, np.count_nonzero(weights) - len(free)
        while left.sum() > 1:
            costs = np.divide(scaled**2, inverse.diagonal() * allowed, out=np.full(len(free), np.inf), where=left)
            cheapest = costs.argmin()
            if costs[cheapest] > 1 and left.sum() + others <= most:
                break
            stand_ins = inverse[cheapest] / inverse[cheapest, cheapest]
            scaled -= scaled[cheapest] * stand_ins
            inverse -= np.outer(stand_ins, inverse[cheapest])
            left[cheapest] = False
        weights[free] = np.where(left, scaled / units, 0.0)
        return weights

    def _directions(self, is_compound: np.ndarray) -> np.ndarray:
        """The plain terms, made uncorrelated; and each compound, less what those explain of it."""
        plain, compounds = np.flatnonzero(self._varies & ~is_compound), np.flatnonzero(self._varies & is_compound)
        units = np.sqrt(np.where(self._varies, self.metric.diagonal(), 1.0))
        correlations = self.metric / np.outer(units, units)
        block, rows = correlations[np.ix_(plain, plain)], np.eye(len(units))
        rows[np.ix_(plain, plain)] = np.linalg.inv(np.linalg.cholesky(block + _RIDGE * np.eye(len(plain))))
        rows[np.ix_(compounds, plain)] = -np.linalg.solve(block, correlations[np.ix_(plain, compounds)]).T
        rows /= units
        rows[compounds] /= np.sqrt(self._squares(rows[compounds]) + _RIDGE)[:, None]
        rows -= np.outer(rows @ self.metric @ self.centre, self.centre * self._varies)
        for part, share in ((plain, 1 - _COMPOUND_SHARE), (compounds, _COMPOUND_SHARE)):
            total = self._squares(rows[part]).sum()
            rows[part] *= np.sqrt(share / total) if total > _DISTANT_WEIGHT else 0
        return rows[self._varies]

    def _squares(self, rows: np.ndarray) -> np.ndarray:
        return ((rows @ self.metric) * rows).sum(axis=1)


def _typical(leads: np.ndarray) -> float:
    """A mean that neither the many ties of whole-numbered features nor a few vast leads can upset."""
    positive = leads[leads > 0]
    if not len(positive):
        return 0.0
    median, high = np.quantile(positive, [0.5, 0.9])
    return float(np.minimum(leads, min(high, 1e3 * median)).mean())

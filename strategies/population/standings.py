"""How hypotheses stand on common cases."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import attrs
import numpy as np

import learnkit as lk

from .forecast import Forecast

_TWIN_RISK = 0.05  # Equal results mean equal behaviour once chance would give them less often than this.


@attrs.frozen(eq=False)
class Standings:
    """Hypotheses that were tested on the same cases, best first. Each array has a row for each of them.

    Attributes:
        merits: the gain to expect from the gate, less what is charged for a loss and for length.
        means: the mean improvement in each subdomain, then that of each constrained measure in each subdomain.
        errors: the standard errors of these means.
        spreads: the standard deviations of single cases, in the same layout.
        cases: for each subdomain, the improvements case by case.
        censored: whether any of its runs was cut off at a cap, so that its figures are only bounds.
    """

    hypotheses: list[Any]
    merits: np.ndarray
    means: np.ndarray
    errors: np.ndarray
    spreads: np.ndarray
    cases: list[np.ndarray]
    censored: np.ndarray

    def __len__(self) -> int:
        return len(self.hypotheses)

    def only(self, rows: Any) -> "Standings":
        """The standings of these rows, in this order."""
        rows = np.asarray(rows, dtype=int)
        arrays = {name: getattr(self, name)[rows] for name in ("merits", "means", "errors", "spreads", "censored")}
        return Standings([self.hypotheses[row] for row in rows], cases=[each[rows] for each in self.cases], **arrays)

    def paired_errors(self, others: Any) -> np.ndarray:
        """The standard error of the difference in mean improvement between each row and its row among `others`."""
        differences = [each - each[others] for each in self.cases if each.size] or [np.zeros((len(self), 1))]
        prior = np.square(np.hstack(differences)).mean(axis=1)
        variances = [_spreads(each, prior) ** 2 / each.shape[1] for each in differences]
        return np.sqrt(np.sum(variances, axis=0)) / len(differences)


class Judge:
    """Tests hypotheses and ranks them, for one search.

    Attributes:
        row_cost: the evaluations that one hypothesis takes on a row, which is one case of each subdomain.
        price: gives what a hypothesis is charged for its length, from the hypothesis and its mean improvement.
    """

    def __init__(self, lab: lk.Lab, price: Callable[[Any, float], float] = lambda hypothesis, gain: 0.0) -> None:
        self.lab, self.price, self.forecast = lab, price, Forecast.of(lab)
        self.row_cost = len(lab.subdomains) * lab.problem.repeats
        self._variances = np.zeros(len(self.forecast.margins))
        self._ties, self._compared = 1.0, 4.0

    def test(self, field: Sequence[Any], cases: Sequence[lk.Case]) -> Standings:
        """The standings of those that do not fail. Among equals, the earlier comes first."""
        standings = self.read(self.lab.test(field, cases), field)
        return standings.only(np.argsort(-standings.merits, kind="stable"))

    def read(self, scores: lk.Scores, field: Sequence[Any]) -> Standings:
        """The same from a test that has been made, but in the order of the field."""
        field, subdomains = [one for one in field if not scores.failed(one)], len(self.lab.subdomains)
        found = [self.forecast.samples(scores, one) for one in field]
        samples = [np.array(each) for each in zip(*found, strict=True)] or [np.empty((0, 0))] * len(
            self.forecast.margins
        )
        means, errors, spreads = np.zeros((3, len(field), len(samples)))
        for output, sample in enumerate(samples):
            if sample.size and sample.shape[1] > 1:
                self._variances[output] = np.median(sample.var(axis=1, ddof=1))
            if sample.size:  # A spread from few cases is unsure, so it leans on what is usual.
                means[:, output], spreads[:, output] = sample.mean(axis=1), _spreads(sample, self._variances[output])
                errors[:, output] = spreads[:, output] / math.sqrt(sample.shape[1])
        capping = self.lab.problem.capping
        censored = np.array([capping and any(map(np.any, scores.censored(one).values())) for one in field], dtype=bool)
        standings = Standings(field, np.empty(0), means, errors, spreads, samples[:subdomains], censored)
        return attrs.evolve(standings, merits=self.merits(standings))

    def merits(self, standings: Standings, shift: Any = 0.0) -> np.ndarray:
        """The merits, if each hypothesis did better by its `shift` on every case."""
        means = standings.means + np.reshape(shift, (-1, 1))
        gains = self.forecast.gain(means).tolist()
        prices = np.array([self.price(one, gain) for one, gain in zip(standings.hypotheses, gains, strict=True)])
        return self.forecast.merit(means, standings.spreads, standings.errors, prices)

    def twins(self, standings: Standings) -> np.ndarray:
        """For each row, the first that behaves as it does; on too few cases to tell, the row itself.

        How many cases it takes is learned from how often hypotheses that do differ tie on a case.
        """
        results, firsts = np.hstack(standings.cases).round(12), dict[Any, int]()
        keys = [row if cut else results[row].tobytes() for row, cut in enumerate(standings.censored)]
        twins = np.array([firsts.setdefault(key, row) for row, key in enumerate(keys)], dtype=int)
        if results.shape[1] > 1:
            ties = results[twins > 0] == results[:1]
            self._ties, self._compared = self._ties + ties.sum(), self._compared + ties.size
        return twins if (self._ties / self._compared) ** results.shape[1] < _TWIN_RISK else np.arange(len(twins))


def _spreads(samples: np.ndarray, prior: Any) -> np.ndarray:
    """Each row's standard deviation, with a `prior` variance that counts as one case, so that one case will do."""
    return np.sqrt(samples.var(axis=1) + prior / samples.shape[1])

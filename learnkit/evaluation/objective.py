"""What the objective's raw results tell the gate: their totals, and how large a loss can be."""

import math

import attrs
import numpy as np

from learnkit.evaluation.normalization import Measure
from learnkit.evaluation.statistics import pwin

Totals = tuple[float, float]
"""The sums of the candidate's and the baseline's results."""

_DIFFERENCE = Measure(maximize=False, normalization="difference")


@attrs.frozen(eq=False)
class PairedResults:
    """The candidate's and the baseline's results on the same cases."""

    new: np.ndarray
    old: np.ndarray

    @property
    def totals(self) -> Totals | None:
        """None if there are no results, or their sums are too large for floats."""
        with np.errstate(over="ignore", invalid="ignore"):
            new, old = float(self.new.sum()), float(self.old.sum())
        return (new, old) if self.new.size and math.isfinite(new - old) else None


@attrs.frozen
class Objective:
    """The measure to improve, and what is known beforehand of its results.

    Attributes:
        floor: no cost is lower.
        ceiling: no cost is higher, as with a cut-off or a 0/1 loss.
    """

    measure: Measure = _DIFFERENCE
    floor: float | None = None
    ceiling: float | None = None

    def total_loss(self, totals: Totals | None) -> float:
        """How much worse the total is, in units of improvement. Under `difference` the mean says that, so it is 0."""
        if totals is None or not self.measure.is_ratio or min(totals) < 0:
            return 0.0
        return -min(self._improvement(*totals), 0.0)

    def total_pwin(self, results: PairedResults) -> float:
        """The probability that the true total is better."""
        return pwin(results.new - results.old if self.measure.maximize else results.old - results.new)

    def greatest_loss(self, results: PairedResults) -> float:
        """The most that any case can lose; infinite if that is not known."""
        if self.measure.normalization == "ratio":  # S - 1 is above -1.
            return 1.0
        floor = self.floor or 0.0
        return self._loss_at_ceiling(floor, results) if (results.old >= floor).all() else math.inf

    def loss_range(self, results: PairedResults) -> tuple[float, float]:
        """The least and the most that a rare loss would be, on cases like these."""
        if not results.old.size:
            return 0.0, math.inf
        is_binary = all(((column == 0) | (column == 1)).all() for column in (results.new, results.old))
        if is_binary and not self.measure.is_ratio and (results.new != results.old).any():
            return 1.0, 1.0
        most = self._loss_at_ceiling(float(results.old.min()), results)
        if self.ceiling is None or most == math.inf:
            return 0.0, most
        # A candidate that reaches the cut-off on some case may also reach it on one that the baseline solves.
        solved = results.old[results.old < self.ceiling]
        if solved.size and results.new.max() == self.ceiling:
            return self._loss_at_ceiling(float(solved.mean()), results), most
        return 0.0, most

    def _loss_at_ceiling(self, old: float, results: PairedResults) -> float:
        if self.ceiling is None or self.measure.maximize or (self.measure.is_ratio and old <= 0):
            return math.inf
        if results.new.max(initial=0.0) > self.ceiling:  # The results do not keep to the limit.
            return math.inf
        return max(-self._improvement(self.ceiling, old), 0.0)

    def _improvement(self, new: float, old: float) -> float:
        return float(self.measure.gains(np.array(new), np.array(old)))

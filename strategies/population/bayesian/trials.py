"""What the search has run: hypotheses, their points, and their improvements on the cases of each batch."""

import math
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
from scipy.special import erfcx

import learnkit as lk

from ..forecast import Forecast
from .process import Observations


@attrs.frozen(kw_only=True, eq=False)
class Trial:
    """One hypothesis on the cases of one batch.

    Attributes:
        samples: for each output, its improvements case by case.
        censored: for each subdomain with a run that was cut off, where the objective's sample is only an upper bound.
        means: of the samples; NaN for an empty one.
    """

    hypothesis: Any
    point: np.ndarray
    batch: int
    failed: bool
    samples: list[np.ndarray]
    censored: dict[int, np.ndarray]
    means: np.ndarray


class Trials:
    """The trials that the model is fitted to, and how far their batches ran on the same cases."""

    def __init__(self, lab: lk.Lab, forecast: Forecast) -> None:
        self.kept: list[Trial] = []
        self._lab, self._forecast = lab, forecast
        self._cases: list[list[set[Any]]] = []  # By batch and subdomain.
        self._met: dict[str, list[lk.Case]] = {name: [] for name in lab.subdomains}
        self._overlaps = np.zeros((len(lab.subdomains), 0, 0))

    @property
    def points(self) -> np.ndarray:
        """The trials' points, a row each."""
        return np.array([trial.point for trial in self.kept])

    def run(self, hypotheses: Sequence[Any], cases: Sequence[lk.Case]) -> None:
        """Test these hypotheses on these cases, as one batch."""
        lab = self._lab
        scores = lab.test(hypotheses, cases)
        for case in cases:
            self._met[case.subdomain].append(case)
        self._add_batch([{case.id for case in cases if case.subdomain == name} for name in lab.subdomains])
        for hypothesis in hypotheses:
            samples, cut = self._forecast.samples(scores, hypothesis), scores.censored(hypothesis)
            trial = Trial(
                hypothesis=hypothesis,
                point=lab.space.coordinates(hypothesis),
                batch=len(self._cases) - 1,
                failed=scores.failed(hypothesis),
                samples=samples,
                censored={row: cut[name] for row, name in enumerate(lab.subdomains) if name in cut and cut[name].any()},
                means=np.array([sample.sum() / sample.size if sample.size else np.nan for sample in samples]),
            )
            self.kept.append(trial)

    def latest_cases(self, count: int) -> list[lk.Case]:
        """The last cases of each subdomain that were run, on which the incumbent's result is known."""
        return [case for cases in self._met.values() for case in cases[-count:]]

    def sound(self) -> np.ndarray:
        """Which trials are of a hypothesis that has never failed."""
        failures = {trial.point.tobytes() for trial in self.kept if trial.failed}
        return np.array([trial.point.tobytes() not in failures for trial in self.kept])

    def observations(self, expected: np.ndarray | None, spreads: np.ndarray | None) -> Observations:
        """The data for a fit, given the last fit's `expected` means and `spreads` at the trials' points, if any.

        A run that was cut off is filled in with what the last fit expects beyond its bound (Schmee and Hahn, 1979).
        A failure counts as somewhat worse than anything else.
        """
        means = np.array([trial.means for trial in self.kept])
        if expected is not None and spreads is not None:
            for row, trial in enumerate(self.kept):
                for output, cut in trial.censored.items():
                    sample = trial.samples[output]
                    filled = mean_below(sample, expected[row, output], spreads[row, output])
                    means[row, output] = np.where(cut, filled, sample).mean()
        failed = np.array([trial.failed for trial in self.kept])
        if failed.any():
            known = np.ma.masked_invalid(np.vstack([means[~failed], np.zeros(means.shape[1])]))
            worst = (known.min(axis=0) - known.std(axis=0)).filled(0) - (0 if known.any() else 1)
            means[failed] = np.where(np.isnan(means[failed]), np.nan, worst)
        batches = [trial.batch for trial in self.kept]
        return Observations(points=self.points, means=means, overlaps=self._overlaps[:, batches][:, :, batches])

    def _add_batch(self, cases: list[set[Any]]) -> None:
        self._cases.append(cases)
        self._overlaps = np.pad(self._overlaps, ((0, 0), (0, 1), (0, 1)))
        for batch in {len(self._cases) - 1, *(trial.batch for trial in self.kept)}:
            pairs = zip(cases, self._cases[batch], strict=True)
            shared = [len(ours & theirs) / (len(ours) * len(theirs) or 1) for ours, theirs in pairs]
            self._overlaps[:, -1, batch] = self._overlaps[:, batch, -1] = shared


def mean_below(bounds: np.ndarray, mean: float, spread: float) -> np.ndarray:
    """The mean of a normal variable, given that it lies below each of these bounds."""
    if spread <= 0:
        return np.minimum(bounds, mean)
    return mean - spread * math.sqrt(2 / math.pi) / erfcx((mean - bounds) / spread / math.sqrt(2))

"""Ranking a generation when results are noisy."""

import math
from typing import Any

import attrs
import numpy as np

from learnkit import Lab, Scores

from .gaussian import usual_size
from .pairs import margins

_AGREEMENT = 0.7
_LEAST_SHARE = 0.05
"""Of the mean gain, what every subdomain should get: the gate wants a win, and the edge of a loss is none."""


@attrs.define
class Noise:
    """How far one test can be trusted, and the effort that follows: first more points, then more cases for each.

    `agreement` is the rank correlation between two tests of one generation on different cases.
    """

    agreement: float = _AGREEMENT
    effort: float = 1.0

    @property
    def cases(self) -> int:
        """Of each subdomain, for each point."""
        return max(round(self.effort / 3), min(round(self.effort), 2))

    @property
    def trust(self) -> float:
        return min(max(self.agreement + 0.2, 0.3), 1.0)

    def size(self, dimensions: int, affordable: float) -> int:
        """How many points to test. First the effort is cut until points times cases is about `affordable` at most."""
        usual = usual_size(dimensions)
        self.effort = max(1.0, min(self.effort, affordable / usual))
        return max(usual, round(usual * self.effort / self.cases))

    def observe(self, first: np.ndarray, second: np.ndarray) -> None:
        ranks = [np.unique(merits, return_inverse=True)[1] for merits in (first, second)]
        if any(map(np.any, ranks)):
            agreement = float(np.corrcoef(ranks[0], ranks[1])[0, 1]) if all(map(np.any, ranks)) else 0.0
            self.agreement += 0.3 * (agreement - self.agreement)
            self.effort *= math.exp(_AGREEMENT - agreement)


class Merits:
    """`Scores.merit` for generation after generation, with each shortfall judged against the level of the recent ones.

    On a few noisy cases, some subdomain always seems to fall short. Taken at its word, it would decide the whole
    ranking, and drive the search back toward the incumbent, which never does.
    """

    def __init__(self, lab: Lab) -> None:
        self._margins = margins(lab)
        self._subdomains = len(lab.subdomains)
        self._level: np.ndarray | None = None

    def __call__(self, scores: Scores, points: list[Any], trust: float) -> np.ndarray:
        merits = np.array([scores.mean(point) for point in points])
        sound = np.isfinite(merits)
        if sound.any():
            slack = np.array([self._slack(scores, point) for point, ok in zip(points, sound, strict=True) if ok])
            slack[:, : self._subdomains] -= _LEAST_SHARE * np.maximum(merits[sound, None], 0)
            typical = np.median(slack, axis=0)
            self._level = typical if self._level is None else self._level + trust**2 * (typical - self._level)
            shortfalls = -(self._level / trust + slack - typical).min(axis=1, initial=0.0)
            merits[sound] -= Scores.SHORTFALL_WEIGHT * shortfalls
        return merits

    def _slack(self, scores: Scores, point: Any) -> list[float]:
        """By how much each subdomain clears its tolerance and each of its constraints."""
        return [
            sum(gains.tolist()) / (len(gains) or 1) + margin
            for measure, margin in self._margins.items()
            for gains in scores.improvements(point, measure).values()
        ]

"""What has been seen of one candidate on one measure, and the guard: a bad case that the sample may have missed."""

import math
from collections.abc import Mapping

import numpy as np

_GAIN_LIMIT = 3.0  # Gains are clipped at this many times the largest absolute improvement seen before confirmation.
_BAD_TAIL = 11.0  # In scales under the median. In normal noise that is 4.4 standard deviations.
_SCALE_DOUBT = 2.5  # A scale from n cases may be off by a factor of exp(2.5 / sqrt(n)): about two standard errors.
_ROUNDING = 1e-9


class Evidence:
    """A candidate's improvements on one measure, by subdomain.

    A test of the mean alone is fooled by "usually a little better, now and then far worse". So a win must hold with one
    more case, the guard. It is at least as bad as the worst case yet seen in the subdomain, and never a gain.

    Args:
        before: what was seen before confirmation. It feeds only the guard, and may name further subdomains.
        worst_loss: a promised limit on losses, which is then the guard everywhere.
        shares_tails: whether a bad tail in one subdomain is a warning for the others.
    """

    def __init__(
        self, before: Mapping[str, np.ndarray], *, worst_loss: float | None = None, shares_tails: bool = True
    ) -> None:
        self.sample = {name: np.empty(0) for name in before}
        self.guards = dict.fromkeys(before, 0.0)
        self._before, self._worst_loss, self._shares_tails = before, worst_loss, shares_tails
        largest = max((np.abs(seen).max(initial=0.0) for seen in before.values()), default=0.0)
        self._largest_gain = _GAIN_LIMIT * largest or math.inf

    def update(self, samples: Mapping[str, np.ndarray], loss_ranges: Mapping[str, tuple[float, float]]) -> None:
        """Take in these subdomains' samples, and set every guard. `loss_ranges` limit a guard, where they are known."""
        self.sample |= samples
        if self._worst_loss:
            self.guards = dict.fromkeys(self.sample, -self._worst_loss)
            return
        seen = {name: np.concatenate([self._before[name], sample]) for name, sample in self.sample.items()}
        warnings = _tail_warnings(seen) if self._shares_tails else {}
        # Among ties, a loss may simply not have come up yet.
        mostly_tied = {name for name, sample in self.sample.items() if np.count_nonzero(sample) < sample.size / 2}
        typical = _typical_change(seen) if mostly_tied else 0.0
        for name in seen:
            least, most = loss_ranges.get(name, (0.0, math.inf))
            loss = max(-warnings.get(name, 0.0), typical if name in mostly_tied else 0.0, least)
            self.guards[name] = min(self.worst(name), -min(loss, most))

    def guarded(self, subdomain: str) -> np.ndarray:
        """The sample with its guard. Gains are clipped, since one huge gain widens the spread and would hide a win."""
        return np.append(np.minimum(self.sample[subdomain], self._largest_gain), self.guards[subdomain])

    def worst(self, subdomain: str) -> float:
        """The worst improvement yet seen in the subdomain, or zero if that is less."""
        return float(min(self._before[subdomain].min(initial=0.0), self.sample[subdomain].min(initial=0.0)))


def _typical_change(seen: Mapping[str, np.ndarray]) -> float:
    changes = np.abs(np.concatenate(list(seen.values())))
    return float(np.median(changes[changes > 0])) if changes.any() else 0.0


def _tail_warnings(seen: Mapping[str, np.ndarray]) -> dict[str, float]:
    """For each subdomain, the improvement that it would show if it had the bad tail that another has shown.

    A subdomain's scale is its mean excess over the median, which a bad tail leaves untouched. A loss far under the
    median is carried over in proportion to the scales, as far as they are known to differ, and is never enlarged.
    """
    samples = {name: values for name, values in seen.items() if values.size}
    sizes = np.array([values.size for values in samples.values()])
    worsts = np.array([values.min() for values in samples.values()])
    medians = np.array([np.median(values) for values in samples.values()])
    excesses = [np.maximum(values - median, 0).mean() for values, median in zip(samples.values(), medians, strict=True)]
    scales = np.array(excesses) + _ROUNDING * np.abs(medians)
    warned = np.zeros(len(samples))
    for source in np.flatnonzero((worsts < 0) & (medians - worsts > _BAD_TAIL * scales)):
        doubt = np.exp(_SCALE_DOUBT * np.sqrt(1 / sizes + 1 / sizes[source]))
        ratios = np.minimum(doubt * scales, scales[source]) / scales[source] if scales[source] else 1.0
        warned = np.minimum(warned, ratios * worsts[source])
    return dict(zip(samples, warned.tolist(), strict=True))

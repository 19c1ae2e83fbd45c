"""What a hypothesis is worth without a guarantee: its mean improvement, which counts only if no subdomain is worse."""

import math
from collections.abc import Mapping, Sequence
from typing import TypeVar

import attrs
import numpy as np
from scipy.special import log_ndtr

_Key = TypeVar("_Key")
_TINY = 1e-150
# With several subdomains, a better than even chance in all at once would turn away most gains on a few dozen cases.
_LEAST_CHANCE = 1 / 3


@attrs.frozen
class Belief:
    """What is known of a true mean improvement: a normal distribution."""

    mean: float
    error: float

    @classmethod
    def of(cls, sample: Sequence[float] | np.ndarray) -> "Belief":
        """From a sample alone. The error is widened to that of Student's t, and is unbounded for under two cases."""
        values = np.asarray(sample, dtype=float)
        if values.size < 2:
            return cls(float(values.sum()), math.inf)
        widening = (values.size - 1) / max(values.size - 3, 0.5)
        return cls(float(values.mean()), math.sqrt(values.var(ddof=1) / values.size * widening))

    def combined(self, other: "Belief") -> "Belief":
        """With what independent cases say, each weighted by its precision."""
        ours, theirs = (1 / max(one.error, _TINY) ** 2 for one in (self, other))
        if not ours + theirs:
            return self
        share = theirs / (ours + theirs)
        return Belief(self.mean + share * (other.mean - self.mean), (ours + theirs) ** -0.5)


def safe_gain(beliefs: Sequence[Belief], tolerance: float = 0.0) -> tuple[float, float]:
    """The chance that no subdomain is worse than the tolerance, and the mean improvement to expect if none is."""
    means = np.array([one.mean for one in beliefs])
    errors = np.array([one.error for one in beliefs])
    z = np.clip((means + tolerance) / np.maximum(errors, _TINY), -30, 30)
    z[(means + tolerance == 0) & (errors <= _TINY)] = 30  # An exact tie is no regression.
    lift = np.exp(-(z**2) / 2 - log_ndtr(z)) / math.sqrt(2 * math.pi)  # The inverse Mills ratio, of a truncated normal.
    return float(np.exp(log_ndtr(z).sum())), float((means + np.where(errors < math.inf, errors, 0) * lift).mean())


def worth(beliefs: Sequence[Belief], tolerance: float = 0.0) -> float:
    """The expected safe gain; or zero, which is the incumbent's, if a loss on average or a regression is likely."""
    chance, gain = safe_gain(beliefs, tolerance)
    return chance * gain if chance > _LEAST_CHANCE and sum(one.mean for one in beliefs) > 0 else 0.0


def worthiest(beliefs: Mapping[_Key, Sequence[Belief]], tolerance: float = 0.0) -> _Key | None:
    """The best guess: the candidate of the highest `worth`, or None if none is worth more than the incumbent."""
    worths = {candidate: worth(believed, tolerance) for candidate, believed in beliefs.items()}
    return max((candidate for candidate in worths if worths[candidate] > 0), key=worths.__getitem__, default=None)

"""Wah's probability of win, Student's t arithmetic around it, and Gaffke's test for any noise."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, stdtr, stdtrit

from learnkit.errors import LearnkitError
from learnkit.evaluation.normalization import finite_array

_NEWTON_STEPS = 100
_PRECISION = 1e-6


def pwin(improvements: ArrayLike) -> float:
    """Return Wah's probability of win: the probability that the true mean improvement is above zero.

    It is `F_t(n - 1, mean / sqrt(variance / n))`, equation 8 of Wah's article, and so one minus the p-value of a
    one-sided Student's t-test. All ties give 0.5, and so does a single case, which shows no spread.

    Args:
        improvements: one for each independent case, as `improvements` gives them.
    """
    sample = finite_array(improvements, "The improvements").ravel()
    if not sample.size:
        raise LearnkitError("pwin needs the improvement on at least one case, and was given none.")
    if sample.size == 1 or not sample.any():
        return 0.5
    sample = sample / np.abs(sample).max()  # The result has no units, and tiny values would underflow.
    mean, error = float(sample.mean()), standard_error(sample)
    return float(stdtr(sample.size - 1, mean / error)) if error else float(mean > 0)


def standard_error(sample: np.ndarray) -> float:
    """Return the standard error of the mean, from the unbiased variance. A single value gives 0."""
    return float(sample.std(ddof=1)) / math.sqrt(sample.size) if sample.size > 1 else 0.0


def margin_of_error(sample: np.ndarray, level: float) -> float:
    """Return how far above zero the mean must lie for `pwin(sample) > 1 - level`: a one-sided Student's t bound."""
    return float(stdtrit(sample.size - 1, 1 - level)) * standard_error(sample)


def cautious_p_value(sample: np.ndarray) -> float:
    """A p-value for "the true mean is not above zero": the larger of Student's and Gaffke's."""
    student = pwin(-sample)
    return student if student >= 0.5 else max(student, gaffke_p_value(sample))


def gaffke_p_value(sample: np.ndarray) -> float:
    """The chance that a mean with random weights is not above zero, for a sample whose plain mean is above zero.

    The weights are those of the Bayesian bootstrap. If one of the values is a lower limit that was added to the
    observed ones, this is Gaffke's p-value, which holds for any noise above that limit. It equals the chance that
    `sum(x * E) <= 0` for independent exponential E, which Barndorff-Nielsen's saddlepoint formula gives without
    sampling.
    """
    if sample.min() >= 0:
        return 0.0
    scaled = sample / -sample.min()
    terms = _saddlepoint(scaled) * scaled
    signed_root = math.sqrt(max(2 * np.log1p(terms).sum(), 0.0))
    if signed_root < 1e-3:  # The formula is singular where the mean is zero.
        return 0.5
    wald = math.sqrt(np.square(terms / (1 + terms)).sum())
    return float(ndtr(-signed_root - math.log(wald / signed_root) / signed_root))


def _saddlepoint(scaled: np.ndarray) -> float:
    """The t in (0, 1) that maximizes `sum(log(1 + t * x))`, by Newton's method inside a shrinking bracket."""
    low, high, point = 0.0, 1.0, 0.5
    for _ in range(_NEWTON_STEPS):
        slopes = scaled / (1 + point * scaled)
        step = slopes.sum() / np.square(slopes).sum()
        if abs(step) < _PRECISION * min(point, 1 - point):
            break
        low, high = (point, high) if step > 0 else (low, point)
        point = point + step if low < point + step < high else (low + high) / 2
    return point


def bearable_loss(sample: np.ndarray, level: float) -> float:
    """The largest loss that the sample could have missed, and still show a mean above zero at this level; or zero.

    Gaffke's p-value with the lower limit -L is at most `1 / prod(1 + x / L)`. The logarithm of that product is concave
    in 1/L, so Newton's method climbs to the first root from zero.
    """
    size = float(np.abs(sample).max(initial=0.0))
    if not size:
        return 0.0
    scaled, inverse = sample / size, 0.0
    for _ in range(_NEWTON_STEPS):
        factors = 1 + inverse * scaled
        slope = (scaled / factors).sum() if factors.min() > 0 else 0.0
        if slope <= 0:
            break
        step = (-math.log(level) - np.log(factors).sum()) / slope
        inverse += step
        if step < _PRECISION * inverse:
            return size / inverse
    return 0.0


def unseen_share(cases: int, level: float) -> float:
    """The share of all cases that a sample of this size misses altogether with probability `level`."""
    return 1 - level ** (1 / cases) if cases else 1.0


def round_up(value: float, digits: int = 2) -> float:
    """Round a positive number up to so many significant digits."""
    step = 10.0 ** (math.floor(math.log10(value)) - digits + 1)
    return float(f"{math.ceil(value / step - 1e-9) * step:.{digits}g}")

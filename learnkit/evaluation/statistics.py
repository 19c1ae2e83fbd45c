"""Wah's probability of win, and the Student's t arithmetic around it."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtr, stdtrit

from learnkit.errors import LearnkitError
from learnkit.evaluation.normalization import finite_array


def pwin(improvements: ArrayLike) -> float:
    """The probability that the true mean improvement is above zero: `F_t(n - 1, mean / sqrt(variance / n))`.

    This is equation 8 of Wah's article. All ties give 0.5, and so does a single case, which shows no spread.
    """
    sample = finite_array(improvements, "The improvements").ravel()
    if not sample.size:
        raise LearnkitError("pwin needs the improvement on at least one case, and was given none.")
    if sample.size == 1 or not sample.any():
        return 0.5
    sample = sample / np.abs(sample).max()  # the result has no units; this keeps tiny ones from underflowing
    mean, error = float(sample.mean()), standard_error(sample)
    return float(stdtr(sample.size - 1, mean / error)) if error else float(mean > 0)


def standard_error(sample: np.ndarray) -> float:
    return float(sample.std(ddof=1)) / math.sqrt(sample.size) if sample.size > 1 else 0.0


def margin_of_error(sample: np.ndarray, level: float) -> float:
    """How far above zero the mean must lie for `pwin(sample) > 1 - level`."""
    return float(stdtrit(sample.size - 1, 1 - level)) * standard_error(sample)


def cases_to_decide(sample: np.ndarray, level: float) -> int | None:
    """About how many more cases would give the mean a significant sign, if it and the spread stayed as they are."""
    mean, spread = abs(float(sample.mean())), float(sample.std(ddof=1))
    if mean <= 1e-4 * spread or not mean:
        return None
    needed = (float(ndtri(1 - level)) * spread / mean) ** 2 + 2  # the 2 stands in for Student's longer tails
    return int(round_up(max(math.ceil(needed) - sample.size, 1)))


def round_up(value: float) -> float:
    """Round a positive number up to two significant digits."""
    step = 10.0 ** (math.floor(math.log10(value)) - 1)
    return float(f"{math.ceil(value / step - 1e-9) * step:.2g}")

"""From raw results to improvements: above zero is better, whatever the units and the direction."""

from collections.abc import Callable

import attrs
import numpy as np
from numpy.typing import ArrayLike

from learnkit.errors import LearnkitError

_FROM_SPEEDUP: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    # The speedup S is `over / under`.
    "symmetric": lambda over, under: (over - under) / np.minimum(over, under),  # S - 1, or 1 - 1/S below 1
    "log": lambda over, under: np.log(over) - np.log(under),
    "ratio": lambda over, under: (over - under) / under,  # S - 1
    "harmonic": lambda over, under: (over - under) / over,  # 1 - 1/S
}
NORMALIZATIONS = (*_FROM_SPEEDUP, "difference")

_ROUNDING = 1e-12  # Results this close, relatively, differ only by rounding and are a tie.
_LARGEST = 1e100  # Improvements are clipped here, so that sums of their squares stay finite.


@attrs.frozen(kw_only=True)
class Measure:
    """One measured quantity, and how its results become improvements.

    Attributes:
        margin: for a constraint, how much worse than the incumbent's it may be.
    """

    name: str | None = None
    maximize: bool
    normalization: str
    margin: float = 0.0

    @property
    def is_ratio(self) -> bool:
        return self.normalization != "difference"

    def gains(self, new: np.ndarray, old: np.ndarray) -> np.ndarray:
        """In a ratio, a zero counts as half of the result that it is set against."""
        if self.is_ratio and not (new.all() and old.all()):
            new, old = np.where((new == 0) & (old > 0), old / 2, new), np.where((old == 0) & (new > 0), new / 2, old)
        return normalize(new, old, self.normalization, self.maximize)


def improvements(
    candidate: ArrayLike, baseline: ArrayLike, normalization: str = "log", maximize: bool = False
) -> np.ndarray:
    """Return a candidate's improvement over a baseline, case by case. Above zero is better.

    Args:
        candidate: its result on each case.
        baseline: its result on the same cases, or one number for all.
        normalization: how to state the speedup S, the baseline's cost over the candidate's. "symmetric" is Wah's
            S - 1, or 1 - 1/S where S is under 1, so that twice and half as fast cancel. "log" is ln S, "ratio" S - 1,
            and "harmonic" 1 - 1/S. All these need results above zero. "difference" subtracts, and takes any results.
        maximize: whether larger results are better. Otherwise they are costs.
    """
    check_normalization(normalization)
    new, old = finite_array(candidate, "The candidate's results"), finite_array(baseline, "The baseline's results")
    if new.shape != old.shape and old.ndim:
        raise LearnkitError(f"The candidate has {new.size} results and the baseline {old.size}; give one each a case.")
    return normalize(new, old, normalization, maximize)


def normalize(new: np.ndarray, old: np.ndarray, normalization: str, maximize: bool) -> np.ndarray:
    """`improvements` without the checks of its arguments: arrays broadcast, and NaN stays NaN."""
    over, under = (new, old) if maximize else (old, new)
    with np.errstate(all="ignore"):
        gains = over - under
        tied = np.abs(gains) <= _ROUNDING * np.abs(old)
        if normalization != "difference":
            unusable = (np.minimum(new, old) <= 0) & ~tied
            if unusable.any():
                first_new, first_old = (results[unusable][0] for results in np.broadcast_arrays(new, old))
                raise LearnkitError(
                    f"The {normalization} normalization needs results above zero, but a case has {first_new:g} against "
                    f"the baseline's {first_old:g}. Use the normalization 'difference', or give the results a floor."
                )
            gains = _FROM_SPEEDUP[normalization](over, under)
    return np.where(tied, 0.0, np.minimum(np.maximum(gains, -_LARGEST), _LARGEST))


def check_normalization(name: str) -> None:
    if name not in NORMALIZATIONS:
        raise LearnkitError(f"There is no normalization {name!r}. Choose one of {', '.join(NORMALIZATIONS)}.")


def finite_array(values: ArrayLike, what: str) -> np.ndarray:
    """Return the values as floats, or raise an error that starts with `what` if any is no finite number."""
    try:
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise LearnkitError(f"{what} must be a sequence of numbers: {error}") from error
    if not np.isfinite(array).all():
        raise LearnkitError(f"{what} include NaN or an infinity. Leave failed cases out, or give them a penalty.")
    return array

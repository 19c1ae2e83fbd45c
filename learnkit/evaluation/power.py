"""How likely a candidate is to pass, and how many cases it would take."""

import bisect

import attrs
import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from learnkit.evaluation.claim import Claim
from learnkit.evaluation.gate import Gate
from learnkit.evaluation.looks import MOST_CASES, THOROUGH, plan_looks
from learnkit.evaluation.rules import AcceptanceRule
from learnkit.evaluation.statistics import round_up

_ROUND_SIZES = [*range(1, 10), *(digits * 10**power for power in range(7) for digits in range(10, 100))]


@attrs.frozen(kw_only=True)
class Outlook:
    """The gate as it will be for a finalist. Made by `Lab.outlook`.

    The arrays that its methods take and give end in an axis of subdomains. A constraint is asked about in the same
    way as the objective. Add the tolerance, or the constraint's margin, to the means.

    Attributes:
        cases: about how many the gate can give to each subdomain, if that one is in doubt.
        level: what the p-value must then be under.
    """

    cases: np.ndarray
    level: float
    _rule: AcceptanceRule

    def threshold(self, spreads: ArrayLike) -> np.ndarray:
        """The least mean improvement with which the gate's sample passes, given its standard deviation."""
        return self._rule.least_mean(np.asarray(spreads, dtype=float), self.cases, self.level)

    def chances(self, means: ArrayLike, spreads: ArrayLike, errors: ArrayLike = 0.0) -> np.ndarray:
        """The probability of passing in each subdomain, for true means known to within standard `errors`."""
        slack = means - self.threshold(spreads)
        noise = np.sqrt(np.square(errors) + np.square(spreads) / self.cases)
        return np.where(noise > 0, ndtr(slack / np.where(noise > 0, noise, 1)), slack > 0)


def cases_to_decide(claim: Claim, level: float) -> int | None:
    """About how many more cases would meet or refute a claim, as likely as not."""
    used = claim.evidence.sample[claim.subdomain].size
    if used < claim.fewest:
        return claim.fewest - used
    enough = _cases_for_power(claim, level * claim.share, 0.5, either_way=True)
    return enough and int(round_up(max(enough - used, 1)))


def cases_to_retest(claim: Claim, gate: Gate, level: float, power: float) -> int | None:
    """About how many fresh cases would meet a claim with this probability; None if the gate would not run so many."""
    cases = _cases_for_power(claim, level, power)
    if cases and cases > THOROUGH:  # A large sample is looked at several times, so its last look has only a share.
        share = plan_looks(gate, cases, affordable=True)[-1].share
        cases = _cases_for_power(claim, level * share, power)
    return cases if cases and cases <= (gate.max_cases or MOST_CASES) else None


def _cases_for_power(claim: Claim, level: float, power: float, *, either_way: bool = False) -> int | None:
    """About how many cases would meet a claim with this probability, if its mean and spread stayed as they are.

    With `either_way`, refuting it counts too. None if no number of cases would do.
    """
    sample = claim.evidence.sample[claim.subdomain] + claim.margin
    if sample.size < 2:
        return None
    if claim.ties_suffice and claim.p_value == 0:
        return claim.fewest
    mean, spread = float(sample.mean()), float(sample.std(ddof=1))
    mean = abs(mean) if either_way else mean
    loss = max(-claim.evidence.guards[claim.subdomain] - claim.margin, 0.0)

    def enough(cases: int) -> bool:
        return bool(mean > claim.rule.least_mean(spread, cases, level, loss) + ndtri(power) * spread / np.sqrt(cases))

    first = bisect.bisect_left(_ROUND_SIZES, claim.fewest)
    index = bisect.bisect_left(_ROUND_SIZES, True, lo=first, key=enough)
    return _ROUND_SIZES[index] if index < len(_ROUND_SIZES) else None

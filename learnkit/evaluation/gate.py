"""The gate's settings, and the plan of looks that follows from them."""

import math

import attrs

from learnkit.checks import check_count, check_number, field_check
from learnkit.errors import LearnkitError

FEWEST_CASES = 3
USUAL_CASES = 192
PILOT_CASES = 24
_FIRST_LOOK = 12


@attrs.frozen(kw_only=True)
class Look:
    """One test of a subdomain: after how many cases, spending what share of the risk, giving up under what Pwin."""

    cases: int
    share: float
    give_up: float = 0.0
    last: bool = False


@attrs.frozen(kw_only=True)
class Gate:
    """When a candidate replaces the incumbent: it must win in every subdomain, on cases that the search never saw.

    Attributes:
        risk: the chance of a wrong acceptance that you will bear.
        delta: use Wah's fixed rule instead: one look, no guard, and accept when `PWIN > 0.5 + delta`.
        tolerance: accept a candidate that is nowhere worse than this, in units of improvement, and better somewhere.
        min_cases: decide no subdomain on fewer cases.
        max_cases: decide every subdomain on at most this many.
        holdout: the share of a finite list of cases that is kept from the search.
    """

    risk: float = attrs.field(default=0.05, validator=field_check(check_number, above=0, below=1))
    delta: float | None = attrs.field(default=None, validator=field_check(check_number, least=0, below=0.5))
    tolerance: float = attrs.field(default=0.0, validator=field_check(check_number, least=0))
    min_cases: int | None = attrs.field(default=None, validator=field_check(check_count, least=FEWEST_CASES))
    max_cases: int | None = attrs.field(default=None, validator=field_check(check_count, least=FEWEST_CASES))
    holdout: float = attrs.field(default=0.5, validator=field_check(check_number, above=0, below=1))

    def __attrs_post_init__(self) -> None:
        if self.min_cases and self.max_cases and self.min_cases > self.max_cases:
            raise LearnkitError(f"min_cases ({self.min_cases}) is above max_cases ({self.max_cases}); change one.")


def fewest_cases(gate: Gate) -> int:
    return gate.min_cases or FEWEST_CASES


def plan_looks(gate: Gate, cases: int) -> list[Look]:
    """Up to five looks, at a sixteenth of the cases, an eighth and so on. Looks that would come too early are
    dropped, and the others share their risk."""
    if gate.delta is not None:
        return [Look(cases=cases, share=1.0, last=True)]
    earliest = max(_FIRST_LOOK, fewest_cases(gate))
    early = ((16, 0.10, 0.03), (8, 0.15, 0.10), (4, 0.20, 0.20), (2, 0.25, 0.40))
    looks = [Look(cases=math.ceil(cases / part), share=share, give_up=under) for part, share, under in early]
    looks = [look for look in looks if look.cases >= earliest] + [Look(cases=cases, share=0.30, last=True)]
    total = sum(look.share for look in looks)
    return [attrs.evolve(look, share=look.share / total) for look in looks]

"""The gate's settings."""

import attrs

from learnkit.checks import check_count, check_flag, check_number, field_check
from learnkit.errors import LearnkitError

FEWEST_CASES = 3


class _UsualHoldout(float):
    """The default share. It reads as a number, and tells the engine that the user has left the split to it."""


@attrs.frozen(kw_only=True)
class Gate:
    """When a candidate replaces the incumbent: it must win in every subdomain, on cases that the search never saw.

    Attributes:
        risk: the chance of a wrong claim that you will bear, for `accepted` and `proven` together.
        delta: use Wah's fixed rule instead: one look, no guard, and accept when `PWIN > 0.5 + delta`.
        tolerance: accept a candidate that is nowhere worse than this, in units of improvement, and better somewhere.
        min_cases: decide no subdomain on fewer cases.
        max_cases: decide every subdomain on at most this many.
        holdout: the share of a list of cases that is kept from the search. By default half of a long list, and up to
            two thirds of a short one.
        worst_loss: a promise that no case's improvement is below minus this. A win must then hold even if the gate
            has missed such a loss, so the guarantee makes no exception for rare losses.
        fresh_seeds: confirm on the listed cases under new seeds, and leave all of them to the search. The verdict
            then speaks of those instances only.
        totals: under a ratio normalization, a subdomain passes only if the sum of its results is no worse than the
            incumbent's, within the tolerance. Turn it off if you care for the typical case alone.
    """

    risk: float = attrs.field(default=0.05, validator=field_check(check_number, above=0, below=1))
    delta: float | None = attrs.field(default=None, validator=field_check(check_number, least=0, below=0.5))
    tolerance: float = attrs.field(default=0.0, validator=field_check(check_number, least=0))
    min_cases: int | None = attrs.field(default=None, validator=field_check(check_count, least=FEWEST_CASES))
    max_cases: int | None = attrs.field(default=None, validator=field_check(check_count, least=FEWEST_CASES))
    holdout: float = attrs.field(default=_UsualHoldout(0.5), validator=field_check(check_number, above=0, below=1))
    worst_loss: float | None = attrs.field(default=None, validator=field_check(check_number, above=0))
    fresh_seeds: bool = attrs.field(default=False, validator=field_check(check_flag))
    totals: bool = attrs.field(default=True, validator=field_check(check_flag))

    def __attrs_post_init__(self) -> None:
        if self.min_cases and self.max_cases and self.min_cases > self.max_cases:
            raise LearnkitError(f"min_cases ({self.min_cases}) is above max_cases ({self.max_cases}); change one.")
        if self.delta is not None and self.worst_loss is not None:
            raise LearnkitError("delta is Wah's fixed rule, and worst_loss chooses another test. Give one of them.")


def fewest_cases(gate: Gate) -> int:
    """The fewest cases that may decide a subdomain."""
    return gate.min_cases or FEWEST_CASES


def sets_holdout(gate: Gate) -> bool:
    """Whether the user has said how to split a list of cases."""
    return not isinstance(gate.holdout, _UsualHoldout)

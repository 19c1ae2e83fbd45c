"""What the gate found."""

import statistics
from collections.abc import Iterable, Mapping
from typing import Any, Literal

import attrs

from learnkit.evaluation.statistics import unseen_share

Status = Literal["won", "no worse", "lost", "undecided"]
TOTAL, SLICE = "the total", "a slice"
"""What can block a subdomain, beside a constraint."""


def _as_tuple(values: Iterable[Any] | None) -> Any:
    return None if values is None else tuple(values)


@attrs.frozen(kw_only=True)
class Slice:
    """A part of a subdomain, marked by features, in which a candidate was shown to lose.

    Attributes:
        condition: what its cases have in common, such as `length <= 60`.
        share: of the subdomain's cases.
        n: its cases.
        mean: the mean improvement on them.
    """

    condition: str
    share: float
    n: int
    mean: float


def _as_slice(given: Any) -> Slice | None:
    return Slice(**given) if isinstance(given, Mapping) else given


@attrs.frozen(kw_only=True)
class SubdomainVerdict:
    """One candidate in one subdomain.

    Attributes:
        n: the confirmation cases used.
        mean: the mean improvement on them.
        pwin: by the plain formula, with no guard or tolerance.
        status: "won", "no worse" (within the tolerance), "lost" or "undecided".
        interval: Student's 95% interval around the mean.
        constraints: the mean improvement of each constrained measure.
        blocked_by: what kept the subdomain from passing, if not its mean: a constraint, "the total" or "a slice".
        cases_needed: about how many more cases would decide an undecided subdomain, if any number would.
        improvements: case by case.
        proven: whether the candidate can be used here at the gate's risk, even if it is refused elsewhere. That takes
            more than passing, since a claim picked from several is likelier to be wrong.
        retest_cases: after a refusal, about how many fresh cases would pass it here, if any number would.
        totals: the sums of the candidate's and the baseline's results on the cases used.
        loss_limit: a proof here holds for any noise, apart from the cases that lose more than this.
        loss_share: those are under this share of all cases. It is zero where no case can lose more.
        slice: where a loss hides in this subdomain, if one was found.
    """

    n: int
    mean: float
    pwin: float
    status: Status
    interval: tuple[float, float] = attrs.field(converter=_as_tuple)
    constraints: Mapping[str, float] = attrs.field(factory=dict)
    blocked_by: str | None = None
    cases_needed: int | None = None
    improvements: tuple[float, ...] = attrs.field(default=(), converter=_as_tuple, repr=False)
    proven: bool = False
    retest_cases: int | None = None
    totals: tuple[float, float] | None = attrs.field(default=None, converter=_as_tuple)
    loss_limit: float | None = None
    loss_share: float | None = None
    slice: Slice | None = attrs.field(default=None, converter=_as_slice)

    @property
    def passed(self) -> bool:
        """Whether it won, or is within the tolerance."""
        return self.status in ("won", "no worse")


@attrs.frozen(kw_only=True)
class Verdict:
    """One candidate before the gate. With no candidate, `subdomains` is empty and `reason` says why.

    Attributes:
        accepted: whether it passed.
        reason: why, in a sentence.
        supported_tolerance: for a refused candidate, the least tolerance under which these cases would pass it.
        warnings: what a reader should know before relying on it.
    """

    hypothesis: Any = None
    accepted: bool = False
    reason: str
    subdomains: Mapping[str, SubdomainVerdict] = attrs.field(factory=dict)
    supported_tolerance: float | None = None
    warnings: tuple[str, ...] = attrs.field(default=(), converter=_as_tuple)

    @property
    def pwin(self) -> float:
        """Wah's PWIN: the least Pwin over the subdomains."""
        return min((found.pwin for found in self.subdomains.values()), default=0.5)

    @property
    def mean(self) -> float:
        """The mean improvement, subdomains weighing the same."""
        return statistics.fmean([found.mean for found in self.subdomains.values()] or [0.0])

    @property
    def blockers(self) -> tuple[str, ...]:
        """The subdomains that did not pass, least likely first."""
        failing = [name for name, found in self.subdomains.items() if not found.passed]
        return tuple(sorted(failing, key=lambda name: self.subdomains[name].pwin))

    @property
    def has_hidden_loss(self) -> bool:
        """Whether it was shown to lose on a total or a slice, which its means do not tell."""
        return any(one.status == "lost" and one.blocked_by in (TOTAL, SLICE) for one in self.subdomains.values())

    @property
    def blind_spot(self) -> float:
        """A fault that strikes a smaller share of some subdomain's cases than this could well have been missed.

        It is the share at which the smallest sample shows no fault one time in twenty.
        """
        return unseen_share(min((found.n for found in self.subdomains.values()), default=0), 0.05)

    def to_dict(self) -> dict[str, Any]:
        """The verdict as JSON values, without the hypothesis and the single cases."""
        return {
            "accepted": self.accepted,
            "pwin": self.pwin,
            "mean": self.mean,
            "reason": self.reason,
            "supported_tolerance": self.supported_tolerance,
            "blind_spot": self.blind_spot,
            "warnings": list(self.warnings),
            "subdomains": {
                name: attrs.asdict(found, filter=attrs.filters.exclude("improvements"))
                for name, found in self.subdomains.items()
            },
        }


def strongest_proof(verdicts: Iterable[Verdict], subdomain: str, winner: Verdict | None = None) -> Verdict | None:
    """Of the verdicts that prove a candidate in a subdomain, the winner's, or else that of the largest gain."""
    proofs = [one for one in verdicts if subdomain in one.subdomains and one.subdomains[subdomain].proven]
    return max(proofs, key=lambda one: (one is winner, one.subdomains[subdomain].mean), default=None)

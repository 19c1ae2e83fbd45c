"""What the gate is given for one attempt, and what it gives back."""

from collections.abc import Mapping, Sequence

import attrs

from learnkit.engine.store.record import Entry
from learnkit.evaluation import SubdomainVerdict, Verdict
from learnkit.problem.cases import FreshCases


@attrs.frozen(kw_only=True)
class Terms:
    """The terms of one attempt at the gate.

    Attributes:
        fresh: the cases that it may use, in each subdomain that it tests.
        earlier: what stands for the other subdomains.
        champions: by subdomain, the champion that a finalist must beat to take its place.
        known_better: whether the finalist has already been shown to be better somewhere.
    """

    fresh: Mapping[str, FreshCases]
    earlier: Mapping[str, SubdomainVerdict]
    champions: Mapping[str, Entry]
    known_better: bool = False


@attrs.frozen(kw_only=True)
class Ruling:
    """The verdicts of one attempt. The two lists are the same while no winner stands.

    Attributes:
        against_baseline: each finalist's, against the stage's hypothesis to beat.
        against_incumbent: each finalist's, against the problem's incumbent.
        winner: that of the finalist who passed both, against the problem's incumbent.
    """

    against_baseline: Sequence[Verdict] = ()
    against_incumbent: Sequence[Verdict] = ()
    winner: Verdict | None = None

    @property
    def deciding(self) -> list[Verdict]:
        """For each finalist, the verdict that decided."""
        return [_deciding(*pair) for pair in zip(self.against_baseline, self.against_incumbent, strict=True)]


def _deciding(against_baseline: Verdict, against_incumbent: Verdict) -> Verdict:
    if against_baseline.accepted and not against_incumbent.accepted:
        reason = f"It beat the standing incumbent, but not the first. {against_incumbent.reason}"
        return attrs.evolve(against_incumbent, reason=reason)
    return against_baseline

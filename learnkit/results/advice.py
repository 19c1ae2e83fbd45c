"""The cheapest way from a near miss to a verdict."""

import math
from collections.abc import Mapping

import attrs

from learnkit.engine.store.record import unsettled
from learnkit.evaluation import Verdict


@attrs.frozen(kw_only=True)
class Retest:
    """What a retest of a near miss would take, to pass four times in five if its means are true.

    Attributes:
        cases: the fresh sample, in each subdomain where it looks better and is not proven.
        to_add: how many of those the subdomain lacks.
        evaluations: the runs of the near miss and of the incumbent on them.
        no_gain: the subdomains where it does not look better, so that a retest can only prove it in the others.
    """

    cases: dict[str, int]
    to_add: dict[str, int]
    evaluations: int
    no_gain: list[str]


def retest(miss: Verdict, unspent: Mapping[str, int] | None, repeats: int, share: float) -> Retest | None:
    """None if no number of cases would add a proof. `unspent` counts the confirmation cases that each list has left.

    `share` is the part of added cases that would go to confirmation.
    """
    wanted = {name: found.retest_cases for name, found in unsettled(miss).items()}
    cases = {name: count for name, count in wanted.items() if count}
    if not cases:
        return None
    lacking = {name: count - (unspent or {}).get(name, math.inf) for name, count in cases.items()}
    to_add = {name: math.ceil(count / share) for name, count in lacking.items() if count > 0}
    no_gain = [name for name in wanted if name not in cases]
    return Retest(cases=cases, to_add=to_add, evaluations=2 * repeats * sum(cases.values()), no_gain=no_gain)

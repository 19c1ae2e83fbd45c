"""Picking the best of a few hypotheses: more cases go to those still in doubt.

This ranks by merit in the course of a search; `playoff` ends one, and goes by the odds at the gate.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from learnkit import Case, Lab, Scores

from .pairs import error_of_mean, paired_differences, row_cost, standard_error

_DOUBT = 2.5
"""A hypothesis is out when it trails by this many standard errors."""


def best_first(
    lab: Lab, rivals: Iterable[Any], budget: float, cases: int, price: Callable[[Any], float] = lambda _: 0.0
) -> list[Any]:
    """Rank the rivals within about `budget` evaluations, starting with so many `cases` of each subdomain.

    `price` handicaps a hypothesis by a share of its merit. Among equals the earlier wins.
    """
    alive = list({id(rival): rival for rival in rivals}.values())
    out: list[Any] = []
    seen: dict[tuple[str, Any], Case] = {}
    while len(alive) > 1:
        cost = row_cost(lab) * (len(alive) + 1)
        count = min(cases, int(min(budget / min(len(alive) - 1, 2), lab.remaining) / cost))
        fresh = {(case.subdomain, case.id): case for case in lab.cases(max(count, 0 if seen else 1))}
        if fresh.keys() <= seen.keys():
            break
        seen |= fresh
        scores = lab.test(alive, seen.values())
        budget, cases = budget - count * cost, len(seen) // len(lab.subdomains)
        worth = {id(rival): _priced(scores.merit(rival), price(rival)) for rival in alive}
        alive.sort(key=lambda rival: -worth[id(rival)])
        most = max(2, math.ceil(len(alive) / 2)) if cases * cost > budget / 3 else len(alive)
        leader = alive[0]
        close = [h for h in alive[1:most] if worth[id(leader)] - worth[id(h)] < _DOUBT * _error(scores, leader, h)]
        kept = {id(rival) for rival in (leader, *close)}
        alive, out = [leader, *close], [rival for rival in alive if id(rival) not in kept] + out
    return alive + out


def clearly_better(lab: Lab, challenger: Any, holder: Any, cases: int) -> bool:
    """Whether the challenger leads by two standard errors, on up to so many fresh cases of each subdomain."""
    scores = lab.test([challenger, holder], lab.cases(min(cases, lab.remaining // (3 * row_cost(lab)))))
    return scores.merit(challenger) > scores.merit(holder) + 2 * _error(scores, challenger, holder)


def _priced(merit: float, price: float) -> float:
    return merit - price * abs(merit) if math.isfinite(merit) else merit


def _error(scores: Scores, leader: Any, rival: Any) -> float:
    """The standard error of the difference in merit; infinite while there are too few cases to say."""
    if scores.failed(leader) or scores.failed(rival):
        return 0.0
    differences = [each for each in paired_differences(scores, leader, rival) if len(each) > 1]
    total = sum(map(len, differences))
    if total < 8 or (total < 32 and not any(map(np.any, differences))):
        return math.inf
    with np.errstate(all="ignore"):
        penalized = any(scores.merit(one) < scores.mean(one) for one in (leader, rival))
        return error_of_mean(differences) + penalized * Scores.SHORTFALL_WEIGHT * max(map(standard_error, differences))

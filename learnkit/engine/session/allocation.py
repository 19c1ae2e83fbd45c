"""How cases and evaluations are divided: between the search and the gate, and among the gate's looks.

Nothing here can raise the risk, since all of it is settled before the gate sees a result.
"""

import math
from collections.abc import Mapping

import attrs
import numpy as np

from learnkit.evaluation.gate import Gate, fewest_cases, sets_holdout
from learnkit.evaluation.looks import FIRST_LOOK, MOST_CASES, THOROUGH, Look, plan_looks
from learnkit.evaluation.power import Outlook
from learnkit.evaluation.rules import rule_of

GATE_SHARE = 0.3
_MOST_GATE_SHARE = 0.5  # A small budget gives the gate up to this, so that it can pay for one useful look.
_USEFUL_LOOK = 20  # With fewer cases than this, only a very large gain can be shown.
_LEAST_LOOK = 30  # A search that is sure of its gain still leaves the gate so many cases a subdomain.
_SMALL_HOLDOUT = 2 / 3
_MOST_FINALISTS = 3
_PILOT = 12
_USUAL_CASES = 192  # What a subdomain in doubt should get, if the others leave enough.
_MOST_USEFUL_CASES = 8 * _USUAL_CASES  # Enough to show a gain on a few cases in a hundred.

Sizes = Mapping[str, float]
"""The number of fresh confirmation cases in each subdomain; infinite for a function."""


@attrs.frozen(kw_only=True)
class Schedule:
    """The gate's plan for one subdomain. The `pilot`'s cases only tell the guard how large improvements get."""

    pilot: int
    looks: list[Look]
    most: int


def default_budget(subdomains: int, repeats: int) -> int:
    return 750 * max(subdomains, 4) * repeats


def confirmation_cases(gate: Gate, size: int, pairs: float) -> int:
    """How many of a list's cases to keep from the search, if the whole budget buys so many `pairs` in a subdomain."""
    if gate.fresh_seeds:
        return 0
    wanted = gate.holdout * size
    if not sets_holdout(gate):  # A short list gives the gate more, as far as the budget lets it use them.
        wanted = max(wanted, min(_SMALL_HOLDOUT * size, 2 * _USEFUL_LOOK, _MOST_GATE_SHARE * pairs))
    return min(max(round(wanted), fewest_cases(gate)), size - 1)


def least_for_search(subdomains: int, repeats: int) -> int:
    """One candidate and the incumbent, on one case of each subdomain."""
    return 2 * subdomains * repeats


def least_for_gate(gate: Gate, subdomains: int, repeats: int, finalists: int = 1) -> int:
    return fewest_cases(gate) * subdomains * (finalists + 1) * repeats


def most_for_gate(gate: Gate, sizes: Sizes, repeats: int, entrants: int = _MOST_FINALISTS + 1) -> int:
    """What the gate could put to good use for so many hypotheses, the incumbent among them."""
    cases = gate.max_cases or max(_MOST_USEFUL_CASES, fewest_cases(gate))
    return int(sum(min(size, cases) for size in sizes.values())) * entrants * repeats


def reserve(gate: Gate, sizes: Sizes, repeats: int, evaluations: float) -> int:
    """What a search must leave to the gate, out of so many evaluations."""
    one_look = min(2 * _useful_look(gate, sizes) * repeats, _MOST_GATE_SHARE * evaluations)
    return int(min(max(GATE_SHARE * evaluations, one_look), most_for_gate(gate, sizes, repeats)))


def least_reserve(usual: int, evaluations: float, subdomains: int, repeats: int) -> int:
    """What a search leaves of the `usual` reserve however clear its gain, since rare failures need many cases."""
    row = 2 * subdomains * repeats  # One finalist and the incumbent run on one case of each subdomain.
    one_look = min(_LEAST_LOOK * row, GATE_SHARE * evaluations)
    return int(min(max(usual // 4, one_look), THOROUGH * row))


def finalists(gate: Gate, sizes: Sizes, repeats: int, evaluations: float) -> int:
    """Up to three, as long as each of them and the incumbent can have a useful look."""
    return int(min(max(evaluations / (_useful_look(gate, sizes) * repeats) - 1, 1), _MOST_FINALISTS))


def schedules(gate: Gate, sizes: Sizes, runs: float, entrants: int, *, unseen: bool = False) -> dict[str, Schedule]:
    """The plan for `entrants` hypotheses, the incumbent among them, that can make so many `runs` of a case in all.

    Where there is enough for several looks, the plan counts on most subdomains being won early, and gives each more
    cases than all could have. A pilot is run only for finalists that are `unseen` so far, and only in a large sample.
    """
    fewest, count, sequential = fewest_cases(gate), len(sizes), rule_of(gate).sequential
    limits = {name: min(size, gate.max_cases or max(MOST_CASES, fewest)) for name, size in sizes.items()}
    if runs == math.inf and not gate.max_cases:
        limits |= {name: max(THOROUGH, fewest) for name, size in sizes.items() if size == math.inf}
    even = _even_share(list(limits.values()), runs / entrants)
    pilots = {
        name: _PILOT if unseen and sequential and min(size, even) >= max(10 * _PILOT, _PILOT + fewest) else 0
        for name, size in sizes.items()
    }
    affordable, even = even == math.inf, even - max(pilots.values())
    wanted = even
    if sequential and 2 * FIRST_LOOK <= even < math.inf:
        spare = even * count * entrants / 2 - fewest * (count - 1)  # Were one finalist and one subdomain left.
        wanted = max(even * min(count, 4), min(_USUAL_CASES, spare))
    plans = {}
    for name, limit in limits.items():
        most = int(min(limit, sizes[name] - pilots[name]))
        cases = int(min(max(wanted, fewest), most))
        looks = plan_looks(gate, cases, affordable=affordable or cases <= even)
        plans[name] = Schedule(pilot=pilots[name], looks=looks, most=most)
    return plans


def outlook(gate: Gate, sizes: Sizes, runs: float, finalists: int, rounds: int) -> Outlook:
    """What the plan means for a subdomain in doubt, when most of the others are won early."""
    plans = schedules(gate, sizes, runs, finalists + 1).values()
    reach = runs / (finalists + 1) / (1 + (len(sizes) - 1) / 4)
    cases = [max(min(plan.looks[-1].cases, reach), fewest_cases(gate)) for plan in plans]
    # The last look that can be paid for takes the shares of those after it.
    shares = [
        sum(look.share for look in plan.looks if look.cases >= n or look.last)
        for plan, n in zip(plans, cases, strict=True)
    ]
    rule = rule_of(gate)
    return Outlook(cases=np.array(cases), level=rule.level(finalists * rounds) * min(shares), rule=rule)


def _useful_look(gate: Gate, sizes: Sizes) -> float:
    """The cases of one useful look, in all subdomains together."""
    cases = min(max(_USEFUL_LOOK, fewest_cases(gate)), gate.max_cases or math.inf)
    return max(sum(min(size, cases) for size in sizes.values()), 1)


def _even_share(limits: list[float], total: float) -> float:
    """The most that each can have of a total, when some cannot use that much; infinite if none can."""
    for rank, limit in enumerate(sorted(limits)):
        if limit * (len(limits) - rank) > total:
            return total / (len(limits) - rank)
        total -= limit
    return math.inf

"""A verdict's reason and its guarantee, in words."""

import math
from collections.abc import Mapping

from learnkit.display.units import Units
from learnkit.evaluation.normalization import Measure
from learnkit.evaluation.statistics import round_up, unseen_share
from learnkit.evaluation.verdict import SLICE, TOTAL, SubdomainVerdict
from learnkit.phrases import enumeration

_MOST_NAMED = 6
_CLEAR_WIN = 0.95  # Under this Pwin, ignoring the total is unlikely to help.
_LARGEST_PERCENTAGE = 3.0  # A loss by a larger factor is given as that factor.
_LARGEST_FACTOR = 1000.0  # A guarantee names no larger loss than this, unless it has seen one.


def reason(
    found: Mapping[str, SubdomainVerdict],
    measure: Measure,
    tolerance: float,
    failures: Mapping[str, str],
    *,
    accepted: bool,
) -> str:
    """Why a candidate passed or did not."""
    for name, detail in failures.items():
        return f"It failed on a case of {name}: {detail}"
    if accepted:
        if tied := [name for name, one in found.items() if one.status == "no worse"]:
            return f"It is no more than {size(tolerance, measure)} worse in {enumeration(tied)}, and won elsewhere."
        return "It won in every subdomain."
    clauses = []
    for status, words in (("lost", "lost in"), ("undecided", "is undecided in")):
        blocked = {name: one.blocked_by for name, one in found.items() if one.status == status and one.n}
        if names := [f"{name} (on {obstacle})" if obstacle else name for name, obstacle in blocked.items()]:
            clauses.append(f"{words} {enumeration(names)}")
    if untested := [name for name, one in found.items() if not one.n]:
        clauses.append(f"has no result in {enumeration(untested)}")
    if not clauses:
        return f"It is nowhere more than {size(tolerance, measure)} worse, but was not shown to be better anywhere."
    return " ".join([f"It {', and '.join(clauses)}.", *vetoes(found, measure)])


def vetoes(found: Mapping[str, SubdomainVerdict], measure: Measure) -> list[str]:
    """Sentences on the totals that got worse, and on the slices in which a loss hides."""
    sentences = []
    raised = {name: one.totals for name, one in found.items() if one.blocked_by == TOTAL and one.totals}
    if raised:
        changes = [f"by {change(*totals)}{_place(name, found)}" for name, totals in raised.items()]
        sentences.append(f"The total {'fell' if measure.maximize else 'rose'} {enumeration(changes)}.")
    if raised and all(one.passed or (name in raised and one.pwin > _CLEAR_WIN) for name, one in found.items()):
        sentences.append("If only the typical case matters to you, use Gate(totals=False) or --no-totals.")
    slices = [(name, one.slice) for name, one in found.items() if one.blocked_by == SLICE and one.slice]
    for name, part in slices[:_MOST_NAMED]:
        cases = f"{part.share:.0%} of the cases{_place(name, found)}"
        sentences.append(f"It is {size(-part.mean, measure)} worse where {part.condition} ({cases}).")
    return sentences


def guarantee(subdomains: Mapping[str, SubdomainVerdict], measure: Measure, tolerance: float) -> str:
    """What the proofs among these findings promise, whatever the noise. It is empty if there are none."""
    proofs = {name: one for name, one in subdomains.items() if one.proven}
    if not proofs:
        return ""
    shares = [one.loss_share for one in proofs.values() if one.loss_share is not None]
    if len(shares) < len(proofs):  # Neither the fixed Δ nor the gate of an older journal makes such a promise.
        share = unseen_share(min(one.n for one in proofs.values()), 0.05)
        return f"A fault that strikes under {_frequency(share)} could have been missed."
    all_won = all(one.status == "won" for one in proofs.values())
    claim = "better" if all_won else f"at most {size(tolerance, measure)} worse"
    start = f"Guarantee for any noise: {claim} on average in {enumeration(proofs)}"
    if not any(shares):
        return f"{start}."
    limits = _limits({name: one for name, one in proofs.items() if one.loss_share}, measure)
    return f"{start}, apart from losses beyond {limits}, which strike under {_frequency(max(shares))}."


def size(loss: float, measure: Measure) -> str:
    """A loss in units of improvement, as a percentage or in the results' own units."""
    return Units(measure.normalization, measure.maximize).size(-loss)


def change(new: float, old: float) -> str:
    """The size of a change: in percent, unless the old value is not above zero."""
    if old <= 0:
        return f"{abs(new - old):.4g}"
    percent = abs(100 * (new / old - 1))
    return f"{percent:.0f}%" if percent >= 10 else f"{percent:.2g}%"


def _place(name: str, found: Mapping[str, SubdomainVerdict]) -> str:
    return f" in {name}" if len(found) > 1 else ""


def _limits(proofs: Mapping[str, SubdomainVerdict], measure: Measure) -> str:
    """The guarantee holds for any limit from a subdomain's worst case to its `loss_limit`, so one may serve all."""
    limits = {name: one.loss_limit or 0.0 for name, one in proofs.items()}
    worsts = {name: -min(one.improvements, default=0.0) for name, one in proofs.items()}
    least, most = min(limits.values()), max(limits.values())
    if least >= max(worsts.values()):
        return _limit(least, max(worsts.values()), measure)
    if len(limits) > _MOST_NAMED:
        return f"each subdomain's loss_limit ({_limit(least, least, measure)} to {_limit(most, most, measure)})"
    return enumeration(f"{_limit(limits[name], worsts[name], measure)} in {name}" for name in proofs)


def _limit(loss: float, worst: float, measure: Measure) -> str:
    """Rounded up, so that the worst case seen is never beyond it."""
    if not measure.is_ratio:
        return f"{round_up(loss, 3):g}" if loss > 0 else "0"
    units = Units(measure.normalization, measure.maximize)
    speedup = max(units.speedup(-loss), min(units.speedup(-worst), 1 / _LARGEST_FACTOR), 1e-300)
    if 1 / speedup > _LARGEST_PERCENTAGE:
        return f"a factor of {round_up(1 / speedup):,g}"
    percent = 100 * (1 - speedup if measure.maximize else 1 / speedup - 1)
    return f"{math.ceil(percent) if percent >= 10 else round_up(percent):g}%" if percent > 0 else "0%"


def _frequency(share: float) -> str:
    return f"1 case in {math.floor(1 / share):,}" if share <= 0.5 else f"{math.ceil(100 * share)}% of cases"

"""The reason for a candidate's verdict, and the remarks on it, in plain words."""

from collections.abc import Container, Iterator, Mapping, Sized
from typing import Literal

import numpy as np

from learnkit.comparison.grid import Grid
from learnkit.comparison.pairs import Gaps
from learnkit.evaluation import Gate, Verdict, pwin
from learnkit.evaluation.gate import fewest_cases
from learnkit.evaluation.normalization import Measure
from learnkit.evaluation.verdict import SLICE, TOTAL
from learnkit.evaluation.wording import size
from learnkit.formats.results import State
from learnkit.formats.results.units import parse_unit
from learnkit.phrases import listing

Kind = Literal["better everywhere", "better somewhere", "trade-off", "worse", "undecided"]
_OUTLIER = 3.0  # A gain is an outlier if it is this many times the next largest.
_CLEAR_FACTOR = 1.1
_MOST_SUBDOMAINS_NAMED = 100


def _with_status(verdict: Verdict, status: str) -> str:
    return listing((key for key, found in verdict.subdomains.items() if found.status == status), 5)


def describe(
    verdict: Verdict, grid: Grid, gate: Gate, measure: Measure, gaps: Gaps, *, partial: bool
) -> tuple[Kind, str]:
    name, baseline, several = verdict.hypothesis, grid.hypotheses[0], len(verdict.subdomains) > 1
    won, lost, unsure = (_with_status(verdict, status) for status in ("won", "lost", "undecided"))
    margin = f"nowhere more than {size(gate.tolerance, measure)} worse"
    if gaps.failed.any():
        words = f"{name} failed on {grid.case_names(gaps.failed)}, where {baseline} did not"
        return ("trade-off", f"{words}. It is a trade-off: it won in {won}.") if won else ("worse", f"{words}.")
    if verdict.accepted and not _with_status(verdict, "no worse"):
        where = "every subdomain" if several else "the only subdomain"
        return "better everywhere", f"{name} is better everywhere: it beat {baseline} in {where}."
    if verdict.accepted:
        return "better somewhere", f"{name} is better somewhere and {margin}: it beat {baseline} in {won}."
    if won and lost:
        return "trade-off", f"{name} is a trade-off: it beat {baseline} in {won}, and lost in {lost}."
    vetoed = [found for found in verdict.subdomains.values() if found.blocked_by in (TOTAL, SLICE) and found.mean > 0]
    if vetoed and len(vetoed) == len(verdict.blockers):
        return "trade-off", f"{name} is a trade-off: it is better than {baseline} on average, but some cases lose."
    if lost:
        where = f": it lost in {lost}, and won nowhere" if several else ""
        return "worse", f"{name} is worse than {baseline}{where}."
    if not any(found.n for found in verdict.subdomains.values()):
        why = f"no case has a result for both it and {baseline}"
    elif gaps.unmatched.any() and not partial:
        why = "some cases have a result for only one of the two, and nothing is accepted on a partial set"
    elif not any(any(found.improvements) for found in verdict.subdomains.values()):
        why = f"it is a tie with {baseline} on every case"
    elif all(found.n < fewest_cases(gate) for found in verdict.subdomains.values()):
        why = "there are too few cases to judge"
    elif won:
        why = f"it beat {baseline} in {won}, but was not shown to in {unsure}"
    elif unsure:
        why = f"these cases show it neither better nor worse than {baseline}"
    else:
        why = f"it is {margin}, but was not shown to beat {baseline} anywhere"
    return "undecided", f"{name} is undecided: {why}."


def doubt(verdict: Verdict, baseline: str, samples: Mapping[str, np.ndarray], factors: Mapping[str, float]) -> str:
    """The plain words for a candidate that passed although it is typically worse, or nothing for any other."""
    carried = [key for key in _skewed(verdict, factors) if verdict.subdomains[key].status == "won"]
    if not verdict.accepted or not carried:
        return ""
    worst = min(carried, key=factors.__getitem__)
    return (
        f"{verdict.hypothesis} passed the gate, but a few extreme cases decide{_among(carried, samples)}. "
        f"It is {1 / factors[worst]:.4g}× worse than {baseline} by the geometric mean{_among([worst], samples)}, and "
        f"worse on {(samples[worst] < 0).sum():,} of {samples[worst].size:,} cases. "
        "Check with --normalization log before you rely on it."
    )


def times_as_long(grid: Grid, name: str, factors: Mapping[str, float]) -> Iterator[str]:
    """For times, the ratio that people quote."""
    if grid.unit is not None and parse_unit(grid.unit).base == "s" and not grid.maximize.any():
        for factor in factors.values():
            yield f"{name} takes {1 / factor:.4g} times as long as {grid.hypotheses[0]}."


def left_out(grid: Grid, name: str, judged: Container[str]) -> Iterator[str]:
    new, old, baseline = grid.states[grid.hypotheses.index(name)], grid.states[0], grid.hypotheses[0]
    for state in (State.MISSING, State.SKIPPED, State.FAILED):
        both = (new == state) & (old == state)
        for who, cases in (("both", both), (name, (new == state) & ~both), (baseline, (old == state) & ~both)):
            if cases.any():
                yield f"Not compared, {state.name.lower()} for {who}: {grid.case_names(cases)}."
    if empty := [key for key, _ in grid.subdomains.groups() if key not in judged]:
        yield f"Not judged, with no case to compare: {listing(empty, _MOST_SUBDOMAINS_NAMED)}."


def advice(verdict: Verdict, gate: Gate) -> Iterator[str]:
    least = fewest_cases(gate)
    unsettled = {key: found.n for key, found in verdict.subdomains.items() if found.status != "lost"}
    if small := [f"{key} ({count})" for key, count in unsettled.items() if count < least]:
        remedy = "Add cases, or merge subdomains" if len(verdict.subdomains) > 1 else "Add cases"
        yield (
            f"Too small to judge, with under {least} cases: {listing(small, _MOST_SUBDOMAINS_NAMED)}. "
            f"{remedy}; repetitions of a case count as one."
        )
    if (tolerance := verdict.supported_tolerance) and _with_status(verdict, "lost"):
        yield f"If you can bear such losses, --tolerance {tolerance:g} would accept it."
    elif tolerance:
        yield f"It is better somewhere, and any loss is limited: --tolerance {tolerance:g} would accept it."


def extremes(
    verdict: Verdict, gate: Gate, normalization: str, samples: Mapping[str, np.ndarray], factors: Mapping[str, float]
) -> Iterator[str]:
    """Where a few cases outweigh the rest. A win that rests on them is told by `doubt` instead."""
    found = verdict.subdomains
    if skewed := [key for key in _skewed(verdict, factors) if not (verdict.accepted and found[key].status == "won")]:
        yield (
            f"Beware: the mean improvement and the geometric mean point opposite ways{_among(skewed, samples)}, "
            "so a few extreme cases decide. Check with --normalization log."
        )
    undecided = [key for key in factors if found[key].status == "undecided" and found[key].n >= fewest_cases(gate)]
    if spread := [key for key in undecided if _has_outlier(samples[key])]:
        remedy = (
            "More cases would settle it." if normalization == "log" else "--normalization log gives it less weight."
        )
        yield f"One large gain widened the spread{_among(spread, samples)}, which lowers Pwin. {remedy}"


def remedies(gaps: Gaps, *, partial: bool) -> Iterator[str]:
    if gaps.unmatched.any() and not partial:
        yield "To judge only the cases that both have, use --partial."
    if gaps.failed.any():
        yield "To score failed runs, use --penalty or --cutoff."


def _among(some: list[str], subdomains: Sized) -> str:
    return f" in {listing(some)}" if len(subdomains) > 1 else ""


def _skewed(verdict: Verdict, factors: Mapping[str, float]) -> list[str]:
    """The subdomains whose mean improvement and factor point opposite ways, where that matters."""
    return [
        key
        for key, factor in factors.items()
        if verdict.subdomains[key].mean * (factor - 1) < 0
        and (verdict.subdomains[key].status in ("won", "lost") or max(factor, 1 / factor) > _CLEAR_FACTOR)
    ]


def _has_outlier(sample: np.ndarray) -> bool:
    """Whether a win would be surer if the largest gain were only as large as the next."""
    second, first = np.partition(sample, -2)[-2:]
    return bool(first > _OUTLIER * second > 0) and pwin(np.minimum(sample, second)) > pwin(sample)

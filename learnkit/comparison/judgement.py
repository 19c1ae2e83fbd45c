"""One candidate against the baseline: the gate's verdict, what the gaps in the data do to it, and plain words."""

from collections.abc import Container, Iterator, Mapping, Sequence, Sized
from typing import Literal

import attrs
import numpy as np

from learnkit.comparison.grid import Grid
from learnkit.comparison.pairs import candidate_improvements, improvements_over, not_positive
from learnkit.engine.confirmation.slices import find_slice
from learnkit.errors import LearnkitError
from learnkit.evaluation import Gate, Verdict, pwin
from learnkit.evaluation.gate import fewest_cases
from learnkit.evaluation.objective import PairedResults
from learnkit.evaluation.trial import Trial
from learnkit.evaluation.verdict import SLICE, TOTAL
from learnkit.evaluation.wording import size, vetoes
from learnkit.formats.results import State
from learnkit.formats.results.units import parse_unit
from learnkit.phrases import listing
from learnkit.problem.features import FeatureTable

Kind = Literal["better everywhere", "better somewhere", "trade-off", "worse", "undecided"]
_OUTLIER = 3.0  # A gain is an outlier if it is this many times the next largest.
_CLEAR_FACTOR = 1.1
_HUGE_GAIN = 100.0
_LARGEST_LOG = 700  # Its exponential is still a float.
_MOST_SUBDOMAINS_NAMED = 100


@attrs.frozen(kw_only=True)
class Judgement(Verdict):
    """A verdict whose `hypothesis` is the candidate's name and whose `reason` is in plain words.

    Attributes:
        kind: "better everywhere", "better somewhere", "trade-off", "worse" or "undecided".
        factors: by subdomain, how many times better it is: the geometric mean, under 1 if worse. Absent where results
            are not above zero.
        doubtful: it passed, but where the factor says that it is worse: a few extreme cases carried the mean.
        remarks: its size in familiar terms, the cases left out, and what would change the verdict.
    """

    kind: Kind
    factors: Mapping[str, float]
    doubtful: bool
    remarks: tuple[str, ...]


@attrs.frozen(kw_only=True, eq=False)
class _Gaps:
    """Masks of the cases that only one of the two has a result for."""

    failed: np.ndarray
    unmatched: np.ndarray


def judge_candidate(
    grid: Grid, name: str, gate: Gate, normalization: str, features: FeatureTable | None, *, partial: bool
) -> Judgement:
    """The gate's one look at all of a candidate's cases, with the risk divided among the grid's candidates."""
    improvements, objective = candidate_improvements(grid, name, normalization), grid.objective(normalization)
    compared, gaps = ~np.isnan(improvements), _gaps(grid, name)
    blocking = gaps.failed if partial else gaps.failed | gaps.unmatched
    groups = {key: cases for key, cases in grid.subdomains.groups() if (compared | blocking)[cases].any()}
    used = {key: cases[compared[cases]] for key, cases in groups.items()}
    samples = {key: improvements[cases] for key, cases in used.items()}
    verdict = Verdict(hypothesis=name, reason="")
    if samples:
        trial = Trial(gate, samples, objective=objective, rivals=len(grid.hypotheses) - 1)
        trial.look_once(samples, _paired_results(grid, name, used))
        for key, cases in groups.items():
            if gaps.failed[cases].any():
                trial.fail(key, "the run failed")
        if features:
            trial.look_for_slices(lambda key, *terms: find_slice(features.take(used[key]), samples[key], *terms))
        verdict = _without_proof(trial.verdict(name), [key for key, cases in groups.items() if blocking[cases].any()])
    factors = _factors(grid, name, groups)
    kind, reason = _describe(verdict, grid, size(gate.tolerance, objective.measure), gate, gaps, partial=partial)
    reason = " ".join([reason, *vetoes(verdict.subdomains, objective.measure)])
    remarks = [
        *_times_as_long(grid, name, factors if len(groups) == 1 else {}),
        *_left_out(grid, name, groups),
        *_advice(verdict, gate),
        *_extremes(verdict, gate, normalization, samples, factors),
    ]
    if (blocking & ~gaps.failed).any():
        remarks.append("To judge only the cases that both have, use --partial.")
    if gaps.failed.any():
        remarks.append("To score failed runs, use --penalty or --cutoff.")
    if doubt := _doubt(verdict, grid.hypotheses[0], samples, factors):
        reason = doubt
    fields = attrs.asdict(attrs.evolve(verdict, reason=reason), recurse=False)
    return Judgement(**fields, kind=kind, factors=factors, remarks=tuple(remarks), doubtful=bool(doubt))


def _gaps(grid: Grid, name: str) -> _Gaps:
    """A case on which the baseline failed is no fault of the candidate's, and no evidence for it."""
    new, old = grid.states[grid.hypotheses.index(name)], grid.states[0]
    if len(grid.hypotheses) == 2 and ((new == State.MISSING) | (old == State.MISSING)).all():
        theirs, ours = (grid.case_names(states != State.MISSING) or "none" for states in (old, new))
        raise LearnkitError(
            f"{name} and {grid.hypotheses[0]} have no case in common: {name} has {ours}; {grid.hypotheses[0]} has "
            f"{theirs}. Give the cases the same names, or say what names them with --case."
        )
    absent_new, absent_old = (np.isin(states, (State.MISSING, State.SKIPPED)) for states in (new, old))
    return _Gaps(
        failed=(new == State.FAILED) & (old == State.OK),
        unmatched=(absent_new & (old == State.OK)) | (absent_old & (new == State.OK)),
    )


def _without_proof(verdict: Verdict, incomplete: Sequence[str]) -> Verdict:
    """Nothing is proven on a part of a subdomain's cases, since the others may be those on which it loses."""
    if not incomplete:
        return verdict
    unproven = {key: attrs.evolve(verdict.subdomains[key], proven=False) for key in incomplete}
    subdomains = {**verdict.subdomains, **unproven}
    return attrs.evolve(verdict, accepted=False, supported_tolerance=None, subdomains=subdomains)


def _paired_results(grid: Grid, name: str, used: Mapping[str, np.ndarray]) -> dict[str, PairedResults]:
    """For the subdomains whose results can be added up: those with one unit, and the objective's direction."""
    new, old, maximize = grid.values[grid.hypotheses.index(name)], grid.values[0], grid.maximize.all()
    return {
        key: PairedResults(new[cases], old[cases])
        for key, cases in used.items()
        if cases.size and np.ptp(grid.units.codes[cases]) == 0 and (grid.maximize[cases] == maximize).all()
    }


def _factors(grid: Grid, name: str, groups: Mapping[str, np.ndarray]) -> dict[str, float]:
    new, old = grid.values[grid.hypotheses.index(name)], grid.values[0]
    unusable = not_positive(new, old)
    logs = improvements_over(grid, np.where(unusable, np.nan, new), old, "log")
    usable = {key: logs[cases] for key, cases in groups.items() if not unusable[cases].any()}
    return {
        key: float(np.exp(np.clip(np.nanmean(part), -_LARGEST_LOG, _LARGEST_LOG)))
        for key, part in usable.items()
        if not np.isnan(part).all()
    }


def _with_status(verdict: Verdict, status: str) -> str:
    return listing((key for key, found in verdict.subdomains.items() if found.status == status), 5)


def _describe(
    verdict: Verdict, grid: Grid, tolerance: str, gate: Gate, gaps: _Gaps, *, partial: bool
) -> tuple[Kind, str]:
    name, baseline, several = verdict.hypothesis, grid.hypotheses[0], len(verdict.subdomains) > 1
    won, lost, unsure = (_with_status(verdict, status) for status in ("won", "lost", "undecided"))
    margin = f"nowhere more than {tolerance} worse"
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


def _doubt(verdict: Verdict, baseline: str, samples: Mapping[str, np.ndarray], factors: Mapping[str, float]) -> str:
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


def _times_as_long(grid: Grid, name: str, factors: Mapping[str, float]) -> Iterator[str]:
    """For times, the ratio that people quote."""
    if grid.unit is not None and parse_unit(grid.unit).base == "s" and not grid.maximize.any():
        for factor in factors.values():
            yield f"{name} takes {1 / factor:.4g} times as long as {grid.hypotheses[0]}."


def _left_out(grid: Grid, name: str, judged: Container[str]) -> Iterator[str]:
    new, old, baseline = grid.states[grid.hypotheses.index(name)], grid.states[0], grid.hypotheses[0]
    for state in (State.MISSING, State.SKIPPED, State.FAILED):
        both = (new == state) & (old == state)
        for who, cases in (("both", both), (name, (new == state) & ~both), (baseline, (old == state) & ~both)):
            if cases.any():
                yield f"Not compared, {state.name.lower()} for {who}: {grid.case_names(cases)}."
    if empty := [key for key, _ in grid.subdomains.groups() if key not in judged]:
        yield f"Not judged, with no case to compare: {listing(empty, _MOST_SUBDOMAINS_NAMED)}."


def _advice(verdict: Verdict, gate: Gate) -> Iterator[str]:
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


def _extremes(
    verdict: Verdict, gate: Gate, normalization: str, samples: Mapping[str, np.ndarray], factors: Mapping[str, float]
) -> Iterator[str]:
    """Where a few cases outweigh the rest. A win that rests on them is told by `_doubt` instead."""
    found = verdict.subdomains
    if skewed := [key for key in _skewed(verdict, factors) if not (verdict.accepted and found[key].status == "won")]:
        yield (
            f"Beware: the mean improvement and the factor point opposite ways{_among(skewed, samples)}, "
            "so a few extreme cases decide. Check with --normalization log."
        )
    undecided = [key for key in factors if found[key].status == "undecided" and found[key].n >= fewest_cases(gate)]
    if spread := [key for key in undecided if _has_outlier(samples[key])]:
        remedy = (
            "More cases would settle it." if normalization == "log" else "--normalization log gives it less weight."
        )
        yield f"One large gain widened the spread{_among(spread, samples)}, which lowers Pwin. {remedy}"
    wide = [key for key in undecided if key not in (*skewed, *spread) and np.abs(samples[key]).max() > _HUGE_GAIN]
    if wide and normalization not in ("log", "difference"):
        yield f"Some ratios are over {_HUGE_GAIN:g}{_among(wide, samples)}. --normalization log gives them less weight."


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

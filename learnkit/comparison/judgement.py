"""One candidate against the baseline: the gate's verdict, and what the gaps in the data do to it."""

from collections.abc import Mapping, Sequence

import attrs
import numpy as np

from learnkit.comparison import reasons
from learnkit.comparison.grid import Grid
from learnkit.comparison.pairs import candidate_improvements, gaps_of, improvements_over, not_positive
from learnkit.engine.confirmation.slices import find_slice
from learnkit.evaluation import Gate, Verdict
from learnkit.evaluation.objective import PairedResults
from learnkit.evaluation.trial import Trial
from learnkit.evaluation.wording import vetoes
from learnkit.problem.features import FeatureTable

_LARGEST_LOG = 700  # Its exponential is still a float.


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

    kind: reasons.Kind
    factors: Mapping[str, float]
    doubtful: bool
    remarks: tuple[str, ...]


def judge_candidate(
    grid: Grid, name: str, gate: Gate, normalization: str, features: FeatureTable | None, *, partial: bool
) -> Judgement:
    """The gate's one look at all of a candidate's cases, with the risk divided among the grid's candidates."""
    improvements, objective = candidate_improvements(grid, name, normalization), grid.objective(normalization)
    compared, gaps = ~np.isnan(improvements), gaps_of(grid, name)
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
    kind, reason = reasons.describe(verdict, grid, gate, objective.measure, gaps, partial=partial)
    doubt = reasons.doubt(verdict, grid.hypotheses[0], samples, factors)
    remarks = (
        *reasons.times_as_long(grid, name, factors if len(groups) == 1 else {}),
        *reasons.left_out(grid, name, groups),
        *reasons.advice(verdict, gate),
        *reasons.extremes(verdict, gate, normalization, samples, factors),
        *reasons.remedies(gaps, partial=partial),
    )
    reason = " ".join([doubt or reason, *vetoes(verdict.subdomains, objective.measure)])
    fields = attrs.asdict(attrs.evolve(verdict, reason=reason), recurse=False)
    return Judgement(**fields, kind=kind, factors=factors, remarks=remarks, doubtful=bool(doubt))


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

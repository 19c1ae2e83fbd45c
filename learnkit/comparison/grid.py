"""One result for each hypothesis and case: units made equal, failures scored, repetitions averaged."""

from collections.abc import Sequence

import attrs
import numpy as np

from learnkit.checks import check_flag, check_number, field_check
from learnkit.comparison.merging import MergedRuns
from learnkit.errors import LearnkitError
from learnkit.evaluation.normalization import Measure
from learnkit.evaluation.objective import Objective
from learnkit.formats.names import match_name
from learnkit.formats.results import State
from learnkit.formats.results.runs import Categorical
from learnkit.formats.results.units import parse_unit, penalty_factor
from learnkit.phrases import counted, listing

_MAX_CELLS = 50_000_000
_MAX_SUBDOMAINS = 1000
_MOST_NAMED = 10


@attrs.frozen(kw_only=True)
class ScoringOptions:
    """What the user said about turning runs into results."""

    maximize: bool | None = attrs.field(default=None, validator=field_check(check_flag))
    floor: float | None = attrs.field(default=None, validator=field_check(check_number))
    cutoff: float | None = attrs.field(default=None, validator=field_check(check_number, above=0))
    penalty: float | None = attrs.field(default=None, validator=field_check(check_number))


@attrs.frozen(kw_only=True, eq=False)
class Grid:
    """A row a hypothesis, the baseline first, and a column a case.

    Attributes:
        values: NaN wherever `states` is not OK.
        case_of_row: the case of each merged row; `row_of_case` has one row of each case.
        direction_known: whether the user, the file or the unit said which way is better.
        repeated: whether any result is the mean of several runs.
        floor, ceiling: the least and the greatest result that there can be, if they are known.
    """

    hypotheses: Sequence[str]
    cases: Categorical
    subdomains: Categorical
    values: np.ndarray
    states: np.ndarray
    units: Categorical
    maximize: np.ndarray
    measure: str | None
    case_of_row: np.ndarray
    row_of_case: np.ndarray
    direction_known: bool
    repeated: bool
    floor: float | None
    ceiling: float | None
    notes: Sequence[str]

    @property
    def unit(self) -> str | None:
        """The unit of all results, if they have just one."""
        return self.units.names[0] if len(self.units.names) == 1 else None

    def objective(self, normalization: str) -> Objective:
        """If the cases differ in direction, their improvements read as those of costs."""
        measure = Measure(name=self.measure, maximize=bool(self.maximize.all()), normalization=normalization)
        return Objective(measure, floor=self.floor, ceiling=self.ceiling)

    def case_names(self, chosen: np.ndarray, most: int = _MOST_NAMED) -> str:
        """The cases picked by a mask, for a message."""
        picked = np.flatnonzero(chosen)
        names = [self.cases.names[code] for code in self.cases.codes[picked[:most]]]
        if self.cases.codes.size > len(self.cases.names):  # one name in several subdomains
            names = [
                f"{name} in {self.subdomains.names[self.subdomains.codes[case]]}"
                for name, case in zip(names, picked, strict=False)
            ]
        return ", ".join(names) + (f" and {picked.size - len(names):,} more" if picked.size > len(names) else "")


@attrs.define(kw_only=True, eq=False)
class _Runs:
    """The runs of the chosen hypotheses, from all sources."""

    hypotheses: np.ndarray
    rows: np.ndarray
    values: np.ndarray
    states: np.ndarray
    units: Categorical


def build_grid(merged: MergedRuns, subdomains: Categorical, hypotheses: Sequence[str], scoring: ScoringOptions) -> Grid:
    """The results of `hypotheses`, the baseline first. `subdomains` has the subdomain of each merged row."""
    if len(subdomains.names) > _MAX_SUBDOMAINS:
        raise LearnkitError(
            f"{len(subdomains.names):,} subdomains ({listing(subdomains.names, 3)}) are over the limit of "
            f"{_MAX_SUBDOMAINS:,}. Group the cases more coarsely, with --pattern or --rule."
        )
    runs = _gather(merged, hypotheses)
    case_of_row, rows = _identify(merged, subdomains)
    shape, cases = (len(hypotheses), rows.size), case_of_row[runs.rows]
    if shape[0] * shape[1] > _MAX_CELLS:
        raise LearnkitError(
            f"{shape[0]:,} hypotheses on {shape[1]:,} cases are over the limit of {_MAX_CELLS:,} results. "
            "Check the columns with --hypothesis and --case, or choose some with --candidate."
        )
    units, maximize, known = _unify(runs, cases, merged, rows)
    if scoring.maximize is not None:
        maximize, known = np.full(rows.size, bool(scoring.maximize)), True
    measure = listing(dict.fromkeys(one.measure for one in merged.runs if one.measure)) or None
    cutoff = _cutoff(merged, scoring, maximize)
    score, score_name = _failure_score(scoring, cutoff, measure)
    notes = [] if score is None else _score_failures(runs, cutoff, score, score_name, maximize[cases])
    values, states, repeated, gaps = _average(runs, runs.hypotheses * rows.size + cases, shape)
    if gaps:
        notes.append(f"{counted(gaps, 'repetition')} had no value; the others of the same case were averaged.")
    if scoring.floor is not None and (low := values < scoring.floor).any():
        values[low] = scoring.floor
        notes.append(f"Raised {counted(low.sum(), 'result')} to the floor of {scoring.floor:g}.")
    return Grid(
        hypotheses=hypotheses,
        cases=merged.cases.take(rows),
        subdomains=subdomains.take(rows),
        values=values,
        states=states,
        units=units,
        maximize=maximize,
        measure=measure,
        case_of_row=case_of_row,
        row_of_case=rows,
        direction_known=known,
        repeated=repeated,
        floor=scoring.floor,
        ceiling=None if cutoff is None else max(cutoff, score or cutoff),
        notes=notes,
    )


def _gather(merged: MergedRuns, hypotheses: Sequence[str]) -> _Runs:
    index = {name: number for number, name in enumerate(hypotheses)}
    series = [one for _, one in merged.series() if one.hypothesis in index]
    starts = np.cumsum([0, *(len(one.units.names) for one in series)])
    spellings = [name for one in series for name in one.units.names]
    units = Categorical.of(spellings)
    codes = [units.codes[start:][one.units.codes] for one, start in zip(series, starts, strict=False)]
    return _Runs(
        hypotheses=np.repeat([index[one.hypothesis] for one in series], [one.rows.size for one in series]),
        rows=np.concatenate([one.rows for one in series]),
        values=np.concatenate([one.values for one in series]),
        states=np.concatenate([one.states for one in series]),
        units=Categorical(np.concatenate(codes), units.names),
    )


def _identify(merged: MergedRuns, subdomains: Categorical) -> tuple[np.ndarray, np.ndarray]:
    """Each row's case, and a row of each case. One name in two subdomains is two cases."""
    cases, columns = merged.cases.codes, [subdomains]
    if own := match_name("subdomain", merged.attribute_names):
        columns.append(merged.attribute(own))
    for column in columns:
        if (column.codes[_one_row_each(cases)][cases] != column.codes).any():
            cases = np.unique(cases * len(column.names) + column.codes, return_inverse=True)[1]
    return cases, _one_row_each(cases)


def _one_row_each(codes: np.ndarray) -> np.ndarray:
    rows = np.empty(codes.max() + 1, np.intp)
    rows[codes] = np.arange(codes.size)
    return rows


def _unify(
    runs: _Runs, cases: np.ndarray, merged: MergedRuns, rows: np.ndarray
) -> tuple[Categorical, np.ndarray, bool]:
    """Convert the runs' values where units differ. Gives each case's unit and direction, and if those are known."""
    finished = runs.states == State.OK
    spellings = runs.units.names
    used = np.flatnonzero(np.bincount(runs.units.codes[finished], minlength=len(spellings))).tolist() or [0]
    stated = {unit: more for one in merged.runs for unit, more in one.directions.items()}
    parsed = [parse_unit(name) for name in spellings]
    directions = [stated.get(name, unit.maximize) for name, unit in zip(spellings, parsed, strict=True)]
    known = all(directions[code] is not None for code in used)
    if len(used) == 1:
        return Categorical.constant(spellings[used[0]], rows.size), np.full(rows.size, bool(directions[used[0]])), known
    runs.values = runs.values * np.array([unit.scale for unit in parsed])[runs.units.codes]
    of_case = np.full(rows.size, used[0])
    of_case[cases[finished]] = runs.units.codes[finished]
    bases = Categorical.of(unit.base for unit in parsed).codes
    if (clash := finished & (bases[runs.units.codes] != bases[of_case[cases]])).any():
        run = int(clash.argmax())
        one, other = (spellings[code] or "no unit" for code in (runs.units.codes[run], of_case[cases[run]]))
        raise LearnkitError(
            f"The case {merged.cases.names[merged.cases.codes[runs.rows[run]]]} has results in {one} and in {other}, "
            "which do not convert. Give them one kind of unit, or choose one with --measure."
        )
    units = Categorical(of_case, spellings).renamed(
        parsed[code if code in used else used[0]].base for code in range(len(parsed))
    )
    return units, np.array(directions, bool)[of_case], known


def _cutoff(merged: MergedRuns, scoring: ScoringOptions, maximize: np.ndarray) -> float | None:
    if scoring.cutoff is not None and maximize.any():
        raise LearnkitError(
            "--cutoff is a limit on a cost, and here higher is better, so a failed run would get the best score. "
            "Give failed runs a low score with --penalty."
        )
    if scoring.cutoff is not None:
        return scoring.cutoff
    stated = sorted({one.cutoff for one in merged.runs if one.cutoff is not None})
    if len(stated) > 1:
        limits = listing(f"{limit:g}" for limit in stated)
        raise LearnkitError(f"The scenarios have different cut-offs ({limits}). Choose one with --cutoff.")
    return stated[0] if stated else None


def _failure_score(scoring: ScoringOptions, cutoff: float | None, measure: str | None) -> tuple[float | None, str]:
    """What a failed run scores, if anything, and what to call that."""
    if scoring.penalty is not None or cutoff is None:
        return scoring.penalty, "penalty"
    factor = penalty_factor(measure)
    return factor * cutoff, f"{measure} penalty" if factor > 1 else "cut-off"


def _score_failures(runs: _Runs, cutoff: float | None, score: float, name: str, maximize: np.ndarray) -> list[str]:
    """Give failed runs their score, and say what was changed."""
    failed = runs.states == State.FAILED
    if cutoff is not None:
        failed |= (runs.states == State.OK) & (runs.values > cutoff)
    if not failed.any():
        return []
    notes = [f"Scored {counted(failed.sum(), 'run')} that failed or timed out at the {name} of {score:g}."]
    worse = np.where(maximize, runs.values < score, runs.values > score) & (runs.states == State.OK) & ~failed
    if worse.any():
        notes.append(f"The {name} beats {counted(worse.sum(), 'finished run')}, so failing may look like a gain.")
    runs.values[failed], runs.states[failed] = score, State.OK
    return notes


def _average(runs: _Runs, cells: np.ndarray, shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray, bool, int]:
    """The mean and state of each cell, whether any has several runs, and how many empty runs were passed over."""
    size, finished = shape[0] * shape[1], runs.states == State.OK
    counts = np.bincount(cells[finished], minlength=size)
    means = np.bincount(cells[finished], runs.values[finished], minlength=size) / np.maximum(counts, 1)
    states = np.where(counts, np.int8(State.OK), np.int8(State.MISSING))
    for state in (State.SKIPPED, State.FAILED):
        states[cells[runs.states == state]] = state
    states[np.isinf(means)] = State.FAILED
    means[states != State.OK] = np.nan
    gaps = int((states[cells[runs.states == State.MISSING]] == State.OK).sum())
    return means.reshape(shape), states.reshape(shape), bool(counts.max() > 1), gaps

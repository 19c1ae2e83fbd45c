"""Tables of results: wide, with a column a hypothesis, or long, with a row a run."""

import re
from collections.abc import Iterable, Sequence

import attrs
import numpy as np

from learnkit.errors import LearnkitError
from learnkit.formats.names import fold, match_name
from learnkit.formats.results.cells import holds_results, read_values
from learnkit.formats.results.runs import Categorical, ReadOptions, Runs, Series, column_naming, split_series, unjudged
from learnkit.formats.results.statuses import ENDING_COLUMNS, read_statuses
from learnkit.formats.results.summaries import without_summaries, without_summary_rows
from learnkit.formats.results.units import split_heading
from learnkit.formats.tables import Table
from learnkit.phrases import listing, offer

_CASE_COLUMNS = (
    *("case", "instance", "instance id", "test case", "benchmark", "problem", "test", "workload", "dataset", "task"),
    *("query", "input", "name", "command", "file", "case id", "id"),
)
REPETITION_COLUMNS = ("repetition", "repeat", "rep", "replicate", "run", "trial", "round", "iteration", "seed", "fold")
_HYPOTHESIS_COLUMNS = (
    *("hypothesis", "algorithm", "solver", "candidate", "heuristic", "method", "variant", "version"),
    *("configuration", "config", "implementation", "system", "model"),
)
_MEASURE_COLUMNS = ("value", "result", "time", "runtime", "seconds", "duration", "elapsed", "cost", "score", "mean")
_SIZE_COLUMNS = ("size", "n", "threads")
_COUNT_COLUMNS = ("iterations", "id", "index", "#", "column 1", "Unnamed: 0")

# In a wide table every column of numbers is a hypothesis, but for these, unless the user names them.
_NO_HYPOTHESES = (
    *("nodes", "edges", "vertices", "variables", "clauses", "rows", "bytes", "length"),
    *("optimum", "best known", "lower bound", "upper bound"),
    *("date", "day", "year", "timestamp"),
    *("speedup", "ratio", "change", "diff", "difference", "improvement"),
)
_SPREADS = ("sd", "std", "stdev", "stddev", "stderr", "se", "sem", "ci")
_COMPANION_WORDS = "|".join((*_SPREADS, *ENDING_COLUMNS)).replace(" ", "[ _]?")
_COMPANION = re.compile(rf"(.+?)[ _.-](?:{_COMPANION_WORDS})", re.IGNORECASE)
_MEASURE_SUFFIX = re.compile(rf"(?<=.)(?:{'|'.join(_MEASURE_COLUMNS)})$")


def table_runs(table: Table, options: ReadOptions) -> Runs:
    """The runs in a table, whose columns get their roles from `options`, else from their names and content."""
    table, metric = _one_metric(_with_units_row(table), options.measure)
    if metric is not None:
        options = attrs.evolve(options, measure=None)
    columns = _Columns(table, options)
    hypothesis = columns.take_hypothesis()
    if hypothesis and len(shorter := without_summary_rows(table, hypothesis)) < len(table):
        runs = table_runs(shorter, options)
        return attrs.evolve(runs, measure=metric or runs.measure)
    case = columns.take_case(is_long=hypothesis is not None)
    wide = hypothesis is None and columns.is_wide()
    results = columns.take_wide() if wide else [columns.take_measure()]
    namings = columns.namings(case, paired_by_row=hypothesis is None)
    series = _wide_series(columns, results) if wide else _long_series(columns, hypothesis, results[0])
    described = [name for name in table.columns if name not in (*results, *columns.about_runs, hypothesis)]
    runs = Runs(
        source=table.source,
        measure=metric or (None if wide else split_heading(results[0])[0]),
        namings=namings,
        series=series,
        attributes={name: table.columns[name] for name in described},
        notes=[*table.notes, *columns.notes],
        doubt=None if options.alone else table.doubt(results[0]),
    )
    return runs if hypothesis else without_summaries(runs)


class _Columns:
    """Gives the columns of a table their roles, each at most one: first as the user says, then by name and content."""

    def __init__(self, table: Table, options: ReadOptions) -> None:
        self.table, self.options = table, options
        self.named = [found for name in (options.baseline, *options.candidates) if (found := self._heading(name))]
        self.measure = self._heading(options.measure)
        statuses = read_statuses(table, [*self.named, self.measure])
        self.states, self.notes = statuses.states, list(statuses.notes)
        stems = set(map(_stem, table.columns))
        self._owners = {name: owner for name in table.columns if (owner := _owner(name)) in stems}
        self._own_states: dict[str, np.ndarray] = {}
        self.unit = table.find("unit", "units", "time unit")
        self.about_runs = [*statuses.columns, self.unit]
        self.describing = [table.find(name) for name in options.attributes if fold(name) != "case"]
        taken = {*self.about_runs, table.find("subdomain"), *map(table.name, options.case)}
        self.free = [name for name in table.columns if name not in taken]

    def _heading(self, wanted: str | None) -> str | None:
        """The column of this name, with or without its unit."""
        if wanted is None:
            return None
        bare = [name for name in self.table.columns if fold(split_heading(name)[0]) == fold(wanted)]
        return self.table.find(wanted) or (bare[0] if len(bare) == 1 else None)

    def _spare(self) -> list[str]:
        return [name for name in self.free if name not in (*self.named, self.measure)]

    def _known(self, names: Iterable[str]) -> list[str]:
        spare = self._spare()
        return [found for name in names if (found := match_name(name, spare))]

    def _numeric(self) -> list[str]:
        others = [*self.describing, *self._known((*REPETITION_COLUMNS, *_SIZE_COLUMNS, *_COUNT_COLUMNS))]
        return [
            name
            for name in self.free
            if name in self.named or (name not in others and holds_results(self.table.columns[name]))
        ]

    def _texts(self) -> list[str]:
        spare = [name for name in self._spare() if name not in self._owners]
        return [name for name in spare if any(cells := self.table.columns[name]) and not holds_results(cells)]

    def _take(self, name: str | None) -> str | None:
        self.free = [other for other in self.free if other != name]
        return name

    def take_hypothesis(self) -> str | None:
        options, cells = self.options, self.table.columns
        if options.hypothesis is not None:
            return self._take(self.table.name(options.hypothesis))
        if options.whole or self._heading(options.baseline):
            return None
        known = [name for name in self._known(_HYPOTHESIS_COLUMNS) if name not in self.describing]
        counters = self._known(("case", *REPETITION_COLUMNS, *_COUNT_COLUMNS, *_MEASURE_COLUMNS))
        others = [name for name in (*self._texts(), *self._spare()) if name not in (*self.describing, *counters)]
        found = column_naming(options.baseline, {name: cells[name] for name in (*known, *others)})
        return self._take(found or next(iter(known), None))

    def take_case(self, *, is_long: bool) -> list[str]:
        """The columns that together name a case."""
        if self.options.case:
            return [self.table.name(name) for name in self.options.case]
        known, texts = self._known(_CASE_COLUMNS), self._texts()
        unused = [name for name in (*known, *texts) if name not in self.describing]
        case = (unused or known or (texts if is_long else []))[:1]
        case = case or self._known(_SIZE_COLUMNS) or self._known(("seed", "fold"))[:1]
        if self.options.whole:  # If each file ran several programs, those are part of the case.
            case += [name for name in self._known(_HYPOTHESIS_COLUMNS) if len(set(self.table.columns[name])) > 1]
        for name in case:
            self._take(name)
        return list(dict.fromkeys(case))

    def namings(self, case: list[str], *, paired_by_row: bool) -> list[Sequence[str]]:
        if not case:
            if paired_by_row and not self._known(REPETITION_COLUMNS):
                return [[f"row {number}" for number in range(1, len(self.table) + 1)]]
            self.notes.append(f"{self.table.source} has no column of cases, so all is one case. Name it with --case.")
            return [["all"] * len(self.table)]
        if len(case) == 1:
            self.require(case[0], "case")
        sizes = [] if self.options.case or fold(case[0]) == "case" else self._known(_SIZE_COLUMNS)
        return [self._joined(case), *([self._joined([*case, *sizes])] if sizes else [])]

    def _joined(self, names: list[str]) -> Sequence[str]:
        columns = [self.table.columns[name] for name in names]
        return columns[0] if len(names) == 1 else list(map("/".join, zip(*columns, strict=True)))

    def require(self, name: str, role: str) -> None:
        if not all(cells := self.table.columns[name]):
            raise LearnkitError(f"{self.table.where(cells.index(''))}: {name} is empty. Name the {role} in every row.")

    def is_wide(self) -> bool:
        return not self.options.whole and bool(self.named or (self.options.alone and len(self._numeric()) > 1))

    def take_wide(self) -> list[str]:
        if self.options.measure is not None and self.named:
            raise LearnkitError(
                f'{self.table.source} has a column for each hypothesis, so it has no measure "{self.options.measure}" '
                "to choose. Leave out --measure, or choose columns with --candidate."
            )
        results = self.named if self.options.candidates and self.named else self._hypotheses()
        for name in results:
            self._take_own_statuses(name)
        others = [name for name in self.free if name not in (*results, *self.describing)]
        if others and not self.options.candidates:
            self.notes.append(f"Taken to describe cases, and not as results: {listing(others)}.")
        return [name for name in self.table.columns if name in results]

    def _hypotheses(self) -> list[str]:
        """The columns of numbers, but for the likes of `nodes`, `speedup` and `old_sd`, which would win unfairly."""
        numeric = self._numeric()
        beside = {name for name in numeric if name in self._owners or _is_no_hypothesis(name)}
        results = [name for name in numeric if name in self.named or name not in beside]
        return results if len(results) > 1 else numeric

    def _take_own_statuses(self, result: str) -> None:
        """Read a column such as `new_status`, which speaks for one hypothesis."""
        if _stem(result) in self._owners.values():
            statuses = read_statuses(self.table, self.named, prefix=_stem(result))
            self._own_states[result] = np.maximum(self.states, statuses.states)
            self.notes += statuses.notes
            self.about_runs += [self._take(name) for name in statuses.columns]

    def take_measure(self) -> str:
        source, numeric = self.table.source, self._numeric()
        if self.options.measure is not None:
            return self.measure or self.table.name(self.options.measure)
        if not numeric:
            raise LearnkitError(
                f"{source} holds no results: none of its columns ({listing(self.table.columns)}) is of numbers. "
                "Give a table, an ASlib scenario, the JSON of hyperfine, pytest-benchmark or Google Benchmark, "
                "or the output of go test -bench."
            )
        bare = {split_heading(name)[0]: name for name in reversed(numeric)}
        usual = [bare[found] for name in _MEASURE_COLUMNS if (found := match_name(name, bare))]
        if len(numeric) > 1 and not usual:
            raise LearnkitError(
                f"{source} has several columns of numbers: {listing(numeric)}. Choose one with --measure; "
                "or, if they are cases, give each case a row instead."
            )
        chosen = (usual or numeric)[0]
        if re.fullmatch(r"[-+]?[\d.,]+(?:[eE][-+]?\d+)?", chosen):
            raise LearnkitError(
                f"{source} seems to start with a result, {chosen}, and not with the names of its columns. "
                "Add a first row such as case,time, or name the column with --measure."
            )
        self.notes += unjudged([chosen], [name for name in numeric if name != chosen])
        return chosen

    def values(self, name: str, heading_unit: str) -> tuple[np.ndarray, np.ndarray, Categorical]:
        units = (
            Categorical.of(self.table.columns[self.unit])
            if self.unit
            else Categorical.constant(heading_unit, len(self.table))
        )
        return read_values(self.table, name, self._own_states.get(name, self.states), units)


def _is_no_hypothesis(heading: str) -> bool:
    return re.sub(r"[()%]|pct", "", fold(heading)) in map(fold, _NO_HYPOTHESES)


def _stem(heading: str) -> str:
    """The hypothesis in a heading: `old` in `old (ms)` and in `old_mean`."""
    return _MEASURE_SUFFIX.sub("", fold(split_heading(heading)[0]))


def _owner(heading: str) -> str | None:
    """The hypothesis that a heading such as `old_sd` or `old status` would be about."""
    found = _COMPANION.fullmatch(split_heading(heading)[0])
    return _stem(found[1]) if found else None


def _wide_series(columns: _Columns, results: list[str]) -> list[Series]:
    headings = [split_heading(name) for name in results]
    if not all(unit for _, unit in headings):  # Beside a plain `fast`, `fast_ms` is a name.
        headings = [(name, "") if name[-1] not in ")]" else split_heading(name) for name in results]
    distinct = len({bare for bare, _ in headings}) == len(headings)
    series, rows = [], np.arange(len(columns.table))
    for name, (bare, unit) in zip(results, headings, strict=True):
        values, states, units = columns.values(name, unit)
        series.append(
            Series(hypothesis=bare if distinct else name, rows=rows, values=values, states=states, units=units)
        )
    return series


def _long_series(columns: _Columns, hypothesis: str | None, measure: str) -> list[Series]:
    table = columns.table
    if hypothesis:
        columns.require(hypothesis, "hypothesis")
    names = (
        Categorical.of(table.columns[hypothesis])
        if hypothesis
        else Categorical.constant(columns.options.name, len(table))
    )
    return split_series(names, *columns.values(measure, split_heading(measure)[1]))


def _with_units_row(table: Table) -> Table:
    """A first row that holds only units, as a spreadsheet may have, becomes part of the headings."""
    units = {name: cells[0].strip("()[]-") for name, cells in table.columns.items()}
    headings = {name: f"{name} ({unit})" if unit else name for name, unit in units.items()}
    if len(table) < 2 or any(unit and split_heading(headings[name])[1] != unit for name, unit in units.items()):
        return table
    if units[table.names[0]] or not all(holds_results(table.columns[name][1:]) for name in units if units[name]):
        return table
    columns = {headings[name]: cells[1:] for name, cells in table.columns.items()}
    return attrs.evolve(table, columns=columns, lines=table.lines[1:])


def _one_metric(table: Table, measure: str | None) -> tuple[Table, str | None]:
    """Where a column says what each row measures, one measure's rows and its name; else the table and None."""
    name = table.find("metric", "measure")
    if name is None or holds_results(table.columns[name]) or (measure and table.find(measure)):
        return table, None
    metrics = dict(Categorical.of(table.columns[name]).groups())
    if measure is None and len(metrics) > 1:
        raise LearnkitError(f"{table.source} holds several measures: {listing(metrics)}. Choose one with --measure.")
    wanted = measure or next(iter(metrics))
    if (chosen := match_name(wanted, metrics)) is None:
        raise LearnkitError(f'{table.source} has no measure "{wanted}". {offer(wanted, metrics)}')
    rows = metrics[chosen].tolist()
    columns = {heading: [cells[row] for row in rows] for heading, cells in table.columns.items() if heading != name}
    return attrs.evolve(table, columns=columns, lines=[table.lines[row] for row in rows]), chosen

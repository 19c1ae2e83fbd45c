"""Tables of results: wide, with a column a hypothesis, or long, with a row a run."""

from collections.abc import Iterable, Sequence

import attrs
import numpy as np

from learnkit.errors import LearnkitError
from learnkit.formats.names import fold, match_name
from learnkit.formats.results.cells import holds_results, read_statuses, read_values
from learnkit.formats.results.runs import Factor, Layout, Runs, Series, column_naming, split_series
from learnkit.formats.results.units import split_heading
from learnkit.formats.tables import Table
from learnkit.phrases import listing, offer

CASE_COLUMNS = (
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
_SUMMARY_ROWS = ("total", "sum", "mean", "average", "avg", "geomean")


def table_runs(table: Table, layout: Layout) -> Runs:
    table, measure = _one_metric(_with_units_row(table), layout.measure)
    layout = attrs.evolve(layout, measure=measure)
    columns = _Columns(table, layout)
    hypothesis = columns.take_hypothesis()
    case = columns.take_case(is_long=hypothesis is not None)
    wide = hypothesis is None and columns.is_wide()
    results = columns.take_wide() if wide else [columns.take_measure()]
    namings = columns.namings(case, paired_by_row=hypothesis is None)
    series = _wide_series(columns, results) if wide else _long_series(columns, hypothesis, results[0])
    described = [name for name in table.columns if name not in (*results, *columns.about_runs, hypothesis)]
    runs = Runs(
        source=table.source,
        measure=None if wide else split_heading(results[0])[0],
        namings=namings,
        series=series,
        attributes={name: table.columns[name] for name in described},
        notes=[*table.notes, *columns.notes],
    )
    return runs if hypothesis else _without_summary(runs)


class _Columns:
    """Gives the columns of a table their roles, each at most one: first as the user says, then by name and content."""

    def __init__(self, table: Table, layout: Layout) -> None:
        self.table, self.layout = table, layout
        self.named = [found for name in (layout.baseline, *layout.candidates) if (found := self._heading(name))]
        self.measure = self._heading(layout.measure)
        statuses = read_statuses(table, [*self.named, self.measure or ""])
        self.states, self.notes = statuses.states, list(statuses.notes)
        self.unit = table.find("unit", "units", "time unit")
        self.about_runs = [*statuses.columns, self.unit]
        self.describing = [table.find(name) for name in layout.attributes if fold(name) != "case"]
        taken = {*self.about_runs, table.find("subdomain"), *map(table.name, layout.case)}
        self.free = [name for name in table.columns if name not in taken]

    def _heading(self, wanted: str | None) -> str | None:
        """The column of this name, with or without its unit."""
        if wanted is None:
            return None
        bare = [name for name in self.table.columns if fold(split_heading(name)[0]) == fold(wanted)]
        return self.table.find(wanted) or (bare[0] if len(bare) == 1 else None)

    def _known(self, names: Iterable[str]) -> list[str]:
        spare = [name for name in self.free if name not in (*self.named, self.measure)]
        return [found for name in names if (found := match_name(name, spare))]

    def _numeric(self) -> list[str]:
        others = [*self.describing, *self._known((*REPETITION_COLUMNS, *_SIZE_COLUMNS, *_COUNT_COLUMNS))]
        return [
            name
            for name in self.free
            if name in self.named or (name not in others and holds_results(self.table.columns[name]))
        ]

    def _texts(self) -> list[str]:
        spare = [name for name in self.free if name not in (*self.named, self.measure)]
        return [name for name in spare if any(cells := self.table.columns[name]) and not holds_results(cells)]

    def _take(self, name: str | None) -> str | None:
        self.free = [other for other in self.free if other != name]
        return name

    def take_hypothesis(self) -> str | None:
        layout, cells = self.layout, self.table.columns
        if layout.hypothesis is not None:
            return self._take(self.table.name(layout.hypothesis))
        if layout.whole or self._heading(layout.baseline):
            return None
        known = [name for name in self._known(_HYPOTHESIS_COLUMNS) if name not in self.describing]
        texts = [name for name in self._texts() if name not in self.describing and fold(name) != "case"]
        found = column_naming(layout.baseline, {name: cells[name] for name in (*known, *texts)})
        return self._take(found or next(iter(known), None))

    def take_case(self, *, is_long: bool) -> list[str]:
        """The columns that together name a case."""
        if self.layout.case:
            return [self.table.name(name) for name in self.layout.case]
        known, texts = self._known(CASE_COLUMNS), self._texts()
        case = [name for name in (*known, *texts) if name not in self.describing] or known or texts * is_long
        case = case[:1]
        case = case or self._known(_SIZE_COLUMNS) or self._known(("seed", "fold"))[:1]
        if self.layout.whole:  # each file ran the same several programs, which are then part of the case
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
        sizes = [] if self.layout.case or fold(case[0]) == "case" else self._known(_SIZE_COLUMNS)
        return [self._joined(case), *([self._joined([*case, *sizes])] if sizes else [])]

    def _joined(self, names: list[str]) -> Sequence[str]:
        columns = [self.table.columns[name] for name in names]
        return columns[0] if len(names) == 1 else list(map("/".join, zip(*columns, strict=True)))

    def require(self, name: str, role: str) -> None:
        if not all(cells := self.table.columns[name]):
            raise LearnkitError(f"{self.table.where(cells.index(''))}: {name} is empty. Name the {role} in every row.")

    def is_wide(self) -> bool:
        return not self.layout.whole and bool(self.named or (self.layout.alone and len(self._numeric()) > 1))

    def take_wide(self) -> list[str]:
        results = self.named if self.layout.candidates and self.named else self._numeric()
        others = [name for name in self.free if name not in (*results, *self.describing)]
        if others and not self.layout.candidates:
            self.notes.append(f"Taken to describe cases, and not as results: {listing(others)}.")
        return [name for name in self.table.columns if name in results]

    def take_measure(self) -> str:
        source, numeric = self.table.source, self._numeric()
        if self.layout.measure is not None:
            return self.measure or self.table.name(self.layout.measure)
        if not numeric:
            raise LearnkitError(
                f"{source} holds no results: none of its columns ({listing(self.table.columns)}) is of numbers. "
                "Give a table, an ASlib scenario, the JSON of hyperfine, pytest-benchmark or Google Benchmark, "
                "or the output of go test -bench."
            )
        bare = {split_heading(name)[0]: name for name in reversed(numeric)}
        usual = [bare[found] for name in _MEASURE_COLUMNS if (found := match_name(name, bare))]
        if len(numeric) > 1 and not usual:
            raise LearnkitError(f"{source} has several columns of numbers: {listing(numeric)}. Choose with --measure.")
        chosen = (usual or numeric)[0]
        if others := [name for name in numeric if name != chosen]:
            self.notes.append(f"Only {chosen} is judged. --measure chooses another: {listing(others)}.")
        return chosen

    def values(self, name: str, heading_unit: str) -> tuple[np.ndarray, np.ndarray, Factor]:
        units = (
            Factor.of(self.table.columns[self.unit]) if self.unit else Factor.constant(heading_unit, len(self.table))
        )
        return read_values(self.table, name, self.states, units)


def _wide_series(columns: _Columns, results: list[str]) -> list[Series]:
    headings = [split_heading(name) for name in results]
    if not all(unit for _, unit in headings):  # beside a plain `fast`, `fast_ms` is a name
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
    names = Factor.of(table.columns[hypothesis]) if hypothesis else Factor.constant(columns.layout.name, len(table))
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
    """Where a column says what each row measures, keep one measure's rows. Gives what is left to choose, too."""
    name = table.find("metric", "measure")
    if name is None or holds_results(table.columns[name]) or (measure and table.find(measure)):
        return table, measure
    metrics = dict(Factor.of(table.columns[name]).groups())
    if measure is None and len(metrics) > 1:
        raise LearnkitError(f"{table.source} holds several measures: {listing(metrics)}. Choose one with --measure.")
    if measure is None:
        return table, None
    if (chosen := match_name(measure, metrics)) is None:
        raise LearnkitError(f'{table.source} has no measure "{measure}". {offer(measure, metrics)}')
    rows = metrics[chosen].tolist()
    columns = {heading: [cells[row] for row in rows] for heading, cells in table.columns.items()}
    return attrs.evolve(table, columns=columns, lines=[table.lines[row] for row in rows]), None


def _without_summary(runs: Runs) -> Runs:
    """Leave out a last row such as `Total`, if its numbers do sum up the others. A benchmark may be named `sum`."""
    last = runs.namings[0][-1]
    if fold(last).rstrip(":") not in _SUMMARY_ROWS or not all(_sums_up(one.values) for one in runs.series):
        return runs
    kept = np.arange(len(runs.namings[0]) - 1)
    return attrs.evolve(
        runs,
        namings=[names[:-1] for names in runs.namings],
        series=[
            attrs.evolve(one, rows=kept, values=one.values[kept], states=one.states[kept], units=one.units.take(kept))
            for one in runs.series
        ],
        attributes={name: cells[:-1] for name, cells in runs.attributes.items()},
        notes=[*runs.notes, f'{runs.source}: the row "{last}" sums up the others, and is no case.'],
    )


def _sums_up(values: np.ndarray) -> bool:
    above = values[:-1][np.isfinite(values[:-1])]
    if above.size < 2:
        return False
    summaries = [above.sum(), above.mean(), *([np.exp(np.log(above).mean())] if above.min() > 0 else [])]
    return bool(np.isnan(values[-1]) or np.isclose(summaries, values[-1], rtol=0.01, atol=0).any())

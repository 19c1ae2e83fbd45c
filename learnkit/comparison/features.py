"""The features of the compared cases: from columns of the results, or from a table by case."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import attrs
import numpy as np

from learnkit.comparison.grid import Grid
from learnkit.comparison.merging import MergedRuns
from learnkit.errors import LearnkitError
from learnkit.formats.names import fold
from learnkit.formats.results.data import data_table
from learnkit.formats.results.tabular import REPETITION_COLUMNS
from learnkit.formats.tables import Table
from learnkit.formats.tables.reading import Dialect, read_table
from learnkit.phrases import counted
from learnkit.problem.features import FeatureTable
from learnkit.values import is_plain_number, missing_cells, value_key

_MOSTLY_NUMBERS = 0.9


@attrs.frozen
class FeatureSources:
    """Where the user said that the features are.

    Attributes:
        columns: of the results, or of the table of attributes.
        tables: each with the names of its cases, and their features.
    """

    columns: Sequence[str]
    tables: Sequence[tuple[Sequence[str], FeatureTable]]

    @classmethod
    def of(cls, given: Any, dialect: Dialect) -> Self:
        """A text is a path if there is such a file, and otherwise the name of a column."""
        is_list = isinstance(given, list | tuple) and not any(isinstance(one, Mapping) for one in given)
        sources = given if is_list else [given]
        columns, tables = [], []
        for one in sources:
            if isinstance(one, str | int) and not os.path.isfile(str(one)):  # noqa: PTH113 (Path raises for long names)
                columns.append(str(one))
            elif one is not None:
                tables.append(read_features(one, dialect))
        return cls(columns, tables)

    def for_grid(self, merged: MergedRuns, grid: Grid) -> tuple[FeatureTable | None, list[str]]:
        """A row for each of the grid's cases, or None if there are no features; and notes on cases that have none."""
        columns, notes = {}, []
        for name in self.columns:
            cells = merged.attribute(name).take(grid.row_of_case)
            distinct = Table(source="features", columns={name: cells.names}, lines=range(len(cells.names)))
            columns[name] = _values(distinct, name)[cells.codes]
        for cases, table in self.tables:
            rows = _matching_rows(grid.cases.names, cases)[grid.cases.codes]
            if (absent := rows < 0).all():
                raise LearnkitError(
                    f'The table of features names none of the cases: it has "{cases[0]}", and the results have '
                    f"{grid.case_names(absent, most=1)}. Put the cases' names in its first column."
                )
            if absent.any():
                count = counted(int(absent.sum()), "case")
                notes.append(f"The features count as missing for {count}: {grid.case_names(absent)}.")
            for name, column in table.columns.items():
                missing = np.array([None if column.dtype == object else np.nan], dtype=column.dtype)
                columns[name] = np.append(column, missing)[rows]
        return FeatureTable(columns, grid.cases.codes.size) if columns else None, notes


def read_features(source: Any, dialect: Dialect) -> tuple[Sequence[str], FeatureTable]:
    """The cases' names and features, from `{case: {name: value}}` or a table whose first column names the case."""
    if isinstance(source, Mapping) and source and all(isinstance(row, Mapping) for row in source.values()):
        return list(map(str, source)), FeatureTable.of(source.values())
    if isinstance(source, str | os.PathLike):
        table = read_table(Path(source), **attrs.asdict(dialect))
    else:
        table = data_table(source, "the features")
    case = table.find("case") or table.names[0]
    names = [name for name in table.names if name != case and fold(name) not in REPETITION_COLUMNS]
    if not names or not len(table):
        raise LearnkitError(f"{table.source} holds no features. Give a row for each case: its name, then its features.")
    if not any(fold(name) in REPETITION_COLUMNS for name in table.names):
        _refuse_conflicts(table, case)
    return table.column(case), FeatureTable({name: _values(table, name) for name in names}, len(table))


def _refuse_conflicts(table: Table, case: str) -> None:
    first: dict[str, tuple[str, ...]] = {}
    for row, (name, *cells) in enumerate(zip(table.column(case), *table.columns.values(), strict=True)):
        if first.setdefault(name, tuple(cells)) != tuple(cells):
            raise LearnkitError(f'{table.where(row)}: "{name}" has other features on an earlier line. Keep one row.')


def _values(table: Table, name: str) -> np.ndarray:
    """A few words among many numbers are a mistake, which `Table.numbers` names."""
    missing = missing_cells(table.column(name))
    distinct = set(table.column(name)) - set(missing)
    if table.is_numeric(name) or sum(map(is_plain_number, distinct)) >= _MOSTLY_NUMBERS * max(len(distinct), 1):
        return table.numbers(name, missing=True)
    return np.array([None if cell in missing else cell for cell in table.column(name)], dtype=object)


def _matching_rows(wanted: Sequence[str], cases: Sequence[str]) -> np.ndarray:
    """For each wanted name, its row among the cases, or -1. A name that is spelt alike goes before an equal value."""
    spelt = {case: row for row, case in enumerate(cases)}
    rows = np.array([spelt.get(name, -1) for name in wanted])
    if (rows < 0).any():
        valued = {value_key(case): row for case, row in spelt.items()}
        rows[rows < 0] = [valued.get(value_key(name), -1) for name in wanted if name not in spelt]
    return rows

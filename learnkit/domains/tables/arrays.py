"""Arrays and data frames as examples: which columns are numeric, what is missing, and the values seen so far."""

import numbers
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from learnkit.domains.tables.exporting import TableRules
from learnkit.domains.tables.labelled import declared, floats, rows_of
from learnkit.errors import LearnkitError
from learnkit.spaces.conjunctions.conditions import is_missing
from learnkit.spaces.rules import Rules
from learnkit.values import is_missing_number, value_key


class Columns:
    """A column is numeric or not by its `dtype` in a data frame, else by the first values that it shows."""

    def __init__(self, names: Sequence[str], dtypes: Sequence[Any]) -> None:
        self._places = {name: place for place, name in enumerate(names)}
        kinds = zip(names, dtypes, strict=False)
        self._numeric = {name: False for name, kind in kinds if str(kind) in ("category", "bool", "boolean")}
        self._values: dict[str, set[Any]] = {name: set() for name in names}
        self._spellings: dict[str, dict[str, str]] = {name: {} for name in names}  # The first of each value is kept.

    def absorb(self, table: np.ndarray) -> list[dict[str, Any]]:
        """The rows, whose values the attributes will include from now on."""
        for name, place in self._places.items():
            if name in self._numeric:
                continue
            if given := [cell for cell in table[:, place].tolist() if not is_missing(cell)]:
                self._numeric[name] = any(map(_is_number, given)) and all(_is_number(c) or _is_gap(c) for c in given)
        for name, place in self._places.items():
            if not self._numeric.get(name):
                for text in filter(None, dict.fromkeys(_texts(table[:, place]))):
                    self._spellings[name].setdefault(value_key(text), text)
        columns = self._read(table, self._places)
        for name, cells in columns.items():
            self._values[name].update(cells)
        return rows_of(columns)

    def rows(self, table: np.ndarray, names: Collection[str]) -> list[dict[str, Any]]:
        """The rows, with only these columns."""
        return rows_of(self._read(table, names)) if names else [{}] * len(table)

    def space(self, labels: Sequence[Any]) -> Rules:
        """The rules over these columns. Its exports read a row's values as `rows` does."""
        texts = {name: {text: text for text in found.values()} for name, found in self._spellings.items()}
        spellings = {name: {"": None, **found} for name, found in texts.items()}
        return TableRules(self.attributes(), labels, spellings, exact_case=True)

    def attributes(self) -> dict[str, Any]:
        """The declarations of the columns that vary; if none does, of the first, since a space cannot be empty."""
        if varying := {name: declared(values) for name, values in self._values.items() if len(values) > 1}:
            return varying
        name, values = next(iter(self._values.items()))
        return {name: list(values - {None}) or ["any"]}

    def _read(self, table: np.ndarray, names: Collection[str]) -> dict[str, Sequence[Any]]:
        columns = {name: table[:, self._places[name]] for name in names}
        return {
            name: _numbers(name, column) if self._numeric.get(name) else _categories(column, self._spellings[name])
            for name, column in columns.items()
        }


def unmixed(X: Any) -> Any:
    """Numbers and text side by side, in a form that numpy will not turn into all text or all numbers."""
    if isinstance(X, list | tuple) and np.asarray(X).dtype.kind == "U":
        return np.array(X, object)
    if hasattr(X, "iloc") and X.ndim == 2 and any(getattr(kind, "kind", "O") not in "iufc" for kind in X.dtypes):
        return X.astype(object)
    return X


def _is_number(cell: Any) -> bool:
    return type(cell) is float or (isinstance(cell, numbers.Real) and not isinstance(cell, bool))


def _is_gap(cell: Any) -> bool:
    """Whether a cell among numbers is missing."""
    return is_missing_number(cell) if isinstance(cell, str) else is_missing(cell)


def _numbers(name: str, column: np.ndarray) -> list[float | None]:
    cells = [None if _is_gap(cell) else cell for cell in column] if column.dtype == object else column
    try:
        found = np.array(cells, float)
    except (TypeError, ValueError) as error:
        raise LearnkitError(f"The column {name} held numbers when it was first seen, but now: {error}") from error
    if np.isinf(found).any():
        raise LearnkitError(f"The column {name} contains infinity. Give a finite number, or NaN for a missing one.")
    return floats(found)


def _categories(column: np.ndarray, spellings: Mapping[str, str]) -> list[str | None]:
    cells = _texts(column)
    read = {cell: spellings.get(value_key(cell), cell) for cell in set(cells) if cell is not None}
    return [None if cell is None else read[cell] for cell in cells]


def _texts(column: np.ndarray) -> list[str | None]:
    cells = column.tolist()
    return cells if set(map(type, cells)) == {str} else list(map(_text, cells))


def _text(cell: Any) -> str | None:
    """As text. A whole number has no point, since pandas turns integers into floats when one is missing."""
    if is_missing(cell):
        return None
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)

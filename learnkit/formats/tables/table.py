"""A table of text that remembers where each row came from."""

import functools
from collections.abc import Mapping, Sequence

import attrs
import numpy as np

from learnkit.errors import LearnkitError
from learnkit.formats.names import match_name
from learnkit.formats.tables.numbers import AmbiguousNumber, BadNumber, parse_numbers, table_mark
from learnkit.phrases import offer


@attrs.frozen(kw_only=True, slots=False)
class Table:
    """A table of text, as `read_table` gives it.

    Cells are kept as typed, less the spaces around them: `NA` stays a name and `1.10` is not `1.1`.

    Attributes:
        source: the name of the file.
        columns: each column's cells, by its header.
        lines: each row's line in the file.
        notes: what was passed over.
    """

    source: str
    columns: Mapping[str, Sequence[str]] = attrs.field(repr=False)
    lines: Sequence[int] = attrs.field(repr=False)
    notes: tuple[str, ...] = ()
    _decimal: str | None = attrs.field(default=None, repr=False)  # The user's mark overrules the cells.
    _separator: str = attrs.field(default=",", repr=False)  # It hints at the mark where no cell settles it.

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def names(self) -> list[str]:
        """The headers, in the file's order."""
        return list(self.columns)

    def find(self, *wanted: str) -> str | None:
        """Return the header of the first of these columns that exists, in any letter case and spacing, or None."""
        return next((found for name in wanted if (found := match_name(name, self.columns)) is not None), None)

    def name(self, wanted: str) -> str:
        """Return the header that is meant, in any letter case and spacing. A column that is not there is an error."""
        if (found := self.find(wanted)) is None:
            raise LearnkitError(f'{self.source} has no column "{wanted}". {offer(wanted, self.columns)}')
        return found

    def column(self, name: str) -> Sequence[str]:
        """Return the cells of the column that `name` means."""
        return self.columns[self.name(name)]

    def rows(self) -> list[dict[str, str]]:
        """Return each row as a dictionary from headers to cells."""
        return [dict(zip(self.columns, cells, strict=True)) for cells in zip(*self.columns.values(), strict=True)]

    def where(self, row: int) -> str:
        """Return the file and line of a row, counted from 0, to start a message with."""
        return f"{self.source}, line {self.lines[row]}"

    def numbers(self, name: str, *, missing: bool = False) -> np.ndarray:
        """Return a column as floats. With `missing`, cells such as `?`, `NA` or an empty one are NaN, not errors."""
        cells = self.column(name)
        try:
            values = parse_numbers(cells, lambda: self._decimal_mark, self._decimal)
            if not missing and not (finite := np.isfinite(values)).all():
                raise BadNumber(cells[int(finite.argmin())])
        except BadNumber as bad:
            raise LearnkitError(self._complaint(name, bad)) from None
        return values

    def doubt(self, name: str) -> str | None:
        """Return a message with both readings if a column has numbers such as `1.200`, and none settles the mark."""
        if self._decimal is None and self._separator != ",":
            try:
                parse_numbers(self.column(name), lambda: None)
            except AmbiguousNumber as bad:
                return self._complaint(name, bad)
            except BadNumber:
                pass
        return None

    def is_numeric(self, name: str) -> bool:
        """Whether a column holds a number, and nothing but numbers and missing values."""
        try:
            return not np.isnan(parse_numbers(self.column(name), lambda: ".")).all()
        except BadNumber:
            return False

    def _complaint(self, name: str, bad: BadNumber) -> str:
        return f'{self.where(self.column(name).index(bad.cell))}: {self.name(name)} is "{bad.cell[:60]}", {bad.advice}'

    @functools.cached_property
    def _decimal_mark(self) -> str | None:
        return table_mark(self.columns.values(), self._separator)

"""A table of text that remembers where each row came from."""

import functools
from collections.abc import Mapping, Sequence

import attrs
import numpy as np

from learnkit.errors import LearnkitError
from learnkit.formats.names import match_name
from learnkit.formats.tables.numbers import BadNumber, decimal_mark, parse_numbers
from learnkit.phrases import offer

_SAMPLE_ROWS = 1000


@attrs.frozen(kw_only=True, slots=False)
class Table:
    """Cells are kept as typed, less the spaces around them: `NA` stays a name and `1.10` is not `1.1`."""

    source: str
    columns: Mapping[str, Sequence[str]] = attrs.field(repr=False)
    lines: Sequence[int] = attrs.field(repr=False)
    notes: tuple[str, ...] = ()
    _decimal: str | None = attrs.field(default=None, repr=False)  # the format's mark, for when no cell settles it

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def names(self) -> list[str]:
        return list(self.columns)

    def find(self, *wanted: str) -> str | None:
        """The header of the first of these columns that exists, whatever its letter case and spacing."""
        return next((found for name in wanted if (found := match_name(name, self.columns)) is not None), None)

    def name(self, wanted: str) -> str:
        """Like `find`, for a column that must exist."""
        if (found := self.find(wanted)) is None:
            raise LearnkitError(f'{self.source} has no column "{wanted}". {offer(wanted, self.columns)}')
        return found

    def column(self, name: str) -> Sequence[str]:
        return self.columns[self.name(name)]

    def rows(self) -> list[dict[str, str]]:
        return [dict(zip(self.columns, cells, strict=True)) for cells in zip(*self.columns.values(), strict=True)]

    def where(self, row: int) -> str:
        """The place of a row, counted from 0, to start a message with."""
        return f"{self.source}, line {self.lines[row]}"

    def numbers(self, name: str, *, missing: bool = False) -> np.ndarray:
        """A column as floats. With `missing`, cells such as an empty one, `?` and `NA` are NaN and not errors."""
        cells = self.column(name)
        try:
            values = parse_numbers(cells, lambda: self._decimal_mark)
            if not missing and not (finite := np.isfinite(values)).all():
                raise BadNumber(cells[int(finite.argmin())])
        except BadNumber as bad:
            place = self.where(cells.index(bad.cell))
            raise LearnkitError(f'{place}: {self.name(name)} is "{bad.cell[:60]}", {bad.advice}') from None
        return values

    def is_numeric(self, name: str) -> bool:
        """Whether a column holds a number, and nothing but numbers and missing values."""
        try:
            return not np.isnan(parse_numbers(self.column(name), lambda: ".")).all()
        except BadNumber:
            return False

    @functools.cached_property
    def _decimal_mark(self) -> str | None:
        cells = (cell for column in self.columns.values() for cell in column[:_SAMPLE_ROWS])
        return decimal_mark("\n".join(cells)) or self._decimal

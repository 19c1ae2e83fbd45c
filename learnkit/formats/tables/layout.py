"""Find the table among the rows of a sheet: past titles, empty rows and footnotes."""

import itertools
import statistics
from collections.abc import Iterable, Iterator, Sequence

from learnkit.errors import LearnkitError
from learnkit.formats.tables.table import Table, listing

Row = tuple[int, list[str]]  # a line number and its cells

MAX_COLUMNS = 20_000
_SAMPLE_ROWS = 200


def build_table(rows: Iterator[Row], source: str, *, decimal: str | None, notes: Sequence[str] = ()) -> Table:
    sample = list(itertools.islice((row for row in rows if _filled(row[1])), _SAMPLE_ROWS))
    if not sample:
        raise LearnkitError(f"{source} is empty. A table needs a row of column names, then its rows.")
    start = _header_index(sample)
    header = [cell.strip() for cell in sample[start][1]]
    if len(header) > MAX_COLUMNS:
        raise LearnkitError(f"{source} has more than {MAX_COLUMNS:,} columns. Put each record on a line of its own.")
    if _lacks_row_names(header, sample[start + 1 :]):
        header.insert(0, "")
    body = _Body(source, header, skipped=[line for line, _ in sample[:start]])
    body.extend(itertools.chain(sample[start + 1 :], rows))
    body.drop_footnotes()
    if not body.lines:
        raise LearnkitError(f"{source} has no rows under its column names ({listing(header)}).")
    return Table(
        source=source, columns=body.columns(), lines=body.lines, notes=(*notes, *body.notes()), decimal=decimal
    )


def _filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _has_number(cells: Sequence[str]) -> bool:
    return any(cell.strip().lstrip("-").replace(".", "").replace(",", "").isdigit() for cell in cells)


def _header_index(sample: list[Row]) -> int:
    """The first row that is no title. A title is narrower than the table, and very short or set apart from it."""
    width = statistics.median_high(_filled(cells) for _, cells in sample)
    length = statistics.median_high(len(cells) for _, cells in sample)
    for index, (line, cells) in enumerate(sample[:-1]):
        filled, (next_line, below) = _filled(cells), sample[index + 1]
        if (
            cells[0].startswith("#")
            and (below[0].startswith("#") or cells[0].startswith("# "))
            and not _has_number(below)
        ):
            continue
        if filled >= width or (filled == width - 1 and _has_number(below) and (filled > 1 or not cells[0].strip())):
            return index
        if filled > width / 2 and len(cells) >= length and next_line == line + 1:
            return index
    return len(sample) - 1


def _lacks_row_names(header: list[str], rows: list[Row]) -> bool:
    """R writes a name before each row, and no heading above those names."""
    one_longer = all(len(cells) == len(header) + 1 and cells[-1].strip() for _, cells in rows)
    return len(rows) > 1 and one_longer and len({cells[0] for _, cells in rows}) == len(rows)


class _Body:
    """The cells under a header, in one flat list: a million small lists would keep the garbage collector busy."""

    def __init__(self, source: str, header: list[str], skipped: list[int]) -> None:
        self.source, self.header, self.skipped = source, header, skipped
        self.cells: list[str] = []
        self.lines: list[int] = []
        self.short: list[int] = []

    def extend(self, rows: Iterable[Row]) -> None:
        width, first = len(self.header), self.header[0]
        add_cells, add_line = self.cells.extend, self.lines.append
        for line, cells in rows:
            # Most rows pass the first test: only one that starts like an empty row, a rule or a header is examined.
            if (len(cells) == width and cells[0] > "." and cells[0] != first) or self._fit(line, cells):
                add_cells(cells)
                add_line(line)

    def _fit(self, line: int, cells: list[str]) -> bool:
        """Bring an unusual row to the header's width, or say that it is no row of data."""
        width, text = len(self.header), "".join(cells).strip()
        if not text or ("---" in text and not text.strip("-:+ ")):
            return False
        if [cell.strip() for cell in cells] == self.header or (text[0] == "#" and _filled(cells) < width):
            self.skipped.append(line)
            return False
        if _filled(cells[width:]):
            raise LearnkitError(
                f"{self.source}, line {line}: {len(cells)} cells under {width} column names. "
                "Name every column, and put quotes around a cell that holds the separator."
            )
        if any(self.header[len(cells) :]):
            self.short.append(line)
        cells[:] = cells[:width] + [""] * (width - len(cells))
        return True

    def drop_footnotes(self) -> None:
        """Remove closing lines of one cell, if an empty row parts them from a wider table."""
        width, end = len(self.header), len(self.lines)
        while _filled(self.header) > 1 and end > 1 and _filled(self.cells[(end - 1) * width : end * width]) == 1:
            end -= 1
            if self.lines[end] > self.lines[end - 1] + 1:
                self.skipped += self.lines[end:]
                del self.lines[end:], self.cells[end * width :]

    def columns(self) -> dict[str, list[str]]:
        columns: dict[str, list[str]] = {}
        for index, heading in enumerate(self.header):
            cells = list(map(str.strip, self.cells[index :: len(self.header)]))
            if heading in columns:
                raise LearnkitError(
                    f'{self.source} has two columns named "{heading}". The first row must name each column once.'
                )
            if heading or any(cells):
                columns[heading or f"column {index + 1}"] = cells
        return columns

    def notes(self) -> Iterator[str]:
        if self.skipped:
            yield f"{self.source}: passed over {_lines(self.skipped)} (a title, a remark or a repeated header)."
        if short := sorted(set(self.short) - set(self.skipped)):
            yield f"{self.source}: too few cells on {_lines(short)}; the last ones are taken as empty."


def _lines(numbers: list[int]) -> str:
    return f"line{'s' * (len(numbers) > 1)} {listing(map(str, sorted(numbers)))}"

"""Find the table among the rows of a sheet: past titles, empty rows and footnotes."""

import re
import statistics
from collections.abc import Iterable, Iterator, Sequence

from learnkit.errors import LearnkitError
from learnkit.formats.names import cleaned
from learnkit.formats.tables.table import Table
from learnkit.phrases import listing
from learnkit.values import is_plain_number

Row = tuple[int, list[str]]  # A line's number, and its cells.
Block = tuple[Sequence[int], list[list[str]]]  # Several rows' line numbers, and their cells.

MAX_COLUMNS = 20_000
_SAMPLE_ROWS = 200
_NO_DATA = re.compile(r"\0(?:[\0\s#`:+]|--)")  # An empty row, a remark or a rule starts so.
_REMARK_SIGNS = ("#", "##", "%", "//")


def build_table(blocks: Iterator[Block], source: str, separator: str = ",") -> Table:
    """Find the header among a sheet's rows, and gather the rows of data under it."""
    sample: list[Row] = []
    while len(sample) < _SAMPLE_ROWS and (block := next(blocks, None)):
        sample += (row for row in zip(*block, strict=True) if _filled(row[1]))
    if not sample:
        raise LearnkitError(f"{source} is empty. A table needs a row of column names, then its rows.")
    _uncomment_header(sample)
    start = _header_index(sample)
    header = _aligned(list(cleaned(sample[start][1])), [cells for _, cells in sample[start + 1 :]], separator)
    if len(header) > MAX_COLUMNS:
        raise LearnkitError(f"{source} has more than {MAX_COLUMNS:,} columns. Put each record on a line of its own.")
    body = _Body(source, header, skipped=[line for line, _ in sample[:start]])
    body.add_rows(sample[start + 1 :])
    for block in blocks:
        body.add_block(*block)
    body.drop_footnotes()
    if not body.lines:
        raise LearnkitError(f"{source} has no rows under its column names ({listing(header)}).")
    if separator == " " and (short := body.short_lines()):
        raise LearnkitError(
            f"{source}, line {short[0]}: it has fewer cells than the header ({listing(header)}), and spaces do not "
            "show which are missing. Put quotes around a name that holds a space, and write ? for a missing value."
        )
    return Table(
        source=source, columns=body.columns(), lines=body.lines, notes=tuple(body.notes()), separator=separator
    )


def _filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _has_number(cells: Sequence[str]) -> bool:
    return any(is_plain_number(cell.strip().replace(",", "")) for cell in cells)


def _uncomment_header(sample: list[Row]) -> None:
    """numpy writes the names as a remark above the numbers, and does not put the table's separator between them."""
    first = next((index for index, (_, cells) in enumerate(sample) if not cells[0].startswith("#")), 0)
    (line, remark), below = sample[first - 1], [cell.strip() for cell in sample[first][1]]
    names = re.findall(r"[^#,;\s]+", " ".join(remark))
    if first and len(names) == len(below) and all(map(is_plain_number, below)) and "." in "".join(below):
        sample[first - 1] = line, [f"# {names[0]}", *names[1:]]


def _header_index(sample: list[Row]) -> int:
    """The first row that is no title. A title differs from the table in width, and is very short or set apart."""
    width = statistics.median_high(_filled(cells) for _, cells in sample)
    length = statistics.median_high(len(cells) for _, cells in sample)
    for index, (line, cells) in enumerate(sample[:-1]):
        filled, (next_line, below) = _filled(cells), sample[index + 1]
        is_remark = cells[0].partition(" ")[0] == "#" or (cells[0].startswith("#") and below[0].startswith("#"))
        is_set_apart = next_line > line + 1 and len(cells) > len(below) == length
        if (is_remark or is_set_apart) and not _has_number(below):
            continue
        lacks_one_name = filled == width - 1 and _has_number(below) and (filled > 1 or not cells[0].strip())
        if filled >= width or lacks_one_name:
            return index
        if filled > width / 2 and len(cells) >= length and next_line == line + 1:
            return index
    return len(sample) - 1


def _aligned(header: list[str], rows: list[list[str]], separator: str) -> list[str]:
    """The header with one name for each column, where a program writes one too few or one too many."""
    firsts = [cells[0].strip() for cells in rows]
    one_longer = all(len(cells) == len(header) + 1 and cells[-1].strip() for cells in rows)
    if len(rows) > 1 and one_longer and len(set(firsts)) == len(rows):  # R writes no heading above its row names.
        return ["", *header]
    # numpy and gnuplot write the header as a remark. Between commas, a lone `#` heads the numbers of the rows.
    shorter = all(len(cells) < len(header) for cells in rows if cells[0] != header[0])
    if header[0] in _REMARK_SIGNS and shorter and separator.isspace():
        return header[1:]
    return [re.sub(r"^# (?!of )", "", header[0]), *header[1:]]


class _Body:
    """The cells under a header, by column: a million small lists would keep the garbage collector busy."""

    def __init__(self, source: str, header: list[str], skipped: list[int]) -> None:
        self.source, self.header, self.skipped = source, header, skipped
        self.cells: list[list[str]] = [[] for _ in header]
        self.lines: list[int] = []
        self.short: list[int] = []

    def add_block(self, lines: Sequence[int], rows: list[list[str]]) -> None:
        """Nearly every block of a large table has nothing that `_fit` would change, and is taken whole."""
        if set(map(len, rows)) == {len(self.header)}:
            columns = list(zip(*rows, strict=True))
            if self.header[0] not in columns[0] and not _NO_DATA.search("\0".join(["", *columns[0], ""])):
                self._append(lines, columns)
                return
        self.add_rows(zip(lines, rows, strict=True))

    def add_rows(self, rows: Iterable[Row]) -> None:
        kept = [row for row in rows if self._fit(*row)]
        self._append([line for line, _ in kept], zip(*(cells for _, cells in kept), strict=True))

    def _append(self, lines: Sequence[int], columns: Iterable[Sequence[str]]) -> None:
        self.lines += lines
        for column, cells in zip(self.cells, map(cleaned, columns), strict=False):
            column.extend(cells)

    def _fit(self, line: int, cells: list[str]) -> bool:
        """Bring a row to the header's width, or say that it is no row of data."""
        width, text = len(self.header), "".join(cells).strip()
        if not text or text == "```" or ("---" in text and not text.strip("-:+ ")):  # Markdown has these.
            return False
        is_remark = text[0] == "#" and (_filled(cells) < width or cells[0] == "#")
        if is_remark or list(map(str.strip, cells)) == self.header:
            self.skipped.append(line)
            return False
        if len(cells) == width:
            return True
        if _filled(cells[width:]):
            raise LearnkitError(
                f"{self.source}, line {line}: it has {len(cells)} cells, and the header {width}. "
                "Name every column, put quotes around a cell that holds the separator, or give --separator."
            )
        if any(self.header[len(cells) :]):
            self.short.append(line)
        cells[:] = cells[:width] + [""] * (width - len(cells))
        return True

    def drop_footnotes(self) -> None:
        """Remove closing lines of one cell, if an empty row parts them from a wider table."""
        end = len(self.lines)
        while _filled(self.header) > 1 and end > 1 and _filled([column[end - 1] for column in self.cells]) == 1:
            end -= 1
            if self.lines[end] > self.lines[end - 1] + 1:
                self.skipped += self.lines[end:]
                del self.lines[end:]
                for column in self.cells:
                    del column[end:]

    def columns(self) -> dict[str, list[str]]:
        columns: dict[str, list[str]] = {}
        for number, (heading, cells) in enumerate(zip(self.header, self.cells, strict=True), 1):
            if heading in columns:
                raise LearnkitError(
                    f'{self.source} has two columns named "{heading}". The first row must name each column once.'
                )
            if heading or any(cells):
                columns[heading or f"column {number}"] = cells
        return columns

    def short_lines(self) -> list[int]:
        return sorted(set(self.short) - set(self.skipped))

    def notes(self) -> Iterator[str]:
        if self.skipped:
            yield f"{self.source}: passed over {_lines(self.skipped)} (a title, a remark or a repeated header)."
        if short := self.short_lines():
            yield f"{self.source}: too few cells on {_lines(short)}; the last ones are taken as empty."


def _lines(numbers: list[int]) -> str:
    return f"{'lines' if len(numbers) > 1 else 'line'} {listing(map(str, sorted(numbers)))}"

"""CSV and its relatives."""

import csv
import io
import itertools
import re
from collections.abc import Iterator, Sequence

from learnkit.errors import LearnkitError
from learnkit.formats.tables.layout import Block, build_table
from learnkit.formats.tables.table import Table

_SEPARATORS = "\t;,| "
_SAMPLE_ROWS = 50
_SAMPLE_CHARACTERS = 100_000
_BLOCK_ROWS = 250
_END = "\0"  # This is added as a last row, which an unclosed quotation swallows.


def parse_delimited(text: str, source: str, separator: str | None) -> Table:
    if declared := re.match(r'"?sep=(.)"?[,;\t]*(?=\n)', text, re.IGNORECASE):
        separator, text = separator or declared[1], text[declared.end() :]
    separator = separator or _detect_separator(text)
    if separator == " ":
        text = "\n".join(line.strip().replace("\t", " ") for line in text.split("\n"))
    return build_table(_blocks(text, separator, source), source, separator)


def _detect_separator(text: str) -> str:
    """The separator that CleverCSV finds in the first rows. A table of one column has none, and gets a tab."""
    import clevercsv

    lines = [line.strip(" ") for line in text[:_SAMPLE_CHARACTERS].split("\n")]
    rows = [line for line in lines if line and not line.startswith("#")][:_SAMPLE_ROWS]
    dialect = clevercsv.Detector().detect("\n".join(rows), delimiters=_SEPARATORS)
    if not dialect or not dialect.delimiter:
        return "\t"
    # In one column, the heading may hold a space, as in "time (ms)", or the cells may, as in "1.5 ms".
    if dialect.delimiter == " " and not (" " in rows[0] and " " in rows[len(rows) // 2]):
        return "\t"
    return dialect.delimiter


def _blocks(text: str, separator: str, source: str) -> Iterator[Block]:
    stream = io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8")  # A StringIO is four times as large.
    reader = csv.reader(itertools.chain(stream, [_END]), delimiter=separator, skipinitialspace=True)
    while True:
        start = reader.line_num + 1
        rows: list[list[str]] = []
        try:
            rows.extend(itertools.islice(reader, _BLOCK_ROWS))
        except csv.Error:  # A cell is too long, and gets the same message as one that is never closed.
            rows.append(["", _END])
        lines: Sequence[int] = range(start, reader.line_num + 1)
        if len(lines) != len(rows):
            lines = list(_first_lines(rows, start, separator, source))
        if rows[-1] == [_END]:
            yield lines[:-1], rows[:-1]
            return
        if "".join(rows[-1]).endswith(_END):
            raise LearnkitError(
                f"{source}, line {lines[-1]}: a quotation mark is never closed, or a cell is over "
                f"{csv.field_size_limit():,} characters long. Fix the line."
            )
        yield lines, rows


def _first_lines(rows: list[list[str]], line: int, separator: str, source: str) -> Iterator[int]:
    """The line on which each row starts, where quoted cells hold line breaks.

    Two stray quotation marks also make such a cell. They are known by the full rows in which they stand.
    """
    for row in rows:
        counts = [part.count(separator) for part in separator.join(row).split("\n")]
        if len(counts) > 1 and counts[0] == counts[-1] >= max(len(row) - 1, 1):
            raise LearnkitError(
                f"{source}, line {line}: a quotation mark joins this row with those up to line "
                f"{line + len(counts) - 1}. Remove the stray marks or, if it is one cell, its line breaks."
            )
        yield line
        line += len(counts)

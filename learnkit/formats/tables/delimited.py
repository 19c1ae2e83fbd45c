"""CSV and its relatives, with the separator found from the text."""

import collections
import csv
import io
import itertools
import re
from collections.abc import Iterator, Sequence

from learnkit.errors import LearnkitError
from learnkit.formats.tables.layout import Block, build_table
from learnkit.formats.tables.numbers import DOUBTFUL
from learnkit.formats.tables.table import Table

_SEPARATORS = "\t;,|"  # a tie goes to the earlier, which is less likely to stand inside cells
_SAMPLE_ROWS = 200
_SAMPLE_CHARACTERS = 500_000
_BLOCK_ROWS = 250
_END = "\0"  # a last row of our own, which an unclosed quotation swallows


def parse_delimited(text: str, source: str) -> Table:
    if declared := re.match(r'"?sep=(.)"?[,;\t]*(?=\n)', text, re.IGNORECASE):
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = _separator(text[:_SAMPLE_CHARACTERS])
    if separator == " ":
        text = "\n".join(line.strip().replace("\t", " ") for line in text.split("\n"))
    return build_table(_blocks(text, separator, source), source, decimal=_usual_mark(text, separator))


def _usual_mark(text: str, separator: str) -> str | None:
    """Spreadsheets write semicolons where the comma is the decimal mark, but other programs do so anywhere."""
    if separator != ";":
        return None
    return "," if re.search(r"\d,\d", text[:_SAMPLE_CHARACTERS]) else DOUBTFUL


def _separator(sample: str) -> str:
    """The separator that gives the most rows one width. Spaces count only if they fit every row and no other does."""
    best = max(_SEPARATORS, key=lambda separator: _regularity(sample, separator))
    if _regularity(sample, best) > 0.5:
        return best
    aligned = "\n".join(" ".join(line.split()) for line in sample.split("\n") if not line.startswith("#"))
    if _regularity(aligned, " ") == 1:
        return " "
    return best if _regularity(sample, best) else ","


def _regularity(sample: str, separator: str) -> float:
    """From 0, if the separator splits no row, to 1, if it splits all into the same number of cells."""
    reader = csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=True)
    try:
        widths = [len(row) for row in itertools.islice(filter(None, reader), _SAMPLE_ROWS)]
    except csv.Error:
        return 0.0
    counts = collections.Counter(width for width in widths if width > 1)
    return (max(counts.values()) + counts.total()) / (2 * len(widths)) if counts else 0.0


def _blocks(text: str, separator: str, source: str) -> Iterator[Block]:
    stream = io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8")  # a quarter the size of a StringIO
    reader = csv.reader(itertools.chain(stream, [_END]), delimiter=separator, skipinitialspace=True)
    while True:
        start = reader.line_num + 1
        rows: list[list[str]] = []
        try:
            rows.extend(itertools.islice(reader, _BLOCK_ROWS))
        except csv.Error:
            rows.append(["", _END])
        if reader.line_num - start + 1 == len(rows):
            lines: Sequence[int] = range(start, start + len(rows))
        else:  # a quoted cell holds a line break
            lines = list(itertools.accumulate((1 + "".join(row).count("\n") for row in rows[:-1]), initial=start))
        if rows[-1] == [_END]:
            yield lines[:-1], rows[:-1]
            return
        if "".join(rows[-1]).endswith(_END):
            raise LearnkitError(
                f"{source}, line {lines[-1]}: a quotation mark is never closed, or a cell is over "
                f"{csv.field_size_limit():,} characters long. Fix the line."
            )
        yield lines, rows

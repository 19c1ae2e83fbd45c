"""CSV that is safe to open in a spreadsheet."""

import csv
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TextIO

_FORMULA = re.compile(r"(?![-+][\d.]*(?:[eE][-+]?\d+)?\Z)(?:\s*[-+=@]|[\t\r])")


def write_table(target: str | os.PathLike[str] | TextIO, rows: Iterable[Mapping[str, object]]) -> None:
    """Write rows as CSV to a path or an open file. Text that a spreadsheet would run gets a leading apostrophe."""
    if isinstance(target, str | os.PathLike):
        with Path(target).open("w", encoding="utf-8", newline="") as stream:
            return write_table(stream, rows)
    rows = list(rows)
    names = list(dict.fromkeys(name for row in rows for name in row))
    writer = csv.writer(target, lineterminator="\n")
    writer.writerow(map(_inert, names))
    writer.writerows([_inert(row.get(name)) for name in names] for row in rows)


def _inert(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    return "'" * bool(_FORMULA.match(cell)) + cell.replace("\r", "\n")  # a bare \r would start a row, unquoted

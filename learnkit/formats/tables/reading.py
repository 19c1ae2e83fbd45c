"""Tell a table's format from its content, since extensions are often wrong."""

import os

from learnkit.formats.tables.arff import is_arff, parse_arff
from learnkit.formats.tables.delimited import parse_delimited
from learnkit.formats.tables.table import Table
from learnkit.formats.tables.xlsx import is_workbook, parse_workbook
from learnkit.formats.text import decode, read_bytes


def read_table(path: str | os.PathLike[str]) -> Table:
    """Read a CSV, TSV, xlsx or ARFF file. The table's `notes` say what was passed over."""
    data, source = read_bytes(path), str(path)
    return parse_workbook(data, source) if is_workbook(data) else parse_table(decode(data, source), source)


def parse_table(text: str, source: str) -> Table:
    return parse_arff(text, source) if is_arff(text) else parse_delimited(text, source)

"""Tell a table's format from its content, since extensions are often wrong."""

import os
import re

import attrs

from learnkit.errors import LearnkitError
from learnkit.files import read_bytes
from learnkit.formats.tables.arff import is_arff, parse_arff
from learnkit.formats.tables.delimited import parse_delimited
from learnkit.formats.tables.table import Table
from learnkit.formats.tables.xlsx import is_workbook, parse_workbook
from learnkit.formats.text import decode

_SEPARATOR = re.compile(r'[^"\r\n\0]|tab|\\t|space')
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


@attrs.frozen(kw_only=True)
class Dialect:
    """What the user said about how files are written, as for `read_table`. None leaves it to be found."""

    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None

    def __attrs_post_init__(self) -> None:
        if self.separator is not None and not (
            isinstance(self.separator, str) and _SEPARATOR.fullmatch(self.separator)
        ):
            raise LearnkitError(f'The separator must be one character, "tab" or "space"; got {self.separator!r:.40}.')
        if self.decimal not in (None, ".", ","):
            raise LearnkitError(f'The decimal mark must be "." or ","; got {self.decimal!r:.40}.')


def read_table(
    path: str | os.PathLike[str],
    *,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
) -> Table:
    """Read a CSV, TSV, xlsx or ARFF file as a `Table`, whose `notes` say what was passed over.

    Args:
        encoding: the encoding of the text, such as "cp1250".
        separator: the character between the cells of a CSV file, or "tab" or "space".
        decimal: its decimal mark, "." or ",". All three are found from the file unless they are given.
    """
    dialect = Dialect(encoding=encoding, separator=separator, decimal=decimal)
    content = workbook_or_text(path, dialect)
    return content if isinstance(content, Table) else parse_table(content, str(path), dialect)


def workbook_or_text(path: str | os.PathLike[str], dialect: Dialect) -> Table | str:
    """A workbook's table, or any other file's text."""
    data = read_bytes(path)
    return parse_workbook(data, str(path)) if is_workbook(data) else decode(data, str(path), dialect.encoding)


def parse_table(text: str, source: str, dialect: Dialect) -> Table:
    if is_arff(text):
        return parse_arff(text, source)
    separator = _SEPARATOR_NAMES.get(dialect.separator or "", dialect.separator)
    return attrs.evolve(parse_delimited(text, source, separator), decimal=dialect.decimal)

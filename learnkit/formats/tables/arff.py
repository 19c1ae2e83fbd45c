"""Weka's ARFF, dense or sparse."""

import itertools
import re

from learnkit.errors import LearnkitError
from learnkit.formats.tables.table import Table

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[{{}}]|[^\s,{{}}%]+")
_CELL = re.compile(rf"(?:^|,)\s*({_QUOTED}|[^,%]*)(?:\s*%.*)?")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


def is_arff(text: str) -> bool:
    return re.match(r"(?:\s*+%.*+)*+\s*+@(?:relation|attribute)\b", text, re.IGNORECASE) is not None


def parse_arff(text: str, source: str) -> Table:
    stripped = enumerate(map(str.strip, text.split("\n")), 1)
    content = ((number, line) for number, line in stripped if line and line[0] != "%")
    zeros: dict[str, str] = {}  # A sparse row means this value of an attribute by leaving it out.
    for number, line in content:
        if line.lower().startswith("@data"):
            break
        if attribute := _ATTRIBUTE.match(line):
            name, kind = _unquote(attribute[1]), attribute[2]
            if name in zeros:
                raise LearnkitError(f'{source}, line {number}: a second attribute "{name}". Rename one of them.')
            zeros[name] = _unquote((_tokens(kind[1:]) or [""])[0]) if kind.startswith("{") else "0"
    cells: list[str] = []
    lines = []
    for number, line in content:
        row = line.split(",")
        if len(row) != len(zeros) or re.search(r"""[\s'"%{]""", line):
            tokens = _tokens(line)
            if tokens[-3:-2] == ["{"]:
                raise LearnkitError(
                    f"{source}, line {number}: weights on rows are not supported. Remove the last {{…}}."
                )
            if line[0] == "{":
                row = _sparse(tokens[1:-1], list(zeros.values()))
            else:  # Weka refuses an unquoted space within a value, but the commas leave no doubt.
                row = [
                    _unquote(cell.strip()) for cell in (tokens if len(tokens) == len(zeros) else _CELL.findall(line))
                ]
        if len(row) != len(zeros):
            raise LearnkitError(
                f"{source}, line {number}: the values do not fit the {len(zeros)} attributes. Fix the row."
            )
        cells += row
        lines.append(number)
    if not lines:
        raise LearnkitError(f"{source} has no rows. In ARFF they follow a line that says @data.")
    columns = {name: list(map(str.strip, cells[index :: len(zeros)])) for index, name in enumerate(zeros)}
    return Table(source=source, columns=columns, lines=lines)


def _tokens(line: str) -> list[str]:
    """Split as Weka's tokenizer does: a comma is white space, and `%` starts a comment."""
    return [token for token in _TOKEN.findall(line) if token[0] != "%"]


def _sparse(tokens: list[str], row: list[str]) -> list[str]:
    for index, value in itertools.zip_longest(tokens[::2], tokens[1::2]):
        if value is None or not re.fullmatch("[0-9]{1,9}", index) or int(index) >= len(row):
            return []
        row[int(index)] = _unquote(value)
    return row


def _unquote(cell: str) -> str:
    if not re.fullmatch(_QUOTED, cell):
        return cell
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), cell[1:-1])

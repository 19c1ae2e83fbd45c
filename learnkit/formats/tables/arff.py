"""Weka's ARFF, dense or sparse."""

import re

from learnkit.errors import LearnkitError
from learnkit.formats.tables.table import Table

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_CELL = re.compile(rf"\s*({_QUOTED}|[^,\t%]*)\s*(?:([,\t])|%.*|$)")
_SPARSE_CELL = re.compile(rf"(\d+)\s+({_QUOTED}|[^,}}]+)")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


def is_arff(text: str) -> bool:
    return re.match(r"(?:\s*+%.*+)*+\s*+@(?:relation|attribute)\b", text, re.IGNORECASE) is not None


def parse_arff(text: str, source: str) -> Table:
    stripped = enumerate(map(str.strip, text.split("\n")), 1)
    content = ((number, line) for number, line in stripped if line and line[0] != "%")
    zeros: dict[str, str] = {}  # for each attribute, what a sparse row means by leaving it out
    for number, line in content:
        if line.lower().startswith("@data"):
            break
        if attribute := _ATTRIBUTE.match(line):
            name, kind = _unquote(attribute[1]), attribute[2]
            if name in zeros:
                raise LearnkitError(f'{source}, line {number}: a second attribute "{name}". Rename one of them.')
            zeros[name] = _cells(kind[1:].rpartition("}")[0])[0] if kind.startswith("{") else "0"
    cells: list[str] = []
    lines = []
    for number, line in content:
        row = _sparse(line, list(zeros.values())) if line[0] == "{" else _cells(line)
        if len(row) > len(zeros) and row[-1].startswith("{"):
            raise LearnkitError(f"{source}, line {number}: weights on rows are not supported. Remove {row[-1]}.")
        if len(row) != len(zeros):
            raise LearnkitError(
                f"{source}, line {number}: the values do not fit the {len(zeros)} attributes. Fix the row."
            )
        cells += row
        lines.append(number)
    if not lines:
        raise LearnkitError(f"{source} has no rows. In ARFF they follow a line that says @data.")
    columns = {name: list(map(str.strip, cells[index :: len(zeros)])) for index, name in enumerate(zeros)}
    return Table(source=source, columns=columns, lines=lines, decimal=".")


def _cells(line: str) -> list[str]:
    if not re.search("['\"%\t]", line):
        return line.split(",")
    cells = []
    for cell in _CELL.finditer(line):
        cells.append(_unquote(cell[1]))
        if not cell[2]:
            break
    return cells


def _sparse(line: str, row: list[str]) -> list[str]:
    for index, value in _SPARSE_CELL.findall(line):
        if len(index) > 9 or int(index) >= len(row):
            return []
        row[int(index)] = _unquote(value.strip())
    return row


def _unquote(cell: str) -> str:
    if not re.fullmatch(_QUOTED, cell):
        return cell
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), cell[1:-1])

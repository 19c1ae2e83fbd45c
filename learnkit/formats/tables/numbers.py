"""Numbers as spreadsheets write them, with either decimal mark and with grouped thousands."""

import contextlib
import math
import re
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from learnkit.values import is_missing_number

_SAMPLE_ROWS = 1000
_PLAIN = str.maketrans({"−": "-", "–": "-", "\xa0": " ", "\u202f": " ", "\u2009": " ", "'": " ", "’": " ", "．": "."})
_OTHER = {".": ",", ",": "."}
_GROUPED = r"[1-9]\d{{0,2}}(?:[{group} ]\d{{2,3}})*[{group} ]\d{{3}}"
_FORMS = {
    mark: rf"[-+]?(?:{_GROUPED.format(group=group)}|\d+|(?=[{mark}]\d))(?:[{mark}]\d*)?(?:[eE][-+]?\d+)? ?%?"
    for mark, group in _OTHER.items()
}
# By decimal mark: a number written with it, and a line that is a number only with it.
_NUMBER = {mark: re.compile(form) for mark, form in _FORMS.items()}
_ONLY = {mark: re.compile(rf"^(?!{_FORMS[_OTHER[mark]]}$){form}$", re.MULTILINE) for mark, form in _FORMS.items()}
_EITHER = re.compile(r"^[-+]?[1-9]\d{0,2}([.,])\d{3}$", re.MULTILINE)  # Its mark may be decimal, or group thousands.
_WHOLE = re.compile(r"[-+]?(\d{1,18}) ?[^\W\d]{0,3}")  # It may have a unit.


class BadNumber(Exception):
    def __init__(self, cell: str, advice: str = "expected a number. Fix the cell, or remove the row.") -> None:
        self.cell, self.advice = cell, advice


class AmbiguousNumber(BadNumber):
    """Its point or comma may be a decimal mark, or group thousands."""


def table_mark(columns: Iterable[Sequence[str]], separator: str) -> str | None:
    """The decimal mark of a table, or None if a cell such as `1.200` could be read in two ways."""
    samples = [column[:_SAMPLE_ROWS] for column in columns]
    lines = "\n".join(cell for sample in samples for cell in sample)
    measured = samples[1:] if len(samples) > 2 else samples  # The first column may hold names such as 3.11.
    if proven := _proven_mark("\n".join(cell for sample in measured for cell in sample)):
        return proven
    # Beside 900, 1.200 may be a thousand. But where points group thousands, commas do not separate cells.
    if separator != "," and any(map(_has_whole_amounts, samples)):
        return None
    shown = set(_EITHER.findall(lines))
    if "," not in shown:
        return "."
    return "," if separator == ";" and "." not in shown else None


def _has_whole_amounts(cells: Sequence[str]) -> bool:
    """Whether a column has whole numbers, other than those that count rows or runs from 0 or 1."""
    wholes = {int(found[1]) for cell in cells if (found := _WHOLE.fullmatch(cell))}
    return max(wholes, default=0) > len(wholes)


def _proven_mark(lines: str) -> str | None:
    """The decimal mark, if some line can be read only with it and none only with the other."""
    proven = [mark for mark in _OTHER if ("." in lines or "," in lines) and _ONLY[mark].search(lines)]
    return proven[0] if len(proven) == 1 else None


def parse_numbers(cells: Sequence[str], usual_mark: Callable[[], str | None], stated: str | None = None) -> np.ndarray:
    """Floats, with NaN for missing values. `usual_mark` is asked if no mark is `stated` or shown by a cell."""
    lines = "\n".join(cells)
    start = "\n".join(cells[:_SAMPLE_ROWS])
    # Plain numbers take the quick way. `float` would also take 1_0, which is a name.
    if "_" not in lines and ("." not in lines or (stated or _proven_mark(start) or usual_mark()) == "."):
        with contextlib.suppress(ValueError):
            return np.fromiter(map(float, cells), float, len(cells))
    mark = stated or _proven_mark(lines.translate(_PLAIN)) or usual_mark()
    values = {cell: _parse(cell, mark, stated) for cell in dict.fromkeys(cells)}
    return np.fromiter(map(values.__getitem__, cells), float, len(cells))


def _parse(cell: str, mark: str | None, stated: str | None) -> float:
    text = cell if cell.isascii() and "'" not in cell else cell.translate(_PLAIN).strip()
    if mark and _NUMBER[mark].fullmatch(text):
        return _value(text, mark)
    if is_missing_number(cell):
        return math.nan
    if text.casefold().lstrip("+-") in ("inf", "infinity"):
        return float(text)
    readings = sorted({_value(text, mark) for mark in _OTHER if _NUMBER[mark].fullmatch(text)})
    if not readings:
        raise BadNumber(cell)
    if stated:
        raise BadNumber(cell, f'but the decimal mark was given as "{stated}". Fix the cell, or --decimal.')
    if len(readings) > 1:
        raise AmbiguousNumber(
            cell, "which may mean {:.12g} or {:.12g}. Name the mark with --decimal.".format(*readings)
        )
    return readings[0]


def _value(text: str, mark: str) -> float:
    digits = text.replace(_OTHER[mark], "").replace(" ", "").replace(",", ".")
    return float(digits[:-1]) / 100 if digits.endswith("%") else float(digits)

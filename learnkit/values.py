"""When a cell is missing, and when two cells hold the same value. Every reader and every command goes by these."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable

BLANKS = frozenset({"", "?"})
"""The cells that are missing in any column. Among text, a word such as `none` or `NA` is a value."""

_MISSING = BLANKS | {"-", "--", "–", "—", ".", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none"}
_TRUTH_VALUES = {"true": "1", "false": "0"}
_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0{1,2}")  # With three zeros it may be a thousand.
_NUMBER = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?")


def is_missing_number(cell: str) -> bool:
    """Whether a cell, in a place where a number belongs, says that there is none."""
    return cell.casefold() in _MISSING


def finite_or_none(number: float | None) -> float | None:
    """A number as JSON can hold it: NaN and infinity are missing."""
    return number if number is not None and math.isfinite(number) else None


def is_plain_number(cell: str) -> bool:
    """Whether a cell is a number with either decimal mark and no grouping of thousands."""
    return _NUMBER.fullmatch(cell) is not None


def comma_separated(text: str) -> list[str]:
    """Return the pieces between the commas that are outside brackets and quotes, without the spaces around them."""
    pieces, depth = [""], 0
    for token in re.findall(r'"[^"]*"|.', text):
        depth += (token in "([") - (token in ")]")
        if token == "," and not depth:
            pieces.append("")
        else:
            pieces[-1] += token
    return [piece.strip() for piece in pieces]


def value_key(cell: str) -> str:
    """Return a text that is equal for two cells just when they hold the same value.

    `1`, `1.0` and `True` are one value, because pandas and spreadsheets turn each into the others. Any other
    spelling counts, because `1.10` and `007` may be names.
    """
    if whole := _WHOLE_NUMBER.fullmatch(cell):
        return whole[1]
    return _TRUTH_VALUES.get(cell.casefold(), cell)


def usual_spellings(cells: Iterable[str], key: Callable[[str], str] = value_key) -> dict[str, str]:
    """Return, for each distinct cell, the commonest spelling of its value. Cells with equal keys are one value."""
    counts = Counter(cells)
    usual: dict[str, str] = {}
    ranked = sorted(counts, key=lambda cell: (-counts[cell], cell))
    return {cell: usual.setdefault(key(cell), cell) for cell in ranked}


def missing_cells(cells: Iterable[str]) -> set[str]:
    """Return those cells of one column that are missing: the blanks, and among numbers also `NA` and its like."""
    distinct = set(cells)
    marks = set(filter(is_missing_number, distinct))
    others = distinct - marks
    among_numbers = others and all(is_plain_number(value_key(cell)) for cell in others)
    return marks if among_numbers else marks & BLANKS

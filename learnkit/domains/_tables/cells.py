"""Reading one cell of a row as the rules' table was read. Python exports carry copies of these functions."""

import math
import re
from collections.abc import Mapping
from typing import Any

from learnkit.spaces.conjunctions.conditions import caseless
from learnkit.values import is_missing_number, value_key


def category_key(cell: str, exact_case: bool) -> str:
    """A text that is equal for two spellings of one category."""
    return value_key(cell if exact_case else caseless(cell))


def cell_of(row: Mapping[Any, Any], column: str) -> Any:
    """A column's cell, or None if there is none. pandas' NA becomes NaN."""
    if column not in row:  # Many readers keep the spaces around a name, or a file's byte order mark.
        row = {str(name).strip("\ufeff \t"): cell for name, cell in row.items()}
    cell = row.get(column)
    return math.nan if type(cell).__name__ == "NAType" else cell


def read_number(cell: Any) -> float:
    """A cell as a number, which is NaN if it is missing."""
    if isinstance(cell, str) and re.fullmatch(r"[^.,]*,(?!\d{3}\b)\d+\s*", cell):  # It is a decimal comma.
        return float(cell.replace(",", "."))
    if cell is None or (isinstance(cell, str) and is_missing_number(cell.strip())):
        return math.nan
    return float(cell)


def read_category(cell: Any, values: Mapping[Any, Any], exact_case: bool, among_numbers: bool) -> Any:
    """A cell as the value that the rules know it by, or None if it is missing.

    `values` gives that for a text, for a number, and under None for NaN. It gives a list where it could be several.
    """
    if cell is None:
        return None
    if isinstance(cell, str):
        spellings = [cell, cell.strip(), category_key(cell.strip(), exact_case)]
        unknown = None if among_numbers and is_missing_number(cell.strip()) else cell
        return next((values[each] for each in spellings if each in values), unknown)
    value = values.get(None) if cell != cell else values.get(cell, values.get(str(cell), str(cell)))
    if isinstance(value, list):
        raise ValueError(f"{cell} may stand for any of {value}. Read its column as text, with no default for NaN.")
    return value

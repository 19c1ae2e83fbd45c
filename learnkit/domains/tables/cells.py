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
    if not isinstance(cell, str):
        return math.nan if cell is None else float(cell)
    text = cell.strip().replace("\u2212", "-")
    if is_missing_number(text):
        return math.nan
    if text.endswith("%"):
        return read_number(text[:-1]) / 100
    text = re.sub(r"[\s'\u2019]", "", text)
    if "," in text and (text.count(",") > 1 or text.rfind(".") > text.rfind(",")):  # Commas group thousands.
        return float(text.replace(",", ""))
    if text.count(".") > 1 or re.search(r"\..*,|,(?!\d{3}\b)|^-?0,", text):  # The comma is the decimal mark.
        return float(text.replace(".", "").replace(",", "."))
    return float(text)  # This raises for 1,200, which could mean either.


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

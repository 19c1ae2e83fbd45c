"""Structural credit as a table for a terminal."""

import textwrap
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

_MOST_ROWS = 30
_WIDEST_NAME = 48


def credit_text(credit: Mapping[str, Any]) -> str:
    """From `StructuralCredit.to_dict()`, which is also what a journal keeps."""
    names, parts = list(credit["gain"]), credit["parts"]
    weighty = sorted(range(len(parts)), key=lambda row: -abs(parts[row]["credit"]))[:_MOST_ROWS]
    rest = [part for row, part in enumerate(parts) if row not in weighty]
    largest = max(map(abs, [*credit["gain"].values(), *(part["credit"] for part in parts)]))
    style = "+.4f" if 1e-3 <= largest < 1e5 else "+.2e"

    def signed(value: float) -> str:
        return format(value, style) if value else "0"

    def row(label: str, values: Mapping[str, float], error: float | None = 0.0) -> list[str]:
        columns = [signed(values[name]) for name in names] if len(names) > 1 else []
        spread = "?" if error is None else signed(error).lstrip("+") if error else ""
        return [label, signed(fmean(values.values())), spread, *columns]

    rows = [["part", "mean", "±", *names] if len(names) > 1 else ["part", "credit", "±"]]
    rows += [row(parts[at]["part"], parts[at]["credits"], parts[at]["error"]) for at in sorted(weighty)]
    if rest:
        rows.append(row(f"({len(rest)} more)", {name: sum(part["credits"][name] for part in rest) for name in names}))
    if any(credit["base"].values()):
        rows.append(row("(with no part)", credit["base"]))
    rows.append(row("(whole gain)", credit["gain"]))
    title = textwrap.fill(f"Credit by {credit['method']}, in units of improvement. {credit['basis']}", 110)
    return "\n".join([title, "", *aligned(rows)])


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Lines of a table with names in its first column and numbers in the others. A long name takes several lines."""
    cells = []
    for name, *numbers in ([_printable(cell) for cell in row] for row in rows):
        first, *more = textwrap.wrap(name, _WIDEST_NAME, subsequent_indent="  ", break_on_hyphens=False) or [""]
        cells += [[first, *numbers], *([line, *[""] * len(numbers)] for line in more)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip() for row in cells]


def _printable(text: str) -> str:
    text = text.replace("\n", " ")
    return text if text.isprintable() else repr(text)[1:-1]

"""Structural credit as blocks. They are made from plain values, since that is what a journal keeps."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from learnkit.display import Cell, Estimate, Section, Table, Units

_MOST_PARTS = 30


def units_of(credit: Mapping[str, Any]) -> Units:
    """How to read `StructuralCredit.to_dict()`. A note that names no normalization is shown as plain numbers."""
    return Units(credit.get("normalization", "difference"), credit.get("maximize", False))


def credit_section(credit: Mapping[str, Any], *more: Any) -> Section:
    """The table of `StructuralCredit.to_dict()`, followed by any further blocks."""
    units, subdomains = units_of(credit), list(credit["gain"])
    columns = subdomains if len(subdomains) > 1 else []
    largest = max((abs(value) for part in credit["parts"] for value in part["credits"].values()), default=0) or 1

    def row(label: str, values: Mapping[str, float], error: float | None = 0.0) -> list[Any]:
        mean, margin = fmean(values.values()), error or 0.0
        ends = units.number(mean - margin), units.number(mean + margin)
        spread = f"{(ends[1] - ends[0]) / 2:.2g}" + ("%" if units.relative else "")
        return [
            Cell(label, code=True),
            Estimate(units.number(mean), *ends, tone="good" if mean > 0 else "bad", bar=True),
            units.signed(mean),
            "?" if error is None else spread if error else "",
            *(Cell(units.signed(values[name]), shade=values[name] / largest) for name in columns),
        ]

    shown, rest = _largest_parts(credit["parts"])
    rows = [row(part["part"], part["credits"], part["error"]) for part in shown]
    if rest:
        sums = {name: sum(part["credits"][name] for part in rest) for name in subdomains}
        rows.append(row(f"({len(rest):,} more)", sums))
    if any(credit["base"].values()):
        rows.append(row("(with no part)", credit["base"]))
    rows.append(row("(whole gain)", credit["gain"]))
    lead = f"By {credit['method']}; above zero is better. {credit['basis']}"
    if units.relative:
        lead += " Percentages compound, so they do not add up."
    return Section("Credit by part", [Table(["part", "", "credit", "±", *columns], rows), more], lead=lead)


def _largest_parts(parts: Sequence[Mapping[str, Any]]) -> tuple[list[Mapping[str, Any]], list[Mapping[str, Any]]]:
    """The parts that get a row each, in their own order, and the rest."""
    by_size = sorted(range(len(parts)), key=lambda place: -abs(parts[place]["credit"]))
    return [parts[place] for place in sorted(by_size[:_MOST_PARTS])], [parts[place] for place in by_size[_MOST_PARTS:]]

"""Results as text for a terminal."""

from __future__ import annotations

import textwrap
import unicodedata
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from learnkit.phrases import printable

if TYPE_CHECKING:
    from learnkit.engine.result import Result
    from learnkit.evaluation import SubdomainVerdict, Verdict


def table(rows: Sequence[Sequence[str]], align: str) -> str:
    """Columns lined up; `align` has a `<` or `>` for each. Control characters in users' names are shown escaped."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(_padded, row, align, widths)).rstrip() for row in cells)


def _width(cell: str) -> int:
    """In a terminal, Chinese, Japanese and Korean characters take two places."""
    return len(cell) + sum(unicodedata.east_asian_width(character) in "WF" for character in cell)


def _padded(cell: str, side: str, width: int) -> str:
    room = " " * (width - _width(cell))
    return cell + room if side == "<" else room + cell


def signed(value: float) -> str:
    return f"{value:+.4f}" if 1e-3 <= abs(value) < 1e5 or not value else f"{value:+.2e}"


def verdict_rows(verdict: Verdict) -> list[list[str]]:
    """A header, and a row for each subdomain."""
    measures = list(next(iter(verdict.subdomains.values())).constraints)
    rows = [["subdomain", "cases", "improvement", "95% interval", *measures, "Pwin", "status"]]
    for name, found in verdict.subdomains.items():
        mean = signed(found.mean) if found.n else "-"
        interval = " to ".join(map(signed, found.interval)) if found.n > 1 else "-"
        others = map(signed, found.constraints.values())
        rows.append([name, str(found.n), mean, interval, *others, f"{found.pwin:.3f}", _status(found)])
    return rows


def alignment(rows: Sequence[Sequence[str]]) -> str:
    """For a verdict's rows: a name, numbers and a status."""
    return "<" + ">" * (len(rows[0]) - 2) + "<"


def verdict_table(verdict: Verdict) -> str:
    rows = verdict_rows(verdict)
    return table(rows, alignment(rows))


def _status(found: SubdomainVerdict) -> str:
    words = f"{found.status} on {found.blocked_by}" if found.blocked_by else found.status
    more = "one more case" if found.cases_needed == 1 else f"about {found.cases_needed or 0:,} more cases"
    return f"{words} ({more} would decide)" if found.cases_needed else words


def headline(result: Result) -> str:
    if result.accepted:
        return f"Accepted, with a mean improvement of {signed(result.verdict.mean)}. {result.verdict.reason}"
    if not result.verdict.subdomains:
        return f"The incumbent stays. {result.verdict.reason}"
    return f"The incumbent stays: no candidate passed the gate. The nearest miss is below. {result.verdict.reason}"


def advice(result: Result) -> list[str]:
    """What a user could do about a refusal."""
    lines = []
    if result.verdict.supported_tolerance:
        lines.append(f"These cases would support a tolerance of {result.verdict.supported_tolerance:g}.")
    for other in result.alternatives:
        won = ", ".join(name for name, found in other.subdomains.items() if found.status == "won")
        lines.append(f"An alternative won in {won}: {_one_line(result, other.hypothesis)}")
    if result.split:
        groups = " | ".join(", ".join(group) for group in result.split)
        lines.append(f"These groups may do better with a hypothesis each (see learn_subspaces): {groups}")
    return lines


def footer(result: Result) -> str:
    gate = result.gate
    rule = f"risk of a wrong acceptance {result.risk:.3g}" if gate.delta is None else f"fixed Δ {gate.delta:g}"
    if gate.delta is None and result.attempts > 1:
        rule += f" over {result.attempts} attempts at the gate"
    tolerance = f", tolerance {gate.tolerance:g}" if gate.tolerance else ""
    pwin = f"PWIN {result.verdict.pwin:.3f}, " if result.verdict.subdomains else ""
    text = f"{pwin}{rule}{tolerance}. {result.evaluations:,} evaluations."
    return text[0].upper() + text[1:]


def result_text(result: Result) -> str:
    blocks = [headline(result)]
    if result.verdict.subdomains:
        blocks += [textwrap.indent(result.describe(result.verdict.hypothesis), "    "), verdict_table(result.verdict)]
    notes = [f"Note: {warning}" for warning in (*result.verdict.warnings, *result.warnings)]
    blocks.append("\n".join([footer(result), *advice(result), *notes]))
    return "\n\n".join(blocks)


def _one_line(result: Result, hypothesis: Any) -> str:
    return textwrap.shorten(result.describe(hypothesis), 200, placeholder=" …")

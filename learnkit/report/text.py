"""Results as text for a terminal."""

import unicodedata
from collections.abc import Sequence

from learnkit.evaluation import SubdomainVerdict, Verdict
from learnkit.phrases import printable
from learnkit.phrases import signed as signed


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


def _status(found: SubdomainVerdict) -> str:
    words = f"{found.status} on {found.blocked_by}" if found.blocked_by else found.status
    more = "one more case" if found.cases_needed == 1 else f"about {found.cases_needed or 0:,} more cases"
    return f"{words} ({more} would decide)" if found.cases_needed else words

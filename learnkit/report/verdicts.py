"""A verdict as blocks, with improvements in the units that people read."""

import math

from learnkit.display import Blocks, Cell, Estimate, Items, PageOnly, Paragraph, Table
from learnkit.display.blocks import Tone
from learnkit.display.pages import MOST_ROWS
from learnkit.display.units import Units
from learnkit.evaluation import SubdomainVerdict, Verdict

_TONES: dict[str, Tone] = {"won": "good", "no worse": "fair", "lost": "bad", "undecided": "unsure"}


def tone(verdict: Verdict) -> Tone:
    """The colour of a verdict: good if it is accepted, bad if it lost somewhere, and otherwise unsure."""
    lost = any(found.status == "lost" for found in verdict.subdomains.values())
    return "good" if verdict.accepted else "bad" if lost else "unsure"


def verdict_table(verdict: Verdict, units: Units, tolerance: float = 0.0) -> Blocks:
    """A row for each subdomain, with its interval drawn on a page. Of very many, the least sure come first."""
    subdomains = list(verdict.subdomains.items())
    if not subdomains:
        return None
    if len(subdomains) > MOST_ROWS:
        subdomains.sort(key=lambda pair: (pair[1].passed, pair[1].pwin))
    measures = list(subdomains[0][1].constraints)
    header = ["subdomain", "", "cases", "improvement", "95% interval", *measures, "Pwin", "status"]
    rows = [[name, *_cells(found, units)] for name, found in subdomains]
    limit = units.number(-tolerance) if tolerance else math.nan
    return [
        Table(header, rows, "<".ljust(len(header) - 1, ">") + "<", limit),
        Items(f"{name}: {remark}." for name, found in subdomains if (remark := _remark(found))),
        PageOnly(Paragraph("The dashed line is the tolerance.", small=True) if tolerance else None),
    ]


def _cells(found: SubdomainVerdict, units: Units) -> list[str | Cell | Estimate]:
    colour = _TONES[found.status]
    mean = found.mean if found.n else math.nan
    return [
        Estimate(*map(units.number, (mean, *found.interval)), tone=colour),
        f"{found.n:,}",
        units.signed(found.mean) if found.n else "-",
        " to ".join(map(units.signed, found.interval)) if found.n > 1 else "-",
        *map(units.signed, found.constraints.values()),
        f"{found.pwin:.3f}",
        Cell(found.status, tone=colour),
    ]


def _remark(found: SubdomainVerdict) -> str:
    clauses = [f"{found.status} on {found.blocked_by}"] if found.blocked_by else []
    if found.cases_needed:
        more = "one more case" if found.cases_needed == 1 else f"about {found.cases_needed:,} more cases"
        clauses.append(f"{more} would decide")
    return "; ".join(clauses)

"""A verdict as blocks and phrases, with improvements in the units that people read."""

import math
from collections.abc import Mapping

from learnkit.display import Blocks, Cell, Estimate, Items, PageOnly, Paragraph, Table, Units
from learnkit.display.blocks import Tone
from learnkit.display.pages import MOST_ROWS
from learnkit.evaluation import SubdomainVerdict, Verdict
from learnkit.evaluation.wording import change
from learnkit.phrases import enumeration

_TONES: dict[str, Tone] = {"won": "good", "no worse": "fair", "lost": "bad", "undecided": "unsure"}


def tone(verdict: Verdict) -> Tone:
    """The colour of a verdict: good if it is accepted, bad if it lost somewhere, and otherwise unsure."""
    lost = any(found.status == "lost" for found in verdict.subdomains.values())
    return "good" if verdict.accepted else "bad" if lost else "unsure"


def figures(verdict: Verdict, units: Units) -> dict[str, str]:
    """The large figures at the top of a page."""
    shown = {"improvement": units.signed(verdict.mean)} if verdict.accepted else {}
    if len(verdict.subdomains) > 1:
        won = sum(found.status == "won" for found in verdict.subdomains.values())
        shown["subdomains won"] = f"{won} of {len(verdict.subdomains)}"
    return shown


def overall(verdict: Verdict, units: Units, baseline: str) -> str:
    """Such as `39% less cost than the incumbent (31 to 46%)`. The 95% interval takes subdomains as independent."""
    words, found = f"{units.change(verdict.mean)} than {baseline}", verdict.subdomains.values()
    if any(one.n < 2 for one in found):
        return words
    margin = math.hypot(*(one.interval[1] - one.mean for one in found)) / len(found)
    ends = [verdict.mean - margin, verdict.mean + margin]
    direction = -1 if verdict.mean < 0 else 1
    near, far = (("-" if end * direction < 0 else "") + units.size(end) for end in ends[::direction])
    return words if near == far else f"{words} ({near.removesuffix('%')} to {far})"


def extent(verdict: Verdict, units: Units, tolerance: float) -> str:
    """Where an accepted candidate is better, as the end of a sentence that `overall` begins."""
    count = len(verdict.subdomains)
    won = sum(found.status == "won" for found in verdict.subdomains.values())
    if won < count:
        return f", better in {won} of {count} subdomains and at most {units.size(-tolerance)} worse in the rest."
    return {1: ".", 2: ", and better in both subdomains."}.get(count, f", and better in all {count} subdomains.")


def basis(verdict: Verdict, units: Units, baseline: str) -> str:
    """What kind of mean the improvements are, with the sums of the results beside it."""
    means = {"log": "geometric means", "difference": "mean differences, in the results' own units"}
    kind = means.get(units.normalization, f"means under the {units.normalization} normalization")
    words = f"Improvements are {kind}; above zero is better."
    pairs = [found.totals for found in verdict.subdomains.values() if found.n and found.totals]
    if not pairs:
        return words
    new, old = map(sum, zip(*pairs, strict=True))
    size = f" ({change(new, old)} {'more' if new > old else 'less'})" if new != old else ""
    ours, theirs = (f"{total:,.0f}" if 1e5 < abs(total) < 1e12 else f"{total:,.6g}" for total in (new, old))
    return f"{words} Total on these cases: {ours} against {baseline}'s {theirs}{size}."


def verdict_table(
    verdict: Verdict, units: Units, tolerance: float = 0.0, constraints: Mapping[str, Units] | None = None
) -> Blocks:
    """A row for each subdomain, with its interval drawn on a page. Of very many, the least sure come first.

    `constraints` has the units of the constrained measures, where they are not those of the objective.
    """
    subdomains = list(verdict.subdomains.items())
    if not subdomains:
        return None
    if len(subdomains) > MOST_ROWS:
        subdomains.sort(key=lambda pair: (pair[1].passed, pair[1].pwin))
    measures = {name: (constraints or {}).get(name, units) for name in subdomains[0][1].constraints}
    header = ["subdomain", units.symbol, "cases", "improvement", "95% interval", *measures, "Pwin", "status"]
    rows = [[name, *_cells(found, units, measures)] for name, found in subdomains]
    limit = units.number(-tolerance) if tolerance else math.nan
    remarks = [f"{name}: {remark}." for name, found in subdomains if (remark := _remark(found))]
    return [
        Table(header, rows, "<".ljust(len(header) - 1, ">") + "<", limit),
        Items(remarks),
        PageOnly(Paragraph("The dashed line is the tolerance.", small=True) if tolerance else None),
    ]


def unproven_wins(verdict: Verdict) -> list[str]:
    """Why a subdomain that the table calls won is not offered as proven."""
    names = [name for name, found in verdict.subdomains.items() if found.status == "won" and not found.proven]
    if verdict.accepted or not names:
        return []
    return [
        f'It is not proven in {enumeration(names)}, though it won there. "Won" judges one subdomain alone. To be used '
        "in only some subdomains, it needs stronger evidence, since one of several may have won by luck."
    ]


def _cells(found: SubdomainVerdict, units: Units, measures: Mapping[str, Units]) -> list[str | Cell | Estimate]:
    colour = _TONES[found.status]
    low, high = map(units.number, found.interval)
    return [
        Estimate(units.number(found.mean) if found.n else math.nan, low, high, colour),
        f"{found.n:,}",
        units.signed(found.mean) if found.n else "-",
        " to ".join(map(units.signed, found.interval)) if found.n > 1 else "-",
        *(own.signed(found.constraints[name]) if name in found.constraints else "-" for name, own in measures.items()),
        f"{found.pwin:.3f}",
        Cell(found.status, tone=colour),
    ]


def _remark(found: SubdomainVerdict) -> str:
    clauses = [f"{found.status} on {found.blocked_by}"] if found.blocked_by else []
    if found.cases_needed:
        more = "one more case" if found.cases_needed == 1 else f"about {found.cases_needed:,} more cases"
        clauses.append(f"{more} would decide")
    return "; ".join(clauses)

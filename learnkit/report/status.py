"""How far a run is through its limits, and which hypothesis leads while it has not ended."""

import datetime
import math
from collections.abc import Iterator

from learnkit.display import Blocks, Estimate, Facts, Page, PageOnly, Paragraph, Section, Table
from learnkit.engine.store.record import Kind
from learnkit.phrases import counted, enumeration
from learnkit.report import hypotheses
from learnkit.results.findings import Findings
from learnkit.results.history import Tried

_NOTABLE_SHARE = 0.02  # A smaller rest of the budget is what did not fill a last batch.


def status_page(result: Findings, leader: Tried | None) -> Page:
    """The page of a run that is going, or that was stopped."""
    limits = list(_limits(result))
    spent = enumeration(words for words, _, _ in limits)
    if result.running:
        headline = f"Running: {_activity(result)}, after {spent}."
    else:
        resuming = " The same command resumes it." if result.journal else ""
        headline = f"No verdict yet: the run was stopped after {spent}.{resuming}"
    figures = {label: figure for _, label, figure in limits} | {"failed evaluations": f"{result.failures:,}"}
    blocks = [PageOnly(Facts(figures)), _leader(result, leader)]
    return Page(kind="Learning run", headline=headline, tone="fair" if result.running else "unsure", blocks=blocks)


def unspent(result: Findings) -> str:
    """Why a search that has ended left part of its budget; empty if it did not, or if a callback stopped it."""
    stage = result.latest_stage
    if not stage or stage.kind is not Kind.SEARCH or not stage.budget or stage.stop_after is not None:
        return ""
    left = stage.budget - result.evaluations
    if left <= _NOTABLE_SHARE * stage.budget:
        return ""
    if stage.seconds or stage.total_cost:
        why = f"the run also had a limit on its {'time' if stage.seconds else 'total cost'}"
    elif not stage.finalists:
        why = "the search ended with no finalist for the gate"
    else:
        is_out_of_cases = all((stage.fresh or {}).get(name) == 0 for name in stage.tested)
        gate = "ran out of confirmation cases" if is_out_of_cases else "needed no more to decide"
        why = f"the search left {stage.allowance:,} to the gate, which {gate}"
    return f"The budget has {counted(left, 'evaluation')} unspent: {why}."


def _activity(result: Findings) -> str:
    stage = result.latest_stage
    if stage is None or stage.finished:
        return "preparing the next step"
    rounds = stage.call["rounds"]
    which = f" in round {rounds - stage.rounds_left + 1} of {rounds}" if rounds > 1 else ""
    return ("searching" if stage.searching else "testing the finalists on unseen cases") + which


def _limits(result: Findings) -> Iterator[tuple[str, str, str]]:
    """For evaluations, time and cost: what is spent in words, and a label and a figure for what is left."""
    limits = result.latest_stage.call if result.latest_stage else {}
    spent, seconds = result.evaluations, result.seconds
    if budget := limits.get("budget"):
        words = f"{spent:,} of {counted(budget, 'evaluation')} ({spent / budget:.0%})"
        yield words, "evaluations left", f"{max(budget - spent, 0):,}"
    else:
        yield counted(spent, "evaluation"), "evaluations", f"{spent:,}"
    if limit := limits.get("seconds"):
        yield f"{_duration(seconds)} of {_duration(limit)}", "time left", _duration(max(limit - seconds, 0))
    else:
        yield _duration(seconds), "time so far", _duration(seconds)
    if limit := limits.get("total_cost"):
        words = f"a total cost of {result.total_cost:,.6g} of {limit:,.6g}"
        yield words, "cost left", f"{max(limit - result.total_cost, 0):,.6g}"


def _duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 100 else str(datetime.timedelta(seconds=round(seconds)))


def _leader(result: Findings, leader: Tried | None) -> Blocks:
    if leader is None:
        return Paragraph("No candidate is ahead of the incumbent so far.")
    units, rows = result.units, []
    for name, mean in leader.improvements.items():
        bar = Estimate(units.number(mean), tone="fair" if mean > 0 else "bad", bar=True)
        rows.append([name, bar, f"{leader.cases[name]:,}", units.signed(mean)])
    subdomains = result.latest_stage.subdomains if result.latest_stage else []
    rows += [[name, Estimate(math.nan), "0", "-"] for name in subdomains if name not in leader.improvements]
    lead = "These means guide the search, so they flatter the leader. Only the gate's verdict is evidence."
    return [
        hypotheses.shown(result, leader.hypothesis, "Ahead so far, and not confirmed."),
        Section("The leader by subdomain", Table(["subdomain", units.symbol, "cases", "improvement"], rows), lead=lead),
    ]

"""Results as text for a terminal."""

import textwrap
import unicodedata
from collections.abc import Mapping, Sequence

import attrs

from learnkit.evaluation import SubdomainVerdict, Verdict
from learnkit.evaluation.rules import rule_of
from learnkit.evaluation.wording import change
from learnkit.phrases import enumeration, printable
from learnkit.phrases import signed as signed
from learnkit.report import answers
from learnkit.results.findings import Findings

_LEAST_IMPORTANCE = 0.05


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


def as_judged(verdict: Verdict) -> Verdict:
    """A run's sample cannot be added to, so its table does not say how many more cases would decide."""
    found = {name: attrs.evolve(one, cases_needed=None) for name, one in verdict.subdomains.items()}
    return attrs.evolve(verdict, subdomains=found)


def headline(result: Findings) -> str:
    if refused := result._turned_down:
        reasons = " ".join(f"{answers.one_line(result, one.hypothesis)}: {one.reason}" for one in refused)
        return f"No given candidate beat the journal's earlier winner, which stays and is shown below. {reasons}"
    if result.accepted:
        return f"Accepted, with a mean improvement of {signed(result.verdict.mean)}. {result.verdict.reason}"
    if not result.verdict.subdomains:
        return f"The incumbent stays. {result.verdict.reason}"
    if result._proofs:
        return "The incumbent stays as the one choice for all subdomains, but some can do better now."
    return "The incumbent stays: no candidate passed the gate."


def totals(verdict: Verdict) -> list[str]:
    """The sums of the results over the gate's cases, which the gate itself does not go by."""
    pairs = [found.totals for found in verdict.subdomains.values() if found.n and found.totals]
    if not pairs:
        return []
    new, old = map(sum, zip(*pairs, strict=True))
    size = f" ({'+' if new > old else '-'}{change(new, old)})" if new != old else ""
    ours, theirs = (f"{total:,.0f}" if 1e5 < abs(total) < 1e12 else f"{total:,.6g}" for total in (new, old))
    return [f"Total on these cases: {ours} against the baseline's {theirs}{size}."]


def blind_spot(verdict: Verdict) -> list[str]:
    """For an acceptance, how rare a fault it could have missed."""
    share = verdict.blind_spot
    words = f"A fault rarer than about 1 case in {1 / share:,.0f} ({100 * share:.2g}%) could have been missed."
    return [words] if verdict.accepted else []


def importance(notes: Mapping[str, object]) -> list[str]:
    """Which parameters mattered, if the strategy has said."""
    shares = notes.get("importance")
    if not isinstance(shares, dict) or not all(isinstance(share, int | float) for share in shares.values()):
        return []
    ranked = sorted(shares.items(), key=lambda item: -item[1])
    names = enumeration(f"{name} ({share:.0%})" for name, share in ranked if share >= _LEAST_IMPORTANCE)
    return [f"The parameters that mattered, by their estimated share of the gain: {names}."] if names else []


def footer(result: Findings) -> str:
    gate, rule = result._deciding_gate, rule_of(result._deciding_gate)
    attempts = f" over {result.attempts} attempts at the gate" if rule.risk() < 1 and result.attempts > 1 else ""
    tolerance = f", tolerance {gate.tolerance:g}" if gate.tolerance else ""
    pwin = f"PWIN {result.verdict.pwin:.3f}, " if result.verdict.subdomains else ""
    cost = f", at a total cost of {result.total_cost:,.6g}" if result._costly else ""
    text = f"{pwin}{rule.describe(result.risk)}{attempts}{tolerance}. {result.evaluations:,} evaluations{cost}."
    return text[0].upper() + text[1:]


def result_text(result: Findings) -> str:
    """A refusal leads with what can be used now, and then with the way to a verdict."""
    verdict, blocks = result.verdict, [[headline(result)]]
    usable = answers.usable(result)
    blocks += [[*labels, *_indented(hypothesis)] for hypothesis, labels in usable.items()]
    blocks.append(answers.next_steps(result))
    if verdict.subdomains:
        hypothesis = result.describe(verdict.hypothesis)
        if result.accepted:
            blocks.append(_indented(hypothesis))
        elif list(usable) == [hypothesis]:
            blocks.append([f"The hypothesis above is the nearest miss. {verdict.reason}"])
        else:
            blocks.append([f"The nearest miss is below. {verdict.reason}", *_indented(hypothesis)])
        blocks.append(verdict_table(as_judged(verdict)).split("\n"))
    notes = [f"Note: {warning}" for warning in (*verdict.warnings, *result.warnings)]
    blocks.append([footer(result), *totals(verdict), *blind_spot(verdict), *importance(result.notes), *notes])
    return "\n\n".join("\n".join(map(printable, block)) for block in blocks if block)


def _indented(text: str) -> list[str]:
    return textwrap.indent(text, "    ").expandtabs().split("\n")

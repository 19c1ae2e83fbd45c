"""What a comparison shows, in a terminal, on a page and in a pull request."""

from collections.abc import Sequence

from learnkit.comparison.judgement import Judgement
from learnkit.comparison.orderings import Ordering, disagreements
from learnkit.comparison.record import Judged
from learnkit.display import Blocks, Cell, Facts, Items, Page, PageOnly, Paragraph, Section, Table, Units
from learnkit.display.blocks import Tone
from learnkit.evaluation.rules import rule_of
from learnkit.phrases import enumeration
from learnkit.report import verdicts

_CHOICE = "Cases that were used to choose or tune a candidate cannot confirm it: judge it on fresh ones."


def comparison_page(comparison: Judged, units: Units) -> Page:
    """The leading candidate is shown in full, and the others folded."""
    leader, *others = comparison.candidates.values()
    basis = Items([verdicts.basis(leader, units, "the baseline"), comparison.guarantee, _terms(comparison)])
    blocks = [
        Items(_usable(comparison)),
        Paragraph(leader.reason),
        PageOnly(Facts(verdicts.figures(leader, units))),
        Section(
            "Improvement by subdomain",
            [_details(comparison, leader, units), basis],
            lead=f"Of {leader.hypothesis}, against {comparison.baseline}.",
        ),
        Section("Other candidates", [_other(comparison, one, units) for one in others], lead="The best come first."),
        _orderings(comparison.orderings),
        Items(notes(comparison), prefix="Note: "),
    ]
    kind = f"Comparison with {comparison.baseline}"
    return Page(kind=kind, headline=headline(comparison, units), tone=_tone(leader), blocks=blocks)


def headline(comparison: Judged, units: Units) -> str:
    if comparison.accepted is None:
        return f"No candidate is accepted: {comparison.baseline} stays."
    if comparison.verdict.doubtful:
        return f"Accepted: {comparison.accepted}, but only on the strength of a few extreme cases."
    gain = verdicts.overall(comparison.verdict, units, comparison.baseline)
    return f"Accepted: {comparison.accepted}, with {gain}."


def notes(comparison: Judged) -> list[str]:
    return [*comparison.notes, *comparison.verdict.warnings, _CHOICE]


def _usable(comparison: Judged) -> list[str]:
    """After a refusal, what can be used now."""
    if comparison.accepted:
        return []
    places: dict[str, list[str]] = {}
    for subdomain, name in comparison.proven.items():
        if name != comparison.baseline:
            places.setdefault(name, []).append(subdomain)
    lines = [f"Proven in {enumeration(subdomains)}: {name}." for name, subdomains in places.items()]
    if comparison.guess != comparison.baseline:
        lines.append(f"Best guess for all subdomains, with no guarantee: {comparison.guess}.")
    return lines


def _tone(judgement: Judgement) -> Tone:
    return "unsure" if judgement.doubtful else verdicts.tone(judgement)


def _details(comparison: Judged, judgement: Judgement, units: Units) -> Blocks:
    table = verdicts.verdict_table(judgement, units, comparison.gate.tolerance)
    return [table, Items([*verdicts.unproven_wins(judgement), *judgement.remarks])]


def _other(comparison: Judged, judgement: Judgement, units: Units) -> Section:
    details = [_details(comparison, judgement, units), None if judgement.subdomains else Paragraph("No case to judge.")]
    badge = Cell(judgement.kind, tone=_tone(judgement))
    return Section(judgement.hypothesis, details, lead=judgement.reason, folded=True, badge=badge)


def _terms(comparison: Judged) -> str:
    gate, rivals = comparison.gate, len(comparison.candidates)
    risk = rule_of(gate).risk()
    rule = rule_of(gate).describe(risk) + (f", divided among {rivals} candidates" if rivals > 1 and risk < 1 else "")
    rule = rule[0].upper() + rule[1:]
    tolerance = f"; tolerance {gate.tolerance:g}" if gate.tolerance else ""
    return f"Judged: {comparison.measure}; {comparison.normalization} normalization. {rule}{tolerance}."


def _orderings(orderings: Sequence[Ordering]) -> Blocks:
    """A row for each order that a method gives, with the baselines that lead to it."""
    if not orderings:
        return None
    baselines: dict[tuple[str, str], list[str]] = {}
    gap = ", " if any(" " in name for name in orderings[0].order) else " "
    for ordering in orderings:
        order = gap.join(" = ".join(tied) for tied in ordering.ranks)
        baselines.setdefault((ordering.method, order), []).append(ordering.baseline or "each case's median")
    everyone = len(orderings[0].order)
    rows = [
        [method, "any" if len(by) == everyone else ", ".join(by), order] for (method, order), by in baselines.items()
    ]
    table = Table(["method", "baseline", "best first"], rows, "<<<")
    return Section("Orderings", [table, Items(disagreements(orderings))])

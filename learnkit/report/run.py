"""What a learning run shows: the outcome and what to use, then the evidence, then how the search went."""

from collections.abc import Iterator

import attrs

from learnkit.display import Blocks, Cell, Code, Facts, Items, Page, PageOnly, Paragraph, Section
from learnkit.evaluation import Verdict
from learnkit.evaluation.rules import rule_of
from learnkit.phrases import counted, enumeration
from learnkit.report import answers, hypotheses, search, status, verdicts
from learnkit.results.findings import Findings

_MOST_FINALISTS = 12


def run_page(result: Findings, *, pictures: bool = True) -> Page:
    """All that there is to show. Without `pictures`, it lacks the slow parts, which printed text leaves out anyway."""
    verdict = result.verdict
    drawn = [_illustration(result), search.progress(result), search.lineage(result)] if pictures else []
    evidence: Blocks = [
        _evidence(result),
        PageOnly(drawn),
        result.note_blocks,
        PageOnly([_other_finalists(result), _in_full(result)] if pictures else None),
        Items([*verdict.warnings, *result.warnings], prefix="Note: "),
    ]
    if not result.finished:
        page = status.status_page(result, search.leader(result))
        earlier: Blocks = [Paragraph(f"From an earlier stage: {_headline(result)}"), _answers(result)]
        return attrs.evolve(page, blocks=[page.blocks, earlier if verdict.subdomains else None, evidence])
    blocks: Blocks = [PageOnly(_facts(result) if pictures else None), _answers(result), evidence]
    return Page(kind="Learning run", headline=_headline(result), tone=verdicts.tone(verdict), blocks=blocks)


def _headline(result: Findings) -> str:
    verdict, units, news = result.verdict, result.units, result.news
    if result.accepted:
        gain = verdicts.overall(verdict, units, "the incumbent")
        gain += verdicts.extent(verdict, units, result.deciding_gate.tolerance)
        if result.turned_down:
            return f"No given candidate beat the earlier winner: it stands, with {gain}"
        if news.further and not news.newly_accepted:
            outcome = "Nothing new passed in every subdomain" if news.new else "Nothing new passed"
            return f"{outcome}: the earlier winner stands, with {gain}"
        behind = f" But another proven hypothesis is better in {enumeration(news.behind)}." if news.behind else ""
        return f"Accepted: {gain}{behind}"
    if news.standing and not news.new:
        return "Nothing new passed: the incumbent stays, except where something was proven earlier."
    if result.proofs:
        return "The incumbent stays: no candidate passed in every subdomain, but some subdomains can do better now."
    if verdict.subdomains:
        return "The incumbent stays: no candidate passed the gate."
    return f"The incumbent stays. {verdict.reason}"


def _facts(result: Findings) -> Facts:
    effort = {"hypotheses tried": f"{len(result.history) - 1:,}", "evaluations": f"{result.evaluations:,}"}
    return Facts(verdicts.figures(result.verdict, result.units) | effort)


def _answers(result: Findings) -> Iterator[Blocks]:
    """What to use comes first, and then the way to a verdict."""
    verdict, usable = result.verdict, answers.usable(result)
    if result.accepted:
        yield hypotheses.shown(result, result.best, otherwise="Use this in place of the incumbent")
    yield [hypotheses.shown(result, hypothesis, label) for hypothesis, label in usable]
    yield Items(answers.news(result))
    yield Items(f"Refused: {hypotheses.one_line(result, one.hypothesis)}. {one.reason}" for one in result.turned_down)
    if verdict.subdomains and not result.accepted:
        if usable and usable[-1][0] is verdict.hypothesis:
            yield Paragraph(f"The {'last ' * (len(usable) > 1)}hypothesis above is the nearest miss. {verdict.reason}")
        else:
            yield hypotheses.shown(result, verdict.hypothesis, f"The nearest miss is below. {verdict.reason}")
    yield Items([*verdicts.unproven_wins(verdict), *answers.next_steps(result)])


def _in_full(result: Findings) -> Blocks:
    """The incumbent, and any hypothesis of which only the changes were listed."""
    incumbent, judged = Code("The incumbent", result.describe(result.incumbent)), result.verdict.hypothesis
    if not result.verdict.subdomains or hypotheses.shown(result, judged).text == result.describe(judged):
        return incumbent
    label = "The accepted hypothesis" if result.accepted else "The nearest miss"
    return Section("All parameters", [Code(label, result.describe(judged)), incumbent], folded=True)


def _evidence(result: Findings) -> Blocks:
    verdict = result.verdict
    if not verdict.subdomains:
        return Items([result.guarantee, _terms(result), status.unspent(result)]) if result.finished else None
    basis = verdicts.basis(verdict, result.units, "the incumbent")
    lines = [basis, result.guarantee, _terms(result), status.unspent(result)]
    lead = "Of the nearest miss, on the confirmation cases."
    if result.accepted:
        lead = f"On the confirmation cases. {verdict.reason}"
    return Section("Improvement by subdomain", [_table(result, verdict), Items(lines)], lead=lead)


def _table(result: Findings, verdict: Verdict) -> Blocks:
    """A run's sample cannot be added to, so its table does not say how many more cases would decide."""
    found = {name: attrs.evolve(one, cases_needed=None) for name, one in verdict.subdomains.items()}
    closed = attrs.evolve(verdict, subdomains=found)
    return verdicts.verdict_table(closed, result.units, result.deciding_gate.tolerance, result.constraint_units)


def _terms(result: Findings) -> str:
    """The gate's rule and risk, and what the run spent."""
    gate, rule = result.deciding_gate, rule_of(result.deciding_gate)
    terms = [f"PWIN {result.verdict.pwin:.3f}"] if result.verdict.subdomains else []
    terms.append(rule.describe(result.risk))
    if rule.risk() < 1 and result.attempts > 1:
        terms[-1] += f" over {result.attempts} attempts at the gate"
    if rule.risk() < 1 and result.attempts and result.news.risk < result.risk:
        terms[-1] += f" ({result.news.risk:.3g} for this call alone)" if result.news.risk else " (none of it new)"
    if gate.tolerance:
        terms.append(f"tolerance {gate.tolerance:g}")
    cost = f", at a total cost of {result.total_cost:,.6g}" if result.objective_is_cost else ""
    text = f"{', '.join(terms)}. {counted(result.evaluations, 'evaluation')}{cost}."
    return text[0].upper() + text[1:]


def _illustration(result: Findings) -> Blocks:
    """An `evaluate` may have `page_sections(result)`, to draw a hypothesis at work. A journal has no cases for that."""
    draw = getattr(result.problem.evaluate, "page_sections", None) if result.problem else None
    return draw(result) if draw else None


def _other_finalists(result: Findings) -> Section:
    others = [one for one in reversed(result.verdicts) if one.subdomains != result.verdict.subdomains]
    folds = [
        Section(
            hypotheses.one_line(result, one.hypothesis),
            [hypotheses.shown(result, one.hypothesis, one.reason), _table(result, one)],
            folded=True,
            badge=Cell("passed" if one.accepted else "refused", tone=verdicts.tone(one)),
        )
        for one in others[:_MOST_FINALISTS]
    ]
    which = (
        f"These are the latest {len(folds)} of {len(others):,}."
        if len(others) > len(folds)
        else "The latest come first."
    )
    return Section("Other finalists", folds, lead=f"Each faced the incumbent of its round. {which}")

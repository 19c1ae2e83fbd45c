"""The page of a learning run."""

from collections.abc import Iterator, Mapping
from typing import Any

from learnkit.report import answers, text
from learnkit.report.page import verdicts
from learnkit.report.page.blocks import Page, Section, badge, code, facts, folded, left_out, remarks, small
from learnkit.report.page.markup import Content, clip, tag
from learnkit.report.page.notes import note_sections
from learnkit.report.page.search import leader, lineage, progress
from learnkit.results.findings import Findings

_MOST_FINALISTS = 12


def run_page(result: Findings, notes: Mapping[str, Any] | None = None) -> Page:
    """`notes` are those to show, if not all."""
    verdict = result.verdict
    notes = dict(result.notes if notes is None else notes)
    if text.importance(notes):  # The remarks tell that one.
        del notes["importance"]
    refused = "The incumbent stays" if result.finished else "No verdict yet"
    missed = verdict.subdomains and not result.accepted
    return Page(
        kind="Learning run" if result.finished else "Learning run, unfinished",
        tone=verdicts.tone(verdict),
        title="Accepted" if result.accepted else refused,
        lead=f"No candidate passed the gate; this is the nearest miss. {verdict.reason}" if missed else verdict.reason,
        summary=[_facts(result), _hypotheses(result), remarks(_remarks(result))],
        sections=[
            *_subdomains(result),
            *_illustrations(result),
            *progress(result),
            *lineage(result),
            *note_sections(notes),
            *_finalists(result),
        ],
    )


def _facts(result: Findings) -> Content:
    effort = {"hypotheses tried": f"{len(result.history) - 1:,}", "evaluations": f"{result.evaluations:,}"}
    return facts(verdicts.figures(result.verdict) | effort)


def _hypotheses(result: Findings) -> Content:
    incumbent = code("Replaces" if result.accepted else "Incumbent", result.describe(result.incumbent))
    usable = answers.usable(result) if result.finished else {}
    offered = [code(clip(" ".join(labels), 1000), found) for found, labels in usable.items()]
    if not result.verdict.subdomains:
        ahead = None if result.finished else leader(result)
        return [
            offered,
            code("Ahead so far, unconfirmed", result.describe(ahead.hypothesis)) if ahead else None,
            incumbent,
        ]
    judged = result.describe(result.verdict.hypothesis)
    again = list(usable) == [judged]
    return [offered, None if again else code("Learned" if result.accepted else "Nearest miss", judged), incumbent]


def _remarks(result: Findings) -> Iterator[str]:
    verdict = result.verdict
    if verdict.subdomains and not result.finished:
        yield "This verdict is from an earlier stage. The latest has not finished; the same command resumes it."
    yield from (*answers.next_steps(result), *text.importance(result.notes), *verdict.warnings, *result.warnings)


def _subdomains(result: Findings) -> Iterator[Section]:
    if result.verdict.subdomains:
        facts = [text.footer(result), *text.totals(result.verdict), *text.blind_spot(result.verdict)]
        yield Section(
            "Improvement by subdomain",
            "The mean and its 95% interval, on cases that the search never saw. Right of zero is better.",
            [verdicts.intervals(text.as_judged(result.verdict), result.gate.tolerance), small(" ".join(facts))],
        )


def _illustrations(result: Findings) -> Iterator[Section]:
    """A built-in domain's `evaluate` may draw a hypothesis at work. A journal holds no cases to draw it on."""
    if result.problem and (draw := getattr(result.problem.evaluate, "_page_sections_", None)):
        yield from draw(result)


def _finalists(result: Findings) -> Iterator[Section]:
    others = [one for one in reversed(result.verdicts) if one.subdomains != result.verdict.subdomains]
    folds = [
        folded(
            [
                badge("passed" if one.accepted else "refused", verdicts.tone(one)),
                tag("code", clip(result.describe(one.hypothesis), 90, 1)),
            ],
            tag("p", one.reason),
            code("Finalist", result.describe(one.hypothesis)),
            verdicts.intervals(text.as_judged(one), result.gate.tolerance, most=20),
        )
        for one in others[:_MOST_FINALISTS]
    ]
    if folds:
        lead = "Each faced the incumbent of its round. The latest come first."
        yield Section("Other finalists", lead, [folds, left_out(len(others) - len(folds), "earlier finalists")])

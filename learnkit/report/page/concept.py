"""The page of a concept learned from a table."""

import attrs

from learnkit.domains._tables.concept import Concept
from learnkit.report.page.blocks import Page, Section, code, facts, remarks
from learnkit.report.page.markup import Content, tag
from learnkit.report.page.notes import note_sections
from learnkit.report.page.run import run_page


def concept_page(concept: Concept) -> Page:
    notes = {name: data for name, data in concept.notes.items() if name != "concept"}  # its remarks tell that one
    fit = Section("Fit to the table", concept.headline, [map(_remark, concept.remarks), remarks(concept.warnings)])
    if concept.result:
        page = run_page(concept.result, notes)
        return attrs.evolve(page, kind="Concept", sections=[*page.sections[:1], fit, *page.sections[1:]])
    counts = {"rows": concept.rows, "wrong": concept.errors, "conditions": concept.rules.n_conditions}
    return Page(
        kind="Concept",
        tone="unsure",
        title="Unconfirmed",
        lead="No rows were kept for the gate, so these rules were tried only on the rows that they were learned from.",
        summary=[facts({label: f"{count:,}" for label, count in counts.items()}), code("Learned", str(concept.rules))],
        sections=[fit, *note_sections(notes)],
    )


def _remark(text: str) -> Content:
    """A sentence, or a heading and the concepts listed under it."""
    first, *listed = text.split("\n")
    return code(first, "\n".join(map(str.strip, listed))) if listed else tag("p.remark", first)

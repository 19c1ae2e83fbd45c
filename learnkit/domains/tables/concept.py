"""Learning a table's concept, and what came of it."""

from collections.abc import Iterator
from typing import Any

import attrs

from learnkit.display import Blocks, Code, Displayed, Facts, Items, Page, PageOnly, Paragraph, Section
from learnkit.display.notes import note_blocks
from learnkit.domains.tables.labelled import LabelledExamples
from learnkit.domains.tables.searching import (
    BOUND_RISK,
    FEWEST_TO_CONFIRM,
    ConflictingRows,
    examples_of,
    gated,
    ungated,
)
from learnkit.errors import LearnkitError
from learnkit.evaluation import Gate
from learnkit.learning import Result
from learnkit.phrases import counted, listing
from learnkit.problem import Problem
from learnkit.spaces.rules import DecisionList, Rules

_MOST_CONCEPTS = 8
_MOST_ROWS = 16
_MOST_CELLS = 12


@attrs.frozen(kw_only=True)
class Concept(Displayed):
    """`rules` are the ones to use. `result` is None if they did not face the gate; `notes` are the strategy's."""

    space: Rules
    rules: DecisionList
    result: Result | None
    notes: dict[str, Any]
    rows: int
    errors: int
    warnings: tuple[str, ...]

    @property
    def refused(self) -> bool:
        """Whether the gate kept the incumbent."""
        return self.result is not None and not self.result.accepted

    @property
    def error_bound(self) -> float | None:
        """The error that the examples support for rules that agree with all of them."""
        return None if self.refused or self.errors else self.notes.get("concept", {}).get("error_bound")

    @property
    def headline(self) -> str:
        size = f"{counted(len(self.rules.rules), 'rule')} with {counted(self.rules.n_conditions, 'condition')}"
        whose = "The incumbent" if self.refused else size
        return f"{whose}: right on {self.rows - self.errors:,} of the table's {self.rows:,} rows."

    def to_dict(self) -> dict[str, Any]:
        found: dict[str, Any] = self.result.to_dict() if self.result else {"accepted": False, "verdict": None}
        return found | {
            "best": self.space.encode(self.rules),
            "description": str(self.rules),
            "n_conditions": self.rules.n_conditions,
            "rows": self.rows,
            "errors": self.errors,
            "error_bound": self.error_bound,
            "notes": self.notes,
            "warnings": [*found.get("warnings", ()), *self.warnings],
        }

    def to_page(self) -> Page:
        """The rules with their verdict, and then how they fit the table."""
        advice = Paragraph("To see what all the rows suggest, unconfirmed, use --confirm 0.") if self.refused else None
        fit = Section(
            "Fit to the table", [Paragraph(self.headline), self._remarks(), advice, Items(self.warnings, "Note: ")]
        )
        if self.result:
            page = self.result.to_page()
            return attrs.evolve(page, kind="Concept", blocks=[page.blocks, fit])
        counts = {"rows": self.rows, "wrong": self.errors, "conditions": self.rules.n_conditions}
        facts = Facts({label: f"{count:,}" for label, count in counts.items()})
        notes = [note_blocks(name, data) for name, data in self.notes.items() if name != "concept"]
        return Page(
            kind="Concept",
            tone="unsure",
            headline="Unconfirmed: these rules have not passed the gate, since no rows were kept for it.",
            blocks=[PageOnly(facts), Code("The unconfirmed rules", str(self.rules)), fit, notes],
        )

    def _remarks(self) -> Iterator[Blocks]:
        """What the strategy found."""
        note = self.notes.get("concept", {})
        for name, title in {"specific": "S, the most specific", "general": "G, the most general"}.items():
            if name in note:
                yield Code(f"{title} concepts of {note['label']}", _members(note[name]))
        if "label" in note and note["errors"]:
            yield Paragraph(f"{note['errors']:,} of {note['examples']:,} examples were set aside as noise.")
        if self.error_bound is not None:
            yield Paragraph(_support(note["examples"], self.error_bound, note.get("risk", BOUND_RISK)))


def learn_concept(
    data: LabelledExamples, strategy: Any, *, incumbent: DecisionList | None, gate: Gate | None, **settings: Any
) -> Concept:
    """Without a gate, or with too few rows for one, the rules are learned from all the rows and not confirmed."""
    problem = Problem.from_examples(data.space, data.groups, incumbent)
    examples, warnings = examples_of(problem), list(data.notes)
    if gate and gate.holdout * len(examples) < FEWEST_TO_CONFIRM:
        warnings.append(f"{len(examples)} rows are too few to keep {FEWEST_TO_CONFIRM} of them for the gate.")
        gate = None
    if not gate and "journal" in settings:
        raise LearnkitError("A journal keeps a run through the gate, and this run has none. Leave out --journal.")
    try:
        result = gated(problem, strategy, gate, **settings) if gate else None
        rules, notes = (result.best, result.notes) if result else ungated(problem, strategy, **settings)
    except ConflictingRows as error:
        raise LearnkitError(_conflict(error, data)) from error
    errors = sum(rules.predict(x) != label for x, label in examples)
    return Concept(
        space=data.space,
        rules=rules,
        result=result,
        notes=notes,
        rows=len(examples),
        errors=errors,
        warnings=tuple(warnings),
    )


def _members(boundary: dict[str, Any]) -> str:
    shown = boundary["first"][:_MOST_CONCEPTS]
    if rest := boundary["size"] - len(shown):
        shown.append(f"and {rest:,} more")
    return "\n".join(shown)


def _support(examples: int, bound: float, risk: float) -> str:
    start = f"The rules agree with every example. The {examples:,} they were learned from"
    if bound >= 1:
        return f"{start} are too few to bound the error on new rows."
    return f"{start} bound the error on new rows from the same source at {bound:.3g}, with {1 - risk:.0%} confidence."


def _conflict(error: ConflictingRows, data: LabelledExamples) -> str:
    """A concept learner's conflict in the table's terms, since it met the rows in another order."""
    rows = [row for name, group in data.groups.items() for row in zip(data.lines[name], group, strict=True)]
    found = sorted(next(row for row in rows if row[1] == example) for example in error.examples)
    shown = [
        f"  line {line}, {label}: {listing([f'{name}={_cell(value)}' for name, value in x.items()], _MOST_CELLS)}"
        for line, (x, label) in found[:_MOST_ROWS]
    ]
    more = f" (the first {len(shown)} of {len(found)})" if len(found) > len(shown) else ""
    return "\n".join(
        [
            f"The version space is empty: no conjunction agrees with these rows, which conflict{more}:",
            *shown,
            "If labels may be wrong, set or raise --noise, the share of them to tolerate, such as 0.05. "
            "If the concept has several cases, use --strategy production-rules.",
        ]
    )


def _cell(value: Any) -> str:
    return "?" if value is None else f"{value:.10g}" if isinstance(value, float) else value

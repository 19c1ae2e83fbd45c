"""Learning a table's concept, and what came of it."""

from typing import Any

import attrs

from learnkit.domains._tables import page
from learnkit.domains._tables.labelled import LabelledExamples
from learnkit.domains._tables.searching import (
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
from learnkit.report.page.blocks import Page
from learnkit.spaces.rules import DecisionList, Rules

_MOST_CONCEPTS = 8
_MOST_ROWS = 16
_MOST_CELLS = 12


@attrs.frozen(kw_only=True)
class Concept:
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

    @property
    def remarks(self) -> list[str]:
        """What the strategy found, in words."""
        note = self.notes.get("concept", {})
        titles = {"specific": "S, the most specific", "general": "G, the most general"}
        lines = [_boundary(title, note["label"], note[name]) for name, title in titles.items() if name in note]
        if "label" in note and note["errors"]:
            lines.append(f"{note['errors']:,} of {note['examples']:,} examples were set aside as noise.")
        if self.error_bound is not None:
            lines.append(_support(note["examples"], self.error_bound, note.get("risk", BOUND_RISK)))
        return lines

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

    def _page_(self) -> Page:
        notes = {name: data for name, data in self.notes.items() if name != "concept"}  # The remarks tell that one.
        fit = page.fit_section(self.headline, self.remarks, self.warnings)
        if self.result:
            return page.confirmed(self.result, fit, notes)
        return page.unconfirmed(self.rules, fit, notes, rows=self.rows, errors=self.errors)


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


def _boundary(title: str, label: str, members: dict[str, Any]) -> str:
    shown = members["first"][:_MOST_CONCEPTS]
    if rest := members["size"] - len(shown):
        shown.append(f"and {rest:,} more")
    return "\n    ".join([f"{title} concepts of {label}:", *shown])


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

"""Learning a table's concept, and what came of it."""

from typing import Any

import attrs

from learnkit.domains._tables.labelled import Labelled
from learnkit.domains._tables.searching import FEWEST_TO_CONFIRM, ConflictingRows, gated, ungated
from learnkit.engine import Problem, Result
from learnkit.errors import LearnkitError
from learnkit.evaluation import Gate
from learnkit.formats.tables.table import listing
from learnkit.spaces.rules import DecisionList, Rules

_MOST_SHOWN = 8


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
    def error_bound(self) -> float | None:
        """The error that the examples support for rules that agree with all of them."""
        learned = self.result is None or self.result.accepted
        return self.notes.get("concept", {}).get("error_bound") if learned and not self.errors else None

    @property
    def headline(self) -> str:
        count = len(self.rules.rules), self.rules.n_conditions
        size = f"{count[0]:,} rule{'s' * (count[0] != 1)} with {count[1]:,} condition{'s' * (count[1] != 1)}"
        whose = "The incumbent" if self.result and not self.result.accepted else size
        return f"{whose}: right on {self.rows - self.errors:,} of the table's {self.rows:,} rows."

    @property
    def remarks(self) -> list[str]:
        """What the strategy found, in words."""
        note, lines = self.notes.get("concept", {}), []
        for name, title in (("specific", "S, the most specific"), ("general", "G, the most general")):
            if name in note:
                shown = [f"    {text}" for text in note[name]["first"][:_MOST_SHOWN]]
                more = [f"    and {rest:,} more"] if (rest := note[name]["size"] - len(shown)) else []
                lines.append("\n".join([f"{title} concepts of {note['label']}:", *shown, *more]))
        if "label" in note and note["errors"]:
            lines.append(f"{note['errors']:,} of {note['examples']:,} examples were set aside as noise.")
        if (bound := self.error_bound) is not None:
            support = (
                f"bound the error on new rows from the same source at {bound:.3g}, "
                f"with {1 - note.get('risk', 0.05):.0%} confidence"
            )
            support = support if bound < 1 else "are too few to bound the error on new rows"
            lines.append(
                f"The rules agree with every example. The {note['examples']:,} they were learned from {support}."
            )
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


def learn_concept(
    data: Labelled, strategy: Any, *, incumbent: DecisionList | None, gate: Gate | None, **settings: Any
) -> Concept:
    """Without a gate, or with too few rows for one, the rules are learned from all the rows and not confirmed."""
    examples = [example for group in data.groups.values() for example in group]
    problem, warnings = Problem.from_examples(data.space, data.groups, incumbent), list(data.notes)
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


def _conflict(error: ConflictingRows, data: Labelled) -> str:
    """A concept learner's conflict in the table's terms, since it met the rows in another order."""
    rows = [row for name, group in data.groups.items() for row in zip(data.lines[name], group, strict=True)]
    found = sorted(next(row for row in rows if row[1] == example) for example in error.examples)
    shown = [
        f"  line {line}, {label}: {listing([f'{name}={_cell(value)}' for name, value in x.items()], 12)}"
        for line, (x, label) in found[: 2 * _MOST_SHOWN]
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

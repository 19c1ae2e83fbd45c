"""Applying rules to a new table, which may spell its columns and values in its own way."""

from collections.abc import Sequence
from typing import Any

from learnkit.domains._tables.labelled import ABSENT, finite_numbers, respelled, rows_of
from learnkit.formats.names import fold
from learnkit.formats.tables import Table
from learnkit.spaces.conjunctions.conditions import Condition, Within, caseless
from learnkit.spaces.rules.lists import DecisionList, conditions_by_attribute


def predict(rules: DecisionList, table: Table, exact_case: bool) -> list[Any]:
    """A label for each row. Only the columns that the rules test have to be there."""
    tested = conditions_by_attribute(rules)
    columns = {name: _column(table, name, conditions, exact_case) for name, conditions in tested.items()}
    return [rules.predict(x) for x in rows_of(columns)] if columns else [rules.default] * len(table)


def agreement(labels: Sequence[str], predictions: Sequence[Any], positive: str | None, exact_case: bool) -> list[bool]:
    """For each row that has a label, whether the prediction is that label."""
    key = str if exact_case else caseless
    pairs = [(key(cell), key(str(said))) for cell, said in zip(labels, predictions, strict=True) if cell not in ABSENT]
    if positive is None:
        return [label == said for label, said in pairs]
    return [(fold(label) == fold(positive)) == (fold(said) == fold(positive)) for label, said in pairs]


def _column(table: Table, name: str, conditions: Sequence[Condition], exact_case: bool) -> list[Any]:
    """Numbers or categories, as the conditions need; the cells decide where they only ask what is missing."""
    if any(isinstance(condition, Within) for condition in conditions):
        return finite_numbers(table, name)
    named = {value for c in conditions if not isinstance(c, Within) for value in c.values} - {None}
    if not named and table.is_numeric(name):
        return finite_numbers(table, name)
    return respelled(table.column(name), named, exact_case)

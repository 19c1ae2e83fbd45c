"""Applying rules to a new table, which may spell its columns and values in its own way."""

from collections.abc import Sequence
from typing import Any

from learnkit.domains.tables.cells import category_key
from learnkit.domains.tables.labelled import finite_numbers, lookalikes, respelled, rows_of
from learnkit.formats.names import fold
from learnkit.formats.tables import Table
from learnkit.spaces.conjunctions.conditions import Within
from learnkit.spaces.rules.lists import DecisionList, conditions_by_attribute
from learnkit.values import missing_cells, value_key


def predict(rules: DecisionList, table: Table, exact_case: bool) -> tuple[list[Any], list[str]]:
    """A label for each row, and notes on the table. Only the columns that the rules test have to be there."""
    columns, notes = {}, list(table.notes)
    for name, conditions in conditions_by_attribute(rules).items():
        named = {value for c in conditions if not isinstance(c, Within) for value in c.values} - {None}
        # Where the conditions only ask what is missing, the cells decide between numbers and categories.
        if any(isinstance(c, Within) for c in conditions) or (not named and table.is_numeric(name)):
            columns[name] = finite_numbers(table, name)
            continue
        columns[name] = respelled(table.column(name), named, exact_case)
        if stray := lookalikes(map(str, set(columns[name]) - named - {None}), map(str, named)):
            notes.append(f'In "{name}", {stray} were taken for different values. If they are one, fix the table.')
    return [rules.predict(x) for x in rows_of(columns)] if columns else [rules.default] * len(table), notes


def agreement(labels: Sequence[str], predictions: Sequence[Any], positive: str | None, exact_case: bool) -> list[bool]:
    """For each row that has a label, whether the prediction is that label."""
    missing = missing_cells(labels) - set(map(str, predictions))
    pairs = [(label, str(said)) for label, said in zip(labels, predictions, strict=True) if label not in missing]
    if positive is None:
        return [category_key(label, exact_case) == category_key(said, exact_case) for label, said in pairs]
    wanted = fold(value_key(positive))
    return [(fold(value_key(label)) == wanted) == (fold(value_key(said)) == wanted) for label, said in pairs]

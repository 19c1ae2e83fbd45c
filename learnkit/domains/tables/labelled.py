"""A table of text as examples: which columns are numeric, what is missing, and which spellings are one value."""

import functools
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from learnkit.domains.tables.cells import category_key
from learnkit.domains.tables.exporting import TableRules
from learnkit.errors import LearnkitError
from learnkit.formats.names import match_name
from learnkit.formats.tables import Table
from learnkit.phrases import listing, offer
from learnkit.spaces.conjunctions import Interval
from learnkit.spaces.conjunctions.conditions import in_order
from learnkit.spaces.rules import Rules
from learnkit.values import BLANKS, is_missing_number, is_plain_number, missing_cells, usual_spellings, value_key

Example = tuple[dict[str, Any], Any]

_FEW = 20  # So many different values may still be categories, even if none recurs.
_ROW_NUMBER = re.compile(r"(?i:index|row|no|(.*[\W_])?id)|.*[a-z]I[Dd]")  # It takes user_id and PassengerId too.


@attrs.frozen(kw_only=True)
class LabelledExamples:
    """The examples by subdomain, and the line of each. `notes` tell what was left out or read another way."""

    space: Rules
    groups: dict[str, list[Example]]
    lines: dict[str, list[int]]
    positive: str | None
    notes: list[str]


def labelled(
    table: Table,
    target: str,
    *,
    subdomain: str | None = None,
    positive: str | None = None,
    nominal: Iterable[str] = (),
    ignore: Iterable[str] = (),
    exact_case: bool = False,
) -> LabelledExamples:
    """The rows as examples by subdomain. With `positive`, any other labels become one."""
    target = table.name(target)
    subdomain = table.name(subdomain) if subdomain else None
    if subdomain == target:
        raise LearnkitError(f'"{target}" cannot be both the target and the subdomain. Choose another subdomain column.')
    reader = _Reader(table, frozenset(map(table.name, nominal)), exact_case, list(table.notes))
    labels = reader.labels(target, positive)
    left_out = {target, subdomain, *map(table.name, ignore)}
    columns = {name: reader.attribute(name) for name in table.names if name not in left_out}
    columns = {name: cells for name, cells in columns.items() if cells}
    if not columns:
        raise LearnkitError(" ".join([f'{table.source} has no column to predict "{target}" from.', *reader.notes]))
    names = [name or "(missing)" for name in reader.texts(subdomain)] if subdomain else ["all"] * len(table)
    groups: dict[str, list[Example]] = {}
    lines: dict[str, list[int]] = {}
    for x, label, name, line in zip(rows_of(columns), labels, names, table.lines, strict=True):
        if label is not None:
            groups.setdefault(name, []).append((x, label))
            lines.setdefault(name, []).append(line)
    attributes = {name: declared(cells) for name, cells in columns.items()}
    spellings = {
        name: dict(zip(table.column(name), cells, strict=True))
        for name, cells in columns.items()
        if not isinstance(attributes[name], Interval)
    }
    space = TableRules(attributes, in_order(set(labels)), spellings, exact_case)
    chosen = match_label(positive, map(str, space.labels)) if positive else None
    return LabelledExamples(space=space, groups=groups, lines=lines, positive=chosen, notes=reader.notes)


def match_label(wanted: str, labels: Iterable[str]) -> str | None:
    """The label that the user means, in any letter case or as another spelling of its value."""
    by_value = {value_key(label): label for label in labels}
    return by_value.get(match_name(value_key(wanted), by_value) or "")


def respelled(cells: Sequence[str], known: Iterable[Any], exact_case: bool) -> list[Any]:
    """Each cell as the known value that it spells, else as None if it is missing, else as it is."""
    exact = {str(value): value for value in in_order(known)}
    alike = {category_key(text, exact_case): value for text, value in exact.items()}
    missing = missing_cells([*cells, *exact]) - exact.keys()
    read = {cell: exact.get(cell, alike.get(category_key(cell, exact_case), cell)) for cell in set(cells) - missing}
    return list(map(read.get, cells))


def lookalikes(cells: Iterable[str], values: Iterable[str]) -> str:
    """For a message, the cells that differ from a value only by a last full stop, or as 0.50 does from 0.5."""

    def loosely(text: str) -> float | str:
        return float(text.replace(",", ".")) if is_plain_number(text) else text.removesuffix(".")

    known = {loosely(value): value for value in sorted(values, reverse=True)}
    pairs = [(cell, known.get(loosely(cell), cell)) for cell in sorted(set(cells))]
    return listing([f'"{cell}" and "{value}"' for cell, value in pairs if cell != value], 3)


def declared(cells: Iterable[Any]) -> Any:
    """The declaration of an attribute whose values are all floats or all text, and None where missing."""
    values = set(cells) - {None}
    return Interval(min(values), max(values)) if isinstance(next(iter(values)), float) else in_order(values)


def rows_of(columns: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]


def floats(numbers: np.ndarray) -> list[float | None]:
    return [None if number != number else number for number in numbers.tolist()]


def finite_numbers(table: Table, name: str) -> list[float | None]:
    numbers = table.numbers(name, missing=True)
    if np.isinf(numbers).any():
        place = table.where(int(np.isinf(numbers).argmax()))
        raise LearnkitError(f"{place}: {name} is infinite. Give a finite number, or leave the cell empty.")
    return floats(numbers)


@attrs.frozen
class _Reader:
    table: Table
    nominal: frozenset[str]
    exact_case: bool
    notes: list[str]

    def labels(self, target: str, positive: str | None) -> list[Any]:
        table, labels = self.table, self.texts(target)
        known = in_order(set(labels) - {None})
        if len(known) < 2:
            found = f'only the label "{known[0]}"' if known else "no labels"
            raise LearnkitError(f'{table.source} has {found} in "{target}". Rules need examples of at least two.')
        mostly_unique = 2 * len(known) > len(table)
        if len(known) > _FEW and target not in self.nominal and (mostly_unique or self._has_fractions(target)):
            raise LearnkitError(
                f'"{target}" has {len(known):,} different values in {len(table):,} rows, so it looks like a name or a '
                f'measure and not a class. Group its values into classes, or insist with --nominal "{target}".'
            )
        if skipped := [str(line) for line, label in zip(table.lines, labels, strict=True) if label is None]:
            self.notes.append(f'Rows without a label in "{target}" were left out: line {listing(skipped)}.')
        if positive is None:
            return labels
        if (chosen := match_label(positive, known)) is None:
            raise LearnkitError(f'"{positive}" is not a label in "{target}". {offer(positive, known)}')
        if len(known) == 2:
            return labels
        return [label if label in (chosen, None) else f"not {chosen}" for label in labels]

    def attribute(self, name: str) -> list[Any]:
        """The column's values; none if it is of no use."""
        table, cells = self.table, self.table.column(name)
        spellings = set(cells) - BLANKS
        if not spellings:
            return self._left_out(name, "is empty")
        if name in self.nominal:
            return self.texts(name)
        numeric = table.is_numeric(name) or self._mostly_numbers(spellings)
        if len(spellings) == len(cells) > _FEW and (not numeric or _ROW_NUMBER.fullmatch(name)):
            return self._left_out(name, "has another value in every row, like a name")
        if not numeric:
            return self.texts(name)
        try:
            return finite_numbers(table, name)
        except LearnkitError as error:
            raise LearnkitError(f'{error} If the column holds categories, add --nominal "{name}".') from None

    def texts(self, name: str) -> list[Any]:
        """The column as categories, each in its commonest spelling."""
        cells = self.table.column(name)
        missing, key = missing_cells(cells), functools.partial(category_key, exact_case=self.exact_case)
        usual = usual_spellings((cell for cell in cells if cell not in missing), key)
        merged = {
            f'"{cell}" as "{value}"': value_key(cell) == value_key(value)
            for cell, value in sorted(usual.items())
            if cell != value
        }
        if pairs := listing([pair for pair, is_same in merged.items() if not is_same], 3):
            self.notes.append(f'Letter case was ignored in "{name}", reading {pairs}; --exact-case keeps them apart.')
        if pairs := listing([pair for pair, is_same in merged.items() if is_same], 3):
            self.notes.append(f'Spellings of one value were joined in "{name}", reading {pairs}.')
        if stray := lookalikes(usual.values(), usual.values()):
            self.notes.append(f'In "{name}", {stray} were taken for different values. If they are one, fix the table.')
        return list(map(usual.get, cells))

    def _has_fractions(self, name: str) -> bool:
        return self.table.is_numeric(name) and bool((self.table.numbers(name, missing=True) % 1 > 0).any())

    def _left_out(self, name: str, why: str) -> list[Any]:
        self.notes.append(f'The column "{name}" {why}, and was left out.')
        return []

    @staticmethod
    def _mostly_numbers(spellings: set[str]) -> bool:
        """A slip in a numeric column must be reported, and not turn every number in it into a category."""
        given = [text for text in spellings if not is_missing_number(text)]
        return sum(map(is_plain_number, given)) >= max(10, 0.9 * len(given))

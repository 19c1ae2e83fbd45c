"""Three ways to divide cases into subdomains: a column, a pattern on their names, or decision rules."""

import operator
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from learnkit.comparison.merging import MergedRuns
from learnkit.errors import LearnkitError
from learnkit.formats.names import match_name
from learnkit.formats.results.runs import Categorical
from learnkit.formats.results.units import parse_unit
from learnkit.formats.tables.numbers import BadNumber, parse_numbers
from learnkit.values import is_missing_number, missing_cells, value_key

UNPLACED = "(other)"
_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "!=": operator.ne,
    "==": operator.eq,
    "=": operator.eq,
    "<": operator.lt,
    ">": operator.gt,
}
_CONDITION = re.compile(rf"""\s*([^<>=!~]+?)\s*({"|".join(_OPERATORS)}|~)\s*("[^"]*"|'[^']*'|[^\s<>=].*?)\s*""")
_OUTSIDE_QUOTES = r"""(?=(?:[^"']|"[^"]*"|'[^']*')*$)"""
_MAX_RULE = 2000


@attrs.frozen
class _Condition:
    attribute: str
    relation: str
    value: str

    def holds(self, merged: MergedRuns) -> np.ndarray:
        cells = merged.attribute(self.attribute)
        return np.array([self._holds_for(cell) for cell in cells.names])[cells.codes]

    def _holds_for(self, cell: str) -> bool:
        if self.relation == "~":
            return _compile(self.value).search(cell) is not None
        relation = _OPERATORS[self.relation]
        if relation in (operator.eq, operator.ne):
            return relation(value_key(cell), value_key(self.value))
        if is_missing_number(cell):
            return False
        return relation(self._number(cell), self._number(self.value))

    def _number(self, text: str) -> float:
        """A number, perhaps with a unit as in benchmark names: `4kB`, `10k`, `5ms`."""
        digits, suffix = re.split(r"\s*(?=[^\W\d]*$)", text, maxsplit=1)
        try:
            number = float(parse_numbers([digits], lambda: None)[0])
        except BadNumber:
            number = np.nan
        unit = parse_unit(suffix)
        if np.isnan(number) or unit.base not in ("", "B", "s"):
            raise LearnkitError(
                f'The rule "{self.attribute} {self.relation} {self.value}" needs numbers, and met "{text}". '
                "Compare text with =, != or ~."
            )
        return number * unit.scale


@attrs.frozen
class _Rule:
    name: str
    alternatives: Sequence[Sequence[_Condition]]

    @classmethod
    def parse(cls, text: str) -> "_Rule":
        name, _, body = (part.strip() for part in text.partition(":"))
        if not name or len(text) > _MAX_RULE or (not body and ":" not in text and _CONDITION.fullmatch(name)):
            raise _bad_rule(text)
        if not body:
            return cls(name, [[]])
        alternatives = []
        for alternative in _split(body, "or"):
            matches = [_CONDITION.fullmatch(piece) for piece in _split(alternative, "and")]
            if not all(matches):
                raise _bad_rule(text)
            alternatives.append([_Condition(m[1].strip("\"'"), m[2], m[3].strip("\"'")) for m in matches if m])
        return cls(name, alternatives)

    def holds(self, merged: MergedRuns) -> np.ndarray:
        met = np.zeros(merged.cases.codes.size, bool)
        for conditions in self.alternatives:
            met |= np.logical_and.reduce([condition.holds(merged) for condition in conditions]).astype(bool)
        return met


def _split(text: str, word: str) -> list[str]:
    return re.split(rf"\s{word}\s{_OUTSIDE_QUOTES}", text, flags=re.IGNORECASE)


def _bad_rule(text: str) -> LearnkitError:
    return LearnkitError(
        f'The rule "{text[:80]}" cannot be read. Write NAME: CONDITIONS in up to {_MAX_RULE:,} characters, such as '
        '"small: size < 100 and kind = text". The relations are <, <=, >, >=, =, != and ~ (matches a pattern).'
    )


def _compile(pattern: str | re.Pattern[str]) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except (re.error, RecursionError, OverflowError, TypeError) as error:
        raise LearnkitError(f'The pattern "{pattern}" is no regular expression: {error}.') from None


@attrs.frozen(kw_only=True)
class Partition:
    """The user's way to divide the cases. With none given, a column named `subdomain` serves, if there is one."""

    column: str | None
    pattern: re.Pattern[str] | None
    rules: Sequence[_Rule]

    @classmethod
    def of(
        cls, column: str | None, pattern: str | re.Pattern[str] | None, rules: str | Sequence[str] | Mapping[str, str]
    ) -> "Partition":
        if (column is not None) + (pattern is not None) + bool(rules) > 1:
            raise LearnkitError("Subdomains come from a column, a pattern or rules. Give only one of the three.")
        if isinstance(rules, Mapping):
            rules = [f"{name}: {conditions or ''}" for name, conditions in rules.items()]
        elif isinstance(rules, str) or not isinstance(rules, Iterable):
            rules = str(rules or "").splitlines()
        parsed = [_Rule.parse(text) for text in map(str, rules) if text.strip()]
        return cls(column=column, pattern=None if pattern is None else _compile(pattern), rules=parsed)

    @property
    def is_given(self) -> bool:
        return self.column is not None or self.pattern is not None or bool(self.rules)

    @property
    def attributes(self) -> list[str]:
        """The names of the attributes that it reads."""
        conditions = [condition for rule in self.rules for group in rule.alternatives for condition in group]
        names = [self.column] if self.column is not None else [condition.attribute for condition in conditions]
        return list(dict.fromkeys(names))

    def apply(self, merged: MergedRuns) -> Categorical:
        """Each row's subdomain. Cases that nothing places form a subdomain of their own, so that they still count."""
        if self.pattern is not None:
            names = [_captured(self.pattern.search(case)) for case in merged.cases.names]
            if set(names) == {UNPLACED}:
                raise LearnkitError(
                    f'The pattern "{self.pattern.pattern}" finds no name in any case, such as '
                    f'"{merged.cases.names[0]}". Put parentheses around the part that names the subdomain.'
                )
            return merged.cases.renamed(names)
        if self.rules:
            codes = np.select([rule.holds(merged) for rule in self.rules], range(len(self.rules)), len(self.rules))
            names = [*(rule.name for rule in self.rules), UNPLACED]
            return Categorical(codes, names).renamed(names)
        if (column := self.column or match_name("subdomain", merged.attribute_names)) is None:
            return Categorical.constant("all", merged.cases.codes.size)
        cells = merged.attribute(column)
        missing = missing_cells(cells.names)
        return cells.renamed(UNPLACED if name in missing else name for name in cells.names)


def _captured(match: re.Match[str] | None) -> str:
    return ("/".join(filter(None, match.groups() or [match[0]])) if match else "") or UNPLACED

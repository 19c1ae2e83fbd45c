"""A list of rules as the equivalent decision tree."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from learnkit.errors import LearnkitError
from learnkit.spaces.conjunctions.conditions import Condition, quote
from learnkit.spaces.rules.lists import DecisionList, Production, conditions_by_attribute, telling_values

MOST_TESTS = 2000
DEEPEST = 100


class _Test(NamedTuple):
    condition: Condition
    yes: "_Test | str"
    no: "_Test | str"


def draw_tree(hypothesis: DecisionList) -> str:
    possible = {name: telling_values(tests) for name, tests in conditions_by_attribute(hypothesis).items()}
    rules = [*hypothesis.rules, Production((), hypothesis.default)]
    return "\n".join(_lines(_grow(rules, possible, 0, itertools.count()), "", ""))


def _grow(
    rules: Sequence[Production], possible: Mapping[str, list[Any]], depth: int, tests: Iterator[int]
) -> _Test | str:
    """`possible` holds each attribute's values that agree with the answers so far; `tests` counts those made."""
    live = _undecided(rules, possible)
    if len({rule.label for rule in live}) == 1:
        return quote(live[0].label)
    if depth >= DEEPEST or next(tests) >= MOST_TESTS:
        raise LearnkitError(
            f"As a decision tree these rules need over {MOST_TESTS} tests or {DEEPEST} levels. Read them as rules."
        )
    tested = [condition.attribute for rule in live for condition in rule.conditions]
    test = max(live[0].conditions, key=lambda condition: tested.count(condition.attribute))

    def branch(answer: bool) -> _Test | str:
        values = [value for value in possible[test.attribute] if test.holds(value) == answer]
        return _grow(live, {**possible, test.attribute: values}, depth + 1, tests)

    yes, no = branch(True), branch(False)
    return yes if yes == no else _Test(test, yes, no)


def _undecided(rules: Sequence[Production], possible: Mapping[str, list[Any]]) -> list[Production]:
    """The rules that may still fire, each with only the conditions that may still fail."""
    live = []
    for rule in rules:
        outcomes = [(c, {bool(c.holds(value)) for value in possible[c.attribute]}) for c in rule.conditions]
        if all(True in seen for _, seen in outcomes):
            live.append(Production([c for c, seen in outcomes if False in seen], rule.label))
            if not live[-1].conditions:
                break
    return live


def _lines(node: _Test | str, lead: str, indent: str) -> Iterator[str]:
    if isinstance(node, str):
        yield lead + node
        return
    yield f"{lead}{node.condition} ?"
    yield from _lines(node.yes, f"{indent}|- yes: ", f"{indent}|  ")
    yield from _lines(node.no, f"{indent}`- no: ", f"{indent}   ")

"""Checks a space's conditions and forbidden combinations, and orders its parameters by what they depend on."""

import graphlib
from collections.abc import Iterable, Mapping
from typing import Any

from learnkit.errors import LearnkitError
from learnkit.phrases import offer
from learnkit.spaces.parameters.dimensions import Choice, Dependent, Dimension
from learnkit.spaces.parameters.expressions import Expression, quoted

Dimensions = Mapping[str, Dimension | Dependent]
Test = str | Mapping[str, Any] | Expression
"""An expression, or a mapping that stands for "each of these parameters has this value, or one of this list"."""


def read_conditions(conditions: Mapping[str, Test], dimensions: Dimensions) -> dict[str, Expression]:
    if not isinstance(conditions, Mapping):
        raise LearnkitError("""conditions must map names to tests, such as {"heat": "kind == 'swap'"}.""")
    check_names(conditions, dimensions, "A condition")
    return {name: _read_test(test, dimensions, f"The condition of {name}") for name, test in conditions.items()}


def read_forbidden(forbidden: Test | Iterable[Test], dimensions: Dimensions) -> list[Expression]:
    lone = isinstance(forbidden, str | Mapping) or not isinstance(forbidden, Iterable)
    tests: Any = [forbidden] if lone else forbidden
    return [_read_test(test, dimensions, "A forbidden combination") for test in tests]


def check_names(names: Iterable[str], dimensions: Dimensions, role: str) -> None:
    if unknown := sorted(map(str, set(names) - set(dimensions))):
        raise LearnkitError(f"{role} names {unknown[0]!r}, which is not a parameter. {offer(unknown[0], dimensions)}")


def parents_first(dimensions: Dimensions, conditions: Mapping[str, Expression]) -> list[str]:
    parents: dict[str, list[str]] = {}
    for name, dimension in dimensions.items():
        bounding = dimension.names if isinstance(dimension, Dependent) else set()
        check_names(bounding, dimensions, f"The range of {name}")
        parents[name] = sorted(bounding | (conditions[name].names if name in conditions else set()))
    try:
        return list(graphlib.TopologicalSorter(parents).static_order())
    except graphlib.CycleError as error:
        circle = " → ".join(error.args[1])
        raise LearnkitError(f"These parameters depend on each other in a circle: {circle}. Drop a link.") from None


def _read_test(test: Test, dimensions: Dimensions, role: str) -> Expression:
    if isinstance(test, Expression):  # from another tool's file, whose rules allow a test that can never hold
        check_names(test.names, dimensions, role)
        return test
    if isinstance(test, Mapping) and test:
        test = " and ".join(_equality(name, value) for name, value in test.items())
    if not isinstance(test, str):
        raise LearnkitError(f"{role} is {test!r:.80}. Write it as text, such as \"kind == 'swap' and moves > 3\".")
    expression = Expression(test)
    check_names(expression.names, dimensions, role)
    for name, value, by_order in expression.matches:
        _check_comparison(name, dimensions[name], value, by_order, role)
    return expression


def _check_comparison(name: str, dimension: Dimension | Dependent, value: Any, by_order: bool, role: str) -> None:
    """Refuse a test that would not mean what it seems to."""
    options = dimension.options if isinstance(dimension, Choice) else ()
    if by_order and any(isinstance(side, str) for side in (value, *options)):
        raise LearnkitError(
            f"{role} compares {name} with {value!r} by order, but text would be ordered by the alphabet. "
            f"List the values instead: {quoted(name)} in [...]."
        )
    if not by_order and not isinstance(dimension, Dependent) and value not in dimension:
        known = f"its options are {list(options)}" if options else f"it is {dimension}"
        raise LearnkitError(f"{role} compares {name} with {value!r}, but {known}.")


def _equality(name: str, value: Any) -> str:
    if isinstance(value, list | tuple | range):
        return f"{quoted(name)} in {list(value)!r}"
    return f"{quoted(name)} == {value!r}"

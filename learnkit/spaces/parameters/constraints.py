"""Checks a space's conditions and forbidden combinations, and orders its parameters by what they depend on."""

import difflib
import graphlib
from collections.abc import Iterable, Mapping
from typing import Any

from learnkit.errors import LearnkitError
from learnkit.spaces.parameters.dimensions import Choice, Dependent, Dimension
from learnkit.spaces.parameters.expressions import Expression, quoted

Dimensions = Mapping[str, Dimension | Dependent]
Test = str | Mapping[str, Any] | Expression
"""An expression, or a mapping that stands for "each of these parameters has this value, or one of this list"."""


def read_test(test: Test, dimensions: Dimensions, role: str) -> Expression:
    """A ready `Expression` comes from another tool's file, where a test that can never hold is no error."""
    if isinstance(test, Expression):
        expression = test
    elif isinstance(test, str):
        expression = Expression(test)
    elif isinstance(test, Mapping) and test:
        expression = Expression(" and ".join(_equality(name, value) for name, value in test.items()))
    else:
        raise LearnkitError(f"{role} is {test!r:.80}. Write it as text, such as \"kind == 'swap' and moves > 3\".")
    check_names(expression.names, dimensions, role)
    for name, value in () if expression is test else expression.matches:
        dimension = dimensions[name]
        if not isinstance(dimension, Dependent) and value not in dimension:
            known = (
                f"its options are {list(dimension.options)}" if isinstance(dimension, Choice) else f"it is {dimension}"
            )
            raise LearnkitError(f"{role} compares {name} with {value!r}, but {known}.")
    return expression


def check_names(names: Iterable[str], dimensions: Dimensions, role: str) -> None:
    for name in sorted(set(names) - set(dimensions), key=str):
        close = difflib.get_close_matches(str(name), list(dimensions), n=1)
        advice = f"Did you mean {close[0]!r}?" if close else f"The parameters are {', '.join(dimensions):.300}."
        raise LearnkitError(f"{role} names {name!r}, which is not a parameter. {advice}")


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


def _equality(name: str, value: Any) -> str:
    return f"{quoted(name)} {'in' if isinstance(value, list) else '=='} {value!r}"

"""A tree as a Python or C file that carries the user's functions.

Each function is checked alone as well as in the tree, since a branch that is seldom taken could hide a difference.
"""

import math
import sys
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from learnkit.errors import LearnkitError
from learnkit.exporting import AWKWARD_NUMBERS, PYTHON, C, Check, layout, verified
from learnkit.exporting.checking import c_compiler
from learnkit.exporting.languages import LARGEST_EXACT
from learnkit.exporting.to_c import CFile, variables
from learnkit.exporting.to_python import PythonFile
from learnkit.spaces.nodes import subtrees
from learnkit.spaces.trees.constants import Constant
from learnkit.spaces.trees.grammar import ROOT, Grammar, Node
from learnkit.spaces.trees.probing import Call, probe
from learnkit.spaces.trees.tree import Tree

Functions = Mapping[str, Callable[..., Any]]
Values = Mapping[Any, Sequence[Any]]
"""For a type, the arguments that a check tries."""

_C_TYPES = {float: "double", int: "long long", bool: "bool"}
_ORDINARY: Values = {
    float: (0.0, 1.0, -1.0, 2.0, 0.5, -0.7, 3.1),
    int: (0, 1, 2, 3, -1),
    bool: (False, True),
    str: ("", "a", "Ab é 1"),
}
_AWKWARD: Values = {**_ORDINARY, float: list(dict.fromkeys(AWKWARD_NUMBERS))}  # A cache would take -0.0 for 0.0.
_LARGE: Values = {**_AWKWARD, int: (*_ORDINARY[int], math.isqrt(LARGEST_EXACT) + 2, LARGEST_EXACT, LARGEST_EXACT + 1)}


def python_source(tree: Tree, grammar: Grammar, name: str, about: str, *, whole_space: bool = False) -> str:
    """A file with the function `name`, of the tree's inputs in order.

    With `whole_space`, all that any tree of the space could use is written and checked too.
    """
    functions, _, constants = _contents(tree, grammar, whole_space)
    file = PythonFile({getattr(each, "__module__", None) for each in functions.values()}, [name])
    names = {key: file.define(PYTHON.identifiers([key])[0], function) for key, function in functions.items()}
    for value in constants:  # A constant may claim a name, which no parameter must then hide.
        file.literal(value)
    parameters = dict(zip(tree.inputs, PYTHON.identifiers(tree.inputs, file.names), strict=True))
    result = _expression(tree.root, names, parameters, file.literal)
    main = layout.function(PYTHON, f"def {name}", list(parameters.values()), [f"return {result}"])
    about += layout.renamed(tree.inputs, parameters.values())
    source = layout.file_text(PYTHON, about, sorted(file.imports), [*file.blocks, main])

    calls = {
        names[key]: _probe_function(grammar, key, each, _ORDINARY, file.sources) for key, each in functions.items()
    }
    calls[name] = _probe_tree(grammar, tree, file.sources)
    checks = [Check(PYTHON.call(callee, *row), value) for callee in calls for row, value in calls[callee]]
    return verified(source, PYTHON, checks)


def c_source(tree: Tree, grammar: Grammar, name: str, about: str, *, whole_space: bool = False) -> str:
    """Like `python_source`, with the functions translated to C."""
    functions, inputs, constants = _contents(tree, grammar, whole_space)
    for value in constants:
        C.literal(value)
    types = [_c_type(grammar, kind) for kind in range(len(grammar.types))]
    file = CFile(name)
    names = {key: file.define(function) for key, function in functions.items()}
    parameters = variables(tree.inputs)
    cast = "" if types[ROOT] == "double" else f"({types[ROOT]})"
    body = [f"(void){each};" for key, each in parameters.items() if key not in tree.uses]
    body.append(f"return {cast}{_expression(tree.root, names, parameters, C.literal)};")
    declared = [f"{types[grammar.inputs[key]]} {each}" for key, each in parameters.items()]
    main = layout.function(C, f"{types[ROOT]} {name}", declared, body)
    about += layout.renamed(tree.inputs, parameters.values())
    source = layout.file_text(C, about, ["#include <math.h>", "#include <stdbool.h>"], [*file.blocks, main])

    def function_checks(values: Values) -> list[Check]:
        checks = []
        for key, function in functions.items():
            calls = _probe_function(grammar, key, function, values, file.sources)
            checks += _c_checks(names[key], calls, _plain_type(grammar, grammar.signatures[key].result))
        return checks

    checks = function_checks(_AWKWARD)
    checks += _c_checks(name, _probe_tree(grammar, tree, file.sources), _plain_type(grammar, ROOT))
    verified(source, C, checks)
    takes_integers = any(_plain_type(grammar, grammar.inputs[key]) is int for key in inputs)
    makes_large_ones = any(isinstance(value, int) and abs(value) > LARGEST_EXACT for _, value in checks)
    if not takes_integers and not makes_large_ones:
        return source
    advice = "C would round integers above 2^53. Annotate them as float, or export to Python."
    if not c_compiler():
        raise LearnkitError(f"This export needs a C compiler to be checked, since {advice}")
    try:
        return verified(source, C, function_checks(_LARGE))
    except LearnkitError as error:
        raise LearnkitError(f"{error} {advice}") from None


def _contents(tree: Tree, grammar: Grammar, whole_space: bool) -> tuple[Functions, Sequence[str], list[Any]]:
    """The functions, inputs and constants of a tree, or of its whole space."""
    if whole_space:
        options = [option for each in grammar.constants.values() for option in each.options.values()]
        return tree.functions, tree.inputs, options
    nodes = [node for _, node in subtrees(tree.root)]
    functions = {node[0]: tree.functions[node[0]] for node in nodes if isinstance(node, tuple)}
    return functions, tree.uses, [node.value for node in nodes if isinstance(node, Constant)]


def _expression(node: Node, names: Mapping[str, str], inputs: Mapping[str, str], literal: Callable[[Any], str]) -> str:
    if isinstance(node, tuple):
        return layout.call(names[node[0]], [_expression(child, names, inputs, literal) for child in node[1:]])
    return literal(node.value) if isinstance(node, Constant) else inputs[node]


def _plain_type(grammar: Grammar, kind: int) -> type | None:
    """The class that a type stands for, under any `NewType`s."""
    annotation = grammar.types[kind]
    while hasattr(annotation, "__supertype__"):
        annotation = annotation.__supertype__
    return annotation if isinstance(annotation, type) else None


def _c_type(grammar: Grammar, kind: int) -> str:
    if (plain := _plain_type(grammar, kind)) not in _C_TYPES:
        raise LearnkitError(
            f"An export to C takes float, int and bool, and not {grammar.name(kind)}. Export to Python instead."
        )
    return _C_TYPES[plain]


def _arguments(grammar: Grammar, kind: int, values: Values) -> list[Any]:
    """The values to try for a type. There may be none, if it is a class of the user's own."""
    options = grammar.constants[kind].options.values() if kind in grammar.constants else ()
    return [*values.get(_plain_type(grammar, kind), ()), *(each for each in options if type(each) in _ORDINARY)]


def _probe_function(
    grammar: Grammar, key: str, function: Callable[..., Any], values: Values, watched: Collection[str]
) -> list[Call]:
    return probe(function, [_arguments(grammar, kind, values) for kind in grammar.signatures[key].arguments], watched)


def _probe_tree(grammar: Grammar, tree: Tree, watched: Collection[str]) -> list[Call]:
    values = [_arguments(grammar, kind, _ORDINARY) if key in tree.uses else [0] for key, kind in grammar.inputs.items()]
    return probe(tree, values, watched)


def _c_checks(callee: str, calls: Iterable[Call], returns: type | None) -> list[Check]:
    checks = []
    for row, result in calls:
        value = np.asarray(result).item()
        if isinstance(value, int | float):  # C has no answer to match a complex number or None.
            is_rounded = returns is float and abs(value) < sys.float_info.max
            checks.append(Check(C.call(callee, *map(float, row)), float(value) if is_rounded else value))
    return checks

"""Formulas as Python and C, with the same protected arithmetic and the same order of operations."""

import itertools
import random
from collections.abc import Callable, Iterable
from typing import Any

from learnkit.exporting import AWKWARD_NUMBERS, LANGUAGES, PYTHON, Check, Language, layout
from learnkit.exporting.to_c import CFile
from learnkit.exporting.to_python import PythonFile
from learnkit.spaces.formula import arithmetic
from learnkit.spaces.formula.arithmetic import COMPARISONS, OPERATORS, bounded
from learnkit.spaces.formula.expression import Expression
from learnkit.spaces.formula.terms import ONE, Tree

_INFIX = ("+", "-", "*", *COMPARISONS)
_LONGEST = 60  # A longer expression gets a variable, which also keeps nesting within a compiler's limit.
_CHECKS = 40


def formula_source(
    formula: Expression, language: str, name: str, *, about: str = "", imports: Iterable[str] = (), after: str = ""
) -> str:
    """A file with the function `name`, of the features in order. It is not yet verified.

    `about` opens it, in place of the formula's text. `after` is further code, and `imports` are the lines it needs.
    """
    target = LANGUAGES[language]
    writer = _Writer(formula, target, name)
    main = writer.function()
    heading = (about or str(formula)) + layout.renamed(formula.features, writer.parameters.values())
    lines = sorted({*writer.imports, *imports})
    return layout.file_text(target, heading, lines, filter(None, [*writer.helpers.blocks, main, after]))


def formula_checks(formula: Expression, language: str, name: str) -> list[Check]:
    """Calls of the function `name` on ordinary and awkward numbers, with the formula's values."""
    rng = random.Random(0)
    rows = [[rng.uniform(-3, 3) for _ in formula.features] for _ in range(_CHECKS)]
    for row in rows[::2]:
        for place, feature in enumerate(formula.features):
            if feature in formula.uses:
                row[place] = rng.choice(AWKWARD_NUMBERS)
    return [Check(LANGUAGES[language].call(name, *row), float(formula(*row))) for row in rows]


def source_with(
    template: tuple[str, str], formula: Expression, language: str, name: str, about: str = "", **fields: Any
) -> str:
    """A formula's source, followed by code that applies it, from a `template`: a package and a file's stem.

    The template's first paragraph may be its imports. Its fields are `fields`, the function's `name`, the number of
    features as `width`, and as `row` the arguments `_row[0], _row[1], ...`.
    """
    width = len(formula.features)
    row = ", ".join(f"_row[{column}]" for column in range(width))
    code = LANGUAGES[language].template(*template, name=name, width=width, row=row, **fields)
    imports, code = code.split("\n\n", 1) if code.startswith(("import ", "#include ")) else ("", code)
    return formula_source(formula, language, name, about=about, imports=imports.splitlines(), after=code)


class _Writer:
    """Writes one formula's function, and gathers the helpers that it calls."""

    def __init__(self, formula: Expression, language: Language, name: str) -> None:
        self._formula, self._language, self._name = formula, language, name
        self._python = language is PYTHON
        self._end = "" if self._python else ";"
        taken = {"float", "math", "value"} if self._python else {"isnan", "value", "fabs", "sin", "cos"}
        self.parameters = dict(zip(formula.features, language.identifiers(formula.features, taken), strict=True))
        self._variables = (f"t{n}" for n in itertools.count(1) if f"t{n}" not in self.parameters.values())
        self._lines: list[str] = []
        self.helpers = PythonFile([arithmetic.__name__], [name], prefix="_") if self._python else CFile(name)

    @property
    def imports(self) -> set[str]:
        return {"import math", *self.helpers.imports} if isinstance(self.helpers, PythonFile) else {"#include <math.h>"}

    def function(self) -> str:
        lines, end = self._lines, self._end
        for feature, parameter in self.parameters.items():
            if feature in self._formula.uses:
                number = f"float({parameter})" if self._python else parameter
                lines.append(f"{parameter} = {self._call(bounded, number)}{end}")
            elif not self._python:
                lines.append(f"(void){parameter};")
        if total := " + ".join(self.parameters[feature] for feature in self._formula.uses):
            lines.append(
                f"if math.isnan({total}):\n    return math.nan" if self._python else f"if (isnan({total})) return NAN;"
            )
        self._declare("value", "0.0")
        for weight, tree in self._formula.terms:
            factors = [] if abs(weight) == 1 else [repr(abs(weight))]
            if tree != ONE:
                factors.append(self._expression(tree))
            lines.append(f"value {'-=' if weight < 0 else '+='} {' * '.join(factors) or '1.0'}{end}")
        lines.append(f"return {self._call(bounded, 'value')}{end}")
        if self._python:
            return layout.function(self._language, f"def {self._name}", list(self.parameters.values()), lines)
        declared = [f"double {each}" for each in self.parameters.values()]
        return layout.function(self._language, f"double {self._name}", declared, lines)

    def _expression(self, tree: Tree) -> str:
        """An expression that needs no brackets around it."""
        if isinstance(tree, str):
            return self.parameters[tree]
        if not isinstance(tree, tuple):
            return self._language.literal(tree)
        symbol, arguments = tree[0], [self._expression(child) for child in tree[1:]]
        operator = OPERATORS[symbol]
        text = f" {symbol} ".join(arguments) if symbol in _INFIX else self._call(operator.on_numbers, *arguments)
        if operator.may_overflow:
            text = self._call(bounded, text)
        elif symbol in COMPARISONS:
            text = f"float({text})" if self._python else f"(double)({text})"
        return text if len(text) <= _LONGEST else self._declare(next(self._variables), text)

    def _call(self, function: Callable[..., Any], *arguments: str) -> str:
        if isinstance(self.helpers, CFile):
            return str(self.helpers.call_form(function, len(arguments))).format(*arguments)
        # The underscore keeps a feature that is called `min` from hiding the function.
        return f"{self.helpers.define(f'_{function.__name__}', function)}({', '.join(arguments)})"

    def _declare(self, variable: str, value: str) -> str:
        self._lines.append(f"{variable} = {value}" if self._python else f"double {variable} = {value};")
        return variable

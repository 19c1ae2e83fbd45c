"""Exporting a rule together with the portable module that computes its features.

A portable module is written once, for numba, Python and C. It imports only from the standard library, and holds:

- constants, which are numbers;
- records, which are classes whose fields are `int` or `float` and begin at 0. The record `Features` holds the
  formula's arguments;
- a `NamedTuple` of lists, which the caller allocates;
- functions with annotations, made of arithmetic, `if`, `while`, and `for` over a `range` or a list of records.
  A variable keeps the type of its first value.
"""

import ast
import inspect
import typing
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any

from learnkit.exporting import LANGUAGES, PYTHON, C, layout
from learnkit.exporting.to_c import CFile, Translator
from learnkit.spaces.formula.expression import Expression
from learnkit.spaces.formula.program import TIE
from learnkit.spaces.formula.source import formula_source

_C_TYPES = {int: "long long", bool: "long long", float: "double", None: "void"}
_INDENT = "    "


def rule_source(portable: ModuleType, formula: Expression, language: str, name: str, about: str, **fields: Any) -> str:
    """A file with the formula, the `portable` module, and the template `export` beside it, filled with `fields`.

    It is not yet verified.
    """
    target = LANGUAGES[language]
    if target is PYTHON:
        imports, code = _python_parts(portable)
        call = layout.call(name, [f"_row.{feature}" for feature in formula.features])
    else:
        imports, code = ["#include <stdlib.h>"], _c_code(portable, name)
        call = layout.call(name, [f"_row->{member}" for member in C.identifiers(formula.features)])
    least = target.template(__package__, "least", name=name, call=call.replace("\n", "\n" + _INDENT), tie=TIE)
    driver = target.template(str(portable.__package__), "export", name=name, **fields)
    gap = "\n\n" if target is PYTHON else "\n"
    return formula_source(formula, language, name, about=about, imports=imports, after=gap.join([code, least, driver]))


def _python_parts(portable: ModuleType) -> tuple[list[str], str]:
    """The module's imports, and the text that follows them."""
    source = inspect.getsource(portable)
    imports = [node for node in ast.parse(source).body if isinstance(node, ast.Import | ast.ImportFrom)]
    rest = source.splitlines(keepends=True)[imports[-1].lineno :]
    return list(map(ast.unparse, imports)), "".join(rest)


def _c_code(portable: ModuleType, name: str) -> str:
    file = _TypedFile(name)
    for value in vars(portable).values():
        if getattr(value, "__module__", None) != portable.__name__:
            continue
        if inspect.isclass(value):
            file.declare(value)
        else:
            file.define(value)
    return "\n\n".join(file.blocks) + "\n"


class _TypedFile(CFile):
    """A C file with integers, structs and loops. Records and the tuple of lists are passed by pointer."""

    def declare(self, record: type) -> None:
        """Add a struct. A list becomes a pointer, and a member for its length."""
        lines = [f"struct {self.name}_{record.__name__} {{"]
        fields = record.__annotations__
        for member, kind in zip(C.identifiers(fields), fields.values(), strict=True):
            if typing.get_origin(kind) is list:
                lines.append(f"{_INDENT}{self.c_type(_item(kind)).removesuffix(' *')} *{member};")
                lines.append(f"{_INDENT}long long {member}_length;")
            else:
                lines.append(f"{_INDENT}{self.c_type(kind)} {member};")
        self.blocks.append("\n".join([*lines, "};"]))

    def c_type(self, kind: Any) -> str:
        return _C_TYPES.get(kind) or f"struct {self.name}_{kind.__name__} *"

    def declaration(self, kind: Any, name: str) -> str:
        return f"{self.c_type(kind)} {name}".replace("* ", "*")

    def translator(self, function: FunctionType) -> Translator:
        return _TypedTranslator(self, function)


class _TypedTranslator(Translator):
    file: _TypedFile

    def source(self, name: str) -> str:
        self._types = dict(self.function.__annotations__)
        body = self.block(self.definition.body)
        declared = {key: self.file.declaration(self._types[key], each) for key, each in self.variables.items()}
        parameters = [declared.pop(key) for key in self.parameters]
        head = "static " + self.file.declaration(self._types["return"], name)
        code = layout.function(C, head, parameters, [*(f"{each};" for each in declared.values()), *body])
        return "\n".join([*C.comment(about), code]) if (about := inspect.getdoc(self.function)) else code

    def statement(self, node: ast.stmt) -> Iterator[str]:
        match node:
            case ast.Assign(targets, value):
                for target in targets:
                    if isinstance(target, ast.Name):
                        self._types.setdefault(target.id, self._type(value))
                yield " = ".join([*map(self.place, targets), self.whole(value)]) + ";"
            case ast.Expr(ast.Call() as call):
                yield f"{self.expression(call)};"
            case ast.While(test, body, []):
                yield from [f"while {self.condition(test)} {{", *self.block(body, _INDENT), "}"]
            case ast.For(ast.Name(name), over, body, []):
                start, stop = self._ends(name, over)
                each = self.variables[name]
                yield from [f"for ({each} = {start}; {each} < {stop}; {each}++) {{", *self.block(body, _INDENT), "}"]
            case _:
                yield from super().statement(node)

    def place(self, node: ast.expr) -> str:
        return self.expression(node)

    def expression(self, node: ast.expr) -> str:
        match node:
            case ast.Constant() | ast.Name() if isinstance(value := self.value(node), int):
                return str(value)
            case ast.Attribute(owner, field) if self.value(node) is None:
                return f"{self.expression(owner)}->{C.identifiers([field])[0]}"
            case ast.Subscript(items, index):
                return self.filled(node, "{}[{}]" if self._type(node) is int else "({} + {})", items, index)
            case ast.BinOp(left, ast.FloorDiv(), right):
                return self.filled(node, "({} / {})", left, right)
            case ast.Call(ast.Name("len"), [items]):
                return f"{self.expression(items)}_length"
            case ast.Call(ast.Name("min" | "max" | "abs" | "int")) if self._type(node) is int:
                return f"(long long){super().expression(node)}"
        return super().expression(node)

    def _ends(self, variable: str, over: ast.expr) -> tuple[str, str]:
        """Where a loop starts and stops. This also notes the type of its variable."""
        if isinstance(over, ast.Call):
            self._types[variable] = int
            *_, start, stop = "0", *map(self.expression, over.args)
            return start, stop
        self._types[variable] = _item(self._type(over))
        items = self.expression(over)
        return items, f"{items} + {items}_length"

    def _type(self, node: ast.expr) -> Any:
        match node:
            case ast.Name(name) if name in self._types:
                return self._types[name]
            case ast.Attribute(owner, field) if self.value(node) is None:
                return self._type(owner).__annotations__[field]
            case ast.Subscript(items):
                return _item(self._type(items))
            case ast.BinOp(_, ast.Div(), _):
                return float
            case ast.BinOp(left, _, right) | ast.IfExp(_, left, right):
                return self._widest(left, right)
            case ast.UnaryOp(ast.USub(), operand):
                return self._type(operand)
            case ast.Compare() | ast.BoolOp() | ast.UnaryOp() | ast.Call(ast.Name("len" | "int")):
                return int
            case ast.Call(ast.Name("min" | "max" | "abs"), arguments):
                return self._widest(*arguments)
            case ast.Call(callee):
                return getattr(self.value(callee), "__annotations__", {}).get("return", float)
        return type(self.value(node))

    def _widest(self, *nodes: ast.expr) -> type:
        return float if float in map(self._type, nodes) else int


def _item(list_type: Any) -> Any:
    return typing.get_args(list_type)[0]

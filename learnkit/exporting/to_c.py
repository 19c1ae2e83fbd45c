"""Translating Python functions of plain arithmetic to C. Anything else is refused.

Every value is a double, which holds truth values and whole numbers up to 2^53 exactly.
"""

import ast
import inspect
import itertools
import math
import numbers
import textwrap
from collections.abc import Iterable, Iterator
from types import FunctionType
from typing import Any, NoReturn

import numpy as np

from learnkit.errors import LearnkitError
from learnkit.exporting import layout
from learnkit.exporting.definitions import definition_of, outer_values, plain_function
from learnkit.exporting.languages import C

_SIGNS = {
    ast.Add: "({} + {})",
    ast.Sub: "({} - {})",
    ast.Mult: "({} * {})",
    ast.Div: "((double){} / {})",
    ast.USub: "(-({}))",
    ast.UAdd: "{}",
    ast.Lt: "({} < {})",
    ast.LtE: "({} <= {})",
    ast.Gt: "({} > {})",
    ast.GtE: "({} >= {})",
    ast.Eq: "({} == {})",
    ast.NotEq: "({} != {})",
    ast.And: "({0} != 0 ? {1} : {0})",
    ast.Or: "({0} != 0 ? {0} : {1})",
}
_ALIKE = "acos asin atan ceil cos cosh exp expm1 fabs floor log log10 log1p log2 sin sinh sqrt tan tanh trunc"
# The functions of Python, `math` and numpy that C has, by their names and numbers of arguments.
_LIBRARY = {
    **{(name, 1): f"{name}({{}})" for name in _ALIKE.split()},
    **{(name, 2): f"{name}({{}}, {{}})" for name in ("atan2", "copysign", "fmod", "hypot", "pow")},
    ("abs", 1): "fabs((double){})",
    ("absolute", 1): "fabs((double){})",
    ("where", 3): "({} != 0 ? {} : {})",
    ("float", 1): "(double){}",
    ("int", 1): "trunc({})",
    ("bool", 1): "({} != 0)",
}


# C's fmin and fmax skip a NaN. Python's min and max keep their first argument, and numpy's keep the NaN.
def least(a: float, b: float) -> float:
    return b if b < a else a


def greatest(a: float, b: float) -> float:
    return b if b > a else a


def minimum(a: float, b: float) -> float:
    return a if a < b or a != a else b


def maximum(a: float, b: float) -> float:
    return a if a > b or a != a else b


def clip(a: float, low: float, high: float) -> float:
    return minimum(maximum(a, low), high)


_STAND_INS: dict[Any, Any] = {min: least, max: greatest, np.minimum: minimum, np.maximum: maximum, np.clip: clip}


class CFile:
    """The translated functions of one file. Their names begin with its `name`."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.blocks: list[str] = []
        self._defined: dict[FunctionType, str] = {}

    @property
    def sources(self) -> set[str]:
        """The files that functions were taken from."""
        return {function.__code__.co_filename for function in self._defined}

    def define(self, value: Any) -> str:
        """Translate a function, unless that is done. Returns its name in C."""
        function = plain_function(value)
        if function is None:
            raise LearnkitError(f"{value!r:.80} cannot be exported to C. Define it with a plain `def`.")
        if function not in self._defined:
            # The capital keeps it apart from every variable, whose name is in lower case.
            stem = f"{self.name}_{C.identifiers([function.__name__])[0].capitalize()}"
            names = itertools.chain([stem], (f"{stem}_{count}" for count in itertools.count(2)))
            self._defined[function] = next(each for each in names if each not in self._defined.values())
            self.blocks.append(self.translator(function).source(self._defined[function]))
        return self._defined[function]

    def call_form(self, callee: Any, count: int) -> str | None:
        """A call in C, with a `{}` for each of its `count` arguments. None if there is no such call."""
        if hasattr(callee, "__supertype__") and count == 1:
            return "{}"
        callee = next((new for old, new in _STAND_INS.items() if old is callee), callee)
        home = str(getattr(callee, "__module__", type(callee).__module__)).partition(".")[0]
        if home in ("builtins", "math", "numpy"):
            return _LIBRARY.get((getattr(callee, "__name__", ""), count))
        function = plain_function(callee)
        if function is None or function.__code__.co_argcount != count:
            return None
        return f"{self.define(function)}({', '.join(['{}'] * count)})"

    def translator(self, function: FunctionType) -> "Translator":
        return Translator(self, function)


def variables(names: Iterable[str]) -> dict[str, str]:
    """An identifier for each name, which hides no function."""
    names = list(dict.fromkeys(names))
    return dict(zip(names, C.identifiers(names, C.library), strict=True))


def _is_truth_value(node: ast.expr) -> bool:
    """`and` and `or` give one of their operands, which need not be True or False."""
    if isinstance(node, ast.BoolOp):
        return all(map(_is_truth_value, node.values))
    return isinstance(node, ast.Compare) or (isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not))


class Translator:
    """Translates one function that is made of assignments, `if` and `return`."""

    def __init__(self, file: CFile, function: FunctionType) -> None:
        self.file, self.function = file, function
        self.definition = definition_of(function)
        self.outer = outer_values(function, self.definition)
        arguments = self.definition.args
        if arguments.vararg or arguments.kwarg:
            self.refuse(arguments)
        self.parameters = [each.arg for each in (*arguments.posonlyargs, *arguments.args)]
        names = [node for node in ast.walk(self.definition) if isinstance(node, ast.Name)]
        self._read = {node.id for node in names if isinstance(node.ctx, ast.Load)}
        self._assigned = [node.id for node in names if isinstance(node.ctx, ast.Store)]
        self._keywords = function.__kwdefaults__ or {}
        self.variables = variables([*self.parameters, *self._keywords, *self._assigned])

    def source(self, name: str) -> str:
        """The C function."""
        body = []
        for key, variable in self.variables.items():
            if key not in self.parameters:
                start = ast.Constant(self._keywords.get(key, math.nan))
                body.append(f"double {variable} = {self.expression(start)};")
            if key not in self._read:
                body.append(f"(void){variable};")
        body += self.block(self.definition.body)
        if not isinstance(self.definition.body[-1], ast.Return):
            body.append("return NAN;")
        parameters = [f"double {self.variables[each]}" for each in self.parameters]
        return layout.function(C, f"static double {name}", parameters, body)

    def block(self, statements: list[ast.stmt], indent: str = "") -> list[str]:
        return [textwrap.indent(line, indent) for statement in statements for line in self.statement(statement)]

    def statement(self, node: ast.stmt) -> Iterator[str]:
        match node:
            case ast.Return(value=ast.expr() as value):
                yield f"return {self.whole(value)};"
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                yield f"{self.place(target)} = {self.whole(value)};"
            case ast.AugAssign(target, operator, value):
                yield f"{self.place(target)} = {self.whole(ast.BinOp(target, operator, value))};"
            case ast.If(test, body, orelse):
                yield f"if {self.condition(test)} {{"
                yield from self.block(body, "    ")
                if orelse:
                    yield "} else {"
                    yield from self.block(orelse, "    ")
                yield "}"
            case ast.Expr(ast.Constant()) | ast.Pass():
                pass
            case _:
                self.refuse(node)

    def place(self, node: ast.expr) -> str:
        """What can be assigned to."""
        return self.variables[node.id] if isinstance(node, ast.Name) else self.refuse(node)

    def expression(self, node: ast.expr) -> str:
        """An expression that needs no brackets around it."""
        match node:
            case ast.Name(name) if name in self.variables:
                return self.variables[name]
            case ast.Constant() | ast.Name() | ast.Attribute() if isinstance(value := self.value(node), numbers.Real):
                return C.literal(value if isinstance(value, int) else float(value))
            case ast.BinOp(left, ast.Pow(), right):
                return self._power(node, left, right)
            case ast.BinOp(ast.Call(callee) as left, ast.Mod(), ast.Constant() as right) if self.value(callee) is abs:
                return self.filled(node, "fmod({}, {})", left, right)  # The two agree where nothing is negative.
            case ast.BinOp(left, operator, right):
                return self.filled(node, _SIGNS.get(type(operator)), left, right)
            case ast.UnaryOp(ast.Not()) | ast.BoolOp() if _is_truth_value(node):
                return self.condition(node)
            case ast.UnaryOp(sign, operand):
                return self.filled(node, _SIGNS.get(type(sign)), operand)
            case ast.BoolOp(joint, [first, *rest]):
                others = ast.BoolOp(joint, rest) if len(rest) > 1 else rest[0]
                return self.filled(node, _SIGNS[type(joint)], first, others)
            case ast.Compare(left, relations, rights):
                links = zip([left, *rights], relations, rights, strict=False)
                tests = [self.filled(node, _SIGNS.get(type(relation)), a, b) for a, relation, b in links]
                return f"({' && '.join(tests)})" if len(tests) > 1 else tests[0]
            case ast.IfExp(test, yes, no):
                return f"({self.condition(test)} ? {self.expression(yes)} : {self.expression(no)})"
            case ast.Call(_, _, []):
                return self._call(node)
        self.refuse(node)

    def whole(self, node: ast.expr) -> str:
        """An expression that stands alone, and so needs no brackets of its own."""
        text = self.expression(node)
        is_bracketed = text.startswith("(") and isinstance(node, ast.BinOp | ast.BoolOp | ast.Compare | ast.IfExp)
        return text[1:-1] if is_bracketed else text

    def condition(self, node: ast.expr) -> str:
        """Whether a value is true, as 1 or 0, in brackets."""
        match node:
            case ast.Compare():
                return self.expression(node)
            case ast.BoolOp(joint, values):
                return f"({(' && ' if isinstance(joint, ast.And) else ' || ').join(map(self.condition, values))})"
            case ast.UnaryOp(ast.Not(), operand):
                return f"(!{self.condition(operand)})"
        return f"({self.expression(node)} != 0)"

    def filled(self, node: ast.expr, form: str | None, *operands: ast.expr) -> str:
        return form.format(*map(self.expression, operands)) if form else self.refuse(node)

    def value(self, node: ast.expr) -> Any:
        """What a constant, a name from outside, or a module's member stands for. Otherwise None."""
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                return self.outer.get(name)
            case ast.Attribute(owner, member) if inspect.ismodule(module := self.value(owner)):
                return getattr(module, member, None)
        return None

    def refuse(self, node: ast.AST, reason: str = "") -> NoReturn:
        shown = ast.unparse(node).partition("\n")[0]
        reason = reason or (
            "Only assignments, if, return, + - * / **, comparisons, and, or, not and the usual mathematical functions "
            "are translated. Rewrite it with those"
        )
        name = self.function.__name__
        raise LearnkitError(f"{name} cannot be exported to C, because of `{shown:.80}`. {reason}, or export to Python.")

    def _call(self, node: ast.Call) -> str:
        callee, arguments = self.value(node.func), node.args
        if not callable(callee):
            self.refuse(node)
        if callee in (min, max) and len(arguments) > 2:
            return self._call(ast.Call(node.func, [ast.Call(node.func, arguments[:-1], []), arguments[-1]], []))
        if callee is pow and len(arguments) == 2:
            return self._power(node, *arguments)
        return self.filled(node, self.file.call_form(callee, len(arguments)), *arguments)

    def _power(self, node: ast.expr, base: ast.expr, exponent: ast.expr) -> str:
        is_fixed = self.value(exponent.operand if isinstance(exponent, ast.UnaryOp) else exponent) is not None
        if not (is_fixed or self._is_float(base) or self._is_float(exponent)):
            self.refuse(node, "A power of integers soon outgrows C's numbers. Put float() around the base")
        return self.filled(node, _LIBRARY["pow", 2], base, exponent)

    def _is_float(self, node: ast.expr) -> bool:
        """Whether an expression plainly gives a float, and not an integer."""
        match node:
            case ast.Name(name) if name in self.variables:
                return self.function.__annotations__.get(name) in (float, "float") and name not in self._assigned
            case ast.BinOp(left, operator, right):
                return isinstance(operator, ast.Div) or self._is_float(left) or self._is_float(right)
            case ast.UnaryOp(_, operand):
                return self._is_float(operand)
            case ast.Call(callee, arguments) if self.value(callee) not in (int, math.floor, math.ceil, math.trunc):
                return self.value(callee) is float or any(map(self._is_float, arguments))
        return isinstance(self.value(node), float)

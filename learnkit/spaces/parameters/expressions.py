"""Conditions on parameters, written in a small part of Python's syntax and never given to `eval`.

An inactive parameter has no value, so the logic has three: a test on it is `UNKNOWN`, which `and`, `or` and `not`
treat as SQL and R do. As in R, `x in [...]` is plainly false for an inactive `x`.
"""

import ast
import itertools
import keyword
import math
import operator
import re
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import attrs

from learnkit.errors import LearnkitError

UNKNOWN: Any = object()
MAX_LENGTH = 20_000
MAX_DEPTH = 50

Values = Mapping[str, Any]
Compiled = Callable[[Values], Any]

_STRING_OR_NAME = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`([^`]+)`""")
_ARITHMETIC: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": abs,
    "float": float,
    "max": max,
    "min": min,
    "round": round,
    **{name: getattr(math, name) for name in ("ceil", "exp", "floor", "log", "log2", "log10", "sqrt", "trunc")},
}


@attrs.frozen
class Expression:
    """Call it with the active parameters' values. A name that is no Python identifier stands in backticks."""

    text: str

    def __attrs_post_init__(self) -> None:
        _ = self._compiler  # A fault in the text then shows at once.

    @cached_property
    def _compiler(self) -> "_Compiler":
        return _Compiler(self.text)

    def __call__(self, values: Values) -> Any:
        return self._compiler.function(values)

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return Expression, (self.text,)

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by."""
        return {"kind": "expression", "text": self.text}

    def holds(self, values: Values) -> bool:
        """Whether it is true for these values. A result that is unknown counts as false."""
        answer = self._compiler.function(values)
        return answer is not UNKNOWN and bool(answer)

    @property
    def names(self) -> set[str]:
        """The parameters that it reads."""
        return self._compiler.names

    @property
    def matches(self) -> list[tuple[str, Any, bool]]:
        """Each parameter that is compared with a constant, that constant, and whether it is by order."""
        return self._compiler.matches


def quoted(name: str) -> str:
    """A parameter's name as an expression spells it."""
    return name if name.isascii() and name.isidentifier() and not keyword.iskeyword(name) else f"`{name}`"


class _Compiler:
    """Turns a syntax tree into nested closures."""

    def __init__(self, text: str) -> None:
        self.names: set[str] = set()
        self.matches: list[tuple[str, Any, bool]] = []
        self._aliases: dict[str, str] = {}
        if len(text) > MAX_LENGTH:
            raise LearnkitError(f"An expression has over {MAX_LENGTH} characters. Split it up.")
        try:
            tree = ast.parse(_STRING_OR_NAME.sub(self._alias, text).strip().replace("\n", " "), mode="eval")
            self.function = self._compile(tree.body, MAX_DEPTH)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            reason = error.msg if isinstance(error, SyntaxError) else str(error) or "it is nested too deeply"
            raise LearnkitError(f"Cannot read the expression {text!r:.200}: {reason}.") from None

    def _alias(self, match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0]
        alias = f"_quoted_{len(self._aliases)}_"
        self._aliases[alias] = match[1]
        return f" {alias} "

    def _name(self, node: ast.Name) -> str:
        name = self._aliases.get(node.id, node.id)
        self.names.add(name)
        return name

    def _compile(self, node: ast.expr, room: int) -> Compiled:
        if not room:
            raise ValueError(f"it is nested over {MAX_DEPTH} deep")

        def each(*nodes: ast.expr) -> list[Compiled]:
            return [self._compile(child, room - 1) for child in nodes]

        match node:
            case ast.Constant(value):
                return lambda values: value
            case ast.Name():
                name = self._name(node)
                return lambda values: values.get(name, UNKNOWN)
            case ast.BoolOp(op, parts):
                return _connective(each(*parts), decisive=isinstance(op, ast.Or))
            case ast.UnaryOp(ast.Not(), operand):
                return _negation(*each(operand))
            case ast.UnaryOp(op, operand) if type(op) in _ARITHMETIC:
                return _calculation(_ARITHMETIC[type(op)], each(operand))
            case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
                return _calculation(_ARITHMETIC[type(op)], each(left, right))
            case ast.Call(ast.Name("active"), [ast.Name() as parameter], []):
                name = self._name(parameter)
                return lambda values: name in values
            case ast.Call(ast.Name(function), arguments, []) if function in _FUNCTIONS and arguments:
                return _calculation(_FUNCTIONS[function], each(*arguments))
            case ast.Compare(
                left, [ast.In() | ast.NotIn() as op], [ast.List(items) | ast.Tuple(items) | ast.Set(items)]
            ):
                for item in items:
                    self._note_match(left, item, by_order=False)
                return _membership(each(left)[0], each(*items), wanted=isinstance(op, ast.In))
            case ast.Compare(left, ops, others) if all(type(op) in _COMPARISONS for op in ops):
                for relation, (a, b) in zip(ops, itertools.pairwise([left, *others]), strict=True):
                    self._note_match(a, b, by_order=not isinstance(relation, ast.Eq | ast.NotEq))
                operands = each(left, *others)
                links = [_comparison(_COMPARISONS[type(op)], *operands[i : i + 2]) for i, op in enumerate(ops)]
                return links[0] if len(links) == 1 else _connective(links, decisive=False)
        raise ValueError(
            f"{ast.unparse(node):.60} is not allowed; use comparisons, in [...], and, or, not, arithmetic, "
            f"and the functions active, {', '.join(sorted(_FUNCTIONS))}"
        )

    def _note_match(self, a: ast.expr, b: ast.expr, *, by_order: bool) -> None:
        match a, b:
            case (ast.Name() as name, ast.Constant(value)) | (ast.Constant(value), ast.Name() as name):
                self.matches.append((self._name(name), value, by_order))


def _connective(operands: list[Compiled], decisive: bool) -> Compiled:
    def function(values: Values) -> Any:
        result: Any = not decisive
        for operand in operands:
            answer = operand(values)
            if answer is UNKNOWN:
                result = UNKNOWN
            elif bool(answer) is decisive:
                return decisive
        return result

    return function


def _negation(operand: Compiled) -> Compiled:
    return lambda values: UNKNOWN if (answer := operand(values)) is UNKNOWN else not answer


def _calculation(apply: Callable[..., Any], operands: list[Compiled]) -> Compiled:
    def function(values: Values) -> Any:
        try:
            numbers = [operand(values) for operand in operands]
            return apply(*(number if isinstance(number, int) else float(number) for number in numbers))
        except (ArithmeticError, TypeError, ValueError):  # An operand is inactive, or outside the function's domain.
            return UNKNOWN

    return function


def _comparison(compare: Callable[[Any, Any], Any], left: Compiled, right: Compiled) -> Compiled:
    return lambda values: _compare(compare, left(values), right(values))


def _membership(left: Compiled, items: list[Compiled], wanted: bool) -> Compiled:
    def function(values: Values) -> Any:
        value = left(values)
        if value is UNKNOWN:
            return False if wanted else UNKNOWN
        return any(_compare(operator.eq, value, item(values)) is True for item in items) is wanted

    return function


def _compare(compare: Callable[[Any, Any], Any], a: Any, b: Any) -> Any:
    if a is UNKNOWN or b is UNKNOWN:
        return UNKNOWN
    if isinstance(a, str) != isinstance(b, str):
        a, b = _as_text(a), _as_text(b)
    try:
        return bool(compare(a, b))
    except (TypeError, ValueError):
        return UNKNOWN


def _as_text(value: Any) -> Any:
    """irace's options are text, and it compares a number with one by writing the number out."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return f"{value:.15g}"
    return str(value) if isinstance(value, int) else value

"""Parameter configuration space (PCS) files, in their old and new forms."""

import operator
import re
from collections.abc import Mapping, Sequence
from typing import Any

from learnkit.errors import LearnkitError, blaming
from learnkit.formats.parameters.irace import typed
from learnkit.formats.parameters.lines import Line, number, unquoted
from learnkit.formats.parameters.space import ParameterFile
from learnkit.formats.parameters.translation import translate
from learnkit.spaces.parameters import Choice, Integer, Real
from learnkit.spaces.parameters.constraints import check_names
from learnkit.spaces.parameters.dimensions import Dimension
from learnkit.spaces.parameters.expressions import Expression, quoted

_DECLARATION = re.compile(
    r"(?P<name>[^\s\[{]+)\s*(?:(?<=\s)(?P<kind>[a-z]+)\s*)?"
    r"(?:\{(?P<options>[^{}]*)\}|\[(?P<bounds>[^\[\]]*)\])\s*\[(?P<default>[^\[\]]*)\]\s*(?P<suffix>\w*)"
)
_TEST = re.compile(r"(\S+?)(?:\s+(in)\s*\{([^{}]*)\}|\s*(==|!=|<=|>=|<|>)\s*(\S+))")
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_SUFFIXES = {None: ("", "i", "l", "il", "li"), "real": ("", "log"), "integer": ("", "log")}

Dimensions = Mapping[str, Dimension]


def read_pcs(lines: Sequence[Line]) -> ParameterFile:
    dimensions: dict[str, Dimension] = {}
    defaults: dict[str, Any] = {}
    clauses = []
    for line in lines:
        if line.text.startswith("{") or "|" in line.text:
            clauses.append(line)
        elif line.text.lower() not in ("conditionals:", "forbidden:"):
            with line.blamed():
                name, dimension, default = _declaration(line.text)
                if name in dimensions:
                    raise LearnkitError(f"{name} is declared twice. Remove or rename one.")
                dimensions[name], defaults[name] = dimension, default

    conditions: dict[str, Expression] = {}
    forbidden = []
    for line in clauses:
        with line.blamed():
            if line.text.startswith("{"):
                forbidden.append(_forbidden(line.text, dimensions))
                continue
            child, _, test = (part.strip() for part in line.text.partition("|"))
            check_names([child], dimensions, "The condition")
            text = _condition(test, dimensions)
            conditions[child] = Expression(f"({conditions[child].text}) and ({text})" if child in conditions else text)

    with blaming(lines[0].source):
        switches = {name: f"-{name} " for name in dimensions}
        space = ParameterFile(
            dimensions, switches=switches, defaults=defaults, conditions=conditions, forbidden=forbidden
        )
        if defaults and (objection := space.objection(defaults)):
            raise LearnkitError(f"The defaults lie outside the space: {objection}.")
        return space


def _declaration(text: str) -> tuple[str, Dimension, Any]:
    match = _DECLARATION.fullmatch(text)
    if match is None:
        raise LearnkitError(
            f"Cannot read {text!r:.80}. Expected a declaration such as: name real [0, 1] [0.5], or name {{a, b}} [a]"
        )
    dimension = _choice(match) if match["options"] is not None else _range(match)
    default = typed(dimension, unquoted(match["default"]))
    if default not in dimension:
        raise LearnkitError(f"The default of {match['name']} is {default!r}, outside {dimension}.")
    return match["name"], dimension, default


def _choice(match: re.Match[str]) -> Choice:
    if match["kind"] not in (None, "categorical", "ordinal") or match["suffix"]:
        raise LearnkitError("A set of values is categorical or ordinal, and nothing follows its default.")
    options = [unquoted(option) for option in match["options"].split(",")]
    if not all(options):
        raise LearnkitError(f"The values of {match['name']} have a gap. Remove the spare comma.")
    return Choice(options, ordered=match["kind"] == "ordinal")


def _range(match: re.Match[str]) -> Real | Integer:
    kind, suffix, bounds = match["kind"], match["suffix"], match["bounds"].split(",")
    if kind not in _SUFFIXES:
        raise LearnkitError(f"A range in square brackets is real or integer, not {kind}.")
    if suffix not in _SUFFIXES[kind]:
        raise LearnkitError(f"{suffix!r} cannot follow the default here; {' or '.join(_SUFFIXES[kind][1:])} can.")
    if len(bounds) != 2:
        raise LearnkitError(f"A range is [lower, upper], with decimal points; this is [{match['bounds']:.60}].")
    span: Any = Integer if kind == "integer" or "i" in suffix else Real
    return span(*map(number, bounds), log="l" in suffix)


def _condition(text: str, dimensions: Dimensions) -> str:
    alternatives = text.split("||")
    return " or ".join(" and ".join(_test(t.strip(), dimensions) for t in each.split("&&")) for each in alternatives)


def _test(text: str, dimensions: Dimensions) -> str:
    match = _TEST.fullmatch(text)
    if match is None:
        raise LearnkitError(f"Cannot read the test {text!r:.80}. Expected: parent in {{a, b}}, or ==, !=, < or >.")
    name, relation = match[1], match[2] or match[4]
    check_names([name], dimensions, "The test")
    dimension = dimensions[name]
    if relation == "in":
        return f"{quoted(name)} in {[_value(name, item, dimension) for item in match[3].split(',')]}"
    if relation in ("==", "!="):
        return f"{quoted(name)} {relation} {_value(name, match[5], dimension)!r}"
    if not isinstance(dimension, Choice):
        return f"{quoted(name)} {relation} {number(match[5])!r}"
    if not dimension.ordered:
        raise LearnkitError(f"{name} is categorical, so {relation} means nothing for it. Declare it ordinal.")
    place = dimension.options.index(_value(name, match[5], dimension))
    passing = [option for at, option in enumerate(dimension.options) if _ORDERS[relation](at, place)]
    return f"{quoted(name)} in {passing}"


def _forbidden(text: str, dimensions: Dimensions) -> Expression:
    if not text.endswith("}"):
        raise LearnkitError("A forbidden clause stands alone between braces, such as {a=1, b=off}.")
    pairs = [item.split("=") for item in text[1:-1].split(",")]
    if all(len(pair) == 2 and not pair[0].endswith(("<", ">", "!")) for pair in pairs):
        return Expression(
            " and ".join(_test(f"{name.strip()} == {value.strip()}", dimensions) for name, value in pairs)
        )

    options = {option for each in dimensions.values() if isinstance(each, Choice) for option in each.options}
    expression = translate(text[1:-1], lambda word: repr(word) if word in options - set(dimensions) else quoted(word))
    check_names(expression.names, dimensions, "The forbidden clause")
    if re.search("[<>]", text) and any(isinstance(dimensions[name], Choice) for name in expression.names):
        return Expression(_condition(text[1:-1], dimensions))  # Ordinals compare by position.
    return expression


def _value(name: str, text: str, dimension: Dimension) -> Any:
    value = typed(dimension, unquoted(text))
    if value not in dimension:
        raise LearnkitError(f"{name} is never {value!r}: it is {dimension}.")
    return value

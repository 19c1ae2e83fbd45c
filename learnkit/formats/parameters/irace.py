"""irace's parameter files, and its tables of configurations."""

import os
import re
from collections.abc import Sequence
from typing import Any

from learnkit.errors import LearnkitError, blaming
from learnkit.formats.parameters.lines import Line, is_number, number, read_lines, split, unquoted
from learnkit.formats.parameters.space import ParameterFile
from learnkit.formats.parameters.translation import translate
from learnkit.spaces.parameters import Choice, Integer, Parameters, Real
from learnkit.spaces.parameters.constraints import check_names
from learnkit.spaces.parameters.dimensions import Dependent, Dimension
from learnkit.spaces.parameters.expressions import Expression
from learnkit.values import comma_separated

_DECLARATION = re.compile(r'([^\s"]+)\s*"([^"]*)"\s*([a-z](?:\s*,\s*log)?)\s*\(((?:"[^"]*"|[^|"])*)\)\s*(?:\|(.*))?')
_FORM = 'name "switch" type (domain) | condition, such as: ants "--ants " i (5, 100)'
_DIGITS = 4


def read_irace(lines: Sequence[Line], *, forbidden: Sequence[Line] = (), digits: int = _DIGITS) -> ParameterFile:
    """`forbidden` and `digits` are what scenarios from before irace 4 keep outside the parameter file."""
    sections = _sections(lines)
    for line in sections["global"]:
        with line.blamed():
            digits = _digits(line.text)
    dimensions: dict[str, Dimension | Dependent] = {}
    switches, condition_lines = {}, {}
    for line in sections[""]:
        with line.blamed():
            match = _DECLARATION.fullmatch(line.text)
            if match is None:
                raise LearnkitError(f"Cannot read {line.text!r:.80}. Expected {_FORM}")
            name, switch, kind, domain, condition = match.groups()
            if name in dimensions:
                raise LearnkitError(f"{name} is declared twice. Remove or rename one.")
            dimensions[name], switches[name] = _dimension("".join(kind.split()), domain, digits), switch
            if condition is not None:
                condition_lines[name] = Line(line.source, line.number, condition)

    def test(line: Line) -> Expression:
        with line.blamed():
            expression = translate(line.text)
            check_names(expression.names, dimensions, "The expression")
        return expression

    conditions = {name: test(line) for name, line in condition_lines.items()}
    clauses = [test(line) for line in (*sections["forbidden"], *forbidden)]
    if not dimensions:
        raise LearnkitError(f"{lines[0].source if lines else 'The file'} declares no parameters.")
    with blaming(lines[0].source):
        return ParameterFile(
            dimensions, switches=switches, splits_values=True, conditions=conditions, forbidden=clauses
        )


def read_configurations(path: str | os.PathLike[str], space: Parameters) -> list[dict[str, Any]]:
    """The rows of a `configurationsFile`, without the values that are NA."""
    rows = []
    header: list[str] = []
    for line in read_lines(path):
        with line.blamed():
            cells = split(line.text.replace("\\", "\\\\"))
            if not header:
                header = cells
                check_names([name for name in header if not name.startswith(".")], space.dimensions, "The header")
                continue
            if len(cells) - len(header) not in (0, 1):  # R puts the row's name first.
                raise LearnkitError(f"There are {len(cells)} values for {len(header)} names. Write NA if inactive.")
            given = zip(header, cells[-len(header) :], strict=True)
            rows.append(
                {
                    name: typed(space.dimensions[name], cell)
                    for name, cell in given
                    if name in space.dimensions and cell not in ("NA", "<NA>")
                }
            )
    if not rows:
        raise LearnkitError(f"{path} has no configuration. It needs a line of names, then a line of values.")
    return rows


def typed(dimension: Dimension | Dependent, value: Any) -> Any:
    """A value as its parameter holds it. These files' options are text, also where they look like numbers."""
    if not isinstance(dimension, Choice):
        return dimension.encode(number(value) if isinstance(value, str) else value)
    if value in dimension:
        return value
    for option in dimension.options:
        numeric = is_number(str(value)) and is_number(str(option))
        if str(option) == str(value) or (numeric and float(option) == float(value)):
            return option
    return value


def _sections(lines: Sequence[Line]) -> dict[str, list[Line]]:
    sections: dict[str, list[Line]] = {"": [], "forbidden": [], "global": []}
    current = sections[""]
    for line in lines:
        if not line.text.startswith("["):
            current.append(line)
        elif (name := line.text.strip("[] ").lower()) and name in sections:
            current = sections[name]
        else:
            with line.blamed():
                raise LearnkitError(f"{line.text:.40} is not a section. There are [forbidden] and [global].")
    return sections


def _digits(text: str) -> int:
    match = re.fullmatch(r"digits\s*(?:=|<-)\s*(\d\d?)", text)
    if match is None or not 1 <= int(match[1]) <= 15:
        raise LearnkitError("[global] takes only digits = N, with N from 1 to 15.")
    return int(match[1])


def _dimension(kind: str, domain: str, digits: int) -> Dimension | Dependent:
    items = comma_separated(domain)
    if kind in ("c", "o"):
        if not all(items):
            raise LearnkitError(f'({domain:.60}) has a gap. Remove the spare comma, or write "" for an empty value.')
        return Choice(map(unquoted, items), ordered=kind == "o")
    if kind not in ("r", "i", "r,log", "i,log"):
        raise LearnkitError(f"{kind!r} is not a type. The types are r, i, c, o, r,log and i,log.")
    if len(items) != 2:
        raise LearnkitError(f"A numeric domain is (lower, upper), with decimal points; this is ({domain:.60}).")
    bounds, whole, log = [unquoted(item) for item in items], kind[0] == "i", kind.endswith("log")
    if not all(map(is_number, bounds)):
        return Dependent(low=translate(bounds[0]), high=translate(bounds[1]), whole=whole, log=log, digits=digits)
    low, high = map(number, bounds)
    if whole:
        return Integer(low, high, log)  # type: ignore[arg-type]
    # irace refuses bounds that need more decimals than `digits`. Here they turn the rounding off.
    return Real(low, high, log, digits=digits if (round(low, digits), round(high, digits)) == (low, high) else None)

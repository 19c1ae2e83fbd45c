"""The keys of a scenario, and the kind of value that each takes."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from learnkit.errors import LearnkitError
from learnkit.phrases import offer


class Kind(NamedTuple):
    """A test of a value, and what to say that it expects."""

    description: str
    fits: Callable[[Any], bool]


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and -math.inf < value < math.inf


def _is_list(value: Any, *types: type) -> bool:
    return isinstance(value, list) and all(type(item) in types for item in value)


TEXT = Kind("text in quotes", lambda value: isinstance(value, str) and "\0" not in value)
TEXTS = Kind("text, or a list of texts", lambda value: TEXT.fits(value) or _is_list(value, str))
NUMBER = Kind("a number", _is_number)
POSITIVE = Kind("a number above zero", lambda value: _is_number(value) and value > 0)
WHOLE = Kind("a whole number", lambda value: type(value) is int)
SWITCH = Kind("true or false", lambda value: isinstance(value, bool))
TABLE = Kind("a table", lambda value: isinstance(value, dict))
FILE_OR_TABLE = Kind("a file's name, or a table", lambda value: TEXT.fits(value) or TABLE.fits(value))
OPTIONS = Kind("a list of texts or numbers", lambda value: _is_list(value, str, int, float, bool))
SCALAR = Kind("text or a number", lambda value: OPTIONS.fits([value]))

LIMIT_KEYS = {"budget": WHOLE, "seconds": POSITIVE, "total_cost": POSITIVE}
RUN_KEYS = {**LIMIT_KEYS, "rounds": WHOLE, "workers": WHOLE, "memory": POSITIVE, "seed": WHOLE}
GATE_KEYS = {"risk": NUMBER, "tolerance": NUMBER, "totals": SWITCH}
SCENARIO_KEYS: Mapping[str, Kind] = {
    "command": TEXTS,
    "runner": TEXTS,
    "folder": TEXT,
    "stdin": SWITCH,
    "exit_codes": Kind("a list of whole numbers", lambda value: _is_list(value, int) and bool(value)),
    "result": TEXT,
    "pattern": TEXT,
    "maximize": SWITCH,
    "normalization": TEXT,
    "constraints": TABLE,
    "repeats": WHOLE,
    "cutoff": POSITIVE,
    "bound": POSITIVE,
    "bound_digits": Kind("a whole number from 0 to 15", lambda value: type(value) is int and 0 <= value <= 15),
    "capping": SWITCH,
    "floor": NUMBER,
    "par": Kind("a number, at least 1", lambda value: _is_number(value) and value >= 1),
    "penalty": NUMBER,
    "instances": TABLE,
    "parameters": FILE_OR_TABLE,
    "incumbent": FILE_OR_TABLE,
    "forbidden": TEXTS,
    **RUN_KEYS,
    **GATE_KEYS,
}
PARAMETER_KEYS: Mapping[str, Kind] = {
    "real": Kind("[lower, upper]", lambda value: _is_list(value, int, float) and len(value) == 2),
    "integer": Kind("[lower, upper], both whole", lambda value: _is_list(value, int) and len(value) == 2),
    "choice": OPTIONS,
    "ordered": OPTIONS,
    "log": SWITCH,
    "digits": WHOLE,
    "default": SCALAR,
    "when": TEXT,
    "switch": TEXT,
}


def check_keys(table: Mapping[str, Any], kinds: Mapping[str, Kind]) -> None:
    """Refuse the first key that is unknown, or whose value is not of its kind."""
    for key, value in table.items():
        if key not in kinds:
            raise LearnkitError(f"{key!r:.60} is not a key here. {offer(key, kinds)}")
        if not kinds[key].fits(value):
            raise LearnkitError(f"{key} is {value!r:.80}, expected {kinds[key].description}.")


def as_list(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value

"""A scenario's space and incumbent."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from learnkit.domains.programs.settings import PARAMETER_KEYS, SCENARIO_KEYS, as_list, check_keys
from learnkit.errors import LearnkitError, blaming
from learnkit.formats.parameters import read_parameters
from learnkit.formats.parameters.irace import read_configurations, typed
from learnkit.formats.parameters.space import ParameterFile
from learnkit.spaces.parameters import Choice, Integer, Real
from learnkit.spaces.parameters.configuration import Configuration
from learnkit.spaces.parameters.constraints import check_names
from learnkit.spaces.parameters.dimensions import Dimension


def space_of(settings: Mapping[str, Any], base: Path) -> ParameterFile:
    """Return the space that a scenario declares, in its own table or in a file whose path starts from `base`."""
    declared = settings["parameters"]
    if isinstance(declared, ParameterFile):
        return declared
    if isinstance(declared, str):
        if "forbidden" in settings:
            raise LearnkitError(f"forbidden goes with [parameters]. Put these combinations in {declared} instead.")
        return read_parameters(base / Path(declared).expanduser())
    dimensions, defaults = {}, {}
    for name, table in declared.items():
        with blaming(f"parameter {name}"):
            dimensions[name] = _dimension(name, table)
            if "default" in table:
                defaults[name] = typed(dimensions[name], table["default"])
    return ParameterFile(
        dimensions,
        switches={name: table.get("switch", f"--{name} ") for name, table in declared.items()},
        defaults=defaults,
        conditions={name: table["when"] for name, table in declared.items() if "when" in table},
        forbidden=as_list(settings.get("forbidden", [])),
    )


def incumbent_of(settings: Mapping[str, Any], space: ParameterFile, base: Path, notes: list[str]) -> Configuration:
    """Return the defaults, overridden by `incumbent`. It may lie outside the ranges, as what is in use often does."""
    given = settings.get("incumbent", {})
    if isinstance(given, str):
        first, *others = read_configurations(base / Path(given).expanduser(), space)
        if others:
            notes.append(f"The first row of {given} is the incumbent; the other {len(others)} are not used.")
        given = first
    check_names(given, space.dimensions, "The incumbent")
    if not isinstance(settings["parameters"], dict) and not given and space.default is None:
        notes.append("No incumbent is given, so the middle of every range stands in for it.")
        return space.moved({}, np.full(len(space.dimensions), 0.5))
    values = space.defaults | {name: typed(space.dimensions[name], value) for name, value in given.items()}
    incumbent = space.active(values)
    if missing := [name for name in incumbent if name not in values and not _is_fixed(space.dimensions[name])]:
        raise LearnkitError(f"{missing[0]} has no default. Give the value in use today: it is the one to beat.")
    if objection := space.objection(incumbent):
        notes.append(f"The incumbent lies outside the space ({objection}), so the search starts elsewhere.")
    return incumbent


def _is_fixed(dimension: Any) -> bool:
    return isinstance(dimension, Choice) and len(dimension.options) == 1


def _dimension(name: str, table: Any) -> Dimension:
    if not isinstance(table, dict):
        if name in SCENARIO_KEYS:
            raise LearnkitError("In TOML, a key below [parameters] belongs to it. Move this one above the first table.")
        raise LearnkitError("Expected a table such as { integer = [1, 9], default = 6 }.")
    check_keys(table, PARAMETER_KEYS)
    kinds = [kind for kind in ("real", "integer", "choice", "ordered") if kind in table]
    if len(kinds) != 1:
        raise LearnkitError("It needs exactly one of real, integer, choice and ordered.")
    kind = kinds[0]
    if ("digits" in table and kind != "real") or ("log" in table and kind not in ("real", "integer")):
        raise LearnkitError("digits goes with real, and log with real or integer.")
    if kind in ("choice", "ordered"):
        return Choice(table[kind], ordered=kind == "ordered")
    low, high = table[kind]
    log = table.get("log", False)
    return Real(low, high, log, digits=table.get("digits")) if kind == "real" else Integer(low, high, log)

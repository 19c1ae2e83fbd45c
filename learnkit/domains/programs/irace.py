"""irace's scenario files, restated as the settings of one of ours. They are R code; only plain values are read."""

import math
import os
import re
import shlex
from pathlib import Path
from typing import Any

from learnkit.domains.programs import instances
from learnkit.domains.programs.settings import NUMBER, SCENARIO_KEYS, TEXT, Kind, check_keys
from learnkit.errors import LearnkitError
from learnkit.formats.parameters.irace import read_irace
from learnkit.formats.parameters.lines import is_number, number, read_lines, split

_PATHS = (
    "parameterFile",
    "targetRunner",
    "execDir",
    "trainInstancesDir",
    "trainInstancesFile",
    "configurationsFile",
    "forbiddenFile",
)
_NUMBERS = """
    maxExperiments minExperiments maxTime parallel seed targetRunnerTimeout blockSize digits
    capping boundMax boundPar boundDigits
"""
_KINDS: dict[str, Kind] = dict.fromkeys((*_PATHS, "targetRunnerLauncher", "targetCmdline"), TEXT)
_KINDS |= dict.fromkeys(_NUMBERS.split(), NUMBER)
_UNSUPPORTED = ("targetEvaluator", "targetRunnerParallel", "aclib", "repairConfiguration", "batchmode")
_CMDLINE = "{configurationID} {instanceID} {seed} {instance} {bound} {targetRunnerArgs}"
_FIELDS = {
    "{configurationID}": "{configuration_id}",
    "{instanceID}": "{instance_id}",
    "{targetRunnerArgs}": "{parameters}",
    "{bound}": "{cutoff}",
}
_CONSTANTS = {"TRUE": 1, "T": 1, "FALSE": 0, "F": 0, "NULL": None, "NA": None, "Inf": math.inf}
_INCLUDE = re.compile(r"""(?:irace::)?(?:include\.scenario|source)\(\s*["'](.+)["']\s*\)""")
_MAX_INCLUDES = 10
_QUOTED_SYNTAX = r"(?P<escape>\\.)|(?P<variable>\$\w+|\$\{\w+\})|[`$]"
_SHELL_SYNTAX = rf"""(?P<single>'[^']*')|(?P<double>"[^"]*")|(?P<home>(?<!\S)~(?=/))|[|&;<>()*?]|{_QUOTED_SYNTAX}"""


def read_irace_scenario(path: Path, notes: list[str]) -> dict[str, Any]:
    """The settings that a TOML scenario would have. What is not followed exactly is added to `notes`."""
    given = {key: value for key, value in _assignments(path, _MAX_INCLUDES).items() if value not in (None, "")}
    if refused := [key for key in _UNSUPPORTED if given.get(key)]:
        raise LearnkitError(f"{path}: {refused[0]} is not supported. Let the target runner print the cost itself.")
    if ignored := [key for key in given if key not in _KINDS and not key.startswith(".")]:
        notes.append(f"These settings of {path.name} have no effect here: {', '.join(ignored)}.")
    base = path.absolute().parent
    folder = Path(given.get("execDir", base))
    settings = {
        "runner": _command(given, base),
        "folder": str(folder),
        "parameters": read_irace(
            read_lines(given.get("parameterFile", base / "parameters.txt")),
            forbidden=read_lines(given["forbiddenFile"]) if "forbiddenFile" in given else (),
            digits=int(given.get("digits", 4)),
        ),
        "instances": _subdomains(given, base, folder),
        "incumbent": given.get("configurationsFile"),
        "seed": int(given.get("seed", 0)),
        "cutoff": given.get("targetRunnerTimeout"),
        **_budget_and_bound(given, notes),
    }
    words = [word for found in settings["instances"].values() for instance in found for word in instance.words]
    words += settings["parameters"].switches.values()
    literal = [word for word in words if re.search(r"^~|\$\{?\w", word)]
    if literal:
        notes.append(f"irace would let a shell expand {literal[0]!r}. Here it is passed as it stands.")
    return {key: value for key, value in settings.items() if value}


def _budget_and_bound(given: dict[str, Any], notes: list[str]) -> dict[str, Any]:
    """As in irace 4.4, capping is on by default with `maxTime` and `boundMax`, and only then is there a penalty."""
    workers = max(int(given.get("parallel", 1)), 1)
    total, bound = given.get("maxTime", 0), given.get("boundMax", 0)
    settings = {
        "budget": int(max(given.get("maxExperiments", 0), given.get("minExperiments", 0))),
        "workers": workers,
        "bound": max(bound, 0),
    }
    if given.get("capping", total > 0 and bound > 0 and given.get("elitist", 1)):
        if bound <= 0:
            raise LearnkitError("capping needs boundMax, the bound of a run that is not capped.")
        settings |= {"capping": True, "par": given.get("boundPar", 1), "bound_digits": given.get("boundDigits", 0)}
        check_keys({key: settings[key] for key in ("par", "bound_digits")}, SCENARIO_KEYS)
        notes.append("Capping is on, so the runner's cost is taken to be its time. If it is not, set capping = 0.")
        return settings | {"total_cost": total}
    if given.get("boundPar", 1) != 1:
        notes.append("boundPar has no effect without capping, as in irace.")
    if total:
        notes.append(f"maxTime is taken as {total / workers:g} s on the clock, not as a sum of the runner's times.")
    return settings | {"seconds": total / workers}


def _assignments(path: Path, includes: int) -> dict[str, Any]:
    """Return the values that a file assigns, following up to `includes` levels of included files."""
    given: dict[str, Any] = {}
    for line in read_lines(path):
        with line.blamed():
            if included := _INCLUDE.fullmatch(line.text):
                if not includes:
                    raise LearnkitError(f"Scenarios include each other over {_MAX_INCLUDES} deep.")
                given |= _assignments(path.parent / included[1], includes - 1)
                continue
            match = re.fullmatch(r"([\w.]+)\s*(?:=|<-)(.*)", line.text.removesuffix(";"))
            if match is None:
                raise LearnkitError("Expected name = value, as in an irace scenario. A TOML scenario ends in .toml.")
            key, value = match[1], _value(match[2].strip())
            if key in _KINDS and value not in (None, ""):
                check_keys({key: value}, _KINDS)
                value = str(path.absolute().parent / Path(value).expanduser()) if key in _PATHS else value
            given[key] = value
    return given


def _value(text: str) -> Any:
    if re.fullmatch(r""""[^"]*"|'[^']*'""", text):
        return text[1:-1].replace("\\\\", "\\")
    if is_number(text.removesuffix("L")):
        return number(text.removesuffix("L"))
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    raise LearnkitError(f"{text!r:.60} is R code, which is not run here. Write a number, or text in quotes.")


def _command(given: dict[str, Any], base: Path) -> list[str]:
    """Return the runner's command as a template of ours, from irace's `targetRunner` and `targetCmdline`."""
    runner = given.get("targetRunner", str(base / "target-runner")).replace("{", "{{").replace("}", "}}")
    template = _expanded(given.get("targetCmdline", _CMDLINE))
    if "{targetRunner}" not in template or "targetRunnerLauncher" not in given:
        template = "{targetRunner} " + template
    if given.get("boundMax", 0) <= 0:
        template = template.replace("{bound}", "")
    for theirs, ours in _FIELDS.items():
        template = template.replace(theirs, ours)
    launcher = [given["targetRunnerLauncher"]] if "targetRunnerLauncher" in given else []
    return launcher + split(template.replace("{targetRunner}", shlex.quote(runner)))


def _expanded(template: str) -> str:
    """irace gives `targetCmdline` to a shell. Here variables and `~/` are expanded, and other syntax is refused."""

    def expand(match: re.Match[str], quote: str = "") -> str:
        kind, text = match.lastgroup, match[0]
        if kind is None:
            raise LearnkitError(f"targetCmdline has {text}, but no shell runs it here. Move that into the runner.")
        if kind in ("single", "escape"):
            return text
        if kind == "double":
            return re.sub(_QUOTED_SYNTAX, lambda inner: expand(inner, '"'), text)
        name = "HOME" if kind == "home" else text.strip("${}")
        if name not in os.environ:
            raise LearnkitError(f"targetCmdline has ${name}, which is not set.")
        value = os.environ[name].replace("{", "{{").replace("}", "}}")
        return quote + shlex.join([value] if quote or kind == "home" else value.split()) + quote

    return re.sub(_SHELL_SYNTAX, expand, template)


def _subdomains(given: dict[str, Any], base: Path, working: Path) -> dict[str, list[instances.Instance]]:
    """irace names no families, but with `blockSize = k` every k instances in a row hold one of each."""
    folder = Path(given["trainInstancesDir"]) if "trainInstancesDir" in given else None
    if "trainInstancesFile" in given:
        found = instances.read_list(Path(given["trainInstancesFile"]), folder, base, working)
    else:
        found = instances.find([str(folder or "Instances")], base)
    size = max(int(given.get("blockSize", 1)), 1)
    if len(found) % size:
        raise LearnkitError(f"blockSize is {size}, which does not divide the {len(found)} instances.")
    return {"all": found} if size == 1 else {f"class {start + 1}": found[start::size] for start in range(size)}

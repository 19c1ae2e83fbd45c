"""irace's scenario files, restated as the settings of one of ours. They are R code; only plain values are read."""

import re
import shlex
from pathlib import Path
from typing import Any

from learnkit.domains.programs import instances
from learnkit.domains.programs.settings import NUMBER, TEXT, Kind, check_keys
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
_NUMBERS = "maxExperiments minExperiments maxTime parallel seed targetRunnerTimeout boundMax boundPar blockSize digits"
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
_CONSTANTS = {"TRUE": 1, "T": 1, "FALSE": 0, "F": 0, "NULL": None, "NA": None}
_INCLUDE = re.compile(r"""(?:irace::)?(?:include\.scenario|source)\(\s*["'](.+)["']\s*\)""")
_MAX_INCLUDES = 10


def read_irace_scenario(path: Path, notes: list[str]) -> dict[str, Any]:
    given = {key: value for key, value in _assignments(path, _MAX_INCLUDES).items() if value not in (None, "")}
    if refused := [key for key in _UNSUPPORTED if given.get(key)]:
        raise LearnkitError(f"{path}: {refused[0]} is not supported. Let the target runner print the cost itself.")
    if ignored := [key for key in given if key not in _KINDS and not key.startswith(".")]:
        notes.append(f"These settings of {path.name} have no effect here: {', '.join(ignored)}.")
    base = path.absolute().parent
    folder = Path(given.get("execDir", base))
    workers = max(int(given.get("parallel", 1)), 1)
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
        "budget": int(given.get("maxExperiments") or given.get("minExperiments", 0)),
        "seconds": given.get("maxTime", 0) / workers,
        "workers": workers,
        "seed": int(given.get("seed", 0)),
        "cutoff": given.get("targetRunnerTimeout"),
        "bound": given.get("boundMax"),
        "par": given.get("boundMax") and given.get("boundPar"),
    }
    return {key: value for key, value in settings.items() if value}


def _assignments(path: Path, includes: int) -> dict[str, Any]:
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
    runner = given.get("targetRunner", str(base / "target-runner")).replace("{", "{{").replace("}", "}}")
    template = given.get("targetCmdline", _CMDLINE)
    if "{targetRunner}" not in template:
        template = "{targetRunner} " + template
    if not given.get("boundMax"):
        template = template.replace("{bound}", "")
    for theirs, ours in _FIELDS.items():
        template = template.replace(theirs, ours)
    launcher = [given["targetRunnerLauncher"]] if "targetRunnerLauncher" in given else []
    return launcher + split(template.replace("{targetRunner}", shlex.quote(runner)))


def _subdomains(given: dict[str, Any], base: Path, working: Path) -> dict[str, list[instances.Instance]]:
    """irace names no families, but with `blockSize = k` every k instances in a row hold one of each."""
    folder = Path(given["trainInstancesDir"]) if "trainInstancesDir" in given else None
    if "trainInstancesFile" in given:
        found = instances.listed(Path(given["trainInstancesFile"]), folder, base, working)
    else:
        found = instances.matching([str(folder or "Instances")], base)
    size = max(int(given.get("blockSize", 1)), 1)
    if len(found) % size:
        raise LearnkitError(f"blockSize is {size}, which does not divide the {len(found)} instances.")
    return {"all": found} if size == 1 else {f"class {start + 1}": found[start::size] for start in range(size)}

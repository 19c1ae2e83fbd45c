"""From a scenario file to a problem."""

import os
import re
import shutil
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs

from learnkit.domains.programs import instances
from learnkit.domains.programs.command import Command
from learnkit.domains.programs.declared import incumbent_of, space_of
from learnkit.domains.programs.irace import read_irace_scenario
from learnkit.domains.programs.program import MEASURES, TIMES, Program
from learnkit.domains.programs.settings import (
    GATE_KEYS,
    NUMBER,
    RUN_KEYS,
    SCENARIO_KEYS,
    TEXT,
    TEXTS,
    as_list,
    check_keys,
)
from learnkit.errors import LearnkitError, blaming
from learnkit.formats.parameters.lines import MAX_BYTES, split
from learnkit.formats.parameters.space import ParameterFile
from learnkit.formats.text import read_text
from learnkit.problem.problem import DEFAULT_NORMALIZATION, Constraint, Problem

Settings = Mapping[str, Any]

_RUNNER_FIELDS = ("{configuration_id}", "{instance_id}", "{seed}", "{instance}")
_SCRIPTS = (".py", ".sh", ".R", ".rb", ".pl", ".jar")


@attrs.frozen(kw_only=True)
class Scenario:
    """All that a scenario file says.

    Attributes:
        problem: that of tuning its program.
        command: the program's template, for showing a configuration as a command.
        run: the file's keywords for `learn`.
        gate: its keywords for `Gate`.
        notes: what the user should be told about how it was read.
    """

    problem: Problem
    command: Command
    run: Settings
    gate: Settings
    notes: tuple[str, ...]


def read_scenario(path: str | os.PathLike[str], **overrides: Any) -> Scenario:
    """Read a file that is learnkit's if it ends in .toml, and otherwise irace's. `overrides` replace its keys."""
    file = Path(path)
    notes: list[str] = []
    settings = _read_toml(file) if file.suffix.lower() == ".toml" else read_irace_scenario(file, notes)
    settings, base = {**settings, **overrides}, file.absolute().parent
    with blaming(file):
        space = space_of(settings, base)
        program = _program(settings, space, base)
        problem = Problem(
            space,
            incumbent_of(settings, space, base, notes),
            _subdomains(settings["instances"], base, Path(program.folder), notes),
            program,
            objective=program.measures[0],
            constraints={name: Constraint(margin) for name, margin in settings.get("constraints", {}).items()},
            # A runner's cost may be zero or negative, where no ratio is defined.
            normalization=settings.get("normalization", "difference" if program.runner else DEFAULT_NORMALIZATION),
            case_id=instances.id_of,
            **{key: settings[key] for key in ("maximize", "penalty", "repeats", "floor", "capping") if key in settings},
        )
    run = {key: settings[key] for key in RUN_KEYS if key in settings}
    gate = {key: settings[key] for key in GATE_KEYS if key in settings}
    return Scenario(problem=problem, command=program.command, run=run, gate=gate, notes=tuple(notes))


def _read_toml(path: Path) -> Settings:
    text = read_text(path, limit=MAX_BYTES)
    with blaming(path):
        try:
            settings = tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            reason = "it is nested too deeply" if isinstance(error, RecursionError) else error
            raise LearnkitError(f"This is not valid TOML: {reason}.") from None
        check_keys(settings, SCENARIO_KEYS)
        if ("command" in settings) == ("runner" in settings):
            raise LearnkitError("Above the first table, set either command, or runner for an irace target runner.")
        for key in ("instances", "parameters"):
            if not settings.get(key):
                raise LearnkitError(f"It needs a table [{key}] with at least one entry.")
        if "runner" in settings:
            runner = split(settings["runner"]) if isinstance(settings["runner"], str) else settings["runner"]
            bound = ["{cutoff}"] if "bound" in settings else []
            settings["runner"] = [*runner, *_RUNNER_FIELDS, *bound, "{parameters}"]
        elif "bound" in settings or "bound_digits" in settings:
            raise LearnkitError("bound and bound_digits go with runner. For a command, set cutoff.")
    return settings


def _program(settings: Settings, space: ParameterFile, base: Path) -> Program:
    runner, stdin = "runner" in settings, settings.get("stdin", False)
    folder = base / Path(settings.get("folder", ".")).expanduser()
    if not folder.is_dir():
        raise LearnkitError(f"The folder to run in, {folder}, does not exist. Make it first.")
    command = Command.parse(
        settings["runner" if runner else "command"], space, settings.get("bound" if runner else "cutoff")
    )
    if not command.takes_instance and not stdin:
        raise LearnkitError("The command never passes the instance. Add {instance} to it, or set stdin = true.")
    executable = _locate(command.words[0], base, folder)
    if os.sep in command.words[0] and executable:
        command = attrs.evolve(command, words=(str(executable), *command.words[1:]))
    scripts = [folder / word for word in command.words[1:] if word.endswith(_SCRIPTS) and (folder / word).is_file()]
    measures = _measures(settings)
    return Program(
        command=command,
        folder=str(folder),
        measures=measures,
        pattern=_pattern(settings, measures),
        runner=runner,
        stdin=stdin,
        exit_codes=tuple(settings.get("exit_codes", [0])),
        cutoff=settings.get("cutoff"),
        par=settings.get("par", 10 if measures[0] in TIMES else 1),
        bound_digits=settings.get("bound_digits", 0),
        build="".join(
            instances.file_digest(file) for file in (executable, *scripts) if file and os.access(file, os.R_OK)
        ),
    )


def _locate(program: str, base: Path, folder: Path) -> Path | None:
    """The program's file; None if a parameter chooses it."""
    if "{" in program:
        return None
    if os.sep not in program:
        if found := shutil.which(program):
            return Path(found)
        advice = f"Write ./{program} for the one beside the scenario." if (base / program).exists() else "Install it."
        raise LearnkitError(f"There is no program {program!r} on the PATH. {advice}")
    files = [file for start in (base, folder) if (file := start / Path(program).expanduser()).is_file()]
    if not files:
        raise LearnkitError(f"The program {base / program} does not exist.")
    if not os.access(files[0], os.X_OK):
        raise LearnkitError(f"{files[0]} is not executable. Run chmod +x on it, or put its interpreter before it.")
    return files[0]


def _measures(settings: Settings) -> tuple[str, ...]:
    """Return the objective and then the constrained measures. Settings that do not go with them are refused."""
    result, constraints = settings.get("result", "output"), settings.get("constraints", {})
    if result not in MEASURES:
        raise LearnkitError(f"result is {result!r}, expected one of {', '.join(MEASURES)}.")
    with blaming("[constraints]"):
        check_keys(constraints, {measure: NUMBER for measure in MEASURES if measure != result})
    measures = (result, *constraints)
    if settings.get("maximize") and result in TIMES:
        raise LearnkitError("With maximize, the slowest run would win. Remove it, or measure something else.")
    if settings.get("capping") and result not in TIMES and not (result == "output" and "bound" in settings):
        raise LearnkitError(
            'capping needs a run that can be cut short: result = "time" or "cpu", or a runner\'s bound.'
        )
    if "par" in settings and not ("bound" in settings or ("cutoff" in settings and set(measures) <= set(TIMES))):
        raise LearnkitError("par needs a cutoff, and only times as measures. Otherwise set penalty.")
    return measures


def _pattern(settings: Settings, measures: tuple[str, ...]) -> str | None:
    pattern = settings.get("pattern")
    if pattern is None:
        return None
    try:
        groups = re.compile(pattern).groups
    except (re.error, RecursionError, OverflowError) as error:
        raise LearnkitError(f"pattern is not a regular expression: {error}.") from None
    if groups != 1:
        raise LearnkitError("pattern needs one pair of parentheses, round the number, such as 'cost: (\\S+)'.")
    if "output" not in measures:
        raise LearnkitError('pattern has no effect unless the result, or a constraint, is "output".')
    return pattern


def _subdomains(table: Settings, base: Path, working: Path, notes: list[str]) -> dict[str, list[instances.Instance]]:
    found = {}
    for name, source in table.items():
        with blaming(f"instances of {name!r}"):
            found[name] = _instances(name, source, base, working)
    subdomains = instances.assign_numbers(found)
    repeated = sum(map(len, found.values())) - sum(map(len, subdomains.values()))
    if repeated:
        notes.append(f"{repeated} lines repeat an instance, which counts as one case. For more runs, set repeats.")
    return subdomains


def _instances(name: str, source: Any, base: Path, working: Path) -> list[instances.Instance]:
    if isinstance(source, list) and source and isinstance(source[0], instances.Instance):
        return source  # The reader of irace's scenarios has found them already.
    if isinstance(source, dict) and "list" in source:
        check_keys(source, {"list": TEXT, "folder": TEXT})
        folder = base / Path(source["folder"]).expanduser() if "folder" in source else None
        return instances.read_list(base / Path(source["list"]).expanduser(), folder, base, working)
    looks_like_paths = TEXTS.fits(source) and any("/" in each or "*" in each for each in as_list(source))
    if name in SCENARIO_KEYS and not looks_like_paths:
        raise LearnkitError("In TOML, a key below [instances] belongs to it. Move this one above the first table.")
    if not TEXTS.fits(source):
        raise LearnkitError('Expected a pattern such as "data/*.cnf", a list of them, or { list = "instances.txt" }.')
    return instances.find(as_list(source), base)

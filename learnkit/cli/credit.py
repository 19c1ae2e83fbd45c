"""`learnkit credit`: score credit-assignment methods against the known truth."""

import argparse
import inspect
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import attrs

from learnkit.cli import options, userfile
from learnkit.credit import World, run_experiment
from learnkit.credit.experiment import entries
from learnkit.credit.testbeds import Game
from learnkit.errors import LearnkitError
from learnkit.formats.tables import write_table
from learnkit.formats.text import refuse_overwriting

_CLEAR_LINE = "\r\x1b[K"
_FILE = re.compile(r"(?P<file>.+\.py)(?::(?P<name>\w+))?(?::(?P<settings>.*=.*))?")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Settings follow a name, as in window:weights=8, td-lambda:rate=0.01,lam=0.5 or key:noise=2."
    several: dict[str, Any] = {"nargs": "+", "action": "extend"}
    worlds, games, methods = (", ".join(names) for names in (entries.WORLDS, entries.GAMES, entries.METHODS))
    testbeds = f"{worlds}, parts ({games}), or FILE.py[:NAME] (default: all)"
    parser.add_argument("--testbeds", **several, metavar="NAME", help=testbeds)
    parser.add_argument(
        "--methods", **several, metavar="NAME", help=f"{methods}, or FILE.py[:NAME] (default: all but counterfactual)"
    )
    parser.add_argument("--baseline", metavar="NAME", help="the method that the others must beat (default: the first)")
    parser.add_argument("--episodes", type=int, help="how many a temporal method learns from (default 1000)")
    parser.add_argument("--budget", type=int, help="how many subsets a structural method may evaluate (default 128)")
    parser.add_argument("--seeds", type=int, help="how many times to repeat each run (default 5)")
    parser.add_argument("--seed", type=int, help="another value gives other repetitions (default 0)")
    parser.add_argument(
        "--sweep",
        **several,
        metavar="SETTING=A,B",
        help="try each value in every method and testbed that has the setting",
    )
    parser.add_argument("--curves", action="store_true", help="print the learning curves too")
    parser.add_argument("--csv", type=options.output_path, metavar="FILE", help="write every seed's curve as tidy CSV")
    options.add_gate_flags(parser)
    options.add_output_flags(parser)


def run(args: argparse.Namespace) -> int:
    specs = _specs([*(args.testbeds or []), *(args.methods or []), args.baseline or ""])
    refuse_overwriting([args.csv, args.report], [match["file"] for match in map(_FILE.fullmatch, specs) if match])
    with options.quiet_stdout():
        experiment = run_experiment(
            args.testbeds and _entries(args.testbeds, entries.testbed_entries, _is_testbed),
            args.methods and _entries(args.methods, entries.method_entries, _is_method),
            baseline=args.baseline and _baseline(args.baseline),
            sweep=_sweep(args.sweep or []),
            gate=options.gate_from(args),
            progress=_progress if sys.stderr.isatty() else None,
            **options.given(args, "episodes", "budget", "seeds", "seed"),
        )
    if args.csv:
        write_table(args.csv, experiment.rows())
    options.show(args, experiment)
    if args.curves and not args.json:
        print(f"\n{experiment.curves()}")
    return 0


def _entries(words: list[str], convert: Callable[[Any], list[Any]], wanted: Callable[[Any], bool]) -> list[Any]:
    found: list[Any] = []
    for spec in _specs(words):
        if match := _FILE.fullmatch(spec):
            settings = entries.parse_settings(match["settings"] or "")
            defined = convert(_definitions(match["file"], match["name"], wanted))
            found += [attrs.evolve(entry, settings=settings) for entry in defined]
        else:
            found.append(spec)
    return found


def _specs(words: list[str]) -> list[str]:
    """Names may be parted by spaces or by commas. After a comma, a bare `setting=value` goes with the name before."""
    specs: list[str] = []
    for word in words:
        for piece in [word] if word.endswith(".py") and Path(word).is_file() else entries.split(word):
            if specs and ":" in specs[-1] and re.match(r"[\w-]+\s*=", piece):
                specs[-1] += f",{piece}"
            else:
                specs.append(piece)
    return specs


def _definitions(file: str, name: str | None, wanted: Callable[[Any], bool]) -> dict[str, Any]:
    """The named definition, or else all of the wanted kind that the file itself makes."""
    if name:
        return {name: userfile.load(f"{file}:{name}", name)}
    namespace = userfile.load(file, "__dict__")
    found = {
        name: item
        for name, item in namespace.items()
        if wanted(item)
        and not name.startswith("_")
        and (not callable(item) or item.__module__ == namespace["__name__"])
    }
    if not found:
        raise LearnkitError(
            f"{file} defines nothing to use here. A method is a class with update(episode) and effects(episode), or a "
            f"function of (value, parts); a testbed is a World or a Game. Name any other factory with {file}:NAME."
        )
    return found


def _is_method(item: Any) -> bool:
    if inspect.isfunction(item):
        return list(inspect.signature(item).parameters)[:2] == ["value", "parts"]
    return inspect.isclass(item) and hasattr(item, "update") and hasattr(item, "effects")


def _is_testbed(item: Any) -> bool:
    return isinstance(item, World | Game)


def _baseline(word: str) -> Any:
    found = _entries([word], entries.method_entries, _is_method)
    if len(found) != 1:
        raise LearnkitError(f"--baseline takes one method, and {word} stands for {len(found)}. Name one.")
    return found[0]


def _sweep(words: list[str]) -> dict[str, list[Any]]:
    """Read `rate=0.01,0.1 lam=0,1`. Values may be parted by spaces too."""
    sweep: dict[str, list[Any]] = {}
    values = None
    for piece in (piece for word in words for piece in entries.split(word)):
        setting, equals, value = piece.rpartition("=")
        if equals:
            values = sweep.setdefault(entries.setting_name(setting), [])
        if values is None:
            raise LearnkitError(f"--sweep {piece} lacks a setting or its values. Write it as --sweep rate=0.01,0.1.")
        values += [entries.parse_value(value)] if value else []
    return sweep


def _progress(testbed: str, done: int, total: int) -> None:
    line = f"{testbed}: run {done} of {total}" if done < total else ""
    print(_CLEAR_LINE + line, end="", file=sys.stderr, flush=True)

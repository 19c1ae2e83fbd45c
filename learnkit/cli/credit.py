"""`learnkit credit`: score credit-assignment methods, learn with them, or apply them to logged episodes."""

import argparse
import inspect
import os
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import attrs

from learnkit.cli import dialect, options, userfile
from learnkit.credit import World, assign, catalog, read_episodes, run_experiment, run_learning
from learnkit.credit.laboratory import entries
from learnkit.credit.laboratory.experiment.rules import run_rules
from learnkit.credit.laboratory.logs.reading import read_policy
from learnkit.credit.testbeds import Game
from learnkit.errors import LearnkitError
from learnkit.files import refuse_overwriting
from learnkit.formats.tables import write_table
from learnkit.phrases import counted
from learnkit.problem import Problem
from learnkit.values import comma_separated

_CLEAR_LINE = "\r\x1b[K"
_MOST_WORKERS = 4  # More are used only if asked for, since a machine may be shared.
_FILE = re.compile(r"(?P<file>.+\.py)(?::(?P<name>\w+))?(?::(?P<settings>.*=.*))?")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Settings follow a name, as in window:weights=8, td-lambda:rate=0.01,lam=0.5 or key:noise=2."
    several: dict[str, Any] = {"nargs": "+", "action": "extend"}
    worlds, games, methods = (", ".join(names) for names in (entries.WORLDS, entries.GAMES, catalog.METHODS))
    testbeds = f"{worlds}, parts ({games}), a Gymnasium id such as FrozenLake-v1, or FILE.py[:NAME] (default: all)"
    parser.add_argument("--testbeds", **several, metavar="NAME", help=testbeds)
    parser.add_argument(
        "--methods",
        **several,
        metavar="NAME",
        help=f"{methods}, or FILE.py[:NAME] (default: all but reinforce and counterfactual)",
    )
    parser.add_argument("--baseline", metavar="NAME", help="the method that the others must beat (default: the first)")
    parser.add_argument(
        "--episodes", type=int, help="how many a temporal method learns from (default 1000; 300 with --learn)"
    )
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
    parser.add_argument("--csv", type=options.output_path, metavar="FILE", help="write every curve or step as CSV")
    parser.add_argument("--figures", metavar="FOLDER", help="write the curves and sweeps as SVG files")
    run = parser.add_argument_group("the run")
    run.add_argument("--workers", type=int, metavar="N", help="processes that run the seeds (default: up to 4)")
    run.add_argument("--scheduler", metavar="ADDRESS", help="run them on the Dask cluster at this address")
    run.add_argument("--journal", metavar="FILE", help="keep finished runs here; the same command then resumes")
    learning = parser.add_argument_group("learning")
    learning.add_argument("--learn", action="store_true", help="train a policy with each method, and give its return")
    learning.add_argument("--step", type=float, help="the length of the learner's step, in logits (default 0.3)")
    learning.add_argument(
        "--rule",
        metavar="FILE.py[:NAME]",
        help="with each method, learn a rule for this problem in --budget runs (default 100), and give its gain",
    )
    logged = parser.add_argument_group("logged episodes")
    logged.add_argument(
        "--episodes-from", metavar="FILE", help="give credit to each step of a table or of JSON lines (by inferred)"
    )
    logged.add_argument("--features", **several, metavar="COLUMN", help="the columns that describe a state by numbers")
    logged.add_argument("--target", metavar="FILE", help="another policy, as a table of state, action and probability")
    dialect.add_flags(parser)
    options.add_gate_flags(parser)
    options.add_output_flags(parser)


def run(args: argparse.Namespace) -> int:
    _refuse_strays(args)
    files = [match["file"] for match in map(_FILE.fullmatch, _named(args)) if match]
    refuse_overwriting([args.csv, args.report, args.journal], [*files, args.episodes_from, args.target])
    if args.figures and Path(args.figures).is_file():
        raise LearnkitError(f"{args.figures} is a file. Name a folder for the figures.")
    with options.quiet_stdout():
        methods = args.methods and _entries(args.methods, entries.method_entries, _is_method)
        result = _logged(args, methods) if args.episodes_from else _experiment(args, methods)
    if args.csv:
        write_table(args.csv, result.rows())
    options.show(args, result)
    if args.figures:
        print(f"Saved {counted(len(result.save_figures(args.figures)), 'figure')} in {args.figures}.", file=sys.stderr)
    if args.curves and not args.json:
        print(f"\n{result.curves()}")
    if args.episodes_from and not (args.csv or args.json):
        print("To get every step's credit, add --csv FILE.", file=sys.stderr)
    return 0


def _refuse_strays(args: argparse.Namespace) -> None:
    """A flag that would have no effect is a mistake."""
    scoring = ["baseline", "budget", "curves", "risk", "delta", "tolerance", "worst_loss"]
    running = ["testbeds", "episodes", "seeds", "seed", "sweep", "workers", "scheduler", "journal"]
    logs = ["features", "target", *dialect.keywords(args)]
    if args.episodes_from:
        strays = dict.fromkeys([*scoring, *running, "learn", "step", "rule"], "has no use with --episodes-from")
    elif args.rule:
        unused = [*scoring, *logs, "sweep", "journal", "figures", "learn", "step"]
        strays = {flag: "has no use with --rule" for flag in unused if flag != "budget"}
    else:
        strays = dict.fromkeys(logs, "needs --episodes-from")
        strays |= dict.fromkeys(scoring, "has no use with --learn") if args.learn else {"step": "needs --learn"}
    for flag, complaint in strays.items():
        if (value := getattr(args, flag, None)) is not None and value is not False:
            raise LearnkitError(f"--{flag.replace('_', '-')} {complaint}.")


def _logged(args: argparse.Namespace, methods: Any) -> Any:
    features = list(_pieces(args.features or []))
    log = read_episodes(args.episodes_from, features=features, **dialect.keywords(args))
    return assign(log, methods or "inferred", target=args.target and read_policy(args.target, **dialect.keywords(args)))


def _experiment(args: argparse.Namespace, methods: Any) -> Any:
    testbeds = args.testbeds and _entries(args.testbeds, entries.testbed_entries, _is_testbed)
    with options.run_settings(args) as settings:
        settings |= options.given(args, "episodes", "seeds", "step")
        if args.rule:
            return run_rules(_problem(args.rule), testbeds, methods, **settings)
        if not any(map(_FILE.fullmatch, _named(args))):  # A user's own code may not be fit to send to a worker.
            settings.setdefault("workers", min(_MOST_WORKERS, _cores()))
        settings |= {"sweep": _sweep(args.sweep or []), "progress": _progress if sys.stderr.isatty() else None}
        if args.learn:
            return run_learning(testbeds, methods, **settings)
        baseline = args.baseline and _baseline(args.baseline)
        return run_experiment(testbeds, methods, baseline=baseline, gate=options.gate_from(args), **settings)


def _problem(target: str) -> Problem:
    problem = userfile.load(target, "problem")
    if not isinstance(problem, Problem):
        raise LearnkitError(f"{target} must give a learnkit.Problem, but gives a {type(problem).__name__}.")
    return problem


def _named(args: argparse.Namespace) -> list[str]:
    return _specs([*(args.testbeds or []), *(args.methods or []), args.baseline or "", args.rule or ""])


def _cores() -> int:
    if os.name != "posix":  # The engine's worker processes need Linux or macOS.
        return 1
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _entries(words: list[str], convert: Callable[[Any], list[Any]], wanted: Callable[[Any], bool]) -> list[Any]:
    found: list[Any] = []
    for spec in _specs(words):
        if match := _FILE.fullmatch(spec):
            settings = catalog.parse_settings(match["settings"] or "")
            defined = convert(_definitions(match["file"], match["name"], wanted))
            found += [attrs.evolve(entry, settings=settings) for entry in defined]
        else:
            found.append(spec)
    return found


def _pieces(words: list[str]) -> Iterator[str]:
    """The words, split at their commas. The name of a Python file may hold one."""
    for word in words:
        yield from [word] if word.endswith(".py") and Path(word).is_file() else filter(None, comma_separated(word))


def _specs(words: list[str]) -> list[str]:
    """Names are separated by spaces or commas. After a comma, a bare `setting=value` goes with the name before."""
    specs: list[str] = []
    for piece in _pieces(words):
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
    """Read `rate=0.01,0.1 lam=0,1`. Values may be separated by spaces too."""
    sweep: dict[str, list[Any]] = {}
    values = None
    for piece in _pieces(words):
        setting, equals, value = piece.rpartition("=")
        if equals:
            values = sweep.setdefault(catalog.setting_name(setting), [])
        if values is None:
            raise LearnkitError(f"--sweep {piece} lacks a setting or its values. Write it as --sweep rate=0.01,0.1.")
        values += [catalog.parse_value(value)] if value else []
    return sweep


def _progress(testbed: str, done: int, total: int) -> None:
    line = f"{testbed}: run {done} of {total}" if done < total else ""
    print(_CLEAR_LINE + line, end="", file=sys.stderr, flush=True)

"""learnkit select: learn which hypothesis suits which case."""

import argparse
import sys
from pathlib import Path
from typing import Any

import attrs

import learnkit as lk
from learnkit.cli import dialect, exporting, options, targets, tune, userfile
from learnkit.errors import LearnkitError
from learnkit.files import refuse_overwriting
from learnkit.phrases import listing, printable

_RESULT_SUFFIXES = (".csv", ".tsv", ".xlsx", ".arff", ".json")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "targets",
        nargs="+",
        metavar="TARGET",
        help="a problem with features (FILE.py[:NAME], or binpacking), a scenario of tune's, files of results as for "
        "compare, or an ASlib folder",
    )
    add("--features", action="append", default=[], metavar="TABLE", help="a row for each case: its name, its features")
    add("--strategy", metavar="NAME", help="a strategy's name, or FILE.py[:NAME] (default population)")
    add("--start", action="append", default=[], metavar="HYPOTHESIS", help="try this too: a saved file, text or JSON")
    add("--save", type=options.output_path, metavar="FILE", help="write the selector, as JSON")
    exporting.add_flag(parser)
    targets.add_scoring_flags(parser)

    add = parser.add_argument_group("results that already exist").add_argument
    add("--baseline", metavar="NAME", help="the hypothesis to beat (default: the best on its own)")
    add("--case", action="append", default=[], metavar="COLUMN", help="what names a case (may be repeated)")
    add("--hypothesis", metavar="COLUMN", help="what names the hypothesis")
    add("--measure", metavar="COLUMN", help="the column or measure to improve")
    add("--maximize", action="store_const", const=True, help="higher is better")
    add("--cutoff", type=float, metavar="VALUE", help="the time limit: failed and longer runs score this")
    add("--penalty", type=float, metavar="VALUE", help="the score of a failed run")
    dialect.add_flags(parser)
    targets.add_domain_flags(parser)
    options.add_run_flags(parser)
    options.add_gate_flags(parser)
    options.add_output_flags(parser)


def run(args: argparse.Namespace) -> int:
    args.target, *others = args.targets
    inputs = [*map(userfile.path_of, [*args.targets, args.strategy or ""]), *args.features]
    refuse_overwriting([args.journal, args.save, args.export, args.report], filter(None, inputs))
    path = Path(args.target)
    with options.quiet_stdout():
        if others or args.baseline or path.is_dir() or path.suffix.lower() in _RESULT_SUFFIXES:
            selector = _from_results(args)
        elif args.target in targets.DOMAINS or ".py" in args.target:
            selector = _from_problem(args)
        else:
            selector = _from_scenario(args)
    try:
        options.show(args, selector)
    finally:
        _write_files(args, selector)
    return 0


def _from_problem(args: argparse.Namespace) -> "lk.Selector":
    if args.features:
        raise LearnkitError(
            "--features is for scenarios and results. Give a problem its own, with Problem(features=…)."
        )
    with options.run_settings(args) as settings:
        problem, domain = targets.problem_of(args)
        return _learn(args, problem, options.gate_from(args), settings, getattr(domain, "STRATEGY", "population"))


def _from_scenario(args: argparse.Namespace) -> "lk.Selector":
    scenario = tune.read(args.target, args)
    problem = attrs.evolve(scenario.problem, features=_instance_features(args, scenario.problem).__getitem__)
    with tune.run_settings(args, scenario) as settings:
        return _learn(args, problem, options.gate_from(args, **scenario.gate), settings)


def _from_results(args: argparse.Namespace) -> "lk.Selector":
    from learnkit.comparison.grid import ScoringOptions  # These are imported here, so that --help loads no numpy.
    from learnkit.comparison.selecting import results_problem
    from learnkit.formats.results import ReadOptions
    from learnkit.formats.tables.reading import Dialect

    where = options.given(args, "baseline", "case", "hypothesis", "measure")
    reading = ReadOptions(name="results", dialect=Dialect(**dialect.keywords(args)), **where)
    scoring = ScoringOptions(**options.given(args, "maximize", "floor", "cutoff", "penalty"))
    features = [name for word in args.features for name in options.file_or_columns(word)]
    problem, notes = results_problem(args.targets, features, reading, scoring)
    for note in notes:
        print(f"learnkit: {printable(note)}", file=sys.stderr)
    problem = attrs.evolve(problem, **options.given(args, "normalization"))
    with options.run_settings(args) as settings:
        ample = 10 * len(problem.space.names) * max(len(problem.subdomains["all"]), 10)  # type: ignore[arg-type]
        return _learn(args, problem, options.gate_from(args), {"budget": ample} | settings)


def _learn(
    args: argparse.Namespace, problem: "lk.Problem", gate: "lk.Gate", settings: Any, strategy: str = "population"
) -> "lk.Selector":
    start = [targets.candidate(word, problem.space) for word in args.start]
    return lk.learn_selector(problem, userfile.strategy(args.strategy or strategy), gate=gate, start=start, **settings)


def _instance_features(args: argparse.Namespace, problem: "lk.Problem") -> dict[Any, dict[str, Any]]:
    """A row names an instance by any ending of its path, with or without the file's suffix."""
    from learnkit.comparison.features import read_features
    from learnkit.formats.tables.reading import Dialect

    if len(args.features) != 1:
        raise LearnkitError(
            "Give one table with --features: a row for each instance, with its file in the first column."
        )
    names, table = read_features(args.features[0], Dialect(**dialect.keywords(args)))
    rows = {Path(name.replace("\\", "/")).parts: row for row, name in enumerate(names)}
    if len(rows) < len(names):
        raise LearnkitError(f"{args.features[0]} has two rows for one instance. Keep one, or give more of their paths.")
    found, unnamed = {}, []
    for instance in (one for instances in problem.subdomains.values() for one in instances):  # type: ignore[union-attr]
        path = Path(instance.words[0])
        endings = [
            parts[start:] for parts in (path.parts, (*path.parts[:-1], path.stem)) for start in range(len(parts))
        ]
        row = next((rows[ending] for ending in sorted(endings, key=len, reverse=True) if ending in rows), None)
        if row is None:
            unnamed.append(path.name)
        else:
            found[instance] = {name: column[row] for name, column in table.columns.items()}
    if unnamed:
        raise LearnkitError(
            f"{args.features[0]} has no row for {listing(unnamed)}. Add one, with empty cells if need be."
        )
    return found


def _write_files(args: argparse.Namespace, selector: "lk.Selector") -> None:
    """A selector that only gives the incumbent never replaces a file."""
    for path in filter(None, (args.save, args.export)):
        if not selector.rules and path.exists():
            print(f"No rule was proven, so {path} was not written.", file=sys.stderr)
        elif path is args.save:
            lk.save(path, selector.space, selector)
            print(f"Saved the selector to {path}.", file=sys.stderr)
        else:
            exporting.write_source(path, lk.export(selector.space, selector, exporting.language_of(path)), "rules")

"""learnkit learn: search for a better heuristic, and confirm it."""

import argparse
import importlib
import inspect
from pathlib import Path
from typing import Any

import attrs

import learnkit as lk
from learnkit.cli import options, userfile
from learnkit.errors import LearnkitError

DOMAINS = ("jobshop", "binpacking", "multiplexer", "corridor", "pole", "truck")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "target", metavar="TARGET", help=f"{', '.join(DOMAINS)}, or FILE.py[:NAME] (NAME is `problem` by default)"
    )
    parser.add_argument("--strategy", metavar="NAME", help="a strategy's name, or FILE.py[:NAME] (default population)")
    parser.add_argument(
        "--explain", action="store_true", help="say which parts earned the gain, and try a shorter rule"
    )
    parser.add_argument("--save", type=options.output_path, metavar="FILE", help="write the hypothesis to use, as JSON")
    domain = parser.add_argument_group("built-in domains")
    domain.add_argument(
        "--instances", type=Path, metavar="DIR", help="jobshop, binpacking: learn on your own instances"
    )
    domain.add_argument("--distributions", nargs="+", metavar="NAME", help="binpacking: item distributions to learn on")
    domain.add_argument("--bits", type=int, metavar="N", help="multiplexer: 6, 11, 20, ...")
    options.add_run_flags(parser)
    options.add_gate_flags(parser)
    options.add_output_flags(parser)


def run(args: argparse.Namespace) -> int:
    from learnkit.formats.text import refuse_overwriting  # here, so that --help loads no numpy

    files = [userfile.path_of(spec) for spec in (args.target, args.strategy or "") if ".py" in spec]
    refuse_overwriting([args.journal, args.save, args.report], files)
    gate = options.gate_from(args)
    with options.quiet_stdout(), options.run_settings(args) as settings:
        problem, domain = _problem(args)
        strategy: Any = args.strategy or getattr(domain, "STRATEGY", "population")
        if strategy in getattr(domain, "SPACES", ()):  # a controller may be a network, or a set of rules
            problem = attrs.evolve(problem, space=domain.SPACES[strategy])
        strategy = userfile.strategy(strategy)
        if args.explain:
            strategy = lk.credit.Explained(strategy)
        if args.budget is None and args.seconds is None and hasattr(domain, "BUDGET"):
            settings["budget"] = domain.BUDGET
        result = lk.learn(problem, strategy, gate=gate, **settings)
    with options.saving(args.save, problem.space, result):
        options.show(args, result)
        if args.explain and not args.json:
            print(f"\n{lk.credit.explanation(result)}")
    return 0


def _problem(args: argparse.Namespace) -> tuple["lk.Problem", Any]:
    """The problem, and the module of a built-in domain."""
    given = options.given(args, "instances", "distributions", "bits")
    if args.target in DOMAINS:
        domain = importlib.import_module(f"learnkit.domains.{args.target}")
        found = domain.problem
    elif ".py" in args.target:
        domain, found = None, userfile.load(args.target, "problem")
    else:
        raise LearnkitError(f"There is no domain {args.target!r}. Choose {', '.join(DOMAINS)}, or a FILE.py.")
    for name in given:
        if domain is None or name not in inspect.signature(found).parameters:
            raise LearnkitError(f"--{name} does not apply to {args.target}.")
    problem = found
    if domain:
        problem = found(**given)
    elif _needs_no_arguments(found):
        with userfile.blamed(args.target):
            problem = found()
    if not isinstance(problem, lk.Problem):
        raise LearnkitError(f"{args.target} must give a learnkit.Problem, but gives a {type(problem).__name__}.")
    return problem, domain


def _needs_no_arguments(function: Any) -> bool:
    try:
        inspect.signature(function).bind()
    except (TypeError, ValueError):
        return False
    return True

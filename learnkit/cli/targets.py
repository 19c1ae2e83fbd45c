"""What `learn` and `confirm` work on: a built-in domain, or a problem in a user's file."""

import argparse
import importlib
import inspect
import json
import os
from pathlib import Path
from typing import Any

import attrs

import learnkit as lk
from learnkit.cli import options, userfile
from learnkit.errors import LearnkitError

DOMAINS = ("jobshop", "binpacking", "multiplexer", "corridor", "pole", "truck")
HELP = f"{', '.join(DOMAINS)}, or FILE.py[:NAME] (NAME is `problem` by default)"


def add_domain_flags(parser: argparse.ArgumentParser) -> None:
    domain = parser.add_argument_group("built-in domains")
    domain.add_argument(
        "--instances", type=Path, metavar="DIR", help="jobshop, binpacking: learn on your own instances"
    )
    domain.add_argument("--distributions", nargs="+", metavar="NAME", help="binpacking: item distributions to learn on")
    domain.add_argument("--lengths", nargs="+", type=int, metavar="N", help="binpacking, corridor: lengths to learn on")
    domain.add_argument("--bits", type=int, metavar="N", help="multiplexer: 6, 11, 20, ...")


def problem_of(args: argparse.Namespace) -> tuple["lk.Problem", Any]:
    """The problem, and the module of a built-in domain."""
    given = options.given(args, "instances", "distributions", "lengths", "bits")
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
    strategy = args.strategy or getattr(domain, "STRATEGY", None)
    if strategy in getattr(domain, "SPACES", ()):  # A controller may be a network, or a set of rules.
        problem = attrs.evolve(problem, space=domain.SPACES[strategy])  # type: ignore[union-attr]
    return attrs.evolve(problem, **options.given(args, "floor", "normalization")), domain


def _needs_no_arguments(function: Any) -> bool:
    try:
        inspect.signature(function).bind()
    except (TypeError, ValueError):
        return False
    return True


def add_scoring_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--normalization", metavar="NAME", help="how results are set against the incumbent's")
    parser.add_argument("--floor", type=float, metavar="X", help="raise smaller results to this")


def candidate(word: str, space: Any) -> Any:
    """A hypothesis that is given as a saved file, or as text that the space can parse, or as JSON."""
    from learnkit.results.findings import BySubdomain  # These are imported here, so that --help loads no numpy.
    from learnkit.spaces import decode

    if is_file(word) or word.endswith(".json"):
        if isinstance(loaded := lk.load(word, space), BySubdomain):
            raise LearnkitError(f"{word} holds a hypothesis for each subdomain. Give a file with a single one.")
        return loaded
    if hasattr(space, "parse") and not word.lstrip().startswith("{"):
        return space.parse(word)
    try:
        return decode(space, json.loads(word))
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        raise LearnkitError(
            f"{word!r:.80} is no saved file, and no hypothesis of this space in JSON: {error}"
        ) from error


def is_file(word: str) -> bool:
    return os.path.isfile(word)  # noqa: PTH113, since Path.is_file raises on a formula that is too long for a name.

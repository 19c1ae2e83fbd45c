"""Flags that several commands share, and what they turn into."""

import argparse
import contextlib
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import learnkit as lk
from learnkit.errors import LearnkitError, import_extra


def given(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Those of these flags that were given."""
    return {name: value for name in names if (value := getattr(args, name)) is not None}


def add_gate_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the gate")
    form = group.add_mutually_exclusive_group()
    form.add_argument("--risk", type=float, help="the chance of a wrong acceptance that you will bear (default 0.05)")
    form.add_argument("--delta", type=float, help="use Wah's fixed rule instead: accept when PWIN > 0.5 + DELTA")
    group.add_argument("--tolerance", type=float, help="how much worse a subdomain may get, such as 0.01 for 1%%")


def gate_from(args: argparse.Namespace, **defaults: Any) -> "lk.Gate":
    return lk.Gate(**defaults | given(args, "risk", "delta", "tolerance"))


def add_run_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the run")
    group.add_argument("--budget", type=number, metavar="N", help="the most evaluations, the gate's included")
    group.add_argument("--seconds", type=float, metavar="S", help="the most time")
    group.add_argument("--rounds", type=int, metavar="N", help="how many times to search and confirm (default 1)")
    group.add_argument("--workers", type=int, metavar="N", help="processes that evaluate (default 1)")
    group.add_argument("--scheduler", metavar="ADDRESS", help="evaluate on the Dask cluster at this address")
    group.add_argument("--timeout", type=float, metavar="SECONDS", help="fail an evaluation that takes longer")
    group.add_argument("--memory", type=float, metavar="MB", help="fail an evaluation whose worker needs more")
    group.add_argument("--journal", metavar="FILE", help="keep the run here; the same command then resumes it")
    group.add_argument("--seed", type=int, metavar="N", help="with a budget, one seed gives one result (default 0)")


@contextlib.contextmanager
def run_settings(args: argparse.Namespace) -> Iterator[dict[str, Any]]:
    """The run flags that were given, as keyword arguments of `learn`."""
    settings = given(args, "budget", "seconds", "rounds", "workers", "timeout", "memory", "journal", "seed")
    if args.scheduler is None:
        yield settings
        return
    distributed = import_extra("distributed", "dask", "--scheduler")
    try:
        client = distributed.Client(args.scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise LearnkitError(f"No Dask scheduler answers at {args.scheduler}: {error}") from error
    with client:
        yield settings | {"executor": client}


def add_output_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("output")
    group.add_argument("--json", action="store_true", help="print one JSON object and nothing else")
    group.add_argument("--report", type=output_path, metavar="FILE.html", help="write the result as a page")


def number(text: str) -> int | float:
    """An argument type for a count that may be written as 1e6. `learn` refuses a fraction."""
    value = float(text)
    return int(value) if value.is_integer() else value


def output_path(text: str) -> Path:
    """An argument type that refuses an unwritable path before the work is done, not after."""
    path = Path(text)
    if path.is_dir():
        raise argparse.ArgumentTypeError(f"{text} is a folder; name a file")
    if not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"the folder {path.parent} does not exist")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise argparse.ArgumentTypeError(f"{text} cannot be written")
    return path


@contextlib.contextmanager
def quiet_stdout() -> Iterator[None]:
    """Send what users' code prints, in this process or a child, to standard error, leaving the result alone."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)


def show(args: argparse.Namespace, result: Any, *, page: Any = None) -> None:
    """Print anything with `__str__` and `to_dict`, and write its page (or another's), as the output flags ask."""
    print(json.dumps(result.to_dict(), allow_nan=False) if args.json else result)
    if args.report:
        lk.report.write_page(args.report, page or result)


@contextlib.contextmanager
def saving(path: Path | None, space: Any, result: "lk.Result") -> Iterator[None]:
    """Save the hypothesis to use, whatever happens to the output within. The incumbent never replaces a file."""
    from learnkit.spaces.codec import belongs

    try:
        yield
    finally:
        if path and (result.accepted or (not path.exists() and belongs(space, result.best))):
            lk.save(path, space, result.best)
            print(f"Saved the {'accepted hypothesis' if result.accepted else 'incumbent'} to {path}.", file=sys.stderr)
        elif path:
            print(f"No candidate was accepted, so {path} was not written.", file=sys.stderr)

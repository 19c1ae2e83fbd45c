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


def add_gate_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the gate")
    form = group.add_mutually_exclusive_group()
    form.add_argument("--risk", type=float, help="the chance of a wrong acceptance that you will bear (default 0.05)")
    form.add_argument("--delta", type=float, help="use Wah's fixed rule instead: accept when PWIN > 0.5 + DELTA")
    group.add_argument("--tolerance", type=float, help="how much worse a subdomain may get, such as 0.01 for 1%%")


def gate_from(args: argparse.Namespace, **defaults: Any) -> "lk.Gate":
    given = {name: value for name in ("risk", "delta", "tolerance") if (value := getattr(args, name)) is not None}
    return lk.Gate(**defaults | given)


def add_run_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the run")
    group.add_argument("--budget", type=int, help="the most evaluations, the gate's included")
    group.add_argument("--seconds", type=float, help="the most time")
    group.add_argument("--rounds", type=int, help="how many times to search and confirm (default 1)")
    group.add_argument("--workers", type=int, help="processes that evaluate (default 1)")
    group.add_argument("--scheduler", metavar="ADDRESS", help="evaluate on the Dask cluster at this address")
    group.add_argument("--timeout", type=float, metavar="SECONDS", help="fail an evaluation that takes longer")
    group.add_argument("--memory", type=float, metavar="MB", help="fail an evaluation whose worker needs more")
    group.add_argument("--journal", metavar="FILE", help="keep the run here; the same command then resumes it")
    group.add_argument("--seed", type=int, help="(default 0)")


@contextlib.contextmanager
def run_settings(args: argparse.Namespace) -> Iterator[dict[str, Any]]:
    """The run flags that were given, as keyword arguments of `learn`."""
    names = ("budget", "seconds", "rounds", "workers", "timeout", "memory", "journal", "seed")
    settings = {name: value for name in names if (value := getattr(args, name)) is not None}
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


def show(args: argparse.Namespace, result: Any) -> None:
    """Print anything with `__str__` and `to_dict`, and write its page, as the output flags ask."""
    print(json.dumps(result.to_dict(), allow_nan=False) if args.json else result)
    if args.report:
        from learnkit.report import write_page

        write_page(args.report, result)

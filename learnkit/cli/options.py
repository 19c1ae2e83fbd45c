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
    return {name: value for name in names if (value := getattr(args, name, None)) is not None}


def add_gate_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the gate")
    form = group.add_mutually_exclusive_group()
    form.add_argument("--risk", type=float, help="the chance of a wrong acceptance that you will bear (default 0.05)")
    form.add_argument("--delta", type=float, help="use Wah's fixed rule instead: accept when PWIN > 0.5 + DELTA")
    group.add_argument("--tolerance", type=float, help="how much worse a subdomain may get, such as 0.01 for 1%%")
    group.add_argument(
        "--no-totals",
        dest="totals",
        action="store_const",
        const=False,
        help="accept a win on the typical case even if it raises the total",
    )
    group.add_argument(
        "--worst-loss",
        type=float,
        metavar="L",
        help="no case can lose more than L: use a test that holds for any noise",
    )


def gate_from(args: argparse.Namespace, **defaults: Any) -> "lk.Gate":
    return lk.Gate(**defaults | given(args, "risk", "delta", "tolerance", "totals", "worst_loss", "fresh_seeds"))


def add_run_flags(parser: argparse.ArgumentParser, *, searching: bool = True) -> None:
    group = parser.add_argument_group("the run")
    group.add_argument("--budget", type=number, metavar="N", help="the most evaluations, the gate's included")
    group.add_argument("--seconds", type=float, metavar="S", help="the most time")
    group.add_argument("--total-cost", type=float, metavar="C", help="the most that the results may add up to")
    if searching:
        group.add_argument("--rounds", type=int, metavar="N", help="how many times to search and confirm (default 1)")
    group.add_argument("--workers", type=int, metavar="N", help="processes that evaluate (default 1)")
    group.add_argument("--scheduler", metavar="ADDRESS", help="evaluate on the Dask cluster at this address")
    group.add_argument("--timeout", type=float, metavar="SECONDS", help="fail an evaluation that takes longer")
    group.add_argument("--memory", type=float, metavar="MB", help="fail an evaluation whose worker needs more")
    group.add_argument("--journal", metavar="FILE", help="keep the run here; the same command then resumes it")
    group.add_argument(
        "--trust-journal", action="store_const", const=True, help="resume even if the problem looks changed"
    )
    group.add_argument(
        "--fresh-seeds", action="store_const", const=True, help="confirm on the known instances, under new seeds"
    )
    group.add_argument("--seed", type=int, metavar="N", help="with a budget, one seed gives one result (default 0)")


@contextlib.contextmanager
def run_settings(args: argparse.Namespace) -> Iterator[dict[str, Any]]:
    """The run flags that were given, as keyword arguments of `learn`."""
    settings = given(args, "budget", "seconds", "rounds", "workers", "timeout", "memory", "journal", "seed")
    settings |= given(args, "total_cost", "trust_journal")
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
    group.add_argument(
        "--report", type=output_path, metavar="FILE.html", help="write the result as a page, live during a run"
    )


def live_page(args: argparse.Namespace) -> Path | None:
    """The file of --report, as `learn` takes it. A stream such as /dev/stdout gets only the page that `show` writes."""
    is_stream = args.report and (str(args.report.parent) in ("/dev", "/dev/fd") or args.report.is_fifo())
    return None if is_stream else args.report


def add_answer_flags(parser: argparse.ArgumentParser) -> None:
    """The files beside --save. `answer_files` lists them, and `saving_answers` writes them."""
    parser.add_argument("--save-guess", type=output_path, metavar="FILE", help="write the best guess: no guarantee")
    parser.add_argument("--save-proven", type=output_path, metavar="FILE", help="write what to use in each subdomain")


def answer_files(args: argparse.Namespace) -> list[Path | None]:
    return [args.save, args.save_guess, args.save_proven]


def file_or_columns(word: str) -> list[str]:
    """A value of --features: the path of a table, or names of columns with commas between them."""
    return [word] if Path(word).exists() else [name.strip() for name in word.split(",")]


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
def saving_answers(args: argparse.Namespace, space: Any, result: "lk.Result") -> Iterator[None]:
    """Write the files of --save, --save-guess and --save-proven, whatever happens to the output within.

    An answer that is only the incumbent never replaces a file.
    """
    from learnkit.spaces.codec import belongs

    def save(path: Path, answer: Any, name: str, *, found: bool, lack: str) -> None:
        storable = path is args.save_proven or belongs(space, result.incumbent)
        if found or (storable and not path.exists()):
            lk.save(path, space, answer)
            print(f"Saved {name if found else 'the incumbent'} to {path}.", file=sys.stderr)
        else:
            print(f"{lack}, so {path} was not written.", file=sys.stderr)

    try:
        yield
    finally:
        if args.save:
            lack = "No candidate was accepted"
            save(args.save, result.best, "the accepted hypothesis", found=result.accepted, lack=lack)
        if args.save_guess:
            found = result.guess is not result.incumbent
            save(args.save_guess, result.guess, "the best guess", found=found, lack="The best guess is the incumbent")
        if args.save_proven:
            found = any(hypothesis is not result.incumbent for hypothesis in result.proven.values())
            save(
                args.save_proven, result.proven, "what to use in each subdomain", found=found, lack="Nothing is proven"
            )

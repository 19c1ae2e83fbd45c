"""The entry point. Only the chosen command is imported, so that `--help` is quick."""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence

from learnkit.errors import LearnkitError
from learnkit.phrases import printable

COMMANDS = {
    "learn": "learn a better heuristic for a built-in domain, or for a problem in a Python file",
    "confirm": "put given candidates, or a journal's near miss, through the gate",
    "score": "apply a named, written or learned rule to instance files",
    "concept": "learn readable rules from a table of labelled examples",
    "credit": "score credit-assignment methods against the known truth",
    "compare": "judge results that already exist",
    "tune": "tune an external program",
    "select": "learn which hypothesis suits which case, from the features of the cases",
    "report": "show the run in a journal, finished or not",
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    args = _parser(chosen=words[0] if words else None).parse_args(words)
    if isinstance(sys.stdout, io.TextIOWrapper):  # The terminal's encoding may lack a character of a user's name.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return int(args.run(args))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (LearnkitError, OSError) as error:
        print("\n".join(map(printable, f"learnkit: {error}".split("\n"))), file=sys.stderr)
        return 2
    except KeyboardInterrupt as interrupt:
        print("learnkit: interrupted.", *getattr(interrupt, "__notes__", ()), file=sys.stderr)
        return 130


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    from learnkit import __version__

    parser = argparse.ArgumentParser(
        prog="learnkit",
        description="Learn a better heuristic, and accept it only when it wins on every kind of workload.",
    )
    parser.add_argument("--version", action="version", version=f"learnkit {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if name == chosen:
            module = importlib.import_module(f"learnkit.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser

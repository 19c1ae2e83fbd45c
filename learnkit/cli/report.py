"""learnkit report: show what a journal holds."""

import argparse

import learnkit as lk
from learnkit.cli import options
from learnkit.files import refuse_overwriting


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("journal", metavar="JOURNAL", help="a file written by --journal; its run may still be going")
    options.add_output_flags(parser)


def run(args: argparse.Namespace) -> int:
    refuse_overwriting([args.report], [args.journal])
    result = lk.read_journal(args.journal)
    stage = result.latest_stage
    selects = result.finished and stage is not None and stage.selector
    options.show(args, lk.Selector.of(result, selects, None) if selects else result)
    return 0

"""`learnkit compare`: the gate, for results that already exist."""

import argparse
import sys
from pathlib import Path

from learnkit.cli import dialect, options
from learnkit.comparison import Comparison, compare, wording
from learnkit.errors import LearnkitError
from learnkit.evaluation.normalization import NORMALIZATIONS
from learnkit.files import refuse_overwriting
from learnkit.formats.tables import write_table
from learnkit.phrases import printable
from learnkit.report import write_page

_SETTINGS = (
    *("baseline", "candidates", "case", "hypothesis", "measure", "subdomain", "pattern", "rules", "attributes"),
    *("maximize", "normalization", "floor", "cutoff", "penalty", "partial", "orderings", "features"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The exit status is 0 if a candidate is accepted, 1 if none is, and 2 for bad input."
    parser.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="a table (CSV, TSV, xlsx, ARFF), an ASlib folder, or the output of hyperfine, pytest-benchmark, Google "
        "Benchmark or go test -bench. Of several, each is one hypothesis, named by its stem or as NAME=FILE",
    )
    parser.add_argument("--baseline", metavar="NAME", help="the hypothesis to beat: a file, a column or a value in one")
    parser.add_argument(
        "--candidate", dest="candidates", action="append", metavar="NAME", help="judge only this one (may be repeated)"
    )

    group = parser.add_argument_group("where things are, if they are not found by name")
    group.add_argument("--case", action="append", metavar="COLUMN", help="what names a case (may be repeated)")
    group.add_argument("--hypothesis", metavar="COLUMN", help="what names the hypothesis")
    group.add_argument("--measure", metavar="COLUMN", help="the column or measure to judge, such as cpu_time or B/op")

    group = parser.add_argument_group("subdomains")
    source = group.add_mutually_exclusive_group()
    source.add_argument("--subdomain", metavar="COLUMN", help="from a column, or from a parameter of the benchmarks")
    source.add_argument("--pattern", metavar="REGEX", help="from case names: what the pattern's groups capture")
    source.add_argument(
        "--rule", dest="rules", action="append", metavar="RULE", help="such as 'small: size < 100' (may be repeated)"
    )
    group.add_argument("--attributes", metavar="TABLE", help="more attributes, with case names in the first column")
    group.add_argument(
        "--features",
        action="extend",
        type=options.file_or_columns,
        metavar="COLUMNS|TABLE",
        help="look for a loss that hides inside a subdomain by these columns, as in size,kind, or by a table with "
        "case names in its first column (may be repeated)",
    )

    group = parser.add_argument_group("scoring")
    direction = group.add_mutually_exclusive_group()
    direction.add_argument("--maximize", action="store_const", const=True, help="higher is better")
    direction.add_argument("--minimize", dest="maximize", action="store_const", const=False, help="lower is better")
    group.add_argument("--normalization", choices=NORMALIZATIONS, help="(default log)")
    group.add_argument("--floor", type=float, metavar="VALUE", help="raise smaller results to this")
    group.add_argument(
        "--cutoff", type=float, metavar="VALUE", help="the time limit: failed and longer runs score this"
    )
    group.add_argument("--penalty", type=float, metavar="VALUE", help="the score of a failed run")
    group.add_argument("--partial", action="store_true", help="allow an acceptance though some cases lack a result")

    dialect.add_flags(parser)
    options.add_gate_flags(parser)
    options.add_output_flags(parser)
    group = parser.add_argument_group("more output")
    group.add_argument("--markdown", action="store_true", help="print the verdict for a pull request")
    group.add_argument("--orderings", action="store_true", help="rank all hypotheses by every method and baseline")
    group.add_argument("--csv", type=options.output_path, metavar="FILE", help="write a row a candidate and case")


def run(args: argparse.Namespace) -> int:
    if args.json and args.markdown:
        raise LearnkitError("--json and --markdown both print the verdict. Give one of them.")
    named = [_named(word) for word in args.files]
    refuse_overwriting([args.csv, args.report], [args.attributes, *(args.features or ()), *(path for _, path in named)])
    sources = [{name: path} if name else path for name, path in named]
    settings = options.given(args, *_SETTINGS) | dialect.keywords(args)
    comparison = compare(*sources, gate=options.gate_from(args), **settings)
    if args.csv:
        write_table(args.csv, comparison.rows("cases"))
    if args.markdown:
        _show_markdown(args, comparison)
    else:
        options.show(args, comparison)
    if args.json:  # The JSON has no place for what was left out, or for advice.
        remarks = [line for one in comparison.candidates.values() for line in (one.reason, *one.remarks)]
        print(*map(printable, (*remarks, *wording.notes(comparison))), sep="\n", file=sys.stderr)
    return 1 if comparison.accepted is None else 0


def _named(word: str) -> tuple[str | None, str]:
    """The name, if any, and the path in `NAME=FILE`. A file's own name may hold an equals sign."""
    name, _, path = word.partition("=")
    return (name, path) if name and path and not Path(word).exists() else (None, word)


def _show_markdown(args: argparse.Namespace, comparison: Comparison) -> None:
    print(comparison.markdown())
    if args.report:
        write_page(args.report, comparison)

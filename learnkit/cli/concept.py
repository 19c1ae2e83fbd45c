"""learnkit concept: learn readable rules from a table of labelled examples, and apply them."""

from __future__ import annotations

import argparse
import json
import sys
import textwrap
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import learnkit as lk
from learnkit.checks import check_number
from learnkit.cli import options, userfile
from learnkit.errors import LearnkitError

if TYPE_CHECKING:
    from learnkit.domains._tables.concept import Concept
    from learnkit.domains._tables.labelled import Labelled
    from learnkit.formats.tables import Table
    from learnkit.spaces.rules import DecisionList, Rules

_LARGEST_RULES = 16 * 2**20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("table", nargs="?", type=Path, metavar="TABLE", help="CSV, TSV, xlsx or ARFF; leave out to apply saved --rules")
    add("--target", metavar="COLUMN", help="the column of labels")
    add("--subdomain", metavar="COLUMN", help="the rules must win in each group of rows that this column names")
    add("--rules", type=Path, metavar="FILE", help="written or saved rules: the incumbent, and where learning starts")
    add("--save", type=options.output_path, metavar="FILE", help="write the rules as JSON, or as text if FILE is .txt")
    add("--predict", type=Path, metavar="TABLE", help="label the rows of this table")
    add("--output", type=options.output_path, metavar="FILE.csv", help="write that table with its predictions")
    add("--tree", action="store_true", help="also print the rules as a decision tree")
    add = parser.add_argument_group("the columns").add_argument
    add("--positive", metavar="LABEL", help="learn this label against all the others")
    add("--nominal", nargs="+", action="extend", default=[], metavar="COLUMN", help="read these as categories")
    add("--ignore", nargs="+", action="extend", default=[], metavar="COLUMN", help="leave these out")
    add("--exact-case", action="store_true", help='keep "Yes" and "yes" apart')
    add = parser.add_argument_group("the strategy").add_argument
    add(
        "--strategy",
        default="production-rules",
        metavar="NAME",
        help="production-rules (the default), version-space, breadth-first, depth-first, population or FILE.py[:NAME]",
    )
    add("--simplicity", type=float, help="production-rules: above 1 for fewer rules, 0 to trust every label")
    add(
        "--noise", type=float, metavar="SHARE", help="one-conjunction strategies: the share of wrong labels to tolerate"
    )
    add("--limit", type=int, help="version-space, breadth-first: the most hypotheses in S or G (default 2000)")
    add(
        "--confirm",
        type=float,
        metavar="SHARE",
        help="the share of rows kept for the gate (default 0.25, or 0.5 with --subdomain); 0 turns it off",
    )
    options.add_run_flags(parser)
    options.add_gate_flags(parser)
    options.add_output_flags(parser)


def run(args: argparse.Namespace) -> int:
    from learnkit.formats.tables import read_table

    _check_flags(args)
    unlabelled = read_table(args.predict) if args.predict else None
    if args.table is None:
        rules, found, blocks = _saved_rules(args.rules), {}, []
    else:
        concept = _learn(args, read_table(args.table))
        rules, found, blocks = concept.rules, concept.to_dict(), _text(concept)
        if args.save:
            _save(args.save, concept)
        if args.report:
            lk.report.write_page(args.report, concept)
    if args.tree:
        blocks.append(_tree(rules))
        found["tree"] = blocks[-1]
    try:
        if unlabelled is not None:
            predicted, text = _predict(args, rules, unlabelled)
            found |= predicted
            blocks.append(text)
    finally:  # a fault in the second table must not hide what was learned from the first
        if not args.json and blocks:
            print("\n\n".join(blocks))
    if args.json:
        print(json.dumps(found, allow_nan=False))
    return 0


def _check_flags(args: argparse.Namespace) -> None:
    if args.table is None and not (args.rules and (args.predict or args.tree)):
        raise LearnkitError(
            "Give a TABLE and its --target to learn rules, or --rules FILE --predict TABLE to apply some."
        )
    if args.table is None and (args.save or args.report):
        raise LearnkitError("--save and --report need a TABLE to learn from.")
    if args.output and not args.predict:
        raise LearnkitError("--output holds predictions. Add --predict TABLE, or use --save for the rules.")
    tables = {path.resolve() for path in (args.table, args.predict) if path}
    for written in (args.save, args.output, args.report):
        if written and written.resolve() in tables:
            raise LearnkitError(f"{written} is a table that this command reads. Name another file to write.")
    if args.confirm is not None:
        check_number("--confirm", args.confirm, least=0, below=1)


def _learn(args: argparse.Namespace, table: Table) -> Concept:
    from learnkit.domains._tables.concept import learn_concept
    from learnkit.domains._tables.labelled import labelled
    from learnkit.formats.tables.table import listing

    if args.target is None:
        raise LearnkitError(f"Name the column of labels with --target. {table.source} has: {listing(table.names, 40)}.")
    flags = {name: getattr(args, name) for name in ("subdomain", "positive", "nominal", "ignore", "exact_case")}
    data = labelled(table, args.target, **flags)
    share = args.confirm if args.confirm is not None else 0.5 if args.subdomain else 0.25
    gate = options.gate_from(args, holdout=share) if share else None
    incumbent = _incumbent(args.rules, data.space) if args.rules else None
    with options.quiet_stdout(), options.run_settings(args) as settings:
        return learn_concept(data, _strategy(args, data), incumbent=incumbent, gate=gate, **settings)


def _strategy(args: argparse.Namespace, data: Labelled) -> Any:
    from learnkit.domains._tables.searching import for_rules
    from learnkit.engine.registry import resolve

    given = {name: value for name in ("simplicity", "noise", "limit") if (value := getattr(args, name)) is not None}
    if ".py" not in args.strategy:
        return for_rules(lk.strategy(args.strategy, **given), data.positive)
    if given:
        raise LearnkitError(f"--{min(given)} is for a named strategy. Set it in {args.strategy}.")
    return for_rules(resolve(userfile.load(args.strategy, "strategy")), data.positive)


def _incumbent(path: Path, space: Rules) -> DecisionList:
    from learnkit.formats.text import read_text

    text = read_text(path, limit=_LARGEST_RULES)
    if text.lstrip().startswith("{"):
        return lk.load(path, space)
    try:
        return space.parse(text)
    except LearnkitError as error:
        raise LearnkitError(f"{path}: {error}") from None


def _saved_rules(path: Path) -> DecisionList:
    from learnkit.spaces.rules.space import decode_rules

    try:
        return lk.load(path, SimpleNamespace(decode=lambda data: decode_rules(data, {}, ())))
    except LearnkitError as error:
        raise LearnkitError(f"{error} Without a TABLE, --rules takes the JSON that --save wrote.") from None


def _text(concept: Concept) -> list[str]:
    result, lines = concept.result, [concept.headline, *concept.remarks]
    if result and not result.accepted:
        lines.append("To see what all the rows suggest, unconfirmed, use --confirm 0.")
    lines += [f"Note: {warning}" for warning in concept.warnings]
    unconfirmed = (
        f"These rules are unconfirmed: they have not passed the gate.\n\n{textwrap.indent(str(concept.rules), '    ')}"
    )
    return [str(result) if result else unconfirmed, "\n".join(lines)]


def _tree(rules: DecisionList) -> str:
    from learnkit.spaces.rules.tree import draw_tree

    try:
        return draw_tree(rules)
    except LearnkitError as error:
        return str(error)


def _save(path: Path, concept: Concept) -> None:
    kept = concept.result is not None and not concept.result.accepted
    if kept and path.exists():
        print(f"No rules were accepted, so {path} was left as it is.", file=sys.stderr)
        return
    if path.suffix.lower() == ".txt":
        path.write_text(f"{concept.rules}\n", encoding="utf-8")
    else:
        lk.save(path, concept.space, concept.rules)
    print(f"Saved the {'incumbent' if kept else 'rules'} to {path}.", file=sys.stderr)


def _predict(args: argparse.Namespace, rules: DecisionList, table: Table) -> tuple[dict[str, Any], str]:
    """The predictions as JSON values and as text."""
    from learnkit.domains._tables.labelled import agreement, unlabelled
    from learnkit.formats.tables import write_table
    from learnkit.report.text import table as lined_up

    predictions = [rules.predict(x) for x in unlabelled(table, rules, args.exact_case)]
    found: dict[str, Any] = {"predictions": predictions}
    if args.output:
        column = "prediction"
        while column in table.columns:
            column = f"new {column}"
        write_table(args.output, (row | {column: label} for row, label in zip(table.rows(), predictions, strict=True)))
        lines = [f"Wrote {len(table):,} predictions to {args.output}."]
    else:
        rows = [[str(line), str(label)] for line, label in zip(table.lines, predictions, strict=True)]
        lines = [f"Predictions for {table.source}:", lined_up([["line", "prediction"], *rows], "><")]
    if args.target and (right := agreement(table, args.target, predictions, args.positive, args.exact_case)):
        found["accuracy"] = sum(right) / len(right)
        lines.append(f"Right on {sum(right):,} of its {len(right):,} labelled rows.")
    return found, "\n".join([*lines, *(f"Note: {note}" for note in table.notes)])

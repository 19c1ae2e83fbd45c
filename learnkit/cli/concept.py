"""learnkit concept: learn readable rules from a table of labelled examples, and apply them."""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import learnkit as lk
from learnkit.checks import check_number
from learnkit.cli import dialect, exporting, options, userfile
from learnkit.errors import LearnkitError
from learnkit.files import refuse_overwriting
from learnkit.phrases import counted, listing, printable

if TYPE_CHECKING:
    from learnkit.domains.tables.concept import Concept
    from learnkit.domains.tables.labelled import LabelledExamples
    from learnkit.formats.tables import Table
    from learnkit.spaces.rules import DecisionList


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("table", nargs="?", type=Path, metavar="TABLE", help="CSV, TSV, xlsx or ARFF; leave out to apply saved --rules")
    add("--target", metavar="COLUMN", help="the column of labels")
    add("--subdomain", metavar="COLUMN", help="the rules must win in each group of rows that this column names")
    add("--rules", type=Path, metavar="FILE", help="written or saved rules: the incumbent, and where learning starts")
    add("--save", type=options.output_path, metavar="FILE", help="write the rules as JSON, or as text if FILE is .txt")
    exporting.add_flag(parser)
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
    add("--noise", type=float, metavar="SHARE", help="the strategies of one concept: the share of wrong labels to bear")
    add("--limit", type=int, help="version-space, breadth-first: the most hypotheses in S or G (default 2000)")
    add(
        "--confirm",
        type=float,
        metavar="SHARE",
        help="the share of rows kept for the gate (default 0.25, or 0.5 with --subdomain); 0 turns it off",
    )
    dialect.add_flags(parser)
    options.add_run_flags(parser)
    options.add_gate_flags(parser)
    options.add_output_flags(parser)


def run(args: argparse.Namespace) -> int:
    from learnkit.domains.tables.exporting import saved_rules_source
    from learnkit.domains.tables.saved import read_rules
    from learnkit.formats.tables import read_table

    _check_flags(args)
    unlabelled = read_table(args.predict, **dialect.keywords(args)) if args.predict else None
    if args.table is None:
        rules, found, blocks = read_rules(args.rules, None), {}, []
        if args.export:
            source = saved_rules_source(rules, exporting.language_of(args.export), args.exact_case)
            exporting.write_source(args.export, source)
    else:
        concept = _learn(args, read_table(args.table, **dialect.keywords(args)))
        rules, found, blocks = concept.rules, concept.to_dict(), [str(concept)]
        if args.save:
            _save(args.save, concept)
        exporting.write(args.export, concept.space, rules, accepted=not concept.refused)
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
    finally:  # A fault in the second table must not hide what was learned from the first.
        if not args.json and blocks:
            print(*map(printable, "\n\n".join(blocks).split("\n")), sep="\n")
    if args.json:
        print(json.dumps(found, allow_nan=False))
    return 0


def _check_flags(args: argparse.Namespace) -> None:
    if args.table is None and not (args.rules and (args.predict or args.tree or args.export)):
        raise LearnkitError(
            "Give a TABLE and its --target to learn rules, or --rules FILE --predict TABLE to apply some."
        )
    if args.table is None and (args.save or args.report):
        raise LearnkitError("--save and --report need a TABLE to learn from.")
    if args.output and not args.predict:
        raise LearnkitError("--output holds predictions. Add --predict TABLE, or use --save for the rules.")
    if args.output and args.output.suffix.lower() in (".xlsx", ".xls", ".arff", ".tsv"):
        raise LearnkitError(f"--output writes CSV. Name it {args.output.with_suffix('.csv')}.")
    inputs = [args.table, args.predict, args.journal]
    inputs += [userfile.path_of(args.strategy)] if ".py" in args.strategy else []
    refuse_overwriting([args.save, args.export, args.output, args.report], inputs)
    refuse_overwriting([args.export, args.output, args.report], [args.rules])  # Only --save may update the rules.
    if args.confirm is not None:
        check_number("--confirm", args.confirm, least=0, below=1)
    if args.confirm == 0 and options.given(args, "risk", "delta", "tolerance"):
        raise LearnkitError("--confirm 0 turns the gate off, so leave out --risk, --delta and --tolerance.")


def _learn(args: argparse.Namespace, table: Table) -> Concept:
    from learnkit.domains.tables.concept import learn_concept
    from learnkit.domains.tables.labelled import labelled
    from learnkit.domains.tables.saved import read_rules

    if args.target is None:
        raise LearnkitError(f"Name the column of labels with --target. {table.source} has: {listing(table.names, 40)}.")
    flags = {name: getattr(args, name) for name in ("subdomain", "positive", "nominal", "ignore", "exact_case")}
    data = labelled(table, args.target, **flags)
    usual_share = 0.5 if args.subdomain else 0.25
    share = usual_share if args.confirm is None else args.confirm
    gate = options.gate_from(args, holdout=share) if share else None
    incumbent = read_rules(args.rules, data.space) if args.rules else None
    with options.quiet_stdout(), options.run_settings(args) as settings:
        return learn_concept(data, _strategy(args, data), incumbent=incumbent, gate=gate, **settings)


def _strategy(args: argparse.Namespace, data: LabelledExamples) -> Any:
    from learnkit.domains.tables.searching import for_rules
    from learnkit.engine.search.registry import resolve

    given = options.given(args, "simplicity", "noise", "limit")
    if ".py" not in args.strategy:
        return for_rules(lk.strategy(args.strategy, **given), data.positive)
    if given:
        raise LearnkitError(f"--{min(given)} is for a named strategy. Set it in {args.strategy}.")
    return for_rules(resolve(userfile.load(args.strategy, "strategy")), data.positive)


def _tree(rules: DecisionList) -> str:
    from learnkit.spaces.rules.tree import draw_tree

    try:
        return draw_tree(rules)
    except LearnkitError as error:
        return str(error)


def _save(path: Path, concept: Concept) -> None:
    from learnkit.domains.tables.saved import write_rules

    if concept.refused and path.exists():
        print(f"No rules were accepted, so {path} was left as it is.", file=sys.stderr)
        return
    write_rules(path, concept.space, concept.rules)
    print(f"Saved the {'incumbent' if concept.refused else 'rules'} to {path}.", file=sys.stderr)


def _predict(args: argparse.Namespace, rules: DecisionList, table: Table) -> tuple[dict[str, Any], str]:
    """The predictions as JSON values and as text."""
    from learnkit import display
    from learnkit.domains.tables.predicting import agreement, predict
    from learnkit.formats.tables import write_table

    # With no table to learn from, --target can only mean a column of this one.
    is_labelled = args.target and (args.table is None or table.find(args.target))
    labels = table.column(args.target) if is_labelled else None
    predictions, notes = predict(rules, table, args.exact_case)
    found: dict[str, Any] = {"predictions": predictions}
    if args.json:  # Its standard output has no place for them.
        sys.stderr.writelines(f"Note: {printable(note)}\n" for note in notes)
    if args.output:
        column = "prediction"
        while column in table.columns:
            column = f"new {column}"
        write_table(args.output, (row | {column: label} for row, label in zip(table.rows(), predictions, strict=True)))
        lines = [f"Wrote {counted(len(table), 'prediction')} to {args.output}."]
    else:
        rows = [[str(line), str(label)] for line, label in zip(table.lines, predictions, strict=True)]
        lines = [f"Predictions for {table.source}:", display.as_text(display.Table(["line", "prediction"], rows, "><"))]
    if labels and (right := agreement(labels, predictions, args.positive, args.exact_case)):
        found["accuracy"] = sum(right) / len(right)
        lines.append(f"Right on {sum(right):,} of its {counted(len(right), 'labelled row')}.")
    return found, "\n".join([*lines, *(f"Note: {note}" for note in notes)])

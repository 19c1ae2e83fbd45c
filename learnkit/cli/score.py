"""learnkit score: apply a named, written or learned rule to instance files."""

import argparse
import json
import re
import statistics
from pathlib import Path
from typing import Any

from learnkit.cli import dialect, exporting
from learnkit.display import Table, as_text
from learnkit.errors import LearnkitError
from learnkit.files import refuse_overwriting
from learnkit.phrases import printable

Scored = tuple[dict[str, Any], str]
"""The result as JSON, and as text."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser._negative_number_matcher = re.compile(r"-[^-]")  # A formula such as -work_left is no flag.
    parser.add_argument("domain", metavar="DOMAIN", choices=("jobshop", "binpacking"), help="jobshop or binpacking")
    parser.add_argument("rule", metavar="RULE", help="a name such as fdd-mwkr or best-fit, a formula, or a saved file")
    files = parser.add_argument(
        "files", metavar="FILES", nargs="+", default=[], type=Path, help="instances or folders; --export needs none"
    )
    files.required = False  # With nargs="*", argparse would refuse files that come after a flag.
    parser.add_argument(
        "--bounds", metavar="CSV", help="jobshop: best known makespans, in columns name and upper_bound"
    )
    parser.add_argument(
        "--delay",
        type=float,
        help="jobshop: how long a machine may wait, from 0 to 1 (default 0, or a saved rule's own)",
    )
    dialect.add_flags(parser)
    exporting.add_flag(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object and nothing else")


def run(args: argparse.Namespace) -> int:
    if not args.files and not args.export:
        raise LearnkitError("Give the instance FILES to score the rule on, or --export FILE to write it as code.")
    refuse_overwriting([args.export], [*args.files, args.bounds])
    space, rule = _rule(args)
    if args.files:
        data, text = _jobshop(args, rule) if args.domain == "jobshop" else _binpacking(args, rule)
        print(json.dumps(data, allow_nan=False) if args.json else text)
    exporting.write(args.export, space, rule)
    return 0


def _rule(args: argparse.Namespace) -> tuple[Any, Any]:
    """The domain's rule space, and the rule that was named."""
    if args.domain == "jobshop":
        from learnkit.domains import jobshop

        return jobshop.DispatchRules(), jobshop.rule(args.rule, args.delay)
    from learnkit.domains import binpacking

    if args.bounds is not None or args.delay is not None:
        raise LearnkitError("--bounds and --delay are for jobshop. Bin packing computes its own lower bounds.")
    return binpacking.PackingRules(), binpacking.rule(args.rule)


def _jobshop(args: argparse.Namespace, rule: Any) -> Scored:
    from learnkit.domains import jobshop
    from learnkit.domains.instances import read_all
    from learnkit.formats.jobshop import read_bounds

    shops = read_all(args.files, jobshop.read_shops)
    bounds = read_bounds(args.bounds, **dialect.keywords(args)) if args.bounds else {}
    instances, gaps, unbounded = [], [], []
    header, rows = ["instance", "size", "makespan", "best known", "gap"], []
    for shop in shops:
        made = jobshop.schedule(rule, shop)
        instances.append({"name": shop.name, "makespan": made.makespan, "starts": made.starts.tolist()})
        rows.append([shop.name, "x".join(map(str, shop.shape)), _number(made.makespan), "", ""])
        if bound := bounds.get(shop.name.casefold()):
            gaps.append(100 * (made.makespan / bound - 1))
            instances[-1] |= {"bound": bound, "gap": gaps[-1]}
            rows[-1][3:] = [_number(bound), f"{gaps[-1]:.2f}%"]
        elif args.bounds:
            unbounded.append(shop.name)
    data: dict[str, Any] = {"instances": instances}
    lines = [f"Sum of makespans: {_number(sum(each['makespan'] for each in instances))}."]
    if gaps:
        data["mean_gap"] = statistics.fmean(gaps)
        lines.append(f"Mean gap to the best known: {data['mean_gap']:.2f}% over {len(gaps)} of {len(shops)}.")
    if unbounded:
        data["without_bound"] = unbounded
        lines.append(f"{args.bounds} has no bound for: {', '.join(unbounded)}.")
    return data, "\n".join([as_text(Table(header, rows).columns(range(5 if gaps else 3))), "", *map(printable, lines)])


def _binpacking(args: argparse.Namespace, rule: Any) -> Scored:
    from learnkit.domains import binpacking
    from learnkit.domains.instances import instance_files

    instances, excesses = [], []
    header, rows = ["file", "instances", "bins", "lower bound", "excess"], []
    for file in (file for path in args.files for file in instance_files(path)):
        packings = [binpacking.pack(rule, items) for items in binpacking.read_items(file)]
        bounds = [binpacking.lower_bound(packing.items) for packing in packings]
        instances += [
            {"name": each.items.name, "bins": each.bins, "assignment": each.assignment.tolist(), "bound": bound}
            for each, bound in zip(packings, bounds, strict=True)
        ]
        bins = sum(packing.bins for packing in packings)
        excesses.append(100 * (bins / sum(bounds) - 1))
        rows.append([file.name, str(len(packings)), str(bins), str(sum(bounds)), f"{excesses[-1]:.2f}%"])
    mean = statistics.fmean(excesses)
    text = f"{as_text(Table(header, rows))}\n\nMean excess over the L2 lower bound: {mean:.2f}%."
    return {"instances": instances, "mean_excess": mean}, text


def _number(value: float) -> str:
    return f"{value:.15g}"

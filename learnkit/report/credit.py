"""Structural credit, and credit experiments, as text for a terminal."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from learnkit.credit.experiment.results import TRUTHS, Experiment, Findings, Point
from learnkit.credit.parts.records import PartCredit
from learnkit.report.text import table

_MOST_PARTS = 30
_WIDEST_NAME = 48


def part_credit_text(found: PartCredit) -> str:
    uncertain = any(found.errors.values())
    rows = [[str(part), f"{found[part]:.4g}", f"± {found.errors[part]:.2g}" if uncertain else ""] for part in found]
    title = f"Credit by {found.method}, {'exact' if found.exact else 'estimated'}; evaluations: {found.evaluations:,}"
    return f"{title}\n{_table(*_wrapped(rows))}" if rows else title


def structural_text(credit: Mapping[str, Any]) -> str:
    """From `StructuralCredit.to_dict()`, which is also what a journal keeps."""
    names, parts = list(credit["gain"]), credit["parts"]
    weighty = sorted(range(len(parts)), key=lambda row: -abs(parts[row]["credit"]))[:_MOST_PARTS]
    rest = [part for row, part in enumerate(parts) if row not in weighty]
    largest = max(map(abs, [*credit["gain"].values(), *(part["credit"] for part in parts)]))
    style = "+.4f" if 1e-3 <= largest < 1e5 else "+.2e"  # one for the whole table, so that columns line up

    def figure(value: float) -> str:
        return format(value, style) if value else "0"

    def row(label: str, values: Mapping[str, float], error: float | None = 0.0) -> list[str]:
        columns = [figure(values[name]) for name in names] if len(names) > 1 else []
        spread = figure(error).lstrip("+") if error else ""
        return [label, figure(fmean(values.values())), "?" if error is None else spread, *columns]

    header = ["part", "mean", "±", *names] if len(names) > 1 else ["part", "credit", "±"]
    rows = [row(parts[at]["part"], parts[at]["credits"], parts[at]["error"]) for at in sorted(weighty)]
    if rest:
        rows.append(row(f"({len(rest)} more)", {name: sum(part["credits"][name] for part in rest) for name in names}))
    if any(credit["base"].values()):
        rows.append(row("(with no part)", credit["base"]))
    rows.append(row("(whole gain)", credit["gain"]))
    title = textwrap.fill(f"Credit by {credit['method']}, in units of improvement. {credit['basis']}", 110)
    return f"{title}\n\n{_table(header, *_wrapped(rows))}"


def experiment_text(experiment: Experiment) -> str:
    blocks = []
    for kind in TRUTHS:
        if testbeds := {name: found for name, found in experiment.testbeds.items() if found.kind == kind}:
            blocks += _section(experiment, testbeds)
    key = "The error is sum((estimate - truth)²) / sum(truth²): 0 is exact, and giving no credit at all scores 1."
    notes = list(experiment.notes)
    if any(verdict.accepted and verdict.warnings for verdict in experiment.verdicts.values()):
        notes.append("On so few seeds, the risk of a verdict assumes roughly symmetric differences in error.")
    return "\n\n".join([*blocks, "\n".join([key, *(f"Note: {note}" for note in notes)])])


def curves_text(experiment: Experiment) -> str:
    blocks = []
    for name, found in experiment.testbeds.items():
        curves = {method: {p.spent: _error(p) for p in score.curve} for method, score in found.scores.items()}
        marks = sorted({spent for curve in curves.values() for spent in curve})
        rows = [[method, *(curve.get(spent, "") for spent in marks)] for method, curve in curves.items()]
        blocks.append(_table([f"{name}, by {found.unit}", *(f"{spent:,}" for spent in marks)], *rows))
    return "\n\n".join(blocks)


def _section(experiment: Experiment, testbeds: Mapping[str, Findings]) -> list[str]:
    first = next(iter(testbeds.values()))
    spent = f"after {experiment.episodes:,}" if first.kind == "temporal" else f"within {experiment.budget:,}"
    seeds = f"mean ± standard error of {experiment.seeds} seeds" if experiment.seeds > 1 else "one seed"
    ends = {method: [found.scores[method].curve[-1] for found in testbeds.values()] for method in first.scores}
    blocks = [
        f"{first.kind.capitalize()} credit {spent} {first.unit}, {seeds}.\nThe truth is {first.truth}.",
        _table(["error", *testbeds], *([method, *map(_error, points)] for method, points in ends.items())),
        _table(["cosine", *testbeds], *([method, *map(_cosine, points)] for method, points in ends.items())),
    ]
    if verdicts := {method: experiment.verdicts[method] for method in first.scores if method in experiment.verdicts}:
        rows = [[f"against {experiment.baselines[next(iter(verdicts))]}", "PWIN", "verdict"]]
        for method, verdict in verdicts.items():
            outcome = "Accepted." if verdict.accepted else "Not accepted."
            offer = f" It needs a tolerance of {verdict.supported_tolerance:g}." if verdict.supported_tolerance else ""
            rows.append([method, f"{verdict.pwin:.3f}", f"{outcome} {verdict.reason}{offer}"])
        blocks.append(table(rows, "<><"))
    return blocks


def _table(*rows: Sequence[str]) -> str:
    """Names in the first column, and numbers in the others."""
    return table(rows, "<" + ">" * (len(rows[0]) - 1))


def _wrapped(rows: Sequence[Sequence[str]]) -> list[list[str]]:
    """A long name takes several lines."""
    lines = []
    for name, *numbers in rows:
        first, *more = textwrap.wrap(name, _WIDEST_NAME, subsequent_indent="  ", break_on_hyphens=False) or [""]
        lines += [[first, *numbers], *([line, *[""] * len(numbers)] for line in more)]
    return lines


def _cosine(point: Point) -> str:
    return f"{point.cosine:+.3f}"


def _error(point: Point) -> str:
    if not math.isfinite(point.error):
        return "diverged"
    form = ".4f" if point.error < 10 else ".2f" if point.error < 1e4 else ".1e"
    return f"{point.error:{form}}" + ("" if point.standard_error is None else f"±{point.standard_error:{form}}")

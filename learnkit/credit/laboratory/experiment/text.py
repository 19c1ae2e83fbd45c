"""A credit experiment as text for a terminal."""

import math
from collections.abc import Callable, Mapping

from learnkit.credit.laboratory.experiment.results import TRUTHS, Findings, Point, Results, Score
from learnkit.credit.layout import number_table
from learnkit.report.text import table

_WIDEST = 120  # characters

GRADIENT_KEY = "The gradient error is that of one episode's policy gradient, over the exact gradient's squared length."


def _form(number: float) -> str:
    return ".4f" if number < 10 else ".2f" if number < 1e4 else ".1e"


def _figure(number: float | None) -> str:
    return "" if number is None else format(number, _form(number))


MEASURES: dict[str, Callable[[Score], str]] = {
    "bias²": lambda score: _figure(score.bias),
    "variance": lambda score: _figure(score.variance),
    "cosine": lambda score: f"{score.cosine:+.3f}",
    "gradient error": lambda score: _figure(score.gradient_error),
}
"""What is shown of a score besides its error. An empty text means that there is no figure."""


def experiment_text(experiment: Results) -> str:
    blocks = []
    for kind in TRUTHS:
        if testbeds := {name: found for name, found in experiment.testbeds.items() if found.kind == kind}:
            blocks += _section(experiment, testbeds)
    key = "The error is sum((estimate - truth)²) / sum(truth²): 0 is exact, and giving no credit at all scores 1."
    if any(score.gradients for found in experiment.testbeds.values() for score in found.scores.values()):
        key += f"\n{GRADIENT_KEY}"
    notes = list(experiment.notes)
    if any(verdict.accepted and verdict.warnings for verdict in experiment.verdicts.values()):
        notes.append("On so few seeds, the risk of a verdict assumes roughly symmetric differences in error.")
    return "\n\n".join([*blocks, "\n".join([key, *(f"Note: {note}" for note in notes)])])


def curves_text(experiment: Results) -> str:
    blocks = []
    for name, found in experiment.testbeds.items():
        curves = {method: {p.spent: _error(p) for p in score.curve} for method, score in found.scores.items()}
        marks = sorted({spent for curve in curves.values() for spent in curve})
        rows = [[method, *(curve.get(spent, "") for spent in marks)] for method, curve in curves.items()]
        blocks.append(number_table([f"{name}, by {found.unit}", *(f"{spent:,}" for spent in marks)], *rows))
    return "\n\n".join(blocks)


def _section(experiment: Results, testbeds: Mapping[str, Findings]) -> list[str]:
    first = next(iter(testbeds.values()))
    spent = f"after {experiment.episodes:,}" if first.kind == "temporal" else f"within {experiment.budget:,}"
    seeds = f"mean ± 95% confidence interval of {experiment.seeds} seeds" if experiment.seeds > 1 else "one seed"
    blocks = [f"{first.kind.capitalize()} credit {spent} {first.unit}, {seeds}.\nThe truth is {first.truth}."]
    for title, cell in {"error": lambda score: _error(score.curve[-1]), **MEASURES}.items():
        rows = [[method, *(cell(found.scores[method]) for found in testbeds.values())] for method in first.scores]
        if any(text for _, *cells in rows for text in cells):
            blocks += _fitted([title, *testbeds], rows)
    if verdicts := {method: experiment.verdicts[method] for method in first.scores if method in experiment.verdicts}:
        lines = [[f"against {experiment.baselines[next(iter(verdicts))]}", "PWIN", "verdict"]]
        for method, verdict in verdicts.items():
            outcome = "Accepted." if verdict.accepted else "Not accepted."
            offer = f" It needs a tolerance of {verdict.supported_tolerance:g}." if verdict.supported_tolerance else ""
            lines.append([method, f"{verdict.pwin:.3f}", f"{outcome} {verdict.reason}{offer}"])
        blocks.append(table(lines, "<><"))
    return blocks


def _fitted(header: list[str], rows: list[list[str]]) -> list[str]:
    """A table, or several with fewer columns each if it would be too wide."""
    for count in range(1, len(header)):
        size = math.ceil((len(header) - 1) / count)
        starts = range(1, len(header), size)
        tables = [number_table(*([row[0], *row[at : at + size]] for row in (header, *rows))) for at in starts]
        if max(len(line) for each in tables for line in each.splitlines()) <= _WIDEST:
            break
    return tables


def _error(point: Point) -> str:
    if not math.isfinite(point.error):
        return "diverged"
    form = _form(point.error)
    return f"{point.error:{form}}" + (f"±{point.interval[1] - point.error:{form}}" if point.interval else "")

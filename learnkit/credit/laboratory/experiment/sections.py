"""The parts of a credit experiment's page."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from learnkit.credit.laboratory.experiment.results import Findings, Point, Score
from learnkit.display import Blocks, Cell, Chart, Charts, PageOnly, Paragraph, Section, Series, Table, Units
from learnkit.evaluation import Verdict
from learnkit.report.verdicts import tone, verdict_table

_ERROR_KEY = "The error is sum((estimate - truth)²) / sum(truth²): 0 is exact, and giving no credit at all scores 1."
_LEAST_ERROR = 1e-6
_MOST_BARS = 100

# Each has a title, a sentence on how to read it, and its figure for a score.
_MEASURES: list[tuple[str, str, Callable[[Score], float | None]]] = [
    ("Bias²", "It is the part of the error that the seeds have in common.", lambda score: score.bias),
    ("Variance", "It is the rest of the error.", lambda score: score.variance),
    ("Cosine", "It compares estimate and truth without their scale, and 1 is best.", lambda score: score.cosine),
    (
        "Gradient error",
        "It is the error of one episode's policy gradient, over the exact gradient's squared length.",
        lambda score: score.gradient_error,
    ),
]


def verdicts_section(verdicts: Mapping[str, Verdict], baselines: Mapping[str, str]) -> Section:
    """A row for each method, and on a page its intervals on each testbed."""
    rows, details = [], []
    for method, verdict in verdicts.items():
        outcome = Cell("accepted" if verdict.accepted else "not accepted", tone=tone(verdict))
        rows.append([method, baselines[method], outcome, verdict.reason])
        details.append(Section(method, verdict_table(verdict, Units("difference")), folded=True, badge=outcome))
    return Section(
        "Verdicts",
        [Table(["method", "baseline", "verdict", "reason"], rows, "<<<<"), PageOnly(details)],
        lead="A method is accepted if its error is surely lower than the baseline's on every testbed.",
    )


def errors_section(testbeds: Mapping[str, Findings], spent: int, seeds: int) -> Section:
    """The scores on some testbeds of one kind, after so many episodes or evaluations."""
    first = next(iter(testbeds.values()))
    blocks: list[Blocks] = [_table(testbeds, lambda score: score.curve[-1], _error), Paragraph(_ERROR_KEY, small=True)]
    for title, lead, measure in _MEASURES:
        if any(measure(score) is not None for found in testbeds.values() for score in found.scores.values()):
            blocks.append(Section(title, _table(testbeds, measure, _figure), lead=lead, folded=True))
    spread = f"± is a 95% confidence interval over {seeds} seeds." if seeds > 1 else "There is one seed."
    title = f"Error of {first.kind} credit after {spent:,} {first.unit}"
    return Section(title, blocks, lead=f"The truth is {first.truth}. {spread}")


def curve_table(testbed: str, found: Findings) -> Table:
    """Each method's error as it sees more."""
    curves = {method: {point.spent: _error(point) for point in score.curve} for method, score in found.scores.items()}
    stops = sorted({spent for curve in curves.values() for spent in curve})
    rows = [[method, *(curve.get(spent, "") for spent in stops)] for method, curve in curves.items()]
    return Table([f"{testbed}, by {found.unit}", *(f"{spent:,}" for spent in stops)], rows)


def examples_section(testbeds: Mapping[str, Findings]) -> PageOnly:
    """Each method's credit over the true credit, for some testbeds of one kind."""
    is_temporal = next(iter(testbeds.values())).kind == "temporal"
    title, each = ("Credit over time", "decision of one episode") if is_temporal else ("Credit by part", "part")
    folds = [Section(name, _example(found), folded=place > 0) for place, (name, found) in enumerate(testbeds.items())]
    lead = f"The credit that each method gives to each {each}, in colour, over the true credit in grey."
    return PageOnly(Section(title, folds, lead=lead))


def _example(found: Findings) -> Iterator[Blocks]:
    """The methods share a scale that is set by the truth, so that one wild estimate does not flatten the rest."""
    truth = found.example[:_MOST_BARS]
    reach = 1.5 * max(map(abs, truth), default=0)
    yield Charts(
        Chart(
            title=method,
            across="step" if found.kind == "temporal" else "part",
            up="credit",
            series=[
                Series("truth", enumerate(truth), "bars", "faint"),
                Series(method, enumerate(score.example[:_MOST_BARS]), "bars"),
            ],
            y_range=(-reach, reach) if reach else None,
        )
        for method, score in found.scores.items()
    )
    named = [f"{place}: {label}" for place, label in enumerate(found.labels[:_MOST_BARS]) if label != str(place)]
    yield Paragraph("; ".join(named), small=True)


def _table(testbeds: Mapping[str, Findings], measure: Callable[[Score], Any], cell: Callable[[Any], Any]) -> Table:
    methods = next(iter(testbeds.values())).scores
    rows = [[method, *(cell(measure(found.scores[method])) for found in testbeds.values())] for method in methods]
    return Table(["method", *testbeds], rows)


def _error(point: Point) -> Cell:
    if not math.isfinite(point.error):
        return Cell("diverged", shade=-1)
    margin = f"±{_figure(point.interval[1] - point.error)}" if point.interval else ""
    return Cell(_figure(point.error) + margin, shade=-math.log10(max(point.error, _LEAST_ERROR)) / 2)


def _figure(number: float | None) -> str:
    if number is None:
        return ""
    return f"{number:.4f}" if number < 10 else f"{number:.2f}" if number < 1e4 else f"{number:.1e}"

"""What an experiment found, as figures, as tidy data and as a page."""

import math
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import attrs

from learnkit.credit.laboratory import figures
from learnkit.credit.laboratory.experiment import charts, sections
from learnkit.credit.laboratory.experiment.results import Findings, Point, Score
from learnkit.display import Charts, Displayed, Items, Page, Section, as_text
from learnkit.evaluation import Verdict
from learnkit.phrases import enumeration
from learnkit.values import finite_or_none


@attrs.frozen(kw_only=True)
class Experiment(Displayed):
    """Methods scored against the truth.

    Attributes:
        testbeds: the findings on each, with a score and a learning curve for every method.
        verdicts: each method against its baseline, with testbeds as subdomains and seeds as cases.
        baselines: the method that each of those faced.
        swept: the values of each setting that was swept.
        notes: what was left out, and why.
    """

    episodes: int
    budget: int
    seeds: int
    testbeds: Mapping[str, Findings] = attrs.field(repr=False)
    verdicts: Mapping[str, Verdict] = attrs.field(repr=False)
    baselines: Mapping[str, str] = attrs.field(repr=False)
    notes: tuple[str, ...]
    swept: Mapping[str, tuple[Any, ...]] = attrs.field(factory=dict, repr=False)

    @property
    def errors(self) -> dict[str, dict[str, float]]:
        """The mean final error, by testbed and then by method."""
        return self._by_cell(lambda score: score.error)

    def rows(self) -> list[dict[str, Any]]:
        """Tidy data: a row for each testbed, method, seed and point of the learning curve, with the settings."""
        return [
            {"testbed": testbed, "method": method, "seed": seed, "unit": found.unit, "spent": point.spent}
            | {"error": error, "cosine": cosine}
            | (_final_columns(score, seed) if point is score.curve[-1] else {})
            | {f"testbed_{setting}": value for setting, value in found.settings.items()}
            | {f"method_{setting}": value for setting, value in score.settings.items()}
            for testbed, found in self.testbeds.items()
            for method, score in found.scores.items()
            for point in score.curve
            for seed, (error, cosine) in enumerate(zip(point.errors, point.cosines, strict=True))
        ]

    def to_dict(self) -> dict[str, Any]:
        """The experiment as JSON values. The error of a method that diverged is null."""
        return {
            "errors": self._by_cell(lambda score: finite_or_none(score.error)),
            "standard_errors": self._by_cell(lambda score: score.standard_error),
            "intervals": self._by_cell(lambda score: score.interval),
            "biases": self._by_cell(lambda score: score.bias),
            "variances": self._by_cell(lambda score: score.variance),
            "gradient_errors": self._by_cell(lambda score: finite_or_none(score.gradient_error)),
            "gradient_biases": self._by_cell(lambda score: finite_or_none(score.gradient_bias)),
            "gradient_variances": self._by_cell(lambda score: finite_or_none(score.gradient_variance)),
            "cosines": self._by_cell(lambda score: score.cosine),
            "curves": self._by_cell(lambda score: [_point_dict(point) for point in score.curve]),
            "truths": {name: found.truth for name, found in self.testbeds.items()},
            "verdicts": {
                method: {"baseline": self.baselines[method]} | verdict.to_dict()
                for method, verdict in self.verdicts.items()
            },
            "episodes": self.episodes,
            "budget": self.budget,
            "seeds": self.seeds,
            "notes": list(self.notes),
        }

    def curves(self) -> str:
        """The learning curves, as a table for each testbed."""
        return as_text(sections.curve_table(name, found) for name, found in self.testbeds.items())

    def save_figures(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write the learning curves and any sweeps as SVG files, and give their paths."""
        curves = [charts.curve_chart(name, found) for name, found in self.testbeds.items()]
        return figures.save([*curves, *charts.score_sweeps(self.testbeds, self.swept)], folder)

    def to_page(self) -> Page:
        """The errors, the verdicts and the charts."""
        kinds: dict[str, dict[str, Findings]] = {}
        for name, found in self.testbeds.items():
            kinds.setdefault(found.kind, {})[name] = found
        spent = {"temporal": self.episodes, "structural": self.budget}
        curves = [Charts(charts.curve_chart(*pair) for pair in testbeds.items()) for testbeds in kinds.values()]
        sweeps = Charts(charts.score_sweeps(self.testbeds, self.swept))
        accepted = [method for method, verdict in self.verdicts.items() if verdict.accepted]
        outcome = f"Accepted: {enumeration(accepted)} passed the gate." if accepted else "No method is accepted."
        return Page(
            kind="Credit experiment",
            headline=" ".join([outcome, *filter(None, map(_closest, kinds.values()))]),
            tone="good" if accepted else "unsure",
            blocks=[
                [sections.errors_section(testbeds, spent[kind], self.seeds) for kind, testbeds in kinds.items()],
                sections.verdicts_section(self.verdicts, self.baselines),
                Section("Sweeps", sweeps, lead="The final scores against each swept setting; lower is better."),
                Section("Learning curves", curves, lead="The error as each method sees more, with 95% intervals."),
                map(sections.examples_section, kinds.values()),
                Items(self.notes, "Note: "),
            ],
        )

    def _by_cell(self, read: Callable[[Score], Any]) -> dict[str, dict[str, Any]]:
        return {
            testbed: {method: read(score) for method, score in found.scores.items()}
            for testbed, found in self.testbeds.items()
        }


def _closest(testbeds: Mapping[str, Findings]) -> str:
    """A sentence that names the methods whose largest error is least, on some testbeds of one kind."""
    first = next(iter(testbeds.values()))
    worst = {method: max(found.scores[method].error for found in testbeds.values()) for method in first.scores}
    least = min(worst.values())
    if len(worst) < 2 or not math.isfinite(least):
        return ""
    best = [method for method, error in worst.items() if math.isclose(error, least, abs_tol=1e-9)]
    return f"Closest to the true {first.kind} credit: {enumeration(best)}, with errors up to {least:.3g}."


def _final_columns(score: Score, seed: int) -> dict[str, float | None]:
    """Bias and variance belong to all the seeds together; the gradient's are the seed's own."""
    columns = {"bias": score.bias, "variance": score.variance}
    if score.gradients:
        columns["gradient_bias"], columns["gradient_variance"] = score.gradients[seed]
    return columns


def _point_dict(point: Point) -> dict[str, Any]:
    errors = {"error": finite_or_none(point.error), "standard_error": point.standard_error, "interval": point.interval}
    return {"spent": point.spent} | errors

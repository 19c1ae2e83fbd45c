"""What an experiment found."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import attrs
import numpy as np
from scipy import special

from learnkit.evaluation import Verdict
from learnkit.evaluation.statistics import standard_error

TRUTHS = {
    "temporal": "each decision's advantage: the expected return with it, less the expected return before it",
    "structural": "each part's exact Shapley value",
}


def mean_and_interval(numbers: Sequence[float] | np.ndarray) -> tuple[float, tuple[float, float] | None]:
    """The mean over seeds, and its 95% confidence interval by Student's t; None for one seed or an infinite mean."""
    mean = float(np.mean(numbers))
    if len(numbers) < 2 or not math.isfinite(mean):
        return mean, None
    reach = float(special.stdtrit(len(numbers) - 1, 0.975) * standard_error(np.array(numbers)))
    return mean, (mean - reach, mean + reach)


@attrs.frozen(kw_only=True)
class Point:
    """A method after it has spent so many episodes or evaluations: its error and cosine for each seed.

    The error is sum((estimate - truth)²) / sum(truth²). It is infinite where an estimate was not a finite number.
    """

    spent: int
    errors: tuple[float, ...]
    cosines: tuple[float, ...]

    @property
    def error(self) -> float:
        return float(np.mean(self.errors))

    @property
    def standard_error(self) -> float | None:
        return standard_error(np.array(self.errors)) if len(self.errors) > 1 and math.isfinite(self.error) else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """The 95% confidence interval of the mean error."""
        return mean_and_interval(self.errors)[1]

    @property
    def cosine(self) -> float:
        return float(np.mean(self.cosines))


@attrs.frozen(kw_only=True)
class Score:
    """One method on one testbed.

    Attributes:
        curve: its error as it sees more. The properties give the last point's.
        example: its estimate for the testbed's example.
        bias_share: the share of the final error that does not average away over seeds; None for one seed.
        gradients: for each seed, the squared bias and the variance of the policy gradient from one episode, over the
            exact gradient's squared length. It is empty where there is no gradient.
    """

    curve: tuple[Point, ...]
    example: tuple[float, ...]
    settings: Mapping[str, Any]
    bias_share: float | None = None
    gradients: tuple[tuple[float, float], ...] = ()

    @property
    def bias(self) -> float | None:
        """The part of the error that is squared bias."""
        return None if self.bias_share is None or not math.isfinite(self.error) else self.error * self.bias_share

    @property
    def variance(self) -> float | None:
        """The rest of the error: the luck of the episodes learned from, and of the one that is scored."""
        return None if self.bias is None else self.error - self.bias

    @property
    def gradient_bias(self) -> float | None:
        return float(np.mean(self.gradients, axis=0)[0]) if self.gradients else None

    @property
    def gradient_variance(self) -> float | None:
        return float(np.mean(self.gradients, axis=0)[1]) if self.gradients else None

    @property
    def gradient_error(self) -> float | None:
        """The gradient's mean squared error, which is its squared bias and its variance together."""
        return float(np.mean(self.gradients, axis=0).sum()) if self.gradients else None

    @property
    def interval(self) -> tuple[float, float] | None:
        return self.curve[-1].interval

    @property
    def error(self) -> float:
        return self.curve[-1].error

    @property
    def standard_error(self) -> float | None:
        return self.curve[-1].standard_error

    @property
    def cosine(self) -> float:
        return self.curve[-1].cosine


@attrs.frozen(kw_only=True)
class Findings:
    """One testbed. `example` is the true credit of one episode's steps, or of the parts, which `labels` names."""

    kind: Literal["temporal", "structural"]
    labels: tuple[str, ...]
    example: tuple[float, ...]
    scores: Mapping[str, Score]
    settings: Mapping[str, Any]

    @property
    def truth(self) -> str:
        return TRUTHS[self.kind]

    @property
    def unit(self) -> str:
        return "episodes" if self.kind == "temporal" else "evaluations"


@attrs.frozen(kw_only=True)
class Results:
    """The figures of an `Experiment`, which its text and its page are drawn from."""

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
            "errors": self._by_cell(lambda score: _finite(score.error)),
            "standard_errors": self._by_cell(lambda score: score.standard_error),
            "intervals": self._by_cell(lambda score: score.interval),
            "biases": self._by_cell(lambda score: score.bias),
            "variances": self._by_cell(lambda score: score.variance),
            "gradient_errors": self._by_cell(lambda score: _finite(score.gradient_error)),
            "gradient_biases": self._by_cell(lambda score: _finite(score.gradient_bias)),
            "gradient_variances": self._by_cell(lambda score: _finite(score.gradient_variance)),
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

    def _by_cell(self, read: Callable[[Score], Any]) -> dict[str, dict[str, Any]]:
        return {
            testbed: {method: read(score) for method, score in found.scores.items()}
            for testbed, found in self.testbeds.items()
        }


def _finite(number: float | None) -> float | None:
    return number if number is not None and math.isfinite(number) else None


def _final_columns(score: Score, seed: int) -> dict[str, float | None]:
    """Bias and variance belong to all the seeds together; the gradient's are the seed's own."""
    gradient = (
        zip(("gradient_bias", "gradient_variance"), score.gradients[seed], strict=True) if score.gradients else ()
    )
    return {"bias": score.bias, "variance": score.variance} | dict(gradient)


def _point_dict(point: Point) -> dict[str, Any]:
    errors = {"error": _finite(point.error), "standard_error": point.standard_error, "interval": point.interval}
    return {"spent": point.spent} | errors

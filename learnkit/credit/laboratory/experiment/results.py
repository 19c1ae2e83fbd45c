"""What an experiment found on one testbed."""

import math
from collections.abc import Mapping
from typing import Any, Literal

import attrs
import numpy as np

from learnkit.credit.laboratory.figures import mean_and_interval
from learnkit.evaluation.statistics import standard_error

TRUTHS = {
    "temporal": "each decision's advantage: the expected return with it, less the expected return before it",
    "structural": "each part's exact Shapley value",
}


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

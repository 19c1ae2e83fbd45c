"""Comparing hypotheses on common cases: what that costs, and how sure it makes us."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from learnkit import Lab, Scores


def row_cost(lab: Lab) -> int:
    """The evaluations that it takes to test one hypothesis on one case of each subdomain."""
    return len(lab.subdomains) * lab.problem.repeats


def margins(lab: Lab) -> dict[str | None, float]:
    """How much worse each measure may be: the objective, under None, and then each constraint."""
    return {None: lab.gate.tolerance} | {name: limit.margin for name, limit in lab.problem.constraints.items()}


def paired_differences(scores: Scores, a: Any, b: Any) -> list[np.ndarray]:
    """For each subdomain, case by case."""
    pairs = zip(scores.improvements(a).values(), scores.improvements(b).values(), strict=True)
    return [of_a - of_b for of_a, of_b in pairs]


def standard_error(sample: np.ndarray) -> float:
    return float(sample.std(ddof=1)) / math.sqrt(len(sample))


def error_of_mean(samples: Sequence[np.ndarray]) -> float:
    """The standard error of the mean over subdomains, which weigh the same."""
    return math.hypot(*map(standard_error, samples)) / len(samples)

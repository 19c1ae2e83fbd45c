"""Generalizability bounds: how many examples a concept needs, and what error a number of examples supports.

Throughout, `error` is the ε of the literature, `risk` its δ, and `dimension` the VC dimension. Every bound assumes
that the examples are drawn independently from the distribution on which the concept will be used.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import attrs

from learnkit.checks import check_number
from learnkit.errors import LearnkitError

__all__ = [
    "OrderOfGrowth",
    "barron_order",
    "baum_haussler_examples",
    "blumer_examples",
    "ehrenfeucht_examples",
    "finite_class_examples",
    "haussler_order",
    "network_dimension",
    "sauer_labelings",
    "supported_error",
    "vc_dimension",
]

_MOST_STEPS = 1_000_000


@attrs.frozen(kw_only=True)
class OrderOfGrowth:
    """A formula whose constant is unknown. It is not a number, so that nobody takes it for a sample size."""

    formula: str
    value: float

    def __truediv__(self, other: "OrderOfGrowth") -> float:
        """The unknown constant cancels in a ratio."""
        return self.value / other.value if isinstance(other, OrderOfGrowth) else NotImplemented

    def __str__(self) -> str:
        return f"O({self.formula}): {self.value:.4g} times an unknown constant (an order of growth, not a bound)"


def finite_class_examples(size: int, error: float, risk: float = 0.05) -> int:
    """Examples that suffice for a consistent learner among `size` hypotheses: (ln size + ln(1/δ)) / ε."""
    check_number("size", size, least=1)
    check_number("error", error, above=0, below=1)
    check_number("risk", risk, above=0, below=1)
    return math.ceil((math.log(size) - math.log(risk)) / error)


def blumer_examples(dimension: float, error: float, risk: float = 0.05) -> int:
    """Examples that suffice for any consistent learner (Blumer, Ehrenfeucht, Haussler and Warmuth, 1989)."""
    check_number("dimension", dimension, least=0)
    check_number("error", error, above=0, below=1)
    check_number("risk", risk, above=0, below=1)
    return math.ceil(_blumer(dimension, error, risk))


def ehrenfeucht_examples(dimension: int, error: float, risk: float = 0.01) -> float:
    """A lower bound, never a sufficient size: with fewer examples, every learner fails on some target and distribution.

    Ehrenfeucht, Haussler, Kearns and Valiant (1989) prove it for a dimension of 2 or more, ε ≤ 1/8 and δ ≤ 1/100.
    """
    check_number("dimension", dimension, least=2)
    check_number("error", error, above=0, below=1)
    check_number("risk", risk, above=0, below=1)
    if error > 1 / 8 or risk > 1 / 100:
        raise LearnkitError(
            f"Ehrenfeucht's bound is proved for an error of at most 0.125 and a risk of at most 0.01, "
            f"not for {error} and {risk}. Lower them."
        )
    return max((1 - error) / error * math.log(1 / risk), (dimension - 1) / (32 * error))


def sauer_labelings(dimension: int, points: int) -> int:
    """The most ways in which a class can label so many points (Sauer's lemma)."""
    check_number("dimension", dimension, least=0)
    check_number("points", points, least=0)
    return sum(math.comb(int(points), chosen) for chosen in range(int(min(dimension, points)) + 1))


def baum_haussler_examples(weights: int, units: int, error: float) -> int:
    """Examples that suffice for a feedforward net of threshold units that gets all but a share ε/2 of them right."""
    check_number("weights", weights, least=1)
    check_number("units", units, least=1)
    check_number("error", error, above=0, below=1)
    if error > 1 / 8:
        raise LearnkitError(
            f"Baum and Haussler's bound is proved for an error of at most 0.125, not {error}. Lower it."
        )
    return math.ceil(32 * weights / error * math.log(32 * units / error))


def network_dimension(weights: int, units: int) -> float:
    """An upper bound on the VC dimension of a feedforward net of threshold units: 2 W log2(e N)."""
    check_number("weights", weights, least=1)
    check_number("units", units, least=1)
    return 2 * weights * math.log2(math.e * units)


def haussler_order(weights: int, layers: int, error: float, risk: float = 0.05, slope: float = 1.0) -> OrderOfGrowth:
    """How the examples needed by a net of sigmoid units grow: linearly in its weights and in its hidden layers."""
    check_number("weights", weights, least=1)
    check_number("layers", layers, least=1)
    check_number("slope", slope, least=0)
    check_number("error", error, above=0, below=1)
    check_number("risk", risk, above=0, below=1)
    value = (weights * (layers * math.log1p(slope) - math.log(error)) - math.log(risk)) / error**2
    return OrderOfGrowth(formula="(W (L ln(1 + slope) + ln(1/ε)) + ln(1/δ)) / ε²", value=value)


def barron_order(units: int, inputs: int, examples: int) -> OrderOfGrowth:
    """How the mean squared error of one hidden layer of sigmoid units grows: approximation plus estimation."""
    check_number("units", units, least=1)
    check_number("inputs", inputs, least=1)
    check_number("examples", examples, least=1)
    return OrderOfGrowth(
        formula="1/n + (n d / N) ln N", value=1 / units + units * inputs / examples * math.log(examples)
    )


def supported_error(
    examples: int, *, size: int | None = None, dimension: float | None = None, risk: float = 0.05
) -> float:
    """The true error that a hypothesis consistent with so many examples exceeds with a chance of at most `risk`.

    Give the `size` of its class, its VC `dimension`, or both for the tighter bound. 1 means that the examples are too
    few to promise anything. `size=1` serves a hypothesis that was fixed before the examples were seen.
    """
    check_number("examples", examples, least=0)
    check_number("risk", risk, above=0, below=1)
    if size is None and dimension is None:
        raise LearnkitError("An error bound depends on the class of hypotheses. Give its size=, or its dimension=.")
    errors = [1.0]
    if size is not None:
        check_number("size", size, least=1)
        errors.append((math.log(size) - math.log(risk)) / examples if examples else 1.0)
    if dimension is not None:
        check_number("dimension", dimension, least=0)
        errors.append(_invert_blumer(examples, dimension, risk))
    return min(errors)


def vc_dimension(space: Any, instances: Iterable[Any], hypotheses: Iterable[Any] | None = None) -> int:
    """The size of the largest set of these instances that the space can label in every way, found by search.

    The space needs `covers`. Unless its `hypotheses` are listed, it also needs `most_specific` and `generalize`.
    """
    instances = list(instances)
    needed = ["covers", *(["most_specific", "generalize"] if hypotheses is None else [])]
    if missing := [name for name in needed if not hasattr(space, name)]:
        raise LearnkitError(
            f"vc_dimension needs the rule space to have {', '.join(missing)}, which {type(space).__name__} lacks. "
            "Add what is missing; with a list of hypotheses, covers is enough."
        )
    labelings: set[tuple[bool, ...]] = set()
    for count, hypothesis in enumerate(_least_generalizations(space, instances) if hypotheses is None else hypotheses):
        _check_effort((count + 1) * len(instances))
        labelings.add(tuple(bool(space.covers(hypothesis, instance)) for instance in instances))
    by_instance = zip(*sorted(labelings), strict=True)
    columns = {sum(label << row for row, label in enumerate(labels)) for labels in by_instance}
    return _largest_shattered(sorted(columns), len(labelings))


def _least_generalizations(space: Any, instances: Sequence[Any]) -> Iterable[Any]:
    """These suffice: if any hypothesis covers just one part of a set, a least generalization of that part does."""
    waiting = list(space.most_specific())
    seen = set(waiting)
    while waiting:
        yield (hypothesis := waiting.pop())
        for instance in instances:
            if not space.covers(hypothesis, instance):
                fresh = [wider for wider in space.generalize(hypothesis, instance) if wider not in seen]
                seen.update(fresh)
                waiting.extend(fresh)


def _largest_shattered(columns: list[int], labelings: int) -> int:
    """A column is the bit set of labelings that cover one instance. A shattered set cuts them into non-empty cells."""
    best = steps = 0
    waiting = [(0, [(1 << labelings) - 1], columns)]
    while waiting:
        depth, cells, candidates = waiting.pop()
        best = max(best, depth)
        halvings = int(math.log2(min(cell.bit_count() for cell in cells) or 1))  # that the smallest cell can bear
        if depth + min(len(candidates), halvings) <= best:
            continue
        steps += len(candidates)
        _check_effort(steps)
        cutting = [column for column in candidates if all(cell & column not in (0, cell) for cell in cells)]
        for index, column in enumerate(cutting):
            halves = [half for cell in cells for half in (cell & column, cell & ~column)]
            waiting.append((depth + 1, halves, cutting[:index]))
    return best


def _blumer(dimension: float, error: float, risk: float) -> float:
    return max(4 / error * math.log2(2 / risk), 8 * dimension / error * math.log2(13 / error))


def _invert_blumer(examples: int, dimension: float, risk: float) -> float:
    low, high = 0.0, 1.0
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (low, middle) if _blumer(dimension, middle, risk) <= examples else (middle, high)
    return high


def _check_effort(steps: int) -> None:
    if steps > _MOST_STEPS:
        raise LearnkitError(
            f"This space is too large to find its VC dimension by search (over {_MOST_STEPS:,} steps). "
            "Give fewer instances for a lower bound; log2 of the number of hypotheses is an upper bound."
        )

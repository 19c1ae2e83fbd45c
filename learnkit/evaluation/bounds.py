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
    """The value of a formula whose constant is unknown.

    It is not a number, so that nobody takes it for a sample size. Dividing one by another gives a plain ratio.

    Attributes:
        formula: the formula, as text.
        value: what it comes to with a constant of 1.
    """

    formula: str
    value: float

    def __truediv__(self, other: "OrderOfGrowth") -> float:
        """The unknown constant cancels in a ratio."""
        return self.value / other.value if isinstance(other, OrderOfGrowth) else NotImplemented

    def __str__(self) -> str:
        return f"O({self.formula}): {self.value:.4g} times an unknown constant (an order of growth, not a bound)"


def finite_class_examples(size: int, error: float, risk: float = 0.05) -> int:
    """Return how many examples suffice for a consistent learner: Occam's bound, (ln size + ln(1/δ)) / ε.

    Args:
        size: the number of hypotheses.
        error: ε, the true error to stay within.
        risk: δ, the chance that the promise fails.
    """
    _check_sizes(size=size)
    _check_probabilities(error=error, risk=risk)
    return math.ceil((math.log(size) - math.log(risk)) / error)


def blumer_examples(dimension: float, error: float, risk: float = 0.05) -> int:
    """Return how many examples suffice for any consistent learner: max((4/ε) log2(2/δ), (8d/ε) log2(13/ε)).

    The bound is that of Blumer, Ehrenfeucht, Haussler and Warmuth (1989).

    Args:
        dimension: d, the VC dimension of the hypotheses.
        error: ε, the true error to stay within.
        risk: δ, the chance that the promise fails.
    """
    check_number("dimension", dimension, least=0)
    _check_probabilities(error=error, risk=risk)
    return math.ceil(_blumer(dimension, error, risk))


def ehrenfeucht_examples(dimension: int, error: float, risk: float = 0.01) -> float:
    """Return how many examples are necessary: max(((1-ε)/ε) ln(1/δ), (d-1)/(32ε)).

    With fewer, every learner fails on some target and distribution (Ehrenfeucht, Haussler, Kearns and Valiant, 1989).
    It is a lower bound, never a sufficient size.

    Args:
        dimension: d, the VC dimension of the hypotheses, 2 or more.
        error: ε, the true error to stay within, at most 1/8.
        risk: δ, the chance that the learner misses it, at most 1/100.
    """
    check_number("dimension", dimension, least=2)
    _check_probabilities(error=error, risk=risk)
    if error > 1 / 8 or risk > 1 / 100:
        raise LearnkitError(
            f"Ehrenfeucht's bound is proved for an error of at most 0.125 and a risk of at most 0.01, "
            f"not for {error} and {risk}. Lower them."
        )
    return max((1 - error) / error * math.log(1 / risk), (dimension - 1) / (32 * error))


def sauer_labelings(dimension: int, points: int) -> int:
    """Return the most ways in which a class of a VC `dimension` can label so many `points` (Sauer's lemma)."""
    check_number("dimension", dimension, least=0)
    check_number("points", points, least=0)
    return sum(math.comb(int(points), chosen) for chosen in range(int(min(dimension, points)) + 1))


def baum_haussler_examples(weights: int, units: int, error: float) -> int:
    """Return how many examples suffice for a feedforward net of threshold units: (32 W/ε) ln(32 N/ε).

    The net must get all but a share ε/2 of them right (Baum and Haussler, "What size net gives valid generalization?").

    Args:
        weights: W, the number of its weights.
        units: N, the number of its units.
        error: ε, the true error to stay within, at most 1/8.
    """
    _check_sizes(weights=weights, units=units)
    _check_probabilities(error=error)
    if error > 1 / 8:
        raise LearnkitError(
            f"Baum and Haussler's bound is proved for an error of at most 0.125, not {error}. Lower it."
        )
    return math.ceil(32 * weights / error * math.log(32 * units / error))


def network_dimension(weights: int, units: int) -> float:
    """Return Baum and Haussler's upper bound, 2 W log2(e N), on the VC dimension of a net of threshold units.

    Args:
        weights: W, the number of its weights.
        units: N, the number of its units.
    """
    _check_sizes(weights=weights, units=units)
    return 2 * weights * math.log2(math.e * units)


def haussler_order(weights: int, layers: int, error: float, risk: float = 0.05, slope: float = 1.0) -> OrderOfGrowth:
    """Return how the examples needed by a net of sigmoid units grow, after Haussler.

    Wah's article gives the result in words, and the formula is our rendering of them.

    Args:
        weights: W, the number of its weights.
        layers: L, the number of its hidden layers.
        error: ε, the true error to stay within.
        risk: δ, the chance that the promise fails.
        slope: the sigmoid's greatest slope.
    """
    _check_sizes(weights=weights, layers=layers)
    check_number("slope", slope, least=0)
    _check_probabilities(error=error, risk=risk)
    value = (weights * (layers * math.log1p(slope) - math.log(error)) - math.log(risk)) / error**2
    return OrderOfGrowth(formula="(W (L ln(1 + slope) + ln(1/ε)) + ln(1/δ)) / ε²", value=value)


def barron_order(units: int, inputs: int, examples: int) -> OrderOfGrowth:
    """Return how the mean squared error of one hidden layer of sigmoid units grows, after Barron.

    It is the error of approximation, 1/n, plus that of estimation, (n d / N) ln N.

    Args:
        units: n, the number of hidden units.
        inputs: d, the number of inputs.
        examples: N, the number of examples.
    """
    _check_sizes(units=units, inputs=inputs, examples=examples)
    return OrderOfGrowth(
        formula="1/n + (n d / N) ln N", value=1 / units + units * inputs / examples * math.log(examples)
    )


def supported_error(
    examples: int, *, size: int | None = None, dimension: float | None = None, risk: float = 0.05
) -> float:
    """Return a bound on the true error of a hypothesis that makes no mistake on its examples.

    It inverts `finite_class_examples` or `blumer_examples`, and takes the tighter if it is given both.

    Args:
        examples: their number.
        size: the number of hypotheses in its class; 1 if it was fixed before the examples were seen.
        dimension: the VC dimension of its class.
        risk: the chance that the true error exceeds the bound.

    Returns:
        The bound. 1 means that the examples are too few to promise anything.
    """
    check_number("examples", examples, least=0)
    _check_probabilities(risk=risk)
    if size is None and dimension is None:
        raise LearnkitError("An error bound depends on the class of hypotheses. Give its size=, or its dimension=.")
    errors = [1.0]
    if size is not None:
        _check_sizes(size=size)
        errors.append((math.log(size) - math.log(risk)) / examples if examples else 1.0)
    if dimension is not None:
        check_number("dimension", dimension, least=0)
        errors.append(_invert_blumer(examples, dimension, risk))
    return min(errors)


def vc_dimension(space: Any, instances: Iterable[Any], hypotheses: Iterable[Any] | None = None) -> int:
    """Return the size of the largest set of instances that a space can label in every way, by branch and bound.

    The search is exponential, and raises a `LearnkitError` after a million steps.

    Args:
        space: anything with `covers`. Unless `hypotheses` are given, it also needs `most_specific` and `generalize`.
        instances: the examples, without labels, from which sets are chosen.
        hypotheses: all those of the space.
    """
    instances = list(instances)
    needed = ["covers", *(["most_specific", "generalize"] if hypotheses is None else [])]
    if missing := [name for name in needed if not hasattr(space, name)]:
        raise LearnkitError(
            f"vc_dimension needs the rule space to have {', '.join(missing)}, which {type(space).__name__} lacks. "
            "Add what is missing; with a list of hypotheses, covers is enough."
        )
    labelings: set[tuple[bool, ...]] = set()
    if hypotheses is None:
        hypotheses = _least_generalizations(space, instances)
    for count, hypothesis in enumerate(hypotheses):
        _check_effort((count + 1) * len(instances))
        labelings.add(tuple(bool(space.covers(hypothesis, instance)) for instance in instances))
    by_instance = zip(*sorted(labelings), strict=True)
    columns = {sum(label << row for row, label in enumerate(labels)) for labels in by_instance}
    return _largest_shattered(sorted(columns), len(labelings))


def _least_generalizations(space: Any, instances: Sequence[Any]) -> Iterable[Any]:
    """Yield the least generalizations of every set of instances.

    These suffice: if any hypothesis covers just one part of a set, a least generalization of that part does.
    """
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
    """Return the size of the largest shattered set of instances.

    A column is the bit set of the labelings that cover one instance. A set is shattered if its columns cut the
    labelings into cells of which none is empty.
    """
    best = steps = 0
    waiting = [(0, [(1 << labelings) - 1], columns)]
    while waiting:
        depth, cells, candidates = waiting.pop()
        best = max(best, depth)
        # Each further instance must split every cell, so the smallest cell bounds how many more there can be.
        halvings = int(math.log2(min(cell.bit_count() for cell in cells) or 1))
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
    """Return the least error that so many examples support, by bisection."""
    low, high = 0.0, 1.0
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (low, middle) if _blumer(dimension, middle, risk) <= examples else (middle, high)
    return high


def _check_probabilities(**values: float) -> None:
    for name, value in values.items():
        check_number(name, value, above=0, below=1)


def _check_sizes(**values: float) -> None:
    for name, value in values.items():
        check_number(name, value, least=1)


def _check_effort(steps: int) -> None:
    if steps > _MOST_STEPS:
        raise LearnkitError(
            f"This space is too large to find its VC dimension by search (over {_MOST_STEPS:,} steps). "
            "Give fewer instances for a lower bound; log2 of the number of hypotheses is an upper bound."
        )

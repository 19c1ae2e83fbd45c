import itertools
import math

import numpy as np
import pytest

from learnkit import LearnkitError
from learnkit.evaluation import bounds


class Sets:
    def covers(self, hypothesis, instance):
        return instance in hypothesis


class Intervals:
    def covers(self, hypothesis, point):
        return hypothesis[0] <= point <= hypothesis[1]

    def most_specific(self):
        return [(math.inf, -math.inf)]

    def generalize(self, hypothesis, point):
        return [(min(hypothesis[0], point), max(hypothesis[1], point))]


def test_finite_class():
    assert bounds.finite_class_examples(973, 0.1, 0.05) == 99
    assert bounds.finite_class_examples(3**10, 0.1, 0.05) == 140
    assert bounds.finite_class_examples(2**5000, 0.1, 0.05) == 34688


@pytest.mark.parametrize(
    ("error", "risk", "dimension", "upper", "lower"),
    [(0.1, 0.05, 3, 1686, None), (0.1, 0.01, 10, 5618, 41.45), (0.01, 0.01, 10, 82755, 455.91)],
)
def test_upper_and_lower_bounds(error, risk, dimension, upper, lower):
    assert bounds.blumer_examples(dimension, error, risk) == upper
    if lower is None:
        with pytest.raises(LearnkitError, match="is proved for"):
            bounds.ehrenfeucht_examples(dimension, error, risk)
    else:
        assert bounds.ehrenfeucht_examples(dimension, error, risk) == pytest.approx(lower, abs=0.005)


def test_sauer_is_met_by_intervals():
    assert [bounds.sauer_labelings(3, points) for points in (3, 4, 10)] == [8, 15, 176]
    intervals = {frozenset(range(low, high)) for low in range(11) for high in range(11)}
    assert bounds.sauer_labelings(2, 10) == len(intervals) == 56


def test_networks():
    assert bounds.baum_haussler_examples(100, 10, 0.1) == 258269
    assert bounds.network_dimension(100, 10) == pytest.approx(952.92, abs=0.005)


def test_orders_of_growth_are_marked_and_are_not_numbers():
    order = bounds.barron_order(10, 5, 1000)
    assert order.value == pytest.approx(0.1 + 0.05 * math.log(1000))
    assert "order of growth" in str(order)
    with pytest.raises(TypeError):
        float(order)
    base = bounds.haussler_order(1000, 2, 0.1)
    assert bounds.haussler_order(2000, 2, 0.1) / base == pytest.approx(2, abs=0.01)
    for change in ({"layers": 3}, {"error": 0.05}, {"risk": 0.01}, {"slope": 4}):
        assert bounds.haussler_order(**{"weights": 1000, "layers": 2, "error": 0.1} | change) / base > 1


def test_supported_error_inverts_the_sample_sizes():
    assert bounds.supported_error(99, size=973) <= 0.1 < bounds.supported_error(98, size=973)
    assert bounds.supported_error(1686, dimension=3) <= 0.1 < bounds.supported_error(1685, dimension=3)
    assert bounds.supported_error(1686, size=973, dimension=3) == bounds.supported_error(1686, size=973)
    assert bounds.supported_error(4, size=973) == bounds.supported_error(0, size=9, dimension=2) == 1


def test_supported_error_holds_for_the_worst_consistent_threshold():
    samples = np.random.default_rng(0).random((2000, 50))
    worst = np.floor(samples.min(axis=1) * 100) / 100  # the target is x >= 0, the class x >= k/100
    assert np.mean(worst > bounds.supported_error(50, size=100)) <= 0.05


@pytest.mark.parametrize("seed", range(20))
def test_vc_dimension_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    family = [frozenset(np.flatnonzero(rng.random(7) < 0.5)) for _ in range(rng.integers(1, 80))]
    expected = max(
        size
        for size in range(8)
        for chosen in itertools.combinations(range(7), size)
        if len({member & frozenset(chosen) for member in family}) == 2**size
    )
    assert bounds.vc_dimension(Sets(), range(7), family) == expected


def test_vc_dimension_lists_an_ordered_space_itself():
    assert bounds.vc_dimension(Intervals(), range(12)) == 2


def test_a_large_space_is_refused():
    with pytest.raises(LearnkitError, match="too large"):
        bounds.vc_dimension(Sets(), range(1000), ({index} for index in itertools.count()))


@pytest.mark.parametrize(
    "call",
    [
        lambda: bounds.finite_class_examples(0, 0.1),
        lambda: bounds.finite_class_examples(10, 10),
        lambda: bounds.blumer_examples(3, math.nan),
        lambda: bounds.blumer_examples("3", 0.1),
        lambda: bounds.baum_haussler_examples(100, 10, 0.2),
        lambda: bounds.supported_error(10),
        lambda: bounds.vc_dimension(Sets(), range(3)),
    ],
)
def test_bad_arguments_get_a_message(call):
    with pytest.raises(LearnkitError):
        call()

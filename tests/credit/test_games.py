import itertools
import math

import numpy as np
import pytest

from learnkit import LearnkitError, credit

GATES = dict(enumerate([1.5, 1.5, 1, 1, 1, 2 / 3, 2 / 3, 2 / 3, 1, -1, 0, 0]))


def redundant(parts):
    return 6 * bool(parts & {"A", "B"}) + 4 * ("C" in parts)


def gates(parts):
    pairs = 3 * bool(parts & {0, 1}) + 2 * (len(parts & {5, 6, 7}) >= 2)
    return pairs + 3 * (parts >= {2, 3, 4}) + (8 in parts) - (9 in parts)


def network(count, seed):
    rng = np.random.default_rng(seed)
    first, second = rng.normal(size=(count, 5)), rng.normal(size=5)
    return lambda parts: 1 + np.tanh(first[sorted(parts)].sum(axis=0)) @ second


def test_redundant_parts():
    assert credit.shapley(redundant, "ABC") == pytest.approx({"A": 3, "B": 3, "C": 4})
    assert credit.leave_one_out(redundant, "ABC") == {"A": 0, "B": 0, "C": 4}
    assert list(credit.ablation_path(redundant, "ABC").items()) == [("A", 6), ("C", 4), ("B", 0)]


def test_parts_that_need_each_other():
    def together(parts):
        return 3 * (len(parts) == 3)

    assert list(credit.leave_one_out(together, "ABC").values()) == [3, 3, 3]
    assert list(credit.shapley(together, "ABC").values()) == pytest.approx([1, 1, 1])


def test_exact_values_are_the_mean_over_all_orders():
    value, expected = network(5, 0), np.zeros(5)
    for order in itertools.permutations(range(5)):
        expected[list(order)] += np.diff([value(order[:size]) for size in range(6)]) / 120
    found = credit.shapley(value, range(5))
    assert list(found.values()) == pytest.approx(expected)
    assert (found.exact, found.evaluations, set(found.errors.values())) == (True, 32, {0})


def test_gates_within_128_evaluations():
    assert credit.shapley(gates, range(12)) == pytest.approx(GATES)
    assert credit.ablation_path(gates, range(12)).evaluations == 79
    for seed in range(5):
        found = credit.shapley(gates, range(12), budget=128, seed=seed)
        assert not found.exact
        assert "estimated" in str(found)
        assert sum((found[part] - GATES[part]) ** 2 for part in GATES) / sum(x**2 for x in GATES.values()) < 0.01
        assert found[10] == found[11] == 0


@pytest.mark.parametrize("count", [0, 1, 2, 4, 5, 6, 9, 30])
def test_no_budget_is_exceeded_and_the_values_add_up(count):
    value = network(count, count)
    for budget in {count + 1, 2 * count + 1, 2 * count + 17, 2 * count + 18, 2 * count + 21, 63, 64, 201}:
        asked = []
        found = credit.shapley(lambda parts, asked=asked: asked.append(parts) or value(parts), range(count), budget)
        assert len(asked) == len(set(asked)) == found.evaluations <= budget
        assert found.exact == (len(asked) == 2**count)
        assert sum(found.values()) == pytest.approx(value(range(count)) - value([]))


def test_standard_errors_cover_the_truth():
    covered = []
    for seed in range(12):
        value = network(9, seed)
        truth, found = credit.shapley(value, range(9)), credit.shapley(value, range(9), 100, seed)
        covered += [abs(found[part] - truth[part]) / found.errors[part] for part in truth]
    assert np.mean(np.array(covered) < 2) > 0.88
    assert 0.3 < np.median(covered) < 1  # 0.67 for a normal error


def test_a_tiny_budget_admits_that_it_has_no_standard_error():
    assert set(credit.shapley(gates, range(12), 24).errors.values()) == {math.inf}


def test_a_constant_game_and_one_seed():
    assert set(credit.shapley(lambda parts: 7, range(10), 100).values()) == {0}
    value = network(10, 1)
    assert credit.shapley(value, set(range(10)), 60, 3) == credit.shapley(value, range(10), 60, 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((len, range(12), 12), "at least 13"),
        ((len, range(12), 99.5), "whole number"),
        ((len, range(40)), "Give a budget"),
        ((len, "ABA"), "'A' is listed twice"),
        ((len, [[1], [2]]), "hashable"),
        ((len, 12), "collection"),
        (({}, "AB"), "Give a function"),
        ((lambda parts: math.nan, "AB"), "finite number"),
        ((lambda parts: None, "AB"), "gave None"),
    ],
)
def test_bad_arguments_get_a_message(arguments, message):
    with pytest.raises(LearnkitError, match=message):
        credit.shapley(*arguments)

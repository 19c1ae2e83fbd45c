"""What the default search must reach within a budget, on problems whose optimum is known."""

import math
import subprocess
import sys

import numpy as np
import pytest

import learnkit as lk
from learnkit.spaces import Choice, Decisions, Integer, Parameters, Real
from tests.problems import Nominate, chance, simulated


def tuned(dimensions, incumbent, cost, budget, noise=0.0):
    """The result of the default search, where `cost` takes the parameters' values as an array."""

    def evaluate(point, case):
        return cost(np.array(list(point.values()))) * math.exp(chance(point, case).gauss(0, noise) if noise else 0)

    space = Parameters({f"x{axis}": dimension for axis, dimension in enumerate(dimensions)})
    problem = lk.Problem(space, dict.fromkeys(space.dimensions, incumbent), {"all": int}, evaluate)
    return lk.learn(problem, budget=budget)


def values(point):
    return np.array(list(point.values()))


def sphere(x):
    return 1e-6 + np.square(x - np.linspace(-3, 4, len(x))).sum()


def test_a_sphere_is_solved():
    assert sphere(values(tuned([Real(-5, 5)] * 10, 0.0, sphere, 1200).best)) < 1e-4  # The incumbent's cost is 52.


def test_a_noisy_sphere_is_nearly_solved_with_the_whole_budget():
    result = tuned([Real(-5, 5)] * 10, 0.0, sphere, 1000, noise=0.2)
    assert sphere(values(result.best)) < 0.5
    assert result.evaluations > 900


def test_whole_numbers_beside_reals_are_found():
    goal = np.array([1, 0, 1, 1, 0, 0.3, -2, 1.5, 3, -1])

    def ellipsoid(x):
        return 1e-6 + np.logspace(0, 4, 10) @ np.square(x - goal)

    best = tuned([Integer(0, 1)] * 5 + [Real(-5, 5)] * 5, 0, ellipsoid, 2000).best
    assert values(best) == pytest.approx(goal, abs=0.01)


def test_a_few_switches_among_many_are_found_and_the_rest_are_put_back():
    useful, harmful = [3, 20, 41], [5, 12, 19, 33, 47]

    def cost(x):
        return math.exp(0.1 * x[harmful].sum() - 0.1 * x[useful].sum())

    result = tuned([Choice([False, True])] * 60, False, cost, 400, noise=0.01)
    changed = set(np.flatnonzero(values(result.best)))
    assert changed >= set(useful) and len(changed) <= 14  # Without putting back, about 27 change.
    assert set(list(result.notes["importance"])[:3]) == {f"x{axis}" for axis in useful}


def test_results_that_differ_only_by_rounding_do_not_blind_the_model():
    def evaluate(flags, case):
        return (1 + case / 100) * math.exp(-0.2 * flags["x3"] - 0.1 * flags["x20"])

    space = Parameters({f"x{axis}": Choice([False, True]) for axis in range(30)})
    problem = lk.Problem(space, dict.fromkeys(space.dimensions, False), {"all": range(60)}, evaluate)
    assert list(np.flatnonzero(values(lk.learn(problem, budget=400).best))) == [3, 20]


def test_numbers_that_earn_nothing_are_put_back():
    result = tuned([Real(0, 1)] * 30, 0.5, lambda x: 0.1 + 2 * (x[4] - 0.9) ** 2 + (x[17] - 0.1) ** 2, 1000)
    assert list(np.flatnonzero(values(result.best) != 0.5)) == [4, 17]
    assert result.notes["importance"] == pytest.approx({"x4": 0.6, "x17": 0.4}, abs=0.05)


def test_the_greater_of_two_effects_is_named_first():
    result = tuned([Real(0, 1)] * 2, 0.0, lambda x: math.exp(-2 * x[0] - x[1]), 120, noise=0.05)
    assert next(iter(result.notes["importance"])) == "x0"


def test_the_weights_of_a_plain_rule_come_first():
    space, weights = Decisions(list("abcdef")), np.array([1, -1, 0.5, 0.8, -0.6, 0.3])

    def regret(rule, case):
        options = np.random.default_rng(case).normal(size=(30, 8, 6))
        worths = options @ weights
        return 0.1 + np.mean(
            [worth.max() - worth[rule.choose(each)] for each, worth in zip(options, worths, strict=True)]
        )

    best = lk.learn(lk.Problem(space, space.parse("a"), {"all": int}, regret), budget=300).best
    assert np.corrcoef(best.priorities(np.eye(6)), weights)[0, 1] > 0.95


@pytest.mark.parametrize(("wanted", "kept"), [(0, 75), (200, 200), (5000, 1000)])
def test_a_search_moves_the_gates_reserve_within_limits(wanted, kept):
    class Moves(Nominate):
        def search(self, lab):
            lab.keep_for_gate(wanted)
            lab.note("division", [lab.remaining, lab.reserve])
            yield from super().search(lab)

    result = lk.learn(simulated(lambda h, name, draw: 1.0, "a"), Moves([]), budget=1000)
    assert result.notes["division"] == [1000 - kept, kept]


def test_loading_population_imports_nothing_of_the_credit_laboratory():
    script = "import sys, learnkit; learnkit.strategy('population'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not [name for name in loaded if name.startswith(("learnkit.credit.lab", "learnkit.credit.testbeds"))]


def on_a_short_list(dimension, count, budget):
    def evaluate(point, case):
        return (1 + np.square(values(point) - 0.7).sum()) * math.exp(chance(point, case).gauss(0, 0.3))

    space = Parameters({f"x{axis}": dimension for axis in range(count)})
    problem = lk.Problem(space, dict.fromkeys(space.dimensions, 0), {"all": range(6)}, evaluate)
    return lk.learn(problem, budget=budget)


def test_a_short_list_of_cases_does_not_end_the_search_early():
    result = on_a_short_list(Real(0, 1), 4, budget=800)
    assert result.evaluations > 760 and "exhausted" not in result.notes


@pytest.mark.parametrize("switches", [3, 7])
def test_an_exhausted_space_is_named_as_the_reason_for_an_unspent_budget(switches):
    result = on_a_short_list(Choice([0, 1]), switches, budget=1500)
    assert result.evaluations < 1000 and result.notes["exhausted"]
    assert "The search ended early" in str(result) and "evaluations unspent" in str(result)

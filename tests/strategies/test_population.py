import numpy as np
import pytest

import learnkit as lk
from learnkit.spaces import Choice, Integer, Interval, Parameters, Real, Rules
from strategies import Population
from tests.problems import Counted, bowl, chance, simulated

METHODS = pytest.mark.parametrize("method", ["model", "race"])


class Bits:
    def sample(self, rng):
        return tuple(rng.integers(2, size=16).tolist())

    def mutate(self, bits, rng):
        flipped = rng.integers(16)
        return tuple(bit ^ (index == flipped) for index, bit in enumerate(bits))

    def parts(self, bits):
        return [index for index, bit in enumerate(bits) if bit]

    def keep(self, bits, parts, baseline):
        return tuple(int(index in parts) for index in range(16))


def test_sample_and_mutate_are_enough():
    problem = lk.Problem(Bits(), (0,) * 16, {"a": range(400)}, lambda h, case: 20 - sum(h) + chance(h, case).random())
    result = lk.learn(problem, budget=2000)
    assert sum(result.best) >= 15
    assert all(parent < tried.number for tried in result.history for parent in tried.parents)


@METHODS
def test_it_looks_for_what_wins_everywhere_and_not_for_the_best_average(method):
    """The average is best at x = 1, where the second subdomain loses; both gain up to x = 0.4."""

    def evaluate(hypothesis, case):
        x = hypothesis["x"]
        return -(10 * x if case[0] == "a" else min(x, 0.4 - x)) + chance(x, case).gauss(0, 0.05)

    subdomains = {name: [(name, i) for i in range(400)] for name in "ab"}
    problem = lk.Problem(Parameters({"x": Real(0, 1)}), {"x": 0.0}, subdomains, evaluate, normalization="difference")
    assert 0.25 < lk.learn(problem, Population(method=method), budget=1500).best["x"] < 0.4


@METHODS
def test_it_keeps_to_a_constraint(method):
    def evaluate(hypothesis, case):
        return {"time": 2 - hypothesis["x"], "memory": 1 + hypothesis["x"], "errors": 1}

    limits = {"memory": lk.Constraint(0.5, normalization="difference"), "errors": lk.Constraint(0)}
    problem = lk.Problem(
        Parameters({"x": Real(0, 1)}), {"x": 0.0}, {"a": range(300)}, evaluate, objective="time", constraints=limits
    )
    assert 0.35 < lk.learn(problem, Population(method=method), budget=600).best["x"] <= 0.5


@METHODS
def test_no_gain_is_large_enough_to_outweigh_a_constraint(method):
    def evaluate(hypothesis, size):
        return {"time": size / hypothesis["threads"], "memory": 100 + hypothesis["threads"]}

    space, limits = Parameters({"threads": Real(1, 100)}), {"memory": lk.Constraint(5, normalization="difference")}
    problem = lk.Problem(space, {"threads": 1.0}, {"a": range(1, 301)}, evaluate, objective="time", constraints=limits)
    assert 4 < lk.learn(problem, Population(method=method), budget=600).best["threads"] <= 6


def test_categories_conditions_and_log_scales():
    def evaluate(h, case):
        inner = (np.log10(h["rate"]) + 3) ** 2 + abs(h["depth"] - 7) / 10 if h["kind"] == "b" else 4
        return 1 + inner + 0.05 * chance(h, case).random()

    dimensions = {"kind": Choice(["a", "b", "c"]), "rate": Real(1e-6, 1, log=True), "depth": Integer(1, 20)}
    space = Parameters(dimensions, conditions={"rate": "kind == 'b'"})
    best = lk.learn(lk.Problem(space, {"kind": "a", "depth": 1}, {"all": range(300)}, evaluate), budget=500).best
    assert best["kind"] == "b"
    assert 5e-4 < best["rate"] < 2e-3


def test_a_race_gives_more_tests_to_those_in_doubt():
    def distance(h):
        return (h["x"] - 0.3) ** 2 + (h["y"] - 0.6) ** 2

    problem = bowl(evaluate=lambda h, case: np.exp(3 * distance(h) + chance(h, case).gauss(0, 0.5)))
    result = lk.learn(problem, Population(method="race"), budget=3000)
    tried = sorted(result.history[1:], key=lambda one: distance(one.hypothesis))
    best, worst = (np.mean([one.cases.get("made", 0) for one in part]) for part in (tried[:40], tried[-10:]))
    assert best > 2 * worst


def test_a_few_runs_of_the_calibration():
    """tests/benchmarks/calibration.py has the full measurement."""

    def accepted(improvement):
        return sum(lk.learn(simulated(improvement, seed=seed), budget=2000, seed=seed).accepted for seed in range(4))

    assert accepted(lambda h, name, draw: draw.gauss(1, 1)) == 4
    assert accepted(lambda h, name, draw: 0.8 - draw.expovariate(1) if name == "d" else draw.gauss(1, 1)) == 0


def test_a_missing_method_is_named_before_the_first_evaluation():
    counted = Counted()
    with pytest.raises(lk.LearnkitError, match="sample, mutate"):
        lk.learn(bowl(space=object(), evaluate=counted))
    assert not counted.calls


def test_a_gain_that_the_gate_has_too_few_cases_to_confirm_still_ranks_above_a_tie():
    rows = np.random.default_rng(0).integers(10, size=30).tolist()
    problem = lk.Problem.from_examples(Rules({"a": Interval(0, 9)}, [False, True]), [({"a": a}, a > 5) for a in rows])
    assert lk.learn(problem, budget=3000, gate=lk.Gate(holdout=0.25)).verdict.mean > 0


def test_a_huge_penalty_beside_the_optimum_does_not_blind_the_model():
    def distance(h):
        return sum((x - 0.3) ** 2 for x in h.values())

    def evaluate(h, case):
        return 1e9 if h["a"] < 0.22 else np.exp(distance(h) + chance(h, case).gauss(0, 0.02))

    space = Parameters({name: Real(0, 1) for name in "abcd"})
    problem = lk.Problem(space, dict.fromkeys("abcd", 0.8), {"all": range(400)}, evaluate)
    best = lk.learn(problem, Population(method="model"), budget=300).best
    assert distance(best) < 0.15  # The incumbent's is 1, and a random point's 0.5.

"""Population's Bayesian optimization, as a user meets it."""

import math

import numpy as np
import pytest

import learnkit as lk
from learnkit.spaces import Choice, Parameters, Real
from strategies import Population
from tests.problems import Counted, chance

NAMES = "abcdef"


def corner(evaluate, **changes):
    """Six numbers whose defaults are all at an end of their range, and 30 cases in each of three subdomains."""
    subdomains = {name: [(name, i) for i in range(30)] for name in "xyz"}
    space = Parameters(dict.fromkeys(NAMES, Real(0, 1)))
    return lk.Problem(space, dict.fromkeys(NAMES, 0.0), subdomains, evaluate, **{"normalization": "log"} | changes)


def loss(h):
    """Only a and b gain by a change, a four times as much as b; c and d lose, and the rest do nothing."""
    return 4 * (h["a"] - 0.4) ** 2 + (h["b"] - 0.4) ** 2 + h["c"] + h["d"]


def cost(h, case):
    return math.exp(loss(h) + chance(h, case).gauss(0, 0.1))


@pytest.fixture(scope="module")
def tuned():
    return lk.learn(corner(lambda h, case: math.exp(loss(h) + chance(h, case).gauss(0, 0.01))), budget=400)


def test_a_few_hundred_runs_improve_a_default_in_a_corner(tuned):
    assert tuned.accepted and tuned.guess == tuned.best
    assert loss(tuned.best) < 0.1  # The default's is 0.8, and a random point's about 1.5.


def test_it_says_which_parameters_mattered(tuned):
    shares = tuned.notes["importance"]
    assert next(iter(shares)) == "a" and shares["a"] > 0.5
    assert all(shares[name] < 0.15 for name in set(shares) - {"a", "b"}) and sum(shares.values()) <= 1 + 1e-9


def test_in_pure_noise_it_seldom_names_a_parameter():
    problem = corner(lambda h, case: math.exp(chance(h, case).gauss(0, 0.3)))
    assert sum(bool(lk.learn(problem, budget=250, seed=seed).notes["importance"]) for seed in range(4)) <= 1


@pytest.mark.parametrize("budget", [24, 30, 45, 70, 120])
def test_a_finalist_has_run_before_it_meets_the_gate(budget):
    searched = []

    class Watched:
        def search(self, lab):
            yield from Population().search(lab)
            searched.extend(call[0] for call in counted.calls)

    counted = Counted(cost)
    result = lk.learn(corner(counted), Watched(), budget=budget)
    assert result.verdicts and all(repr(verdict.hypothesis) in searched for verdict in result.verdicts)


def test_it_searches_on_from_a_start_that_it_would_not_have_found():
    def basin(h, case):
        return math.exp(min(2 * sum((x - 0.9) ** 2 for x in h.values()) - 1, 0) + chance(h, case).gauss(0, 0.02))

    start = dict.fromkeys(NAMES, 0.7)
    best = lk.learn(corner(basin), budget=400, start=[start]).best
    assert sum((x - 0.9) ** 2 for x in best.values()) < 0.12  # That is half of the start's.


def test_it_learns_from_runs_that_were_cut_off():
    cut = []

    def capped(h, case, cap):
        value = cost(h, case) * math.exp(2 * h["c"] + 2 * h["d"])
        cut.append(cap is not None and value >= cap)
        return cap if cut[-1] else value

    best = lk.learn(corner(capped, capping=True), budget=400).best
    assert sum(cut) > 10 and loss(best) < 0.2


def test_it_keeps_away_from_failures_and_forbidden_values():
    def fragile(h, case):
        assert not (h["kind"] == "q" and h["a"] > 0.5)
        if h["b"] > 0.6:
            raise RuntimeError("diverged")
        return math.exp(-h["a"] - h["b"] - (h["kind"] == "q") + chance(h, case).gauss(0, 0.05))

    dimensions = {"kind": Choice(["p", "q", "r"]), "a": Real(0, 1), "b": Real(0, 1)}
    space = Parameters(dimensions, forbidden=["kind == 'q' and a > 0.5"])
    result = lk.learn(lk.Problem(space, {"kind": "p", "a": 0.0, "b": 0.0}, {"all": range(60)}, fragile), budget=300)
    assert result.best["kind"] == "q" and result.best["a"] + result.best["b"] > 0.85


def test_a_generation_need_not_meet_each_of_many_subdomains():
    subdomains = {str(name): [(name, i) for i in range(12)] for name in range(20)}
    problem = lk.Problem(corner(cost).space, dict.fromkeys(NAMES, 0.0), subdomains, cost, normalization="log")
    result = lk.learn(problem, budget=700)
    assert loss(result.guess) < 0.15
    assert np.median([len(tried.cases) for tried in result.history]) < 10

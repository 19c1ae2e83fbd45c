import numpy as np
import pytest

import learnkit as lk
from learnkit.spaces import Choice, Formula, Parameters, Real
from strategies.population.cmaes import CMAES

COVARIANCE = lk.strategy("population", method="covariance")


class Vectors:
    def __init__(self, size):
        self.size = size

    def sample(self, rng):
        return tuple(rng.normal(size=self.size).tolist())

    def mutate(self, point, rng):
        return tuple((point + rng.normal(0, 0.1, self.size)).tolist())

    def coordinates(self, point):
        return np.array(point)

    def moved(self, point, coordinates):
        return tuple(coordinates.tolist())


def test_the_distribution_learns_a_narrow_tilted_valley():
    rng = np.random.default_rng(0)
    valley = np.linalg.qr(rng.normal(size=(5, 5)))[0] * np.logspace(0, 2, 5)
    gaussian = CMAES(np.ones(5), np.full(5, 0.2), growth=100)
    for _ in range(300):
        gaussian.tell(-np.square(gaussian.ask(8, rng) @ valley).sum(axis=1), trust=1.0)
    assert np.abs(gaussian.centre).max() < 1e-4


@pytest.mark.parametrize("size", [1, 6, 120])
def test_covariance_gains_through_noise(size):
    def cost(point, case, seed):
        noise = np.random.default_rng([seed, hash(point) % 2**32]).normal(0, 0.1)
        return np.mean(np.square(np.subtract(point, 0.5))) / 0.25 + noise

    problem = lk.Problem(Vectors(size), (0.0,) * size, {"a": int, "b": int}, cost, normalization="difference")
    result = lk.learn(problem, budget=4000)
    assert result.accepted
    assert np.mean(np.square(np.subtract(result.best, 0.5))) / 0.25 < (0.05 if size < 100 else 0.7)


def test_covariance_gives_up_average_gain_to_win_everywhere_and_avoids_failures():
    def gain(point, case):
        x, y = point
        if y > 1:
            raise ValueError("out of range")
        return 10 * x - x * x + y if case < 0 else y - x

    subdomains = {"likes x": lambda index: -1 - index, "dislikes x": int}
    problem = lk.Problem(Vectors(2), (0.0, 0.0), subdomains, gain, maximize=True, normalization="difference")
    result = lk.learn(problem, budget=3000)
    assert result.accepted
    assert 0.5 < result.best[0] < result.best[1] <= 1


def test_covariance_finds_an_option_and_a_bound():
    space = Parameters({"x": Real(0, 1), "y": Real(0, 1), "kind": Choice(list("abcd"))})

    def cost(point, case):
        return 1 + point["x"] + (point["y"] - 0.7) ** 2 + (point["kind"] != "c")

    problem = lk.Problem(space, {"x": 0.5, "y": 0.1, "kind": "a"}, {"all": int}, cost)
    assert dict(lk.learn(problem, COVARIANCE, budget=1500).best) == pytest.approx(
        {"x": 0, "y": 0.7, "kind": "c"}, abs=0.02
    )


def regression(loss, incumbent="x"):
    def sample(index):
        x, y = np.random.default_rng(index).uniform(-2, 2, (2, 30))
        return x, y, 2.5 * x * y - 4 * y

    space = Formula(["x", "y"])
    incumbent = space.parse(incumbent) if isinstance(incumbent, str) else incumbent
    return lk.Problem(
        space, incumbent, {"all": sample}, lambda f, c: loss(f(*c[:2]) - c[2]) + 1e-6, normalization="log"
    )


@pytest.mark.parametrize("loss", [lambda e: np.mean(e * e), lambda e: np.sqrt(np.mean(e * e))], ids=["mse", "rmse"])
def test_squared_error_is_solved_exactly_and_spare_terms_are_zeroed(loss):
    assert str(lk.learn(regression(loss), budget=800).best) == "-4*y + 2.5*x*y"


def test_other_losses_are_fitted_and_bred():
    problem = regression(lambda e: np.mean(np.abs(e)), incumbent=lambda x, y: x)
    result = lk.learn(problem, budget=4000)
    assert result.accepted
    assert result.verdict.mean > 1.5
    assert next(tried for tried in result.history if tried.hypothesis == result.best).parents


@pytest.mark.parametrize("budget", [60, 137, 500])
def test_small_budgets_are_kept_and_repeat(budget):
    first, second = (lk.learn(regression(lambda e: np.mean(np.abs(e))), budget=budget) for _ in range(2))
    assert first.evaluations == second.evaluations <= budget
    assert first.best == second.best


def test_a_search_of_formulas_ends_when_nothing_matters_or_everything_fails():
    space = Formula(["x"], max_size=3)
    for evaluate in (lambda f, case: 1.0, lambda f, case: 1.0 if str(f) == "x" else np.nan):
        assert not lk.learn(lk.Problem(space, space.parse("x"), {"all": range(20)}, evaluate), budget=500).accepted

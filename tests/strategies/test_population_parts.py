import numpy as np
import pytest

import learnkit as lk
from learnkit.learning import learning_curves
from learnkit.report import write_page
from learnkit.spaces import Choice, Formula, Parameters, Real, Trees
from strategies.population import Lexicase, Population, Standings, Tournament, Variation
from tests.benchmarks.trees import recover
from tests.problems import chance
from tests.strategies.test_covariance_and_terms import Vectors
from tests.strategies.test_population import Bits


def ones(evaluate=lambda h, case: 20 - sum(h) + chance(h, case).random()):
    return lk.Problem(Bits(), (0,) * 16, {"a": range(400)}, evaluate)


def standings(means):
    means = np.array(means, dtype=float)
    cases = list(means.T[:, :, None])
    return Standings(list(range(len(means))), means.mean(axis=1), means, 0 * means, 0 * means, cases, means[:, 0] > 99)


def shares(selection, table):
    rng = np.random.default_rng(0)
    return np.bincount([selection(table, rng) for _ in range(1000)], minlength=len(table)) / 1000


def test_a_tournament_of_two_has_the_odds_of_the_least_of_two_draws():
    assert shares(Tournament(2), standings([[3], [2], [1], [0]])) == pytest.approx(
        np.array([7, 5, 3, 1]) / 16, abs=0.04
    )


def test_lexicase_chooses_specialists_over_the_best_average():
    table = standings([[6, 6], [5.5, 5.5], [5, 5], [10, 0], [0, 10]])
    assert shares(Lexicase(), table) == pytest.approx([0, 0, 0, 0.5, 0.5], abs=0.05)
    assert Lexicase().spared(table) == [3, 4]


def test_parts_of_ones_own_are_used():
    sizes = []

    def first(table, rng):
        sizes.append(len(table))
        assert list(table.merits) == sorted(table.merits, reverse=True)
        return 0

    def set_one(space, parent, rng):
        place = rng.integers(16)
        return tuple(bit or index == place for index, bit in enumerate(parent()))

    result = lk.learn(ones(), Population(size=2, selection=first, variation=set_one), budget=400)
    assert max(sizes) == 2
    assert sum(result.best) >= 14


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Population(size=0), "size"),
        (lambda: Population(selection=Lexicase), r"Lexicase\(\)"),
        (lambda: Population(method="model", size=3), "race"),
        (lambda: Variation(crossover=2), "probability"),
        (lambda: Tournament(0), "whole number"),
        (lambda: lk.learn(ones(), Population(selection=lambda table, rng: "best"), budget=200), "gives a row"),
        (lambda: learning_curves(ones(), ["population"], budget=100), "by name"),
    ],
)
def test_a_wrong_part_is_named(make, message):
    with pytest.raises(lk.LearnkitError, match=message):
        make()


class Junk:
    """Of 200 genes only four matter."""

    def sample(self, rng):
        return frozenset()

    def mutate(self, genes, rng):
        return genes ^ {int(rng.integers(200))}


def test_a_search_moves_on_where_most_mutants_behave_as_the_incumbent():
    def evaluate(genes, case):
        working = sorted(genes & {0, 1, 2, 3})
        return 10 - len(working) + chance(working, case).random()

    problem = lk.Problem(Junk(), frozenset(), {"a": range(300), "b": range(300, 600)}, evaluate)
    assert lk.learn(problem, budget=1200).best >= {0, 1, 2, 3}


class Shapes:
    """A kind, which only mutation changes, and two numbers, which only moving changes."""

    def sample(self, rng):
        return (0, 0.0, 0.0)

    def mutate(self, shape, rng):
        return (int(np.clip(shape[0] + rng.choice([-1, 1]), 0, 5)), *shape[1:])

    def coordinates(self, shape):
        return np.array(shape[1:])

    def moved(self, shape, point):
        return (shape[0], *point.tolist())


def test_structure_and_numbers_are_both_searched():
    def cost(shape, case):
        return (
            1 + abs(shape[0] - 3) + (shape[1] - 0.5) ** 2 + (shape[2] + 0.3) ** 2 + 0.01 * chance(shape, case).random()
        )

    best = lk.learn(lk.Problem(Shapes(), (0, 0.0, 0.0), {"a": range(300)}, cost), budget=1500).best
    assert best == pytest.approx((3, 0.5, -0.3), abs=0.1)


def test_a_formula_that_is_full_makes_room_for_the_right_term():
    def case(index):
        q, v, r = np.random.default_rng(index).uniform(1, 5, (3, 30))
        return (q, v, r), q * v / (2 * np.pi * r)

    space = Formula(["q", "v", "r"])
    full = space.parse("q + v + r + q*v + q*r + v*r + q*q + 1")

    def error(formula, case):
        return np.mean((formula(*case[0]) - case[1]) ** 2) + 1e-6

    problem = lk.Problem(space, full, {"all": case}, error, normalization="log")
    assert str(lk.learn(problem, budget=6000).best) == "0.1592*q*v/r"


def test_a_tree_loses_what_earns_nothing():
    def add(a: float, b: float) -> float:
        return a + b

    def low(a: float, b: float) -> float:
        return min(a, b)

    def error(tree, case):
        x, y = np.random.default_rng(case).random(2)
        return 0.1 + abs(tree(x, y) - x - y)

    space = Trees([add, low], {"x": float, "y": float})
    problem = lk.Problem(space, space.parse("x"), {"all": range(300)}, error)
    events, bloated = [], space.parse("low(add(x, y), add(add(x, x), y))")
    lk.learn(problem, budget=600, start=[bloated], callback=events.append)
    assert [event for event in events if isinstance(event, lk.events.NewLeader)][-1].hypothesis.size == 3


def problems():
    def cost(point, case):
        return 1 + np.sum(np.square(np.subtract(point, 3))) + 0.01 * chance(point, case).random()

    def error(formula, case):
        return 0.01 + abs(formula(case / 100, case % 7) - case / 100 / (1 + case % 7))

    formulas = Formula(["x", "y"])
    yield ones(), (1,) * 16
    yield lk.Problem(Vectors(8), (0.0,) * 8, {"a": range(300)}, cost), (3.0,) * 8
    yield lk.Problem(formulas, formulas.parse("x"), {"a": range(300)}, error), formulas.parse("x/(1 + y)")


@pytest.mark.parametrize(("problem", "good"), list(problems()), ids=["race", "covariance", "terms"])
def test_every_method_takes_up_what_an_earlier_run_found(problem, good, tmp_path):
    class Finds:
        def search(self, lab):
            lab.test([good], lab.cases(5))
            yield []

    lk.learn(problem, Finds(), budget=100, journal=tmp_path / "run.db")
    result = lk.learn(problem, budget=200, journal=tmp_path / "run.db")
    assert problem.evaluate(result.best, 5) <= 1.3 * problem.evaluate(good, 5)


@pytest.mark.parametrize("budget", [45, 300])
@pytest.mark.parametrize("problem", [problem for problem, _ in problems()], ids=["race", "covariance", "terms"])
def test_whatever_is_put_forward_has_run(problem, budget):
    class Watched:
        def search(self, lab):
            for shortlist in Population().search(lab):
                assert all(one is lab.incumbent or one in ran for one in shortlist)
                yield shortlist

    ran = []
    lk.learn(problem, Watched(), budget=budget, callback=lambda e: hasattr(e, "case") and ran.append(e.hypothesis))
    assert len(ran) > 20


def test_steps_shrink_when_every_run_is_cut_off():
    def cost(point, case, cap):
        return min(1 + 1e4 * np.sum(np.square(np.subtract(point, 0.01))), cap or np.inf)

    problem = lk.Problem(Vectors(3), (0.0,) * 3, {"a": range(200)}, cost, capping=True)
    assert cost(lk.learn(problem, budget=600).best, 0, None) < 1.5


def chain(dimension, count):
    names = [f"p{number}" for number in range(count)]
    return Parameters(dict.fromkeys(names, dimension), forbidden=[f"p{n} > p{n + 1}" for n in range(count - 1)])


@pytest.mark.parametrize(("dimension", "count"), [(Choice([1, 2, 4, 8]), 10), (Real(0, 1), 15)])
def test_a_chain_of_inequalities_is_sampled_widely(dimension, count):
    space, rng = chain(dimension, count), np.random.default_rng(0)
    samples = [tuple(space.sample(rng).values()) for _ in range(30)]
    assert all(list(each) == sorted(each) for each in samples)
    assert len(set(samples)) > 20


def test_a_chain_of_inequalities_is_searched():
    space, goal = chain(Choice([1, 2, 4, 8]), 10), [1, 1, 2, 2, 2, 4, 4, 8, 8, 8]

    def cost(h, case):
        return 1 + np.abs(np.log2(list(h.values())) - np.log2(goal)).sum()

    problem = lk.Problem(space, dict.fromkeys(space.dimensions, 1), {"a": range(100)}, cost)
    assert list(lk.learn(problem, Population(method="race"), budget=300).best.values()) == goal


def test_learning_curves_measure_each_first_choice_on_unseen_cases(tmp_path):
    class Fixed:
        def __init__(self, bits):
            self.bits = bits

        def search(self, lab):
            lab.test([self.bits], lab.cases(15))
            seen.update(case.data for case in lab.cases(400))
            yield [self.bits]

    seen = set()
    problem = ones(lambda h, case: 20.0 - sum(h) * (2 if case in seen else 1) / 2)
    strategies = {"<few>": Fixed((1,) * 8 + (0,) * 8), "all": Fixed((1,) * 16)}
    curves = learning_curves(problem, strategies, budget=160, seeds=[3], cases=10)
    assert curves.gains["<few>"][0] == pytest.approx([0, *[np.log(20 / 16)] * 7])
    assert curves.gains["all"][0, -1] == pytest.approx(np.log(20 / 12))
    assert curves.units.signed(curves.gains["<few>"][0, -1]) in str(curves)
    write_page(tmp_path / "curves.html", curves)
    assert "&lt;few&gt;" in (tmp_path / "curves.html").read_text(encoding="utf-8")


def test_a_branch_is_found_and_its_threshold_is_settled():
    tree, error = recover("pick(less(x, 0.4), y, z)", 8000, seed=0)
    assert tree.size == 6
    assert error < 0.05

import itertools
import json
import math
import os
import subprocess
import sys
import tracemalloc

import attrs
import numpy as np
import pytest

import learnkit as lk
from learnkit.spaces import Choice, Integer, Parameters, Real
from tests.problems import Counted, HillClimb, Labels, Nominate, bowl, bowl_cost, chance, simulated
from tests.support import ROOT

BEST = {"x": 0.3, "y": 0.6}
STRATEGIES = pytest.mark.parametrize(
    "strategy", [HillClimb(), "population", lk.strategy("population", method="race")], ids=["climb", "model", "race"]
)


@STRATEGIES
def test_it_finds_the_bottom_of_a_bowl(strategy):
    result = lk.learn(bowl(), strategy, budget=4000 if isinstance(strategy, HillClimb) else 800)
    assert result.accepted
    assert math.dist(result.best.values(), BEST.values()) < 0.2
    assert result.verdict.pwin == min(found.pwin for found in result.verdict.subdomains.values())
    assert result.history[0].hypothesis == result.incumbent
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["best"] == result.best


@STRATEGIES
@pytest.mark.parametrize("budget", [16, 17, 59, 211, 389])
def test_an_awkward_budget_is_never_overspent(strategy, budget):
    counted = Counted()
    result = lk.learn(bowl(evaluate=counted), strategy, budget=budget)
    assert len(counted.calls) == len(set(counted.calls)) == result.evaluations <= budget
    assert budget < 50 or result.accepted


def test_too_small_a_budget_is_refused_with_the_least_that_would_do():
    counted = Counted()
    with pytest.raises(lk.LearnkitError, match="least that would do is 16"):
        lk.learn(bowl(evaluate=counted), budget=15)
    assert not counted.calls


def test_the_default_budget_is_stated():
    assert "default budget of 3,000" in str(lk.learn(bowl(), Nominate([BEST])))


@STRATEGIES
def test_an_unbeatable_incumbent_is_kept_with_a_reason(strategy):
    result = lk.learn(bowl(incumbent=BEST), strategy, budget=600)
    assert (result.accepted, result.best) == (False, BEST)
    assert "The incumbent stays" in str(result)
    assert result.verdict.reason in str(result)


@pytest.mark.parametrize("strategy", [HillClimb(), "population"])
def test_six_points_end_the_run_early(strategy):
    counted = Counted(lambda h, case: 10 + h["a"] + (h["b"] == "u") + chance(h, case).random())
    space = Parameters({"a": Integer(1, 3), "b": Choice(["u", "v"])})
    problem = lk.Problem(space, {"a": 3, "b": "u"}, {"p": range(60), "q": range(60, 120)}, counted)
    result = lk.learn(problem, strategy, budget=5000)
    assert result.best == {"a": 1, "b": "v"}
    assert len(set(counted.calls)) == len(counted.calls) < 720


def test_no_confirmation_case_can_be_reached_from_the_lab():
    reached = set()

    class Greedy:
        def search(self, lab):
            reached.update(case.data for case in lab.cases(1500))
            reached.update(
                lab.examples(), lab.problem.subdomains["listed"], map(lab.problem.subdomains["made"], range(999))
            )
            yield [BEST]

    counted = Counted()
    assert lk.learn(bowl(evaluate=counted), Greedy(), budget=2000).accepted
    assert reached.isdisjoint(case for _, case in counted.calls)
    assert sum(name == "listed" for name, _ in reached) == 200


@pytest.mark.parametrize("sizes", [[50], [20] * 40, [4, 100_000]])
def test_few_and_many_subdomains_and_cases(sizes):
    subdomains = {f"s{n}": range(n * 10**6, n * 10**6 + size) for n, size in enumerate(sizes)}
    assert lk.learn(bowl(subdomains=subdomains), budget=max(300, 75 * len(sizes))).accepted


def test_too_few_cases_are_named():
    with pytest.raises(lk.LearnkitError, match=r"'tiny' has too few cases: 3.*at least 4"):
        lk.learn(bowl(subdomains={"tiny": [1, 2, 3], "big": range(100)}))


def test_the_order_of_a_list_changes_nothing():
    results = [
        lk.learn(bowl(subdomains={"a": cases}), HillClimb(), budget=900) for cases in (range(99), range(98, -1, -1))
    ]
    assert results[0].to_dict() == results[1].to_dict()


def test_one_seed_gives_one_result_whatever_the_hash_seed():
    script = (
        "import learnkit as lk; from tests.problems import *\n"
        "cases = {frozenset({str(i), 'x', 'y'}) for i in range(80)}\n"
        "problem = bowl(subdomains={'a': cases}, evaluate=lambda h, case: bowl_cost(h, sorted(case)))\n"
        "print(lk.learn(problem, budget=200, seed=3).to_dict())"
    )
    outputs = {
        subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, env={**os.environ, "PYTHONHASHSEED": seed})
        for seed in "12"
    }
    assert len(outputs) == 1


def test_workers_give_the_same_result_with_a_closure():
    offset = 1
    problem = bowl(evaluate=lambda h, case: offset + bowl_cost(h, case) if h["x"] > 0.1 else math.nan)
    assert lk.learn(problem, budget=400, workers=2).to_dict() == lk.learn(problem, budget=400).to_dict()


def test_a_time_limit_ends_the_search_and_leaves_time_for_the_gate():
    assert lk.learn(bowl(), HillClimb(), seconds=1).accepted


@pytest.mark.parametrize("bad", [math.nan, -math.inf, None, "0.1", ZeroDivisionError])
def test_a_failing_candidate_is_never_the_best(bad):
    def evaluate(hypothesis, case):
        if hypothesis["x"] < 0.5 and bad is ZeroDivisionError:
            raise bad
        return bad if hypothesis["x"] < 0.5 else bowl_cost(hypothesis, case)

    result = lk.learn(bowl(evaluate=evaluate), budget=500)
    assert result.accepted
    assert result.best["x"] >= 0.5
    assert "of the candidates' evaluations failed" in str(result)


def test_one_failure_fails_confirmation_unless_there_is_a_penalty():
    def improvement(hypothesis, name, draw):
        return 1 if draw.random() < 0.9 else math.nan

    assert "failed on a case" in lk.confirm(simulated(improvement), [1]).verdict.reason
    assert lk.confirm(simulated(improvement, penalty=0.5), [1]).accepted
    assert not lk.confirm(simulated(improvement, penalty=50), [1]).accepted


def test_an_incumbent_that_fails_at_once_stops_the_run_with_its_traceback():
    def my_solver(hypothesis, case):
        raise KeyError("no such option")

    with pytest.raises(lk.LearnkitError, match=r"(?s)first case.*my_solver.*no such option") as error:
        lk.learn(bowl(evaluate=my_solver))
    assert str(error.value).count('File "') == 1


def test_later_failures_of_the_incumbent_are_left_out_and_counted():
    calls = itertools.count(1)
    problem = bowl(evaluate=lambda h, case: None if h["x"] == 0.9 and next(calls) % 5 == 0 else bowl_cost(h, case))
    result = lk.confirm(problem, [BEST])
    assert result.accepted
    assert f"{(next(calls) - 1) // 5} of the incumbent's evaluations failed" in str(result)


def test_a_case_that_fails_for_everyone_blocks_no_one():
    problem = bowl(evaluate=lambda h, case: None if case[1] % 10 == 0 else bowl_cost(h, case))
    assert lk.learn(problem, HillClimb(), budget=900).accepted


def test_seeds_are_shared_on_a_case_and_repeats_are_averaged():
    seeds = {}

    def evaluate(hypothesis, case, seed):
        seeds.setdefault((hypothesis, case), []).append(seed)
        return seed % 100 - hypothesis * (1 + seed % 2)

    problem = lk.Problem(Labels(), 0, {"a": range(10)}, evaluate, normalization="difference", repeats=3)
    found = lk.confirm(problem, [1]).verdict.subdomains["a"]
    assert all(seeds[0, case] == seeds[1, case] and len(set(seeds[0, case])) == 3 for case in range(10))
    assert found.n == 10
    means = [np.mean([1 + seed % 2 for seed in seeds[1, case]]) for case in range(10)]
    assert all(np.isclose(value, means).any() for value in found.improvements)


def test_maximizing_and_outcomes():
    problem = bowl(evaluate=lambda h, case: lk.Outcome(1 / bowl_cost(h, case), trace=[case]), maximize=True)
    assert lk.confirm(problem, [BEST]).accepted
    assert not lk.confirm(attrs.evolve(problem, maximize=False), [BEST]).accepted


def test_the_incumbent_may_lie_outside_the_space():
    def by_hand():
        return 2.0

    result = lk.learn(
        bowl(incumbent=by_hand, evaluate=lambda h, c: h() if h is by_hand else bowl_cost(h, c)), budget=300
    )
    assert result.accepted
    assert result.describe(result.incumbent) == "by_hand"


def test_values_stay_within_awkward_bounds():
    seen = Counted(lambda h, case: 2 + h["a"] - h["b"] + chance(case).random())
    space = Parameters({"a": Real(1e-5, 1 / 3, log=True), "b": Real(1e-5, 1 / 3)})
    result = lk.learn(lk.Problem(space, {"a": 0.1, "b": 0.1}, {"all": range(99)}, seen), budget=300)
    assert all(1e-5 <= value <= 1 / 3 for tried in result.history for value in tried.hypothesis.values())


@attrs.frozen
class StepUp:
    def search(self, lab):
        yield [lab.incumbent + 1]


def test_rounds_promote_step_by_step_on_fresh_cases():
    counted = Counted(lambda h, case: 10.0 - h)
    problem = lk.Problem(Labels(), 0, {"a": range(600)}, counted, normalization="difference")
    result = lk.learn(problem, StepUp(), budget=3000, rounds=3)
    assert (result.best, result.verdict.mean, result.risk) == (3, 3, 0.05)
    assert [verdict.mean for verdict in result.verdicts] == [1, 1, 1]
    cases = {name: {case for h, case in counted.calls if h == name} for name in "123"}
    assert cases["1"].isdisjoint(cases["3"])


def test_the_last_incumbent_must_also_beat_the_first():
    problem = simulated(lambda h, name, draw: h if name == "a" else -0.07 * h, "ab")
    result = lk.learn(problem, StepUp(), budget=6000, rounds=2, gate=lk.Gate(tolerance=0.1))
    assert result.best == 1
    assert "but not the first" in result.verdicts[1].reason


def test_subspaces_where_nothing_wins_everywhere():
    def evaluate(hypothesis, case):
        return (
            1 + (hypothesis["x"] - (0.9 if case[0] == "high" else 0.1)) ** 2 + 0.01 * chance(hypothesis, case).random()
        )

    subdomains = {name: [(name, i) for i in range(200)] for name in ("low", "also low", "high")}
    problem = lk.Problem(Parameters({"x": Real(0, 1)}), {"x": 0.5}, subdomains, evaluate)
    result = lk.learn(problem, budget=900)
    assert not result.accepted
    assert result.split == (("low", "also low"), ("high",))
    assert result.proven["low"]["x"] < 0.4 and result.proven["high"]["x"] > 0.6
    select = lk.learn_subspaces(problem, result.split, budget=600)
    assert select("low") == select("also low")
    assert select("low")["x"] < 0.25 < 0.75 < select("high")["x"]
    assert select.evaluations <= 600
    assert sum(part.risk for part in select.results.values()) == pytest.approx(0.05)


def test_subdomains_may_be_numbers():
    select = lk.learn_subspaces(bowl(subdomains={1: range(60), 2: range(60)}), [1, 2], Nominate([BEST]))
    assert select(1) == select("2") == BEST


def test_confirm_needs_no_space():
    result = lk.confirm(bowl(space=None), [BEST])
    assert json.loads(json.dumps(result.to_dict()))["best"] == BEST


def test_old_results_are_kept_compactly_and_still_count():
    """Two sweeps over thousands of hypotheses, so that the second meets results that were put away."""

    class Sweeps:
        def search(self, lab):
            cases = lab.cases(30)
            for count in (20, 30):
                for start in range(1, 2000, 50):
                    lab.test(range(start, start + 50), cases[:count])
                held.append(tracemalloc.get_traced_memory()[0])
                tracemalloc.stop()
            yield []

    held = []
    problem = lk.Problem(Labels(), 0, {"a": range(99)}, lambda h, case: case - h / 8, normalization="difference")
    tracemalloc.start()
    result = lk.learn(problem, Sweeps(), budget=100_000)
    assert result.evaluations == 2001 * 30
    assert all(tried.improvements == {"a": tried.hypothesis / 8} for tried in result.history)
    assert held[0] / (2000 * 20) < 60  # bytes a result


def test_progress_goes_to_standard_error(capsys):
    lk.learn(bowl(), HillClimb(), budget=300, progress=True)
    out, err = capsys.readouterr()
    assert not out
    assert "searching" in err


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bowl(subdomains=[1, 2]), "must map"),
        (lambda: bowl(subdomains={"a": []}), "no cases"),
        (lambda: bowl(subdomains={"a": "cases.txt"}), "is a str"),
        (lambda: bowl(evaluate=lambda h: 1), "must take a hypothesis, a case"),
        (lambda: bowl(constraints={"m": lk.Constraint(0)}), "objective="),
        (lambda: bowl(maximize="false"), "maximize must be True or False"),
        (lambda: bowl(case_id="name"), "must be a function"),
        (lambda: lk.check_problem(bowl), "must be a learnkit.Problem"),
        (lambda: lk.learn_subspaces(bowl(), 2), "list of lists"),
        (lambda: lk.learn_subspaces(bowl(), budget=-5), "budget must be"),
        (lambda: lk.learn_subspaces(bowl(), gate=0.05), "must be a learnkit.Gate"),
        (lambda: lk.learn(bowl(case_id=lambda case: 1)), "id of its own"),
        (lambda: lk.learn(bowl(evaluate=lambda h, c: {"t": 1})), "Set objective="),
        (lambda: lk.learn(bowl(evaluate=lambda h, c: h["x"] - 0.5)), "'difference'"),
        (lambda: lk.learn(bowl(), "annealing"), "Choose one of .*population"),
        (lambda: lk.learn(bowl(), budget=-1), "budget must be"),
        (lambda: lk.learn(bowl(), seconds=math.nan), "seconds must be"),
        (lambda: lk.learn(bowl(), "version-space"), "covers"),
        (lambda: lk.learn(bowl(), Nominate(BEST)), "must yield a list"),
        (lambda: lk.confirm(bowl(), BEST), "in brackets"),
        (lambda: lk.strategy("population", colour=3), "Its settings are"),
        (lambda: lk.learn_subspaces(bowl(), [["listed"], ["listed"]]), "two groups"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(lk.LearnkitError, match=message):
        call()

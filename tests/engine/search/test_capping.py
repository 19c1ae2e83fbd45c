"""Adaptive capping, and a limit on the total cost."""

import math

import attrs
import pytest

import learnkit as lk
from tests.problems import HillClimb, Labels, Nominate, bowl, bowl_cost, cliff_cost


class Solver:
    """Keeps what each run cost."""

    def __init__(self):
        self.runs = []

    def __call__(self, hypothesis, case, cap=None):
        self.runs.append((cliff_cost(hypothesis, case, cap), cap, dict(hypothesis), case))
        return self.runs[-1][0]

    @property
    def cost(self):
        return math.fsum(run[0] for run in self.runs)


@pytest.mark.parametrize("method", ["model", "race", "covariance"])
def test_capping_saves_most_of_the_cost_and_keeps_the_gain(method):
    plain, capped, strategy = Solver(), Solver(), lk.strategy("population", method=method)
    gains = [
        lk.learn(bowl(evaluate=solver, capping=solver is capped), strategy, budget=500).verdict.mean
        for solver in (plain, capped)
    ]
    assert capped.cost < max(plain.cost / 2, 2 * 500)
    assert gains[1] > 0.85 * gains[0]


def test_the_incumbent_and_the_gate_are_never_capped():
    solver, events = Solver(), []
    problem = bowl(evaluate=solver, capping=True)
    result = lk.learn(problem, HillClimb(), budget=900, callback=events.append)
    events = [event for event in events if isinstance(event, lk.events.Evaluated)]
    for event, (value, cap, hypothesis, _) in zip(events, solver.runs, strict=True):
        assert (cap is None) == (event.confirming or hypothesis == problem.incumbent)
        assert event.censored == (value == cap)
    assert any(event.censored for event in events)
    assert result.total_cost == solver.cost == result.to_dict()["total_cost"]


def capped_lab(needed, **changes):
    def evaluate(hypothesis, case, cap):
        return min(needed(hypothesis, case), cap or math.inf)

    problem = lk.Problem(Labels(), 0, {"a": lambda i: i // 2}, evaluate, capping=True, normalization="log", **changes)
    return lk.learn(problem, Nominate([])).lab(1000)


def test_a_censored_result_is_a_bound_and_is_not_run_again():
    lab = capped_lab(lambda h, case: 100.0 if h else 1.0)
    cases = lab.cases(4)
    for _ in range(2):
        scores = lab.test([1], cases)
        assert scores.improvements(1)["a"] == pytest.approx([-math.log(2)] * 4)
        assert scores.censored(1)["a"].all()
        assert lab.remaining == 1000 - 8


@pytest.mark.parametrize(("slow", "wins"), [(3, True), (1e6, False)])
def test_a_leader_s_censored_run_is_made_again_until_it_is_settled(slow, wins):
    lab = capped_lab(lambda h, case: 1.0 if not h else slow if case == 0 else 0.5)
    scores = lab.test([1], lab.cases(6))
    assert scores.censored(1)["a"].any() != wins
    assert (scores.mean(1) > 0) == wins
    assert not wins or scores.improvements(1)["a"][0] == pytest.approx(-math.log(3))


def test_a_censored_result_s_other_measures_are_unknown_and_need_not_be_given():
    def evaluate(hypothesis, case, cap):
        return {"time": math.inf} if cap and hypothesis == 1 else {"time": 1.0, "memory": 1.0}

    limits = {"objective": "time", "constraints": {"memory": lk.Constraint(0.1)}}
    lab = lk.learn(lk.Problem(Labels(), 0, {"a": range(99)}, evaluate, capping=True, **limits), Nominate([])).lab(99)
    scores = lab.test([1], lab.cases(3))
    assert not scores.failed(1)
    assert list(scores.improvements(1, "memory")["a"]) == [0, 0, 0]


def test_a_bound_feeds_the_guard_and_not_the_sample():
    class Probing:
        def search(self, lab):
            lab.test([1], lab.cases(1))
            yield [1]

    def evaluate(hypothesis, case, cap):
        return 1.0 if not hypothesis else cap or 0.99

    problem = lk.Problem(Labels(), 0, {"a": range(30)}, evaluate, capping=True)
    found = lk.learn(problem, Probing(), budget=100).verdict.subdomains["a"]
    assert (found.status, found.n, min(found.improvements) > 0) == ("undecided", 20, True)
    assert lk.learn(problem, Nominate([1]), budget=100).accepted


@pytest.mark.parametrize("strategy", [HillClimb(), "population"])
@pytest.mark.parametrize("capping", [True, False])
def test_a_total_cost_is_kept_to_and_leaves_the_gate_its_share(strategy, capping):
    solver = Solver() if capping else None
    result = lk.learn(bowl(evaluate=solver or bowl_cost, capping=capping), strategy, total_cost=900)
    assert result.accepted
    assert 500 < result.total_cost < 900 * 1.05
    assert "default budget" not in str(result)


@pytest.mark.parametrize("error", [TimeoutError, ValueError])
@pytest.mark.parametrize("capping", [True, False])
def test_a_failure_is_charged_its_cap_or_else_the_incumbent_s_result(capping, error, tmp_path):
    class Endless:
        def search(self, lab):
            for label in range(1, 10_000):
                lab.test([label], lab.cases(1))
                yield []

    charges = []

    def evaluate(hypothesis, case, cap=None):
        charges.append(cap or 1.0 + case % 3)
        if hypothesis:
            raise error
        return charges[-1]

    measure = evaluate if capping else lambda hypothesis, case: evaluate(hypothesis, case)
    problem = lk.Problem(Labels(), 0, {"a": range(30)}, measure, capping=capping)
    result = lk.learn(problem, Endless(), total_cost=500, journal=tmp_path / "run.db")
    assert 200 < sum(charges) <= 500
    assert result.total_cost == lk.read_journal(tmp_path / "run.db").total_cost == pytest.approx(sum(charges))


def test_a_second_cap_stays_within_the_total_cost():
    class Probing:
        def search(self, lab):
            lab.test([1], lab.cases(15))
            yield []

    def evaluate(hypothesis, case, cap):
        return 1.0 if not hypothesis else min(1e6 if case == 0 else 0.01, cap or math.inf)

    problem = lk.Problem(Labels(), 0, {"a": lambda index: index // 2}, evaluate, capping=True)
    assert 100 < lk.learn(problem, Probing(), total_cost=300).total_cost <= 300


def test_confirm_keeps_to_a_total_cost():
    assert 100 < lk.confirm(bowl(), [{"x": 0.3, "y": 0.6}], total_cost=200).total_cost < 210


def test_an_interrupted_run_with_capping_and_a_total_cost_ends_as_an_unbroken_one(tmp_path):
    problem = bowl(evaluate=cliff_cost, capping=True)
    unbroken = lk.learn(problem, HillClimb(), total_cost=700)
    for last in (50, 120, 99, 10**6):
        with lk.Run(problem, HillClimb(), total_cost=700, journal=tmp_path / "run.db") as run:
            for _ in range(last):
                for job in run.ask() if not run.finished else ():
                    run.tell(job.id, problem.evaluate(job.hypothesis, job.case, job.cap))
                if run.finished:
                    break
    assert run.result().to_dict() == unbroken.to_dict() == lk.read_journal(tmp_path / "run.db").to_dict()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bowl(capping=True), "keyword cap"),
        (lambda: bowl(evaluate=lambda h, case, cap: 1), "capping=True"),
        (lambda: bowl(evaluate=Solver(), capping=True, maximize=True), "minimized"),
        (lambda: lk.learn(attrs.evolve(bowl(), maximize=True), total_cost=9), "must be costs"),
        (lambda: lk.learn(bowl(evaluate=lambda h, c: -1.0, normalization="difference"), total_cost=9), "above zero"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(lk.LearnkitError, match=message):
        call()

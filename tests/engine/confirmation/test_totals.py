"""No win raises the total, and the gate keeps to a total cost."""

import attrs
import pytest

import learnkit as lk
from learnkit.engine.store.scoring import objective_of
from learnkit.evaluation.trial import Trial, tolerated
from tests.problems import Labels, Nominate, chance

TYPICAL = lk.Gate(totals=False)


def few_large_losses(hypothesis, case):
    return (100, 130)[hypothesis] if case % 5 == 0 else (1, 0.5)[hypothesis]


def problem(evaluate=few_large_losses, **changes):
    return lk.Problem(Labels(), 0, changes.pop("subdomains", {"a": range(200)}), evaluate, **changes)


def results(evaluate):
    return {hypothesis: {case: evaluate(hypothesis, case) for case in range(100)} for hypothesis in (0, 1)}


@pytest.mark.parametrize("normalization", ["log", "symmetric", "ratio", "harmonic"])
def test_a_win_that_raises_the_total_is_refused_unless_totals_are_off(normalization):
    slower = problem(normalization=normalization, subdomains={"a": range(100)})
    result = lk.confirm(slower, [1], gate=lk.Gate(min_cases=100))
    found = result.verdict.subdomains["a"]
    assert (found.totals, found.status, found.blocked_by, result.proven["a"]) == ((2640, 2080), "lost", "the total", 0)
    assert "total rose by 27%. If only the typical case" in result.verdict.reason
    assert lk.confirm(slower, [1], gate=TYPICAL).accepted
    comparison = lk.compare(results(few_large_losses), baseline=0, normalization=normalization)
    assert (comparison.accepted, comparison.proven, comparison.verdict.kind) == (None, {"all": "0"}, "trade-off")
    assert "total rose by 27%" in comparison.verdict.reason
    assert lk.compare(results(few_large_losses), baseline=0, normalization=normalization, gate=TYPICAL).accepted


@pytest.mark.parametrize("normalization", [{}, {"normalization": "symmetric"}])
def test_twice_as_slow_on_most_cases_is_refused(normalization):
    def evaluate(hypothesis, case):
        return 1.0 if not hypothesis else 2.0 if case % 10 else 0.01

    assert not lk.learn(problem(evaluate, **normalization), Nominate([1])).accepted
    assert not lk.compare(results(evaluate), baseline=0, **normalization).accepted


def test_a_score_must_not_fall_in_total():
    scores = problem(lambda h, case: (100, 70)[h] if case % 5 == 0 else (1, 2)[h], maximize=True)
    assert "total fell" in lk.confirm(scores, [1]).verdict.reason


def test_the_other_subdomains_stay_proven():
    mixed = problem(subdomains={"a": range(100), "b": [5 * case + 101 for case in range(30)]})
    assert dict(lk.confirm(mixed, [1]).proven) == {"a": 0, "b": 1}


def test_the_offered_tolerance_covers_the_total(tmp_path):
    journal = tmp_path / "run.db"
    refused = lk.learn(problem(), Nominate([1]), journal=journal)
    offered = refused.verdict.supported_tolerance
    assert 0.22 < offered < 0.26
    reviewed = lk.confirm(problem(), journal=journal, gate=lk.Gate(tolerance=offered))
    assert (reviewed.accepted, reviewed.evaluations) == (True, refused.evaluations)


def test_findings_of_a_gate_that_ignored_totals_pass_no_review_and_no_retest():
    earlier, objective = lk.confirm(problem(), [1], gate=TYPICAL).verdict, objective_of(problem())
    assert not tolerated(earlier, lk.Gate(tolerance=0.01), objective).accepted
    assert tolerated(earlier, lk.Gate(tolerance=0.3), objective).accepted
    for gate in (lk.Gate(), TYPICAL):
        retest = Trial(gate, ["b"], objective=objective, earlier=earlier.subdomains)
        retest.look_once({"b": [1.0] * 20})
        assert retest.passed == (gate is TYPICAL)


def rarely_slow(hypothesis, case, cap=None):
    cost = 1.0 if not hypothesis else 4000.0 if chance(case).random() < 0.08 else 0.5
    return min(cost, cap or cost)


@pytest.mark.parametrize("seed", range(3))
def test_with_capping_a_slow_case_is_cut_at_the_total_and_leaves_the_finalist_undecided(seed):
    capped = problem(rarely_slow, capping=True, subdomains={"a": range(400), "b": range(400, 800)})
    result = lk.learn(capped, Nominate([1]), total_cost=300, seed=seed)
    assert result.total_cost == pytest.approx(300)
    assert {found.status for found in result.verdict.subdomains.values()} == {"undecided"}
    assert "cut short" in result.verdict.warnings[0]


def test_the_end_of_the_total_cost_does_not_take_a_plain_win_away():
    caps = []

    def evaluate(hypothesis, case, cap):
        caps.append(cap)
        return min((1.0, 0.9)[hypothesis] * (1 + case % 2), cap)

    result = lk.confirm(problem(evaluate, capping=True, subdomains={"a": range(1000)}), [1], total_cost=300)
    assert result.accepted
    assert caps[0] == 300
    assert 280 < result.total_cost <= 300


def test_without_capping_the_total_is_passed_by_one_batch_at_most():
    calls = []

    def evaluate(hypothesis, case):
        calls.append(rarely_slow(hypothesis, case))
        return calls[-1]

    lk.confirm(attrs.evolve(problem(evaluate), subdomains={"a": range(1000)}), [1], total_cost=300)
    assert len(calls) - calls.index(4000) <= 32


@pytest.mark.parametrize("finalists", [[1], [1, 2, 3]])
def test_a_rare_timeout_that_raises_the_total_is_seen_where_cases_and_budget_allow(finalists):
    def accepted(seed):
        def evaluate(hypothesis, case):
            return 1.0 if not hypothesis else 20.0 if chance(seed, hypothesis, case).random() < 0.02 else 0.92

        rare = problem(evaluate, subdomains={"a": range(500), "b": range(500, 1000)})
        return lk.learn(rare, Nominate(finalists), budget=2000, seed=seed).accepted

    assert sum(map(accepted, range(10))) <= 1


def test_the_total_is_not_blamed_where_the_mean_is_worse_too():
    verdict = lk.compare({"old": [1] * 30, "new": [0.01] * 3 + [2] * 27}, baseline="old").verdict
    assert (verdict.kind, "total" in verdict.reason) == ("worse", False)

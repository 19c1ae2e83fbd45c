"""`proven` and `guess`, the way from a refusal to a verdict, and what keeps the risk on real machines."""

import itertools
import json
import math

import attrs
import pytest

import learnkit as lk
from learnkit.spaces import Parameters, Real
from tests.problems import Counted, Labels, Nominate, chance, simulated


def listed(means, count=30, seed=0, **counts):
    """Candidates improve by `means[subdomain]`, with unit noise."""
    subdomains = {name: [(name, index) for index in range(counts.get(name, count))] for name in means}
    return simulated(lambda h, name, draw: draw.gauss(means[name], 1), subdomains=subdomains, seed=seed)


def test_thirty_cases_leave_twenty_to_decide_in_one_look():
    counted = Counted(listed({"a": 2, "b": 2, "c": 2}).evaluate)
    result = lk.learn(attrs.evolve(listed({"a": 2, "b": 2, "c": 2}), evaluate=counted), Nominate([1]), budget=300)
    assert [found.n for found in result.verdict.subdomains.values()] == [20, 20, 20]
    assert len(counted.calls) == 120
    explicit = lk.learn(listed({"a": 2}), Nominate([1]), budget=300, gate=lk.Gate(holdout=0.5))
    assert explicit.verdict.subdomains["a"].n == 15


def test_a_loss_in_one_subdomain_leaves_the_others_proven(tmp_path):
    result = lk.learn(listed({"a": 2, "b": -2, "c": 2}), Nominate([1]), budget=300)
    assert (result.accepted, result.best, result.guess) == (False, 0, 0)
    assert result.proven == {"a": 1, "b": 0, "c": 1} == json.loads(json.dumps(result.to_dict()))["proven"]
    assert str(result).index("Proven better in a") < str(result).index("subdomain  cases")
    assert "Proven better in a" in result._repr_html_()
    lk.save(tmp_path / "proven.json", None, result.proven)
    assert lk.load(tmp_path / "proven.json", None) == result.proven


def test_a_crash_in_one_subdomain_leaves_the_others_proven():
    problem = simulated(lambda h, name, draw: math.nan if name == "b" else draw.gauss(2, 1), "ab")
    assert lk.confirm(problem, [1]).proven == {"a": 1, "b": 0}


def test_each_subdomain_gets_the_finalist_that_wins_there():
    problem = simulated(lambda h, name, draw: draw.gauss(1 if (name == "a") == (h == 1) else -1, 0.3), "ab")
    assert lk.confirm(problem, [1, 2]).proven == {"a": 1, "b": 2}


def test_an_acceptance_is_all_three_answers():
    result = lk.confirm(simulated(lambda h, name, draw: draw.gauss(h, 1), "ab"), [1, 2])
    assert (result.best, result.guess, result.proven) == (2, 2, {"a": 2, "b": 2})
    assert result.guarantee.startswith("Guarantee for any noise: better on average in a and b")
    assert result.guarantee in str(result)


def test_proven_and_accepted_share_one_risk():
    gate = lk.Gate(risk=0.2)
    runs = [lk.confirm(listed(dict.fromkeys("abcd", 0), 20, seed), [1], gate=gate) for seed in range(100)]
    assert 2 < sum(1 in result.proven.values() for result in runs) <= 30


def test_subdomains_that_share_cases_share_their_sides_and_say_so():
    class Spy:
        def search(self, lab):
            seen.append(lab.problem.subdomains)
            yield [1]

    def evaluate(hypothesis, case):
        return hypothesis * chance(case).gauss(2 if case >= 100 else -2, 1)

    seen, subdomains = [], {"a": range(30), "b": range(30), "c": range(100, 130)}
    result = lk.learn(lk.Problem(Labels(), 0, subdomains, evaluate, normalization="difference"), Spy(), budget=300)
    assert set(seen[0]["a"]) == set(seen[0]["b"])
    assert result.proven == {"a": 1, "b": 1, "c": 0}
    assert "Holm" in str(result)


NEAR = {"a": 2, "b": 0.3}


class Steady:
    """A candidate improves by one more and one less than the mean in turn, so that no verdict rests on luck."""

    def __init__(self):
        self._signs = {}

    def problem(self, means, **counts):
        def evaluate(hypothesis, case):
            signs = self._signs.setdefault((hypothesis, case[0]), {})
            return hypothesis and -means[case[0]] - signs.setdefault(case, (-1) ** len(signs))

        return attrs.evolve(listed(means, **counts), evaluate=evaluate)


def near_miss(path):
    """A candidate that is proven in one subdomain, and looks good but is undecided in the other."""
    steady = Steady()
    return steady, lk.learn(steady.problem(NEAR), Nominate([1]), budget=200, journal=path)


@pytest.mark.parametrize("by", ["confirm", "learn"])
def test_the_advice_of_a_refusal_can_be_followed(tmp_path, by):
    steady, first = near_miss(path := tmp_path / "run.db")
    plan = first.to_dict()["retest"]
    assert (first.guess, first.proven, list(plan["cases"])) == (1, {"a": 1, "b": 0}, ["b"])
    assert f"Add {plan['to_add']['b']} cases in b" in str(first)
    assert "raises the risk to 0.1" in str(first)

    problem = steady.problem(NEAR, b=30 + plan["to_add"]["b"])
    problem = attrs.evolve(problem, evaluate=(counted := Counted(problem.evaluate)))

    def again():
        if by == "confirm":
            return lk.confirm(problem, journal=path, trust_journal=True)
        return lk.learn(problem, Nominate([2]), budget=2000, journal=path)

    second = again()
    assert (second.accepted, second.best, second.risk) == (True, 1, 0.1)
    assert second.evaluations - first.evaluations == plan["evaluations"]
    assert all(case[0] == "b" and case[1] >= 30 for _, case in counted.calls[-plan["evaluations"] :])
    assert second.verdict.subdomains["a"] == first.verdict.subdomains["a"]
    assert again().to_dict() == second.to_dict()


def test_a_retest_costs_what_was_advised_and_is_not_made_on_crumbs(tmp_path):
    problem, path = Steady().problem({"a": -3, "b": 0.3}, count=300), tmp_path / "a.db"
    first = lk.learn(problem, Nominate([1]), budget=60, journal=path)
    assert lk.confirm(problem, journal=path).evaluations - first.evaluations == first.to_dict()["retest"]["evaluations"]

    steady, first = near_miss(path := tmp_path / "b.db")
    second = lk.learn(steady.problem(NEAR, b=130), Nominate([2]), budget=first.evaluations + 20, journal=path)
    assert (second.evaluations, second.risk) == (first.evaluations, 0.05)
    assert "raise the budget to" in str(second)


def test_a_failed_retest_leaves_earlier_proofs_standing(tmp_path):
    steady, _ = near_miss(path := tmp_path / "run.db")
    second = lk.confirm(steady.problem(NEAR, b=33), journal=path)
    assert (second.accepted, second.proven, second.risk) == (False, {"a": 1, "b": 0}, 0.1)
    assert "are spent" in str(lk.confirm(steady.problem(NEAR, b=33), journal=path, seed=1))


def test_the_advised_tolerance_needs_no_new_case(tmp_path):
    steady, first = near_miss(path := tmp_path / "run.db")
    tolerance = first.verdict.supported_tolerance
    assert f"--tolerance {tolerance:g} accepts it with no new run. That raises the risk to 0.1" in str(first)
    second = lk.learn(steady.problem(NEAR), Nominate([1]), budget=200, journal=path, gate=lk.Gate(tolerance=tolerance))
    assert (second.best, second.risk, second.evaluations) == (1, 0.1, first.evaluations)
    assert lk.learn(steady.problem(NEAR), Nominate([1]), budget=200, gate=lk.Gate(tolerance=tolerance)).accepted


def test_a_tolerance_does_not_pass_a_subdomain_that_was_added_since(tmp_path):
    steady, first = near_miss(path := tmp_path / "run.db")
    gate = lk.Gate(tolerance=first.verdict.supported_tolerance)
    second = lk.confirm(steady.problem(NEAR | {"c": -5}), journal=path, gate=gate)
    assert (second.accepted, second.proven["c"]) == (False, 0)


def test_a_retest_keeps_the_journal_s_gate_and_a_stricter_one_drops_its_proofs(tmp_path):
    def problem(count):
        return simulated(
            lambda h, name, draw: draw.gauss(-0.1, 0.01) if name == "a" else draw.gauss(0, 3),
            subdomains={name: [(name, n) for n in range(count)] for name in "ab"},
        )

    path, gate = tmp_path / "run.db", lk.Gate(tolerance=0.2, risk=0.01)
    assert lk.learn(problem(30), Nominate([1]), budget=200, journal=path, gate=gate).proven["a"] == 1
    second = lk.confirm(problem(34), journal=path)
    assert (second.gate, second.risk, second.proven["a"]) == (gate, 0.02, 1)
    assert lk.confirm(problem(38), journal=path, gate=lk.Gate()).proven["a"] == 0


def test_a_renamed_subdomain_keeps_its_spent_cases(tmp_path):
    def problem(name):
        return lk.Problem(Labels(), 0, {name: range(30)}, lambda h, case: 9 + chance(h, case).random())

    first = lk.learn(problem("old"), Nominate([1]), budget=200, journal=tmp_path / "run.db")
    second = lk.confirm(problem("new"), [2], journal=tmp_path / "run.db")
    assert second.evaluations == first.evaluations
    assert "cases of new are spent" in str(second)


def test_a_run_by_ask_and_tell_retests_under_the_advised_budget(tmp_path):
    def finished(budget):
        problem = simulated(None, "a", evaluate=lambda h, case: -h * (0.35 + (-1) ** (case[1] // 2)))
        with lk.Run(
            attrs.evolve(problem, evaluate=None), Nominate([1]), budget=budget, journal=tmp_path / "r.db"
        ) as run:
            while not run.finished:
                for job in run.ask(999):
                    run.tell(job.id, problem.evaluate(job.hypothesis, job.case))
        return run.result()

    first = finished(40)
    budget = first.evaluations + first.to_dict()["retest"]["evaluations"]
    assert f"budget={budget}" in str(first)
    assert finished(budget).verdict.subdomains["a"].n == first.to_dict()["retest"]["cases"]["a"]


def test_a_candidate_that_is_nowhere_worse_is_retested_where_it_gains_most(tmp_path):
    problem = Steady().problem({"a": 0, "b": 0.3}, count=300)
    first = lk.learn(problem, Nominate([1]), budget=60, journal=tmp_path / "run.db", gate=lk.Gate(tolerance=2))
    assert "not shown to be better anywhere" in first.verdict.reason
    assert list(first.to_dict()["retest"]["cases"]) == ["b"]
    assert lk.confirm(problem, journal=tmp_path / "run.db").accepted


def test_a_gate_that_was_interrupted_is_finished_under_a_larger_budget(tmp_path):
    def evaluate(hypothesis, case):
        if len(counted.calls) == 78:
            raise KeyboardInterrupt
        return 1.0 - hypothesis / 2

    problem = attrs.evolve(listed(NEAR), evaluate=(counted := Counted(evaluate)))
    with pytest.raises(KeyboardInterrupt):
        lk.learn(problem, Nominate([1]), budget=200, journal=tmp_path / "run.db")
    result = lk.learn(problem, Nominate([1]), budget=400, journal=tmp_path / "run.db")
    assert (result.best, result.risk, result.evaluations) == (1, 0.05, 80)


def test_confirm_with_nothing_to_retest_says_so(tmp_path):
    with pytest.raises(lk.LearnkitError, match="no journal"):
        lk.confirm(listed(NEAR), journal=tmp_path / "run.db")
    with pytest.raises(lk.LearnkitError, match="at least one candidate"):
        lk.confirm(listed(NEAR))


def test_fresh_seeds_confirm_on_known_instances(tmp_path):
    calls = []

    def evaluate(hypothesis, case, seed):
        calls.append((hypothesis, case, seed))
        return -hypothesis * chance(case, seed).gauss(0.3 + (-1) ** case, 0.1)

    problem = lk.Problem(Labels(), 0, {"a": range(6)}, evaluate, normalization="difference", case_id=int)
    assert not lk.learn(problem, Nominate([1]), budget=50, journal=tmp_path / "run.db").accepted
    calls.clear()
    result = lk.confirm(problem, [1], gate=lk.Gate(fresh_seeds=True), journal=tmp_path / "run.db", budget=608)
    assert result.accepted
    assert "those instances only" in str(result)
    fresh = calls[-600:]  # Any earlier calls check the journal's results.
    assert len(set(fresh)) == 600
    assert sorted(case for _, case, _ in fresh) == sorted([*range(6)] * 100)
    with pytest.raises(lk.LearnkitError, match="takes a keyword seed"):
        lk.learn(listed(NEAR), gate=lk.Gate(fresh_seeds=True))


@pytest.mark.parametrize("finalists", [1, 2, 3])
@pytest.mark.parametrize("effect", ["first on a case", "last on a case", "every other call", "every third call"])
def test_no_effect_of_order_gets_an_equal_candidate_accepted(finalists, effect):
    def accepted(seed):
        runs, calls = {}, itertools.count()

        def evaluate(hypothesis, case):
            runs[case] = place = runs.get(case, 0) + 1
            call = next(calls)
            slow = {
                "first": place == 1,
                "last ": place == finalists + 1,
                "every": call % (2 + ("third" in effect)) == 0,
            }
            return (1.15 if slow[effect[:5]] else 1.0) * math.exp(chance(seed, call).gauss(0, 0.01))

        problem = lk.Problem(Labels(), 0, {"a": range(60)}, evaluate)
        return lk.confirm(problem, range(1, finalists + 1), seed=seed).accepted

    assert sum(map(accepted, range(25))) <= 4


def test_a_candidate_outside_the_space_is_warned_of():
    problem = lk.Problem(Parameters({"x": Real(0, 1)}), {"x": 0.5}, {"a": range(40)}, lambda h, case: h["x"])
    assert "outside" in lk.confirm(problem, [{"x": 7}]).warnings[0]


def test_compare_gives_the_three_answers():
    def results(means):
        return [
            {"case": f"{name}{case}", "kind": name, "old": 10.0, "new": 10 - chance(name, case).gauss(mean, 1)}
            for name, mean in means.items()
            for case in range(20)
        ]

    torn = lk.compare(results({"a": 2, "b": -2}), baseline="old", subdomain="kind")
    assert (torn.accepted, torn.proven, torn.guess) == (None, {"a": "new", "b": "old"}, "old")
    assert torn.to_dict()["proven"] == torn.proven
    assert all("Proven in a: new" in text for text in (str(torn), torn.markdown(), torn._repr_html_()))
    found = (lk.compare(results({"a": 2, "b": b / 10}), baseline="old", subdomain="kind") for b in range(10, -10, -1))
    assert next(one for one in found if not one.accepted).guess == "new"


def test_an_even_shift_between_two_files_is_noted(tmp_path):
    for name, factor in {
        "old": lambda n: 1.2,
        "even": lambda n: 1 + n / 500,
        "uneven": lambda n: 1.2 - n % 2 / 2,
    }.items():
        (tmp_path / f"{name}.csv").write_text("case,time\n" + "".join(f"c{n},{n * factor(n)}\n" for n in range(1, 13)))
    notes = {
        name: str(lk.compare(tmp_path / "old.csv", tmp_path / f"{name}.csv", baseline="old"))
        for name in ("even", "uneven")
    }
    assert ["machine may have changed" in text for text in notes.values()] == [True, False]

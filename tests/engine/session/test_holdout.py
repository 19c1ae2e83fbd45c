"""No case both chooses a candidate and confirms it, under any name."""

import json
import random

import attrs
import numpy as np
import pytest

import learnkit as lk
from tests.problems import Counted, HillClimb, Labels, Nominate, bowl, chance


def noise(hypothesis, case):
    """No hypothesis is better than another."""
    return 1 + chance(hypothesis, case).random()


def pointless(cases=range(200), **changes):
    return lk.Problem(Labels(), 0, {"all": cases}, changes.pop("evaluate", Counted(noise)), **changes)


def cases_run(problem):
    """Those since this was last called."""
    cases = {case for _, case in problem.evaluate.calls}
    problem.evaluate.calls.clear()
    return cases


def tried(result):
    return result.history[-1].hypothesis


@pytest.mark.parametrize("cases", [range(200), lambda index: index])
@pytest.mark.parametrize("seed", [0, 1])
def test_the_cases_of_a_run_never_confirm_its_hypotheses(cases, seed):
    problem = pointless(cases)
    result = lk.learn(problem, HillClimb(), budget=200)
    used = cases_run(problem)
    lk.confirm(problem, [tried(result)], seed=seed)
    confirming = cases_run(problem)
    assert len(confirming) >= 20
    assert confirming.isdisjoint(used)


def test_a_copy_of_the_problem_with_more_cases_remembers_too():
    problem = pointless(range(30))
    result = lk.learn(problem, HillClimb(), budget=300)
    cases_run(problem)
    lk.confirm(attrs.evolve(problem, subdomains={"renamed": range(60)}), [tried(result)])
    assert cases_run(problem) == set(range(30, 60))


def test_with_no_case_left_there_is_a_message_and_other_candidates_are_trusted():
    problem = pointless(range(30))
    result = lk.learn(problem, HillClimb(), budget=300)
    with pytest.raises(lk.LearnkitError, match="part in choosing the candidate"):
        lk.confirm(problem, [tried(result)])
    assert lk.confirm(problem, [7]).verdict.subdomains["all"].n == 30


def test_a_saved_file_names_the_cases_that_chose_it(tmp_path):
    problem, path = pointless(), tmp_path / "guess.json"
    lk.save(path, problem.space, tried(lk.learn(problem, HillClimb(), budget=200)))
    used, anew = cases_run(problem), pointless()
    lk.save(path, anew.space, lk.load(path, anew.space))
    lk.confirm(anew, [lk.load(path, anew.space)])
    assert cases_run(anew).isdisjoint(used)

    older = {key: value for key, value in json.loads(path.read_text()).items() if key != "chosen_on"}
    path.write_text(json.dumps(older))
    lk.confirm(anew, [lk.load(path, anew.space)])
    assert cases_run(anew) & used
    path.write_text(json.dumps(older | {"chosen_on": [{"searched": 3}]}))
    with pytest.raises(lk.LearnkitError, match="damaged"):
        lk.load(path, anew.space)


@pytest.mark.parametrize("cases", [range(400), lambda index: index])
def test_a_finalist_that_is_read_from_a_journal_names_its_cases_too(tmp_path, cases):
    problem, anew = pointless(cases), pointless(cases)
    lk.learn(problem, Nominate([987654]), budget=100, journal=tmp_path / "run.db")
    lk.confirm(anew, [lk.read_journal(tmp_path / "run.db", anew.space).verdict.hypothesis])
    assert cases_run(anew).isdisjoint(cases_run(problem))


def test_the_search_set_that_found_a_start_does_not_confirm_under_another_seed():
    class Look:
        def search(self, lab):
            searched.append(set(lab.problem.subdomains["all"]))
            yield [5]

    searched, problem = [], pointless()
    lk.learn(problem, Look(), budget=200)
    results = [lk.learn(problem, Look(), budget=200, start=[5], seed=1) for _ in range(2)]
    assert searched[0] <= searched[1]
    assert results[0].to_dict() == results[1].to_dict()


@pytest.mark.parametrize("make", [int, lambda n: {"size": [n]}, lambda n: np.arange(n + 1)])
def test_copies_count_once(make):
    problem = pointless([make(n) for n in range(6) for _ in range(20)], evaluate=noise)
    result = lk.confirm(problem, [1])
    assert result.verdict.subdomains["all"].n == 6
    assert "Copies count once" in str(result.warnings)
    assert lk.learn(problem, Nominate([1]), budget=500).verdict.subdomains["all"].n < 6


def test_too_few_distinct_cases_get_a_message():
    with pytest.raises(lk.LearnkitError, match=r"too few distinct cases: 1.*seed"):
        lk.learn(pointless(["the same"] * 100), budget=200)


def test_copies_stay_separate_with_a_seed_or_names_and_lookalikes_are_no_copies():
    names = iter(range(1000))
    for problem in (
        pointless([1, 2] * 20, evaluate=lambda hypothesis, case, seed: noise(hypothesis, seed)),
        pointless([1, 2] * 20, case_id=lambda case: next(names)),
        pointless([random.Random(n) for n in range(40)], evaluate=lambda h, case: noise(h, case.getstate())),
    ):
        assert lk.confirm(problem, [1]).verdict.subdomains["all"].n == 40


@pytest.mark.parametrize("seed", range(5))
def test_a_case_that_subdomains_share_is_searched_in_both_or_in_neither(seed):
    class Look:
        def search(self, lab):
            searched.update(*lab.problem.subdomains.values())
            yield [{"x": 0.3, "y": 0.6}]

    searched, problem = set(), bowl(subdomains={"many": range(100), "few": range(5)}, evaluate=Counted())
    assert lk.learn(problem, Look(), budget=400, seed=seed).verdict.subdomains["few"].n >= 3
    assert cases_run(problem).isdisjoint(searched)

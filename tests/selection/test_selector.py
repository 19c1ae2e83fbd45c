"""`learn_selector` on problems in which the best hypothesis for each case is known."""

import json
import math
from pathlib import Path

import attrs
import pytest

import learnkit as lk
from learnkit.spaces import Choice, Parameters, Real
from tests.problems import Counted, HillClimb, chance


def features(case):
    draw = chance(case)
    size = draw.uniform(0, 100) if case % 10 else None
    return {"size": size, "kind": draw.choice("abc"), "name": f"case {case}", "noise": draw.random()}


def suited(found):
    return "old" if found["kind"] == "c" else "small" if (found["size"] or 0) < 40 else "large"


def solver_cost(hypothesis, case):
    cost = 1 if hypothesis["solver"] == suited(features(case)) else 2 if hypothesis["solver"] == "old" else 3
    return cost * math.exp(chance(hypothesis["solver"], case).gauss(0, 0.05))


def solvers(**changes):
    space = Parameters({"solver": Choice(["old", "small", "large", "useless"])})
    settings = {"subdomains": {"all": range(400)}, "evaluate": solver_cost, "features": features}
    return lk.Problem(space, {"solver": "old"}, **settings | changes)


SAMPLE = Path(__file__).with_name("selector-1.json")
UNSEEN = [features(case) for case in range(1000, 1300)]


def share_right(choose):
    return sum(choose(found)["solver"] == suited(found) for found in UNSEEN) / len(UNSEEN)


@pytest.fixture(scope="module")
def selector():
    return lk.learn_selector(solvers(), budget=2000)


def test_each_kind_of_case_gets_its_solver_with_a_proof(selector):
    assert min(share_right(selector.choose), share_right(selector.guess)) > 0.93
    assert {rule.hypothesis["solver"] for rule in selector.rules} == {"small", "large"}
    assert {test.attribute for rule in selector.rules for test in rule.conditions} == {"size", "kind"}
    assert all(rule.verdict.accepted and rule.verdict.mean > 0.5 for rule in selector.rules)
    assert (selector.risk, selector.evaluations) == (0.05, 1600)
    assert "solver=small" in str(selector).splitlines()[0]


def test_odd_features_get_a_message_or_the_incumbent(selector):
    usual = {"size": 5, "kind": "a", "name": "new", "noise": math.nan}
    assert (
        selector.choose(usual | {"more": []})["solver"] == selector.choose(usual | {"size": None})["solver"] == "small"
    )
    assert selector.choose(usual | {"kind": "never seen"}) is selector.incumbent
    with pytest.raises(lk.LearnkitError, match="lacks the feature 'size'"):
        selector.choose({"kind": "a", "name": "new", "noise": 0})
    with pytest.raises(lk.LearnkitError, match="'size' is 'big'"):
        selector.guess(usual | {"size": "big"})


def test_bad_features_are_refused_before_anything_runs():
    evaluate = Counted(solver_cost)
    for bad, message in [(None, "needs the features"), (lambda case: {"size": case or "none"}, "in other cases")]:
        with pytest.raises(lk.LearnkitError, match=message):
            lk.learn_selector(solvers(evaluate=evaluate, features=bad), budget=2000)
    assert not evaluate.calls


def test_it_is_saved_exported_and_drawn(selector, tmp_path):
    lk.save(tmp_path / "selector.json", selector.space, selector)
    loaded, exported = lk.load(tmp_path / "selector.json", selector.space), {}
    exec(lk.export(selector.space, loaded), exported)
    assert (str(loaded), loaded.to_dict()) == (str(selector), selector.to_dict())
    for found in [*UNSEEN, UNSEEN[0] | {"kind": "never seen"}, UNSEEN[1] | {"kind": None}]:
        assert (loaded.choose(found), loaded.guess(found)) == (selector.choose(found), selector.guess(found))
        assert exported["rule"](found) == selector.describe(selector.choose(found))
    assert "const char *rule(double size, const char *kind)" in lk.export(selector.space, selector, "c")
    assert "<table" in selector._repr_html_()


def test_a_saved_selector_of_format_1_opens():
    loaded = lk.load(SAMPLE, solvers().space)
    assert share_right(loaded.choose) > 0.93


def test_a_damaged_file_is_refused(tmp_path):
    document = json.loads(SAMPLE.read_text())
    document["selector"]["rules"][0]["hypothesis"] = "99"
    (tmp_path / "bad.json").write_text(json.dumps(document))
    with pytest.raises(lk.LearnkitError, match="whole selector"):
        lk.load(tmp_path / "bad.json", solvers().space)


@pytest.mark.parametrize(("strategy", "cases"), [("population", range(400)), (HillClimb(), lambda index: index)])
def test_a_strategy_searches_each_kind_of_case(strategy, cases):
    def cost(hypothesis, case):
        return 1 + 4 * (hypothesis["x"] - (0.1 if case % 2 else 0.9)) ** 2 + chance(hypothesis["x"], case).random() / 20

    def odd(case):
        return {"odd": case % 2, "noise": chance(case).random()}

    problem = lk.Problem(Parameters({"x": Real(0, 1)}), {"x": 0.5}, {"all": cases}, cost, features=odd)
    found = lk.learn_selector(problem, strategy, budget=2000)
    assert found.choose(odd(1))["x"] < 0.3 < 0.7 < found.choose(odd(2))["x"]
    assert found.evaluations <= 2000


def test_noise_is_seldom_proven():
    def run(seed):
        problem = solvers(
            subdomains={"all": range(100)}, evaluate=lambda h, case: 1 + chance(seed, h["solver"], case).random()
        )
        return bool(lk.learn_selector(problem, budget=400).rules)

    assert sum(map(run, range(15))) <= 3


def test_a_solver_that_fails_on_some_cases_is_used_on_the_others():
    def cost(hypothesis, case):
        if hypothesis["solver"] == "small" and features(case)["kind"] == "c":
            raise MemoryError
        return solver_cost(hypothesis, case)

    found = lk.learn_selector(solvers(evaluate=cost), budget=2000)
    assert share_right(found.choose) > 0.9
    assert "MemoryError" in str(found)


def test_a_solver_that_fails_at_random_leaves_the_rules_of_the_others():
    def cost(hypothesis, case):
        return math.nan if hypothesis["solver"] == "small" and case % 25 == 7 else solver_cost(hypothesis, case)

    assert "large" in {
        rule.hypothesis["solver"] for rule in lk.learn_selector(solvers(evaluate=cost), budget=2000).rules
    }


def test_a_constraint_keeps_a_hypothesis_from_the_cases_where_it_breaks():
    def measures(hypothesis, case):
        return {"time": solver_cost(hypothesis, case), "memory": 5 if hypothesis["solver"] == "large" else 1}

    problem = solvers(evaluate=measures, objective="time", constraints={"memory": lk.Constraint(0.1)})
    assert {rule.hypothesis["solver"] for rule in lk.learn_selector(problem, budget=2000).rules} == {"small"}


@pytest.mark.parametrize("calls", [300, 900, 1400])
def test_an_interrupted_run_resumes_to_the_same_selector(selector, tmp_path, calls):
    class Interrupted:
        left = calls

        def __call__(self, hypothesis, case):
            Interrupted.left -= 1
            if Interrupted.left == 0:
                raise KeyboardInterrupt
            return solver_cost(hypothesis, case)

    settings = {"budget": 2000, "journal": tmp_path / "run.db"}
    with pytest.raises(KeyboardInterrupt):
        lk.learn_selector(solvers(evaluate=Interrupted()), **settings)
    for _ in range(2):
        assert lk.learn_selector(solvers(evaluate=Interrupted()), **settings).to_dict() == selector.to_dict()


def test_an_interrupted_search_of_several_kinds_resumes_too(tmp_path):
    class Fuse:
        left = 500

    def cost(hypothesis, case):
        Fuse.left -= 1
        if Fuse.left == 0:
            raise KeyboardInterrupt
        return 1 + 4 * (hypothesis["x"] - case % 2) ** 2

    problem = lk.Problem(
        Parameters({"x": Real(0, 1)}), {"x": 0.5}, {"all": range(200)}, cost, features=lambda case: {"odd": case % 2}
    )
    with pytest.raises(KeyboardInterrupt):
        lk.learn_selector(problem, HillClimb(), budget=1200, journal=tmp_path / "run.db")
    resumed = lk.learn_selector(problem, HillClimb(), budget=1200, journal=tmp_path / "run.db")
    assert resumed.to_dict() == lk.learn_selector(problem, HillClimb(), budget=1200).to_dict()


def test_workers_give_the_same_selector(selector):
    assert lk.learn_selector(solvers(), budget=2000, workers=2).to_dict() == selector.to_dict()


def test_earlier_rules_stand_until_new_ones_beat_them(tmp_path):
    def without_size(case):
        return features(case) | {"size": None}

    def week(cases, **changes):
        problem = solvers(subdomains={"all": range(cases)}, **changes)
        return lk.learn_selector(problem, budget=5 * cases, journal=tmp_path / "run.db")

    assert share_right(week(200, features=without_size).choose) < 0.8
    second = week(600)
    assert share_right(second.choose) > 0.9
    third = week(620)
    assert [rule.when for rule in third.rules] == [rule.when for rule in second.rules]
    assert "those stand" in str(third)


def test_a_journal_refuses_features_that_have_changed(tmp_path):
    def in_other_units(case):
        return features(case) | {"size": features(case)["size"] and 1000 * features(case)["size"]}

    settings = {"budget": 1000, "journal": tmp_path / "run.db"}
    lk.learn_selector(solvers(), **settings)
    assert "repeated" in str(
        lk.learn_selector(solvers(features=lambda case: features(case) | {"noise": 0}), **settings)
    )
    with pytest.raises(lk.LearnkitError, match="features have changed"):
        lk.learn_selector(solvers(features=in_other_units), **settings)


def test_subspaces_are_a_selector_too(tmp_path):
    groups = {name: [case for case in range(300) if suited(features(case)) == name] for name in ("old", "small")}
    problem = attrs.evolve(solvers(), subdomains=groups)
    lk.save(tmp_path / "select.json", problem.space, lk.learn_subspaces(problem, budget=800))
    loaded = lk.load(tmp_path / "select.json", problem.space)
    assert [loaded.choose({"subdomain": name})["solver"] for name in groups] == ["old", "small"]

import json

import attrs
import networkx as nx
import numpy as np
import pytest

import learnkit as lk
from learnkit import credit
from learnkit.spaces import Choice, Formula, Parameters, Real, Theory

NAMES = ["a", "b", "c", "d", "idle"]
OFF = dict.fromkeys(NAMES, False)
WINNER = dict.fromkeys(NAMES, True) | {"idle": False}


def saving(switches, case):
    """a and b stand in for each other; c is worth more on large cases; d does nothing."""
    kind, noise = case
    return 6 * (switches["a"] or switches["b"]) + switches["c"] * (4 if kind == "small" else 8) + noise


def switches(evaluate=saving, cases=80, **settings):
    return lk.Problem(
        Parameters({name: Choice([False, True]) for name in NAMES}),
        OFF,
        {kind: [(kind, index) for index in range(cases)] for kind in ("small", "large")},
        evaluate,
        maximize=True,
        normalization="difference",
        **settings,
    )


@attrs.frozen
class Offer:
    hypotheses: list

    def search(self, lab):
        lab.test(self.hypotheses, lab.cases(2))
        yield self.hypotheses


@attrs.frozen
class Sample:
    def search(self, lab):
        cases = lab.cases(2)
        yield lab.test([lab.space.sample(lab.rng) for _ in range(300)], cases).ranked()[:1]


def offered(problem, hypotheses):
    return lk.learn(problem, Offer(hypotheses), budget=1500)


def counted(evaluate):
    calls = []
    return calls, lambda hypothesis, case: calls.append(case) or evaluate(hypothesis, case)


def test_shapley_credit_by_subdomain():
    found = credit.structural(offered(switches(), [WINNER]))
    assert found["small"] == pytest.approx({"a": 3, "b": 3, "c": 4, "d": 0, "idle": 0})
    assert found["large"]["c"] == pytest.approx(8)
    assert found.overall["c"] == pytest.approx(6)
    assert found.overall.exact
    assert found.gain == {"small": 10, "large": 14}
    assert str(found).splitlines()[-6].split() == ["c", "+6", "+4", "+8"]


def test_the_other_methods():
    result = offered(switches(), [WINNER])
    left_out = credit.structural(result, method="leave-one-out")["large"]
    assert left_out == pytest.approx({"a": 0, "b": 0, "c": 8, "d": 0, "idle": 0})
    path = credit.structural(result, method="ablation")["small"]
    assert list(path)[2:] == ["b", "d", "idle"]
    assert path == pytest.approx({"a": 6, "b": 0, "c": 4, "d": 0, "idle": 0})


@pytest.mark.parametrize("method", ["shapley", "leave-one-out", "ablation"])
@pytest.mark.parametrize(("budget", "repeats"), [(24, 1), (49, 2), (131, 1), (700, 3)])
def test_the_budget_holds_and_only_search_cases_are_used(method, budget, repeats):
    calls, evaluate = counted(saving)
    result = offered(switches(evaluate, repeats=repeats), [WINNER])
    calls.clear()
    found = credit.structural(result, budget, method=method)
    assert found.overall.evaluations == len(calls) <= budget
    assert set(calls) <= set(result.lab(1).examples())
    json.dumps(found.to_dict(), allow_nan=False)


def test_many_parts_are_estimated_and_add_up_to_the_gain():
    names = [f"x{index}" for index in range(14)]
    problem = lk.Problem(
        Parameters({name: Real(0, 1) for name in names}),
        dict.fromkeys(names, 0.0),
        {"only": lambda index: np.random.default_rng(index).uniform(1, 2, 14) * np.arange(14)},
        lambda values, weights: 1 + np.dot(list(values.values()), weights),
        maximize=True,
        normalization="difference",
    )
    found = credit.structural(offered(problem, [dict.fromkeys(names, 1.0)]))
    assert not found.overall.exact
    assert sum(found["only"].values()) == pytest.approx(found.gain["only"])
    for index, name in enumerate(names):
        assert found["only"][name] == pytest.approx(1.5 * index, abs=4 * found["only"].errors[name] + 1e-9)


def test_a_subset_that_fails_is_counted():
    def fragile(switches, case):
        return saving(switches, case) / (switches["a"] or not switches["d"])

    found = credit.structural(offered(switches(fragile), [WINNER]))
    assert "count there as no gain: 4" in found.basis
    assert sum(found["small"].values()) == pytest.approx(10)


def test_a_kept_incumbent_has_no_credit_and_the_nearest_miss_can_be_asked_for():
    result = offered(switches(lambda switches, case: -saving(switches, case)), [WINNER])
    assert set(credit.structural(result).overall.values()) == {0}
    assert "Nothing was accepted" in credit.structural(result, 100).basis
    assert credit.structural(result, hypothesis=result.verdict.hypothesis)["large"]["c"] == pytest.approx(-8)


def test_schema_credit_costs_nothing():
    calls, evaluate = counted(saving)
    result = lk.learn(switches(evaluate), Sample(), budget=2000)
    calls.clear()
    found = credit.structural(result, method="schema", hypothesis=WINNER)
    assert not calls
    assert found["large"] == pytest.approx({"a": 3, "b": 3, "c": 8, "d": 0, "idle": 0})


def test_schema_credit_takes_near_numbers_as_one_schema():
    space = Parameters({"matters": Real(0, 1), "not": Real(0, 1)})
    problem = lk.Problem(space, {"matters": 0.0, "not": 0.0}, {"all": range(60)}, lambda h, _: 2 - h["matters"])
    found = credit.structural(lk.learn(problem, Sample(), budget=2000), method="schema").overall
    assert found["matters"] > 10 * found.errors["matters"]
    assert abs(found["not"]) < 3 * found.errors["not"]


def test_credit_through_a_proof():
    proof = Theory("a :- b, c, 1 < 2. b :- c. c.").prove("a")
    assert credit.through_proof(proof, 12) == {"a :- b, c, 1 < 2.": 4, "b :- c.": 2, "c.": 6}
    assert not credit.through_proof(Theory("a.").prove("b"))
    with pytest.raises(lk.LearnkitError, match="not a proof tree"):
        credit.through_proof(nx.cycle_graph(3, nx.DiGraph))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"budget": 5}, "Give at least 12"),
        ({"budget": "many"}, "whole number"),
        ({"hypothesis": "a"}, "outside the rule space"),
        ({"method": "magic"}, "Choose one of shapley"),
        ({"method": "proof"}, "trace=proof"),
    ],
)
def test_bad_settings_get_a_message(settings, message):
    with pytest.raises(lk.LearnkitError, match=message):
        credit.structural(offered(switches(), [WINNER]), **settings)


def test_the_shortest_hypothesis_is_a_finalist_and_keeps_one_of_two_redundant_parts():
    calls, evaluate = counted(saving)
    result = lk.learn(switches(evaluate), credit.Explained(Offer([OFF, WINNER])), budget=1500)
    whole, short = sorted((verdict.hypothesis for verdict in result.verdicts), key=lambda h: -sum(h.values()))
    assert whole == WINNER
    assert (short["a"] + short["b"], short["c"], short["d"]) == (1, True, False)
    assert result.evaluations == len(calls) <= 1500
    text = " ".join(credit.explanation(result).split())
    assert "keeps 2 of the 4 parts and 100% of the gain on search cases. It passed the gate" in text


def test_a_shortest_hypothesis_that_fails_the_gate_is_not_passed_off():
    searched = set(offered(switches(), [WINNER]).lab(1).examples())

    def overfit(switches, case):
        return saving(switches, case) - 50 * (case not in searched and switches["c"] and not switches["d"])

    result = lk.learn(switches(overfit), credit.Explained(Offer([WINNER])), budget=1500)
    assert result.best == WINNER
    assert "It did not pass the gate" in " ".join(credit.explanation(result).split())


def test_the_terms_of_a_formula():
    space = Formula(["x", "y", "z"])

    def error(formula, case):
        x, y, z = np.random.default_rng(case).normal(size=3)
        return abs(formula(x=x, y=y, z=z) - (x + 2 * y))

    problem = lk.Problem(space, space.parse("x"), {"all": range(200)}, error, normalization="difference")
    result = lk.learn(problem, credit.Explained(Offer([space.parse("x + 2*y + 0.01*z")])), budget=2000)
    assert result.best == space.parse("x + 2*y")
    assert result.notes["credit"]["parts"][0]["part"] == "y"
    assert "and is the result" in " ".join(credit.explanation(result).split())


def test_a_round_that_finds_nothing_leaves_the_explanation():
    only_c = OFF | {"c": True}
    result = lk.learn(switches(), credit.Explained(Offer([only_c])), budget=1500, rounds=2)
    assert result.notes["credit"]["parts"][0]["credits"] == pytest.approx({"small": 4, "large": 8})


def test_a_journal_keeps_the_explanation(tmp_path):
    result = lk.learn(switches(), credit.Explained(Offer([WINNER])), budget=1500, journal=tmp_path / "run.db")
    assert credit.explanation(lk.read_journal(tmp_path / "run.db")) == credit.explanation(result)


def test_what_cannot_be_explained_says_why():
    with pytest.raises(lk.LearnkitError, match=r"credit\.Explained"):
        credit.explanation(offered(switches(), [WINNER]))
    assert "no candidate" in credit.explanation(lk.learn(switches(), credit.Explained(Offer([OFF])), budget=500))
    poor = lk.learn(switches(), credit.Explained(Offer([WINNER])), budget=30)
    assert "need at least 12 evaluations" in credit.explanation(poor)
    with pytest.raises(lk.LearnkitError, match="parts, keep"):
        lk.learn(attrs.evolve(switches(), space=object()), credit.Explained(Offer([WINNER])), budget=500)

"""Each subdomain keeps what is proven there, until something beats it."""

import math

import pytest

import learnkit as lk
from learnkit.spaces import Text
from tests.problems import Nominate, chance

COSTS = {
    "old": {"a": 100, "b": 100},
    "fast": {"a": 50, "b": 150},
    "faster": {"a": 35, "b": 150},
    "meh": {"a": 90, "b": 90},
    "for b": {"a": 150, "b": 60},
}


def cost(hypothesis, case):
    return COSTS[hypothesis][case[0]] * math.exp(chance(hypothesis, case).gauss(0, 0.03))


@pytest.fixture
def week(tmp_path):
    """One call on a journal, with a further budget of `runs`. Without a number of `cases`, they are endless."""
    spent = [0]

    def learn(names, finalists, *, cases=None, incumbent="old", runs=600):
        subdomains = {
            name: [(name, n) for n in range(cases)] if cases else lambda n, name=name: (name, n) for name in names
        }
        problem = lk.Problem(Text(), incumbent, subdomains, cost)
        settings = {"budget": spent[0] + runs, "journal": tmp_path / "run.db"}
        result = lk.learn(problem, Nominate(finalists), **settings)
        assert result.evaluations <= settings["budget"]
        for again in lk.learn(problem, Nominate(finalists), **settings), lk.read_journal(result.journal, Text()):
            assert (again.proven, again.best, again.evaluations) == (result.proven, result.best, result.evaluations)
        spent[0] = result.evaluations
        return result

    return learn


def test_a_champion_outlasts_an_accepted_hypothesis_that_is_worse_there(week):
    assert week("a", ["fast"]).proven == {"a": "fast"}
    result = week("ab", ["meh"])
    assert (result.accepted, result.best) == (True, "meh")
    assert result.proven == {"a": "fast", "b": "meh"}
    assert (result.news.new, result.news.standing) == (["b"], ["a"])
    assert result.news.behind == {"a": pytest.approx(math.log(50 / 90), abs=0.03)}


@pytest.mark.parametrize(("second", "in_b"), [("old", "old"), ("meh", "meh")])
def test_a_finalist_that_beats_the_champion_replaces_it_for_good(week, second, in_b):
    week("ab", ["fast"])
    assert week("ab", [second]).proven == {"a": "fast", "b": in_b}
    assert week("ab", ["faster"]).proven == {"a": "faster", "b": in_b}
    assert week("ab", ["fast"]).proven == {"a": "faster", "b": in_b}


def test_a_new_subdomain_is_searched_though_the_others_have_no_cases_left(week):
    week("a", ["fast"], cases=60)
    result = week("ab", ["for b"], cases=60)
    assert result.proven == {"a": "fast", "b": "for b"}
    assert (result.accepted, result.guess, result.news.unsearched) == (False, "old", ["a"])


def test_every_week_of_new_cases_lets_every_subdomain_be_searched(week):
    week("a", ["fast"], cases=100)
    assert week("ab", ["meh"], cases=100).proven == {"a": "fast", "b": "meh"}
    assert week("ab", ["faster"], cases=200).proven == {"a": "faster", "b": "meh"}
    assert week("ab", ["for b"], cases=300, incumbent="meh").proven == {"a": "faster", "b": "for b"}


def test_a_call_that_finds_nothing_says_so_and_has_a_risk_of_its_own(week):
    assert week("ab", ["meh"]).news.newly_accepted
    result = week("ab", ["old"])
    assert (result.news.further, result.news.newly_accepted, result.news.new) == (True, False, [])
    assert (result.news.risk, result.risk) == (0, 0.05)
    result = week("ab", ["for b"])
    assert (result.news.risk, result.risk, result.news.new) == (0.05, 0.1, ["b"])

"""What a printed result says."""

import re

import attrs
import pytest

import learnkit as lk
from learnkit.spaces import Choice, Parameters
from tests.problems import Labels, Nominate, chance, simulated
from tests.report.test_page_samples import render

FLAGS = {f"flag{number}": "on" for number in range(70)}
TUNED = FLAGS | {"flag3": "off", "flag22": "off"}


def flags(**settings):
    def evaluate(hypothesis, case):
        return (10 + case % 7) * (0.61 * 1.2 ** (-1) ** case if hypothesis["flag3"] == "off" else 1)

    subdomains = {name: range(100 * place, 100 * place + 20) for place, name in enumerate("abcd")}
    return lk.Problem(Parameters(dict.fromkeys(FLAGS, Choice(["on", "off"]))), FLAGS, subdomains, evaluate, **settings)


def costs(table, **settings):
    """Each hypothesis has a cost in each subdomain, with a little noise."""

    def evaluate(hypothesis, case):
        return table[case[0]][hypothesis] * (1 + chance(hypothesis, case).random() / 100)

    subdomains = {name: [(name, index) for index in range(120)] for name in table}
    return lk.Problem(Labels(), 0, subdomains, evaluate, **settings)


def test_the_first_lines_give_a_percentage_and_the_changed_parameters(tmp_path):
    assert str(lk.confirm(flags(), [TUNED])).splitlines()[:5] == [
        "Accepted: 39% less cost than the incumbent (36 to 42%), and better in all 4 subdomains.",
        "",
        "Changed from the incumbent (2 of 70):",
        "    flag3    on → off",
        "    flag22   on → off",
    ]
    result = lk.confirm(flags(), [TUNED], journal=tmp_path / "run.db")
    assert "flag22   on → off" in str(lk.read_journal(tmp_path / "run.db"))
    assert "flag40" not in str(result)
    assert result.describe(result.best) in render(result)


def test_the_geometric_mean_is_named_once_with_the_total_beside_it():
    result = lk.confirm(flags(), [TUNED])
    for shown in (str(result), render(result)):
        assert shown.count("geometric mean") == 1
        assert re.search(r"geometric mean.*Total on these cases: [\d,.]+ against", shown)
        assert f"{result.verdict.mean:.4f}" not in shown


@pytest.mark.parametrize(
    ("settings", "new", "words"),
    [
        ({"maximize": True}, 150, "50% higher score"),
        ({"normalization": "symmetric"}, 25, "75% less cost"),
        ({"normalization": "difference"}, 60, "40.2 less cost"),
    ],
)
def test_the_headline_is_in_the_problems_terms(settings, new, words):
    assert str(lk.confirm(costs({"a": [100, new]}, **settings), [1])).startswith(f"Accepted: {words} than")


def test_a_win_that_is_not_proven_is_explained_and_gains_everywhere_advise_no_split():
    means = {"a": 0.2, "b": 0.25, "c": 0.3, "d": 0.45}
    subdomains = {name: [(name, index) for index in range(20)] for name in means}
    problem = simulated(None, subdomains=subdomains, evaluate=lambda h, c: -h * (means[c[0]] + (-1) ** c[1] * 0.9))
    result = lk.confirm(problem, [1])
    assert (result.verdict.subdomains["d"].status, result.proven["d"], result.split) == ("won", 0, ())
    assert "not proven in d, though it won there" in str(result)
    assert "learn_subspaces" not in str(result)


def test_only_a_conflict_advises_a_split():
    assert lk.confirm(costs({"a": [100, 50], "b": [100, 150]}), [1]).split == (("a",), ("b",))
    flat = attrs.evolve(costs({"a": [], "b": []}), evaluate=lambda h, case: 2 - h * (case[0] == "a"))
    assert lk.confirm(flat, [1]).split == ()


def test_a_further_call_that_finds_nothing_says_what_stands(tmp_path):
    problem, journal = costs({"a": [100, 50, 80]}), tmp_path / "run.db"
    assert str(lk.learn(problem, Nominate([1]), budget=60, journal=journal)).startswith("Accepted")
    text = str(lk.learn(problem, Nominate([2]), budget=120, journal=journal))
    assert text.startswith("Nothing new passed: the earlier winner stands, with 50% less cost")
    assert "0.1 over 2 attempts at the gate (0.05 for this call alone)" in text


def test_a_winner_that_is_worse_than_a_champion_says_so(tmp_path):
    table, journal = {"a": [100, 50, 90], "b": [100, 150, 90]}, tmp_path / "run.db"
    lk.learn(costs({"a": table["a"]}), Nominate([1]), budget=60, journal=journal)
    text = str(lk.learn(costs(table), Nominate([2]), budget=400, journal=journal))
    assert "another proven hypothesis is better in a" in text.splitlines()[0]
    assert "Proven better in a (+50%)" in text
    assert "80% more cost" in text


@pytest.mark.parametrize(
    ("finalists", "why"),
    [
        ([], "1,000 evaluations unspent: the search ended with no finalist for the gate."),
        ([1], "880 evaluations unspent: the search left 1,000 to the gate, which ran out of confirmation cases."),
    ],
)
def test_a_result_says_why_its_budget_was_not_spent(finalists, why):
    result = lk.learn(costs({"a": [10, 5]}), Nominate(finalists), budget=1000)
    assert f"The budget has {why}" in " ".join(str(result).split())


def test_a_gate_that_decides_early_says_so_and_a_spent_budget_needs_no_word():
    problem = simulated(lambda hypothesis, name, draw: draw.gauss(1, 0.1), "a")
    assert "which needed no more to decide" in " ".join(str(lk.learn(problem, Nominate([1]), budget=5000)).split())
    assert "unspent" not in str(lk.learn(problem, Nominate([1]), budget=200))

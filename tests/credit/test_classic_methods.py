"""The classic temporal methods, against examples worked by hand."""

import functools
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from learnkit.credit import (
    BucketBrigade,
    Episode,
    Inferred,
    LastDecision,
    ProfitSharing,
    TDLambda,
    Window,
    flow,
    share,
)
from learnkit.errors import LearnkitError

METHODS = [LastDecision, Window, ProfitSharing, BucketBrigade, TDLambda, Inferred]
every_method = pytest.mark.parametrize("make", METHODS)


def chain(names, rewards, **more):
    """An episode in which each state has one action, and so is a rule."""
    return Episode(list(names), [0] * len(names), rewards, rules=[[name] for name in names], **more)


def values(method, rules="ABC"):
    return pytest.approx([method.value(rule) for rule in rules])


def trained(method, *episodes, times=1):
    for episode in episodes * times:
        method.update(episode)
    return method


def test_profit_sharing_moves_every_rule_that_fired_toward_the_payoff():
    method = ProfitSharing(rate=0.1, initial=10)
    assert values(trained(method, chain("ABC", [0, 0, 100])), "ABCD") == [19, 19, 19, 10]
    assert values(trained(method, chain("ABC", [0, 0, 100]))) == [27.1] * 3


def test_profit_sharing_with_decay():
    assert values(trained(ProfitSharing(decay=0.5), chain("ABC", [0, 0, 100]))) == [25, 50, 100]
    assert share([0, 0, 100], [1, 0.5, 0.25]) == pytest.approx([14.285714, 28.571429, 57.142857])


@pytest.mark.parametrize(("once", "expected"), [(False, 27.1), (True, 19)])
def test_a_rule_that_fires_twice(once, expected):
    method = trained(ProfitSharing(rate=0.1, initial=10, once=once), chain("ABA", [0, 0, 100]))
    assert values(method, "AB") == [expected, 19]


def test_the_bucket_brigade_moves_credit_back_one_link_an_episode():
    brigade, td = BucketBrigade(rate=0.1, initial=10), TDLambda(rate=0.1, lam=0, initial=10)
    episode = chain("ABC", [0, 0, 60])
    for expected in ([100, 100, 150], [100, 105, 195], [100.5, 114, 235.5]):
        brigade.update(episode)
        assert [brigade.strength(rule) for rule in "ABC"] == pytest.approx(expected)
        assert values(trained(td, episode)) == [strength / 10 for strength in expected]
    assert values(trained(brigade, episode, times=300)) == [60] * 3
    assert brigade.strength("A") == pytest.approx(600)


@given(st.lists(st.tuples(st.sampled_from("ABC"), st.integers(-9, 9)), min_size=1, max_size=12))
def test_the_brigade_gains_the_payoff_and_loses_only_the_first_bid(steps):
    names, rewards = zip(*steps, strict=True)
    brigade = trained(BucketBrigade(initial=10), chain(names, rewards))
    assert sum(map(brigade.strength, "ABC")) == pytest.approx(300 + sum(rewards) - 10)


def primed(lam):
    method = TDLambda(rate=0.5, lam=lam, discount=0.9)
    for rule, value in zip("ABCD", (0.2, 0.4, 0.6, 0.5), strict=True):
        method.assign(rule, value)
    return method


@pytest.mark.parametrize(
    ("lam", "expected"), [(0, [0.28, 0.47, 0.8]), (0.5, [0.352, 0.56, 0.8]), (1, [0.505, 0.65, 0.8])]
)
def test_td_lambda(lam, expected):
    assert values(trained(primed(lam), chain("ABC", [0, 0, 1]))) == expected


def test_td_targets_are_the_forward_view():
    assert primed(0.5).targets(chain("ABC", [0, 0, 1])) == pytest.approx([0.504, 0.72, 1])


@pytest.mark.parametrize(("replacing", "expected"), [(False, 0.60125), (True, 0.5)])
def test_traces_of_a_repeated_state(replacing, expected):
    method = TDLambda(rate=0.5, lam=0.5, discount=0.9, replacing=replacing)
    assert values(trained(method, chain("ABA", [0, 0, 1])), "AB") == [expected, 0.225]


@pytest.mark.parametrize("cut", [{"final_rules": ["D"]}, {"final_state": "D"}])
def test_td_bootstraps_at_a_time_limit(cut):
    method = trained(primed(0.5), chain("D", [0.5]), chain("ABC", [0, 0, 1], truncated=True, **cut))
    assert values(method) == [0.3975625, 0.66125, 1.025]


@pytest.mark.parametrize("make", [ProfitSharing, BucketBrigade, functools.partial(TDLambda, rate=0.1), Inferred])
def test_a_cut_episode_is_worth_the_policys_mean_in_its_final_state(make):
    ends = [Episode(["end"], [action], [reward]) for action, reward in [("a", 4), ("b", 8)]]
    method = trained(make(), *ends, times=200)
    cut = Episode(["cut"], ["go"], [1], final_state="end", truncated=True)
    trained(method, cut, Episode(["over"], ["go"], [1], final_state="end"), times=200)
    assert [method.value((state, "go")) for state in ("cut", "over")] == pytest.approx([7, 1], abs=0.01)


@pytest.mark.parametrize("make", [ProfitSharing, BucketBrigade, TDLambda, Window])
def test_a_cut_into_the_unknown_is_not_an_end(make):
    ended, cut = (trained(make(rate=0.5, initial=4), chain("AB", [0, 0], truncated=flag)) for flag in (False, True))
    assert ended.value("B") == 2
    assert cut.value("B") >= 3.5


def test_a_window_is_not_shortened_by_a_cut():
    method = trained(Window(4, rate=0.2), chain("AAAAAA", [1] * 6, truncated=True), times=50)
    assert values(method, "A") == [4]


@every_method
def test_nothing_crosses_from_one_episode_to_the_next(make):
    method = trained(make(), Episode("AB", [0, 0], [0, 0]), Episode("CD", [0, 0], [100, 100]), times=50)
    assert [method.value((state, 0)) for state in "AB"] == [0, 0]
    assert method.value(("D", 0)) > 90


@pytest.mark.parametrize(
    ("weights", "conserve", "expected"),
    [
        ((0.5, 0.3, 0.2), True, [3, 5, 2, 3, 5]),
        ((0.5, 0.3, 0.2), False, [2.4, 4, 2, 3, 5]),
        (1, True, [0, 8, 0, 0, 10]),
        ((1, 1, 1), False, [8, 8, 10, 10, 10]),
    ],
)
def test_the_window(weights, conserve, expected):
    rewards = [0, 8, 0, 0, 10]
    assert share(rewards, weights, conserve=conserve) == pytest.approx(expected)
    assert values(trained(Window(weights, conserve=conserve), chain("ABCDE", rewards)), "ABCDE") == expected


@given(st.lists(st.floats(-99, 99), max_size=9), st.lists(st.floats(0.01, 9), min_size=1, max_size=12))
def test_sharing_keeps_the_total(rewards, weights):
    assert share(rewards, weights).sum() == pytest.approx(sum(rewards), abs=1e-9)


def test_a_reward_that_no_weight_reaches_is_reported():
    with pytest.warns(UserWarning, match="5 is unassigned"):
        assert share([5, 2], [0, 1]).tolist() == [2, 0]


@pytest.mark.parametrize(
    ("probabilities", "expected"),
    [(None, 4), ([0.5], 3), ([{"good": 0.9, "bad": 0.1}], 0.6), ([{"good": 1.0}], 0)],
)
def test_effects_are_centred_on_the_policy(probabilities, expected):
    method = trained(LastDecision(), Episode("sss", ["good", "bad", "bad"], [7, 1, 1]))
    assert method.effects(Episode("s", ["good"], [0], probabilities=probabilities)) == pytest.approx([expected])


@pytest.mark.parametrize(
    ("state", "rules"),
    [
        (lambda: np.random.default_rng(0).random(2), lambda action: [("tile", action), ("other tile", action)]),
        (lambda: "01", lambda action: [f"rule {action}", f"twin {action}"]),
        (lambda: "01", lambda action: [(("0#", "#1")[action], action)]),
    ],
    ids=["tiles", "names", "classifiers"],
)
@pytest.mark.parametrize("make", [LastDecision, Inferred])
def test_effects_of_given_rules(make, state, rules):
    episodes = [Episode([state()], [a], [10 + 2 * a], rules=[rules(a)], probabilities=[[0.5, 0.5]]) for a in (0, 1)]
    method = trained(make(), *episodes, times=50)
    assert [method.effects(episode)[0] for episode in episodes] == pytest.approx([-1, 1], abs=0.01)


@pytest.mark.parametrize("make", [BucketBrigade, TDLambda, ProfitSharing])
def test_rules_that_fire_together_each_estimate_their_own_payoff(make):
    episodes = [Episode("s", [0], [reward], rules=[["general", name]]) for name, reward in [("low", 0), ("high", 10)]]
    method = trained(make(rate=0.02), *episodes, times=500)
    assert [method.value(rule) for rule in ("low", "general", "high")] == pytest.approx([0, 5, 10], abs=0.1)


@every_method
def test_asking_learns_nothing_and_a_method_pickles(make):
    rng = np.random.default_rng(0)
    episodes = [Episode("abc", rng.integers(2, size=3), rng.random(3)) for _ in range(30)]
    asked, left_alone = make(), make()
    for episode in episodes:
        asked.effects(episode), asked.targets(episode)
        trained(asked, episode), trained(left_alone, episode)
    assert asked.effects(episodes[0]).tolist() == pickle.loads(pickle.dumps(left_alone)).effects(episodes[0]).tolist()


@every_method
def test_inheriting_and_forgetting(make):
    method = trained(make(), chain("A", [10]), chain("B", [-10]), times=100)
    method.inherit("child", "A")
    method.forget("A")
    assert [method.value(rule) for rule in ("child", "A")] == [pytest.approx(10, abs=2), 0]
    assert trained(method, chain("Z", [-10]), times=100).value("Z") == pytest.approx(-10, abs=0.5)


@every_method
def test_empty_episodes_and_steps_without_rules(make):
    empty, silent = Episode([], [], [], truncated=True), Episode("ab", [0, 0], [1, 2], rules=[[], []])
    method = trained(make(), empty, silent, silent)
    assert method.effects(empty).shape == method.targets(empty).shape == (0,)
    assert method.effects(silent).tolist() == [0, 0]


def test_credit_flows_back_along_the_chain():
    episode = chain("ABC", [0, 0, 60])
    graph = flow(trained(BucketBrigade(), episode, times=300), [episode, episode])
    assert dict(graph.edges.items()) == {
        edge: {"weight": pytest.approx(120), "count": 2} for edge in [("B", "A"), ("C", "B")]
    }
    assert graph.nodes["C"] == {"value": pytest.approx(60), "firings": 2, "reward": 120}


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: Episode("abc", [0, 1], [0, 0]), "final_state"),
        (lambda: Episode("ab", [0, 1], [0, float("nan")]), "step 1 is nan"),
        (lambda: Episode("ab", [0, 1], [0, None]), "must be numbers"),
        (lambda: Episode("a", 0, [0]), "one item a decision"),
        (lambda: Episode("a", [0], [0], probabilities=[[0.5, 0.2]]), "adds up to 1"),
        (lambda: Episode("a", [0], [0], probabilities=["high"]), "adds up to 1"),
        (lambda: Window().effects(Episode("a", ["up"], [0], probabilities=[[0.5, 0.5]])), "leave out the action"),
        (lambda: Inferred().update(Episode(np.zeros((1, 2)), [0], [0])), "continuous states"),
        (lambda: Episode("ab", [0, 1], [0, 0], rules=[("cell", 0), ("cell", 1)]), "one rule or two"),
        (lambda: Inferred().update((chain("A", [1]), [0.5])), "Expected a credit.Episode"),
        (lambda: TDLambda().update(chain("A", [1], truncated=True, final_rules=[[1]])), "not hashable"),
        (lambda: flow(TDLambda(), Episode(np.zeros((1, 2)), [0], [0])), "continuous states"),
        (lambda: TDLambda().assign("A", np.nan), "finite"),
        (lambda: Window({1: 0.5}), "one weight a lag"),
        (lambda: TDLambda(rate=0), "rate must be"),
        (lambda: TDLambda(lam=2), "lam must be"),
        (lambda: Window(0), "width"),
        (lambda: Window("12"), "width"),
        (lambda: share([1], [1, -1]), "none negative"),
        (lambda: BucketBrigade(rate=None).strength("A"), "fixed rate"),
        (lambda: flow(object(), []), "value"),
    ],
)
def test_mistakes_are_explained(mistake, message):
    with pytest.raises(LearnkitError, match=message):
        mistake()

import functools
import itertools

import attrs
import numpy as np
import pytest

import learnkit as lk
from learnkit import credit
from learnkit.domains import corridor, multiplexer, pole, truck
from learnkit.spaces import Classifiers, Network

LEARNERS = ["classifier-system", "rule-lists", "hybrid-rule-lists", "actor-critic"]


def taken(policy):
    return {thing for thing in corridor.THINGS if policy(corridor.sight(thing)) == "take"}


def corridor_for(name):
    return corridor.problem(space=corridor.SPACES[name])


class Returns:
    """The least that a user's method may offer: it has no `targets`, `forget` or `inherit`."""

    def __init__(self):
        self.means = {}

    def update(self, episode):
        for step, rules in enumerate(episode.rules):
            for rule in rules:
                self.means[rule] = self.value(rule) + 0.05 * (sum(episode.rewards[step:]) - self.value(rule))

    def value(self, rule):
        return self.means.get(rule, 0.0)

    def effects(self, episode):
        pairs = zip(episode.states, episode.actions, strict=True)
        return np.array([self.value((state, action)) - self.value((state, 1 - action)) for state, action in pairs]) / 2


@pytest.mark.parametrize("method", [credit.ProfitSharing, credit.BucketBrigade])
def test_the_classifier_system_solves_the_six_bit_multiplexer(method):
    result = lk.learn(multiplexer.problem(6), lk.strategy("classifier-system", method=method), budget=4000)
    assert result.accepted and len(result.best.rules) <= 10
    assert all(result.best(signal) == multiplexer.answer(signal) for signal in itertools.product([0, 1], repeat=6))


@pytest.mark.parametrize(
    ("method", "takes", "leaves"),
    [
        (credit.LastDecision, {"coin", "bait"}, set()),
        (functools.partial(credit.Window, 3), {"coin", "lever"}, {"bait", "key"}),
        (credit.ProfitSharing, {"coin", "lever", "key"}, {"bait"}),
    ],
)
def test_the_temporal_method_decides_what_the_corridor_teaches(method, takes, leaves):
    result = lk.learn(corridor.problem(), lk.strategy("classifier-system", method=method), budget=2000)
    assert takes <= taken(result.verdict.hypothesis) <= set(corridor.THINGS) - leaves
    assert result.accepted == ("bait" in leaves)


@pytest.mark.parametrize("name", LEARNERS)
def test_each_learner_beats_the_corridors_incumbent_within_its_budget(name):
    result = lk.learn(corridor_for(name), name, budget=2000)
    assert result.accepted and result.evaluations <= 2000


@pytest.mark.parametrize("name", LEARNERS)
def test_one_seed_gives_one_result(name):
    first, second = (lk.learn(corridor_for(name), name, budget=600, seed=3) for _ in range(2))
    assert first.verdict.hypothesis == second.verdict.hypothesis is not None


@pytest.mark.parametrize("name", ["classifier-system", "hybrid-rule-lists", "actor-critic"])
@pytest.mark.parametrize("method", [Returns, credit.Inferred, credit.TDLambda])
def test_any_temporal_method_will_do(name, method):
    problem = corridor.problem([5], space=corridor.SPACES[name])
    # A local search may settle on a poor policy, so one of a few seeds must do.
    assert any(lk.learn(problem, lk.strategy(name, method=method), budget=900, seed=seed).accepted for seed in range(6))


@pytest.mark.filterwarnings("error")
def test_the_actor_stays_finite_after_its_policy_has_settled():
    problem = corridor.problem([5], space=corridor.NETWORK)
    result = lk.learn(problem, lk.strategy("actor-critic", method=credit.TDLambda), budget=2500)
    assert np.isfinite(result.history[-1].hypothesis.weights).all()


@pytest.mark.parametrize(("name", "space"), [("classifier-system", Classifiers), ("actor-critic", Network)])
def test_labelled_examples_need_no_episodes(name, space):
    examples = [(bits, "yes" if bits[0] and not bits[2] else "no") for bits in itertools.product([0, 1], repeat=4)]
    result = lk.learn(lk.Problem.from_examples(space(4, ["no", "yes"]), examples * 20), name, budget=1500)
    assert result.accepted and all(result.best(bits) == label for bits, label in examples)


@pytest.mark.parametrize("name", ["classifier-system", "actor-critic"])
def test_a_cut_episode_is_bootstrapped_and_episodes_stay_apart(name):
    seen = []

    class Watching(Returns):
        def update(self, episode):
            seen.append(episode)

    def evaluate(policy, case):
        states = [(0,), (1,)]
        episode = credit.Episode(states, [policy(state) for state in states], [0, 1], final_state=(0,), truncated=True)
        return lk.Outcome(1.0, trace=episode)

    space = Network(1) if name == "actor-critic" else Classifiers(1)
    lk.learn(lk.Problem(space, lambda _: 0, {"all": int}, evaluate), lk.strategy(name, method=Watching), budget=200)
    assert seen and all(len(episode) == 2 and episode.truncated and episode.final_rules for episode in seen)


@pytest.mark.parametrize("name", LEARNERS)
def test_a_case_may_need_no_decision(name):
    space = Network(1) if name == "actor-critic" else Classifiers(1)
    problem = lk.Problem(space, lambda _: 0, {"all": int}, lambda h, case: 2 - h([1]) if case % 3 else 1)
    assert lk.learn(problem, name, budget=1000).best([1]) == 1


def test_the_actor_learns_a_real_action():
    space = Network(1, {"u": (-2, 2)}, hidden=0)
    problem = lk.Problem(space, lambda _: (0.0,), {"all": np.sin}, lambda h, x: 1 + (h([x])[0] - x) ** 2)
    result = lk.learn(problem, "actor-critic", budget=1500)
    assert result.accepted and result.best([0.5])[0] == pytest.approx(0.5, abs=0.2)


def test_a_pole_balancer_is_accepted_at_every_length():
    result = lk.learn(pole.problem(), budget=2500)
    assert result.accepted and {part.status for part in result.verdict.subdomains.values()} == {"won"}


def test_the_learning_curve_is_noted_by_subdomain():
    note = lk.learn(corridor_for("actor-critic"), "actor-critic", budget=600).notes["credit over time"]
    assert list(note["series"]) == ["6 cells", "9 cells", "12 cells"]
    assert all(curve[-1][1] > curve[0][1] for curve in note["series"].values())


def twice(policy, case):
    return lk.Outcome(1.0, trace=credit.Episode([case], [(policy(case), policy(case))], [1.0]))


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda: lk.strategy("classifier-system", method=credit.BucketBrigade()), "factory"),
        (lambda: lk.strategy("actor-critic", method=credit.Counterfactual), "'world'"),
        (lambda: lk.strategy("actor-critic", method=dict), "with effects,"),
        (lambda: lk.strategy("classifier-system", method=credit.GAE), "with value"),
        (lambda: lk.strategy("classifier-system", exploration=2), "at most 1"),
        (lambda: lk.strategy("rule-lists", size=1), "at least 4"),
        (lambda: lk.learn(truck.problem(), "classifier-system", budget=500), "Classifiers space"),
        (lambda: lk.learn(attrs.evolve(multiplexer.problem(), evaluate=twice), "classifier-system"), "2 times"),
    ],
)
def test_mistakes_are_named(attempt, words):
    with pytest.raises(lk.LearnkitError, match=words):
        attempt()

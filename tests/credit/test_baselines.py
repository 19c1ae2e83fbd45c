"""The published baselines, against exact values in small worlds."""

import itertools

import numpy as np
import pytest

from learnkit import credit
from learnkit.credit import COCOA, GAE, Episode, GroupRelative, Hindsight, ModelBased, Rudder, testbeds

CHANCES = [{0: 0.5, 1: 0.5}]


def every_episode(world, length):
    """All the ways in which a world with no luck of its own can go, each with its true effects."""
    for actions in itertools.product((0, 1), repeat=length):
        state, seen, rewards, truth = world.start, [], [], []
        for action in actions:
            seen.append(world.seen(state))
            truth.append(world.advantage(state, action))
            state, reward = world.step(state, action)
            rewards.append(reward)
        yield Episode(seen, actions, rewards, probabilities=CHANCES * length), truth


def trained(method, samples):
    for episode, _ in samples:
        method.update(episode)
    return method


LOCK = list(every_episode(testbeds.lock(length=6), 6))
KEY = list(every_episode(testbeds.key(length=4, noise=0), 4))


@pytest.mark.parametrize(
    ("name", "samples"),
    [
        *((name, LOCK) for name in ("model-based", "hindsight", "cocoa", "rudder:ridge=1e-9")),
        *((name, KEY) for name in ("cocoa", "rudder:ridge=1e-9,auxiliary=0")),
    ],
)
def test_all_possible_episodes_give_the_exact_effects(name, samples):
    method = trained(credit.method(name), samples)
    for episode, truth in samples:
        assert method.effects(episode) == pytest.approx(truth, abs=1e-6)


@pytest.mark.parametrize("make", [ModelBased, Hindsight])
def test_methods_that_trust_the_state_miss_a_hidden_key(make):
    assert trained(make(), KEY).effects(KEY[-1][0]) == pytest.approx([0, 0.25, 0.25, 0])


@pytest.mark.parametrize("make", [COCOA, Hindsight])
def test_the_mean_of_the_advantages_of_every_action_is_exact(make):
    method = trained(make(), LOCK)
    second = [method.advantages(episode)[1] for episode, _ in LOCK]
    assert [np.mean([each[action] for each in second]) for action in (0, 1)] == pytest.approx([-1 / 8, 1 / 8])


def test_cocoa_gives_the_key_the_treasure_and_none_of_the_apples():
    method = trained(COCOA(), KEY)
    for episode, _ in KEY:  # Only the key brings the 4, so its coefficient is 1 / 0.5 - 1, and the other's is -1.
        assert method.advantages(episode)[0] == pytest.approx({1: episode.rewards[-1], 0: -episode.rewards[-1]})


def test_gae_is_the_papers_sum_of_errors():
    method = trained(GAE(lam=0.7, discount=0.9), LOCK)
    episode = Episode([(0, 0), (1, 0), (2, 1)], [0, 1, 0], [1, 2, 3], truncated=True, final_state=(3, 1))
    values = method.state_values(episode)
    errors = [episode.rewards[t] + 0.9 * values[t + 1] - values[t] for t in range(3)]
    assert values[-1] > 0
    assert method.effects(episode) == pytest.approx(
        [sum(0.63**k * e for k, e in enumerate(errors[t:])) for t in range(3)]
    )


def test_gae_is_unbiased_with_a_true_critic():
    method = trained(GAE(lam=1, rate=None), LOCK)
    assert np.mean([method.effects(episode)[1] for episode, _ in LOCK if episode.actions[1]]) == pytest.approx(1 / 8)


def test_group_relative_advantages():
    group = [
        (Episode("sa", [0, 0], [1, 1]), None),
        (Episode("sb", [1, 0], [0, 6]), None),
        (Episode("t", [0], [50]), None),
    ]
    episode = group[1][0]
    assert trained(GroupRelative(), group).effects(episode) == pytest.approx([2, 2])
    assert trained(GroupRelative(normalize=True), group).effects(episode) == pytest.approx([1, 1], abs=1e-5)
    assert trained(GroupRelative(by_state=True), group).effects(episode) == pytest.approx([2, 1])


@pytest.mark.parametrize("features", [None, [[0.0], [1.0]]])
def test_normalized_group_advantages_do_not_depend_on_an_offset(features):
    def effects(offset):
        rewards = np.random.default_rng(0).normal(size=(50, 2)) + offset
        group = [(Episode("sa", [0, 0], own, features=features), None) for own in rewards]
        totals = rewards.sum(axis=1)
        found = trained(GroupRelative(normalize=True), group).effects(group[0][0])
        return found, (totals[0] - totals.mean()) / totals.std()

    for offset in (0, 1e9):
        found, expected = effects(offset)
        assert found == pytest.approx([expected] * 2, rel=1e-4)


def test_a_least_squares_critic_is_exact_after_one_episode():
    steps_left = [[3.0], [2.0], [1.0]]
    episode = Episode(actions=[0, 0, 0], rewards=[2, 2, 2], features=steps_left)
    method = trained(GAE(least_squares=True), [(episode, None)])
    assert method.state_values(episode) == pytest.approx([6, 4, 2, 0])
    assert method.effects(episode) == pytest.approx([0, 0, 0], abs=1e-9)


def test_rudder_moves_a_late_reward_to_its_cause_and_keeps_the_total():
    samples = list(every_episode(testbeds.disc(length=4), 4))
    method = trained(Rudder(ridge=1e-9), samples)
    late, early = (method.redistribute(samples[place][0]) for place in (-1, 0))
    assert late - early == pytest.approx([0.1, 0, 0, 0], abs=1e-6)
    assert late.sum() == pytest.approx(1.1)


def test_a_model_with_a_loop_is_solved():
    method = trained(ModelBased(), [(Episode("aa", [0, 1], [1, 4]), None)])
    assert [method.value(("a", action)) for action in (0, 1)] == pytest.approx([6, 4])


def test_one_feature_for_each_state_gives_the_table():
    states = {state: place for place, state in enumerate(dict.fromkeys(s for one, _ in LOCK for s in one.states))}
    rows = np.eye(len(states))
    samples = [
        (
            Episode(
                None,
                one.actions,
                one.rewards,
                features=rows[[states[s] for s in one.states]],
                probabilities=CHANCES * 6,
            ),
            truth,
        )
        for one, truth in LOCK
    ]
    method = trained(ModelBased(), samples * 5)
    assert method.effects(samples[-1][0]) == pytest.approx(samples[-1][1], abs=0.01)

"""Inferred credit, against the exact truth of worlds that differ in how their rewards arrive."""

import attrs
import numpy as np
import pytest

from learnkit.credit import Episode, Inferred, run_experiment, testbeds
from tests.benchmarks.temporal_credit import door, jitter, survival


def error(world, episodes=1000):
    return run_experiment({"world": world}, [Inferred], episodes=episodes, seeds=1).errors["world"]["inferred"]


def trained(episodes):
    method = Inferred()
    for episode in episodes:
        method.update(episode)
    return method


def played(world, count):
    rng = np.random.default_rng(0)
    return [world.sample(rng)[0] for _ in range(count)]


@pytest.mark.parametrize("name", ["scope", "umbrella", "key", "disc", "lock"])
def test_it_finds_the_true_credit_untuned(name):
    assert error(name) <= 0.01


@pytest.mark.parametrize(
    ("world", "episodes", "limit"),
    [
        ("scope:delay=6,length=15", 400, 0.02),
        ("key:actions=4,noise=2", 1000, 0.03),
        ("umbrella:length=30", 400, 0.03),
        (door, 500, 0.01),
        (jitter, 600, 0.05),
        (survival, 1000, 0.1),
    ],
)
def test_other_delays_noise_actions_and_lengths(world, episodes, limit):
    assert error(world, episodes) <= limit


def test_it_recovers_the_kernel():
    method = trained(played(testbeds.scope(), 300))
    lags = method.lags((1, 1))
    assert [lags[lag] for lag in range(6)] == pytest.approx([-0.4, 0, 0.6, 0.8, 0, 0], abs=0.08)
    assert sum(lags.values()) == pytest.approx((method.value((1, 1)) - method.value((1, 0))) / 2, abs=0.05)


def test_a_delay_beyond_the_exact_lags():
    rng = np.random.default_rng(0)
    episodes = []
    for action in [0, 1] * 20:
        rewards = rng.normal(0, 0.1, 200)
        rewards[170] += 2 * action
        episodes.append(Episode([0] + [1] * 199, [action] + [0] * 199, rewards))
    assert trained(episodes).effects(episodes[1])[0] == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize(("factor", "offset"), [(1e-9, 0), (1e9, 0), (-1, 1000)])
def test_the_units_of_reward_do_not_matter(factor, offset):
    episodes = played(testbeds.key(), 200)
    changed = [attrs.evolve(one, rewards=np.multiply(one.rewards, factor) + offset) for one in episodes]
    expected = trained(episodes).effects(episodes[0])
    assert trained(changed).effects(changed[0]) / factor == pytest.approx(expected, abs=0.05 if offset else 1e-6)


def test_pure_noise_earns_next_to_no_credit():
    rng = np.random.default_rng(0)
    episodes = [Episode(range(10), rng.integers(2, size=10), rng.normal(size=10)) for _ in range(300)]
    assert np.abs(trained(episodes).effects(episodes[0])).max() < 0.04  # a plain average is off by about 0.15


def test_a_choice_that_never_varies_earns_nothing():
    episodes = [Episode("ab", [0, 0], [number, 1]) for number in range(20)]
    assert trained(episodes).effects(episodes[0]).tolist() == [0, 0]
    assert trained(episodes).value(("a", 0)) == pytest.approx(10.5)

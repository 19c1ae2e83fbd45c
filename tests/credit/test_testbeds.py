"""Each testbed's truth, against closed forms and against brute force that shares no code with it."""

import itertools
import math

import attrs
import numpy as np
import pytest

from learnkit.credit import Counterfactual, Episode, World, testbeds
from learnkit.errors import LearnkitError


def marks(episode, actions):
    return [0 if seen == 4 else 1 if a == seen % 2 else -1 for seen, a in zip(episode.states, actions, strict=True)]


def lock_truth(a):
    return {1: (a[1] - 0.5) / 4, 4: (1 - a[1]) * (a[4] - 0.5) / 2, 6: (a[1] or a[4]) * (a[6] - 0.5)}


# For eight steps: the world, the expected return of a sequence of actions, and the credit of each step by formula.
CASES = {
    "scope": (testbeds.scope(length=5), lambda e, a: sum(marks(e, a)), lambda e, a: dict(enumerate(marks(e, a)))),
    "immediate": (
        testbeds.immediate(length=8),
        lambda e, a: sum(marks(e, a)),
        lambda e, a: dict(enumerate(marks(e, a))),
    ),
    "umbrella": (
        testbeds.umbrella(length=8),
        lambda e, a: 1 if a[0] == e.states[0][1] else -1,
        lambda e, a: {0: e.rewards[-1]},
    ),
    "key": (
        testbeds.key(length=8),
        lambda e, a: 4 * a[0] + sum(a[1:7]) / 2,
        lambda e, a: {0: 4 * a[0] - 2} | {t: a[t] / 2 - 0.25 for t in range(1, 7)},
    ),
    "disc": (testbeds.disc(length=8), lambda e, a: 1.1 if a[0] else 1, lambda e, a: {0: 0.1 * a[0] - 0.05}),
    "lock": (testbeds.lock(), lambda e, a: (a[1] or a[4]) and a[6], lambda e, a: lock_truth(a)),
}


@pytest.mark.parametrize("name", CASES)
def test_temporal_truth(name):
    world, payoff, formula = CASES[name]
    rng = np.random.default_rng(0)
    for _ in range(12):
        episode, truth = attrs.evolve(world, noise=0).sample(rng)
        taken = episode.actions
        expected = [
            np.mean([payoff(episode, taken[:t] + rest) for rest in itertools.product((0, 1), repeat=8 - t)])
            for t in range(9)
        ]
        assert truth == pytest.approx(np.diff(expected), abs=1e-12)
        assert truth == pytest.approx([formula(episode, taken).get(t, 0) for t in range(8)], abs=1e-12)
        assert sum(episode.rewards[-1 if name == "umbrella" else 0 :]) == pytest.approx(payoff(episode, taken))


@pytest.mark.parametrize("settings", [{"length": 6}, {"length": 4, "delay": 2, "actions": 3, "kernel": [1, -3]}])
def test_the_closed_form_of_scope_is_what_enumeration_gives(settings):
    world = testbeds.scope(**settings)
    for seed in range(5):
        solved = attrs.evolve(world, effect=None).sample(np.random.default_rng(seed))[1]
        assert world.sample(np.random.default_rng(seed))[1] == pytest.approx(solved, abs=1e-12)


def test_scope_pays_by_its_kernel():
    episode, _ = testbeds.scope(noise=0).sample(np.random.default_rng(0))
    assert episode.states[40:] == (4, 4, 4)
    assert episode.rewards == pytest.approx(np.convolve(marks(episode, episode.actions), [-0.4, 0, 0.6, 0.8])[:43])


@pytest.mark.parametrize(
    ("game", "truth"),
    [
        (testbeds.additive(), [3, 2, 1, 1, 0.5, 0.5, -1, -2, 0, 0, 0, 0]),
        (testbeds.gates(), [1.5, 1.5, 1, 1, 1, 2 / 3, 2 / 3, 2 / 3, 1, -1, 0, 0]),
        (testbeds.rules(), np.array([24, 7, 24, 16, 24, 18, 24, 22, 7, 7, -9, -20]) / 384),
    ],
)
def test_structural_truth(game, truth):
    subsets = [frozenset(kept) for size in range(13) for kept in itertools.combinations(game.parts, size)]
    value = {kept: game.value(kept) for kept in subsets}
    credit = [
        sum(
            (value[kept | {part}] - value[kept]) / 12 / math.comb(11, len(kept)) for kept in subsets if part not in kept
        )
        for part in game.parts
    ]
    assert credit == pytest.approx(list(truth), abs=1e-9)


def gamble(state, action):
    if state == "start":
        return (None, 1) if action == "keep" else [(0.5, "ahead", 0), (0.5, None, 0)]
    return None, 8 if action == "keep" else 0


def test_a_users_world_with_chance_and_a_policy():
    world = World(start="start", step=gamble, policy=lambda _: {"keep": 0.75, "bet": 0.25})
    effects = [world.advantage(state, action) for state in ("start", "ahead") for action in ("keep", "bet")]
    assert effects == pytest.approx([-0.5, 1.5, 2, -6])
    rng = np.random.default_rng(0)
    assert np.mean([sum(world.sample(rng)[0].rewards) for _ in range(3000)]) == pytest.approx(1.5, abs=0.1)


def test_a_long_world_needs_no_recursion():
    world = World(start=0, step=lambda t, action: (t + 1 if t < 5000 else None, action))
    assert world.advantage(0, 1) == pytest.approx(0.5)


@pytest.mark.parametrize("name", CASES)
def test_replay_finds_the_truth_with_no_training(name):
    world = CASES[name][0]
    method, rng = Counterfactual(world), np.random.default_rng(0)
    for _ in range(5):
        episode, truth = world.sample(rng)
        assert method.effects(episode) == pytest.approx(truth, abs=0.04)


def test_replay_averages_over_what_it_cannot_see():
    world = World(start=[(0.75, 1), (0.25, -1)], step=lambda sign, action: (None, sign * action), observe=lambda _: "?")
    method, episode = Counterfactual(world), Episode("?", [1], [1])
    method.update(episode)
    assert method.effects(episode)[0] == method.value(("?", 1)) == pytest.approx(0.25)
    with pytest.raises(LearnkitError, match="cannot produce"):
        method.effects(Episode("!", [1], [1]))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"step": lambda state, action: (state, 0)}, "can follow itself"),
        ({"step": lambda state, action: (state + 1, 0)}, "too many to enumerate"),
        ({"step": lambda state, action: None}, r"Return \(next state, reward\)"),
        ({"step": lambda state, action: ([1], 0)}, "hashable"),
        ({"step": lambda state, action: (None, math.nan)}, "gave"),
        ({"step": lambda state, action: [(0.5, None, 0)]}, "add up to 1"),
        ({"step": lambda state, action: (None, np.random.default_rng().random())}, "no random"),
        ({"start": [0, 1]}, "start is"),
        ({"actions": 2}, "List one or more"),
        ({"actions": [[0], [1]]}, "hashable values"),
        ({"observe": "all"}, "observe must be a function"),
        ({"policy": lambda seen: 0}, "mapping from action"),
    ],
)
def test_a_faulty_world_is_explained(changes, message, monkeypatch):
    monkeypatch.setattr("learnkit.credit.temporal.world.MAX_STATES", 100)
    with pytest.raises(LearnkitError, match=message):
        World(**{"start": 0, "step": lambda state, action: (None, 0)} | changes).sample(0)

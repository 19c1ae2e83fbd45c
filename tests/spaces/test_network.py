import math
import pickle

import numpy as np
import pytest

import learnkit as lk
from learnkit.spaces import Network

CHOOSING = Network({"x": (0, 10), "y": (-1, 3)}, ["a", "b", "c"], hidden=3)
STEERING = Network(2, {"steer": (-1, 3)}, hidden=2)


@pytest.mark.parametrize("space", [CHOOSING, STEERING, Network(3, hidden=0)])
def test_it_keeps_the_laws_of_a_space(space):
    assert lk.check_space(space) == ["sampling", "geometry", "parts", "storage"]


def test_a_worked_example():
    space = Network({"x": (0, 10)}, {"u": (0, 4)}, hidden=1)
    policy = space.policy([2, 0.5, -1, 0.25, 3])
    scaled = 0.5  # 7.5 within 0..10
    assert policy([7.5]) == pytest.approx([2 + 2 * math.tanh(3 * math.tanh(2 * scaled + 0.5) - scaled + 0.25)])
    assert space.describe(policy).splitlines() == ["h1 = tanh(0.4 x - 1.5)", "u = 2 tanh(3 h1 - 0.2 x + 1.25) + 2"]


def test_the_highest_score_acts_and_the_first_action_scores_zero():
    policy = Network(1, ["rest", "up", "down"], hidden=0).policy([1, -0.5, -1, -0.5])
    assert [policy([x]) for x in (-1, 0, 1)] == ["down", "rest", "up"]


@pytest.mark.parametrize("space", [CHOOSING, STEERING])
def test_the_gradient_agrees_with_finite_differences(space):
    rng = np.random.default_rng(0)
    policy, states = space.sample(rng), rng.normal(size=(5, 2))
    slopes = rng.normal(size=(5, len(policy.outputs(states[0]))))

    def total(weights):
        return sum(slope @ space.policy(weights).outputs(state) for slope, state in zip(slopes, states, strict=True))

    steps = 1e-6 * np.eye(space.size)
    expected = [(total(policy.weights + step) - total(policy.weights - step)) / 2e-6 for step in steps]
    assert policy.gradient(states, slopes) == pytest.approx(expected, abs=1e-6)


def test_the_parts_add_up_to_the_whole():
    policy = CHOOSING.sample(np.random.default_rng(1))
    alone = [CHOOSING.keep(policy, {part}, None).outputs((3, 2)) for part in CHOOSING.parts(policy)]
    assert sum(alone) == pytest.approx(policy.outputs((3, 2)))


def test_weights_survive_saving_and_pickling(tmp_path):
    policy = STEERING.sample(np.random.default_rng(0))
    lk.save(tmp_path / "net.json", STEERING, policy)
    assert lk.load(tmp_path / "net.json", STEERING) == policy == pickle.loads(pickle.dumps(policy))


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda: STEERING.decode([1, 2]), "11 finite weights"),
        (lambda: STEERING.decode([math.nan] * 11), "finite"),
        (lambda: Network({"x": (1, 1)}), "finite range"),
        (lambda: STEERING.decode([1] * 11)([math.nan, 0]), "finite number"),
        (lambda: Network(2, hidden=-1), "hidden"),
    ],
)
def test_mistakes_are_named(attempt, words):
    with pytest.raises(lk.LearnkitError, match=words):
        attempt()

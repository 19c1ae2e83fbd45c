import itertools
import math
import pickle

import numpy as np
import pytest

import learnkit as lk
from learnkit.domains import corridor, gym, multiplexer, pole, truck


def test_the_multiplexer_is_its_four_textbook_rules():
    problem = multiplexer.problem(6)
    rules = problem.space.decode(["001### -> 1", "01#1## -> 1", "10##1# -> 1", "11###1 -> 1"])
    assert all(problem.evaluate(rules, signal) == 1 for signal in itertools.product([0, 1], repeat=6))
    assert len({make(index) for make in problem.subdomains.values() for index in range(400)}) == 64


def test_the_corridor_pays_each_thing_after_its_delay():
    cells = ("key", "bait", "lever", "nothing", "coin", "nothing", "nothing")
    assert corridor.evaluate(lambda _: "take", cells).trace.rewards == (-1, 1, -1, 3 - 3, 1, 0, 4)
    assert corridor.evaluate(corridor.take_money, cells).value == 1


def test_the_pole_moves_as_gymnasiums_does():
    env = pytest.importorskip("gymnasium").make("CartPole-v1").unwrapped
    episode = pole.evaluate(pole.follow_the_lean, (1.0, (0.5, -0.2, 0.05, 0.1))).trace
    env.state = np.array(episode.states[0])
    for action, state in zip(episode.actions[:50], episode.states[1:], strict=False):
        assert env.step(int(action == "right"))[0] == pytest.approx(state, abs=1e-5)


def test_a_time_limit_truncates_and_a_fall_ends():
    start = (1.0, (0.0, 0.0, 0.01, 0.0))
    balanced, fallen = (pole.evaluate(policy, start).trace for policy in (pole.follow_the_lean, lambda _: "left"))
    assert balanced.truncated and len(balanced) == pole.STEPS
    assert not fallen.truncated and abs(fallen.final_state[2]) > math.radians(12)


def test_a_straight_truck_reaches_the_wall_where_geometry_says():
    outcome = truck.evaluate(lambda _: (0.0,), (29.0, 5.0, 0.1, 0.0))
    miss = 5 - 29 * math.tan(0.1)
    assert outcome.trace.final_state == pytest.approx((0, miss, 0.1, 0))
    assert outcome.value == pytest.approx(-10 * 0.01 - math.log1p(miss + 10 * 0.1))


def test_the_trucks_incumbent_is_no_straw_man():
    problem = truck.problem()
    for make in problem.subdomains.values():
        ends = [problem.evaluate(problem.incumbent, make(index)).trace.final_state for index in range(20)]
        assert np.median([math.hypot(x, y) for x, y, _, _ in ends]) < 1


@pytest.mark.parametrize("domain", [multiplexer, corridor, pole, truck])
def test_a_domain_repeats_and_reaches_a_worker(domain):
    problem = pickle.loads(pickle.dumps(domain.problem()))
    for name, make in problem.subdomains.items():
        assert make(3) == domain.problem().subdomains[name](3)
    lk.check_problem(problem)


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda: multiplexer.problem(7), "6, 11, 20"),
        (lambda: corridor.problem([2]), "at least 4"),
        (lambda: multiplexer.problem(6.0), "whole number"),
        (lambda: corridor.evaluate(lambda _: 1, ("key", "coin")), "'leave' or 'take'"),
        (lambda: pole.evaluate(lambda _: 1, (1.0, (0, 0, 0, 0))), "'left' or 'right'"),
        (lambda: truck.evaluate(lambda _: 0.1, (50, 0, 0, 0)), "in a tuple"),
        (lambda: truck.evaluate(lambda _: (math.nan,), (50, 0, 0, 0)), "steering angle"),
        (lambda: truck.problem(["in line"]), "Map each name"),
        (lambda: pole.problem(0), "above 0"),
        (lambda: pole.problem([]), "no subdomains"),
        (lambda: truck.problem({"behind": ((-5, 5), (0, 1), (0, 1))}), "behind"),
    ],
)
def test_mistakes_are_named(attempt, words):
    with pytest.raises(lk.LearnkitError, match=words):
        attempt()


class TestGymnasium:
    @pytest.fixture(autouse=True)
    def gymnasium(self):
        return pytest.importorskip("gymnasium")

    @pytest.mark.parametrize("name", ["CartPole-v1", "Pendulum-v1", "FrozenLake-v1", "Blackjack-v1"])
    def test_every_kind_of_space_plays_and_repeats(self, name):
        problem = gym.problem(name, steps=30)
        copy, case = pickle.loads(pickle.dumps(problem)), problem.subdomains["all"](0)
        for policy in (problem.incumbent, problem.space.sample(np.random.default_rng(0))):
            assert problem.evaluate(policy, case) == problem.evaluate(policy, case) == copy.evaluate(policy, case)

    def test_the_environments_own_time_limit_is_a_truncation(self, gymnasium):
        problem = gym.problem(
            lambda g: gymnasium.make("Pendulum-v1", g=g, max_episode_steps=7), {"moon": {"g": 1.6}}, steps=99
        )
        episode = problem.evaluate(lambda _: (0.5,), ("moon", 3)).trace
        env = gymnasium.make("Pendulum-v1", g=1.6)
        env.reset(seed=3)
        assert episode.rewards == pytest.approx([env.step([0.5])[1] for _ in range(7)])
        assert episode.truncated

    def test_a_network_learns_to_beat_random_play(self):
        result = lk.learn(gym.problem("CartPole-v1", steps=60), "actor-critic", budget=400)
        assert result.accepted

    def test_an_unknown_environment_is_named(self):
        with pytest.raises(lk.LearnkitError, match="CartPol"):
            gym.problem("CartPol-v1")

    def test_a_function_must_return_its_environment(self):
        with pytest.raises(lk.LearnkitError, match="gave None"):
            gym.problem(lambda: None)


def test_an_action_from_numpy_serves_as_a_key():
    pytest.importorskip("gymnasium")
    problem = gym.problem("FrozenLake-v1", incumbent=lambda seen: np.argmax([0, 1, 0, 0]))
    assert set(problem.evaluate(problem.incumbent, problem.subdomains["all"](0)).trace.actions) == {1}


def test_wide_bounds_and_a_bare_time_limit_are_the_environments_own():
    gymnasium = pytest.importorskip("gymnasium")

    class Endless(gymnasium.Env):
        observation_space, action_space = gymnasium.spaces.Box(0, 5000, (1,)), gymnasium.spaces.Discrete(2)

        def reset(self, *, seed=None, options=None):
            return np.zeros(1, np.float32), {}

        def step(self, action):
            return np.zeros(1, np.float32), 1, False, False, {}

    problem = gym.problem(lambda: gymnasium.wrappers.TimeLimit(Endless(), 1500), incumbent=lambda seen: 0)
    assert [tuple(ends) for ends in problem.space.scales] == [(0, 5000)]
    assert problem.evaluate(problem.incumbent, problem.subdomains["all"](0)).value == 1500


@pytest.mark.parametrize(
    ("low", "high"), [(0, np.inf), (5, np.inf), (-np.inf, 0), (-np.inf, -3), (-0.5, 1e30), (-np.inf, np.inf), (2, 2)]
)
def test_a_network_s_actions_keep_to_whatever_bounds_there_are(low, high):
    gymnasium = pytest.importorskip("gymnasium")

    class Bounded(gymnasium.Env):
        observation_space, action_space = gymnasium.spaces.Box(-1, 1, (1,)), gymnasium.spaces.Box(low, high, (1,))

    space = gym.problem(Bounded).space
    for weight in (-100, 0, 100):
        action = space.policy([weight] * space.size)((1.0,))
        assert Bounded.action_space.contains(np.float32(action))

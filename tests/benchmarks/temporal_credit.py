"""Temporal credit: python -m tests.benchmarks.temporal_credit [tuned] [others] [features] [gae] [scaling]"""

import sys
import time
import tracemalloc

import numpy as np

from learnkit.credit import GAE, Episode, World, run_experiment, testbeds
from learnkit.credit.laboratory.entries import WORLDS

RATES = [None, 0.01, 0.05]
MODEL_FREE = [
    "last-decision",
    *(f"window:weights={width}" for width in (2, 4, 10)),
    *(f"profit-sharing:decay={decay}" for decay in (0.8, 1)),
    *(f"td-lambda:lam={lam}" for lam in (0, 0.5, 0.8)),
    "rudder",
    "hindsight",
    "cocoa",
]


def door():
    """A key pays off at the end of a distracting phase of random length."""

    def step(state, action):
        t, key = state
        if t == 0:
            return (1, action), 0
        if t == 30:
            return None, 4 * key
        return [(0.9, (t + 1, key), action / 2), (0.1, (30, key), action / 2)]

    return World(start=(0, None), step=step, observe=lambda state: (state[0] > 0) + (state[0] == 30), noise=1)


def jitter():
    """The first action's reward comes after a random delay."""

    def step(state, action):
        t, owed = state
        if t in (0, 39):
            return None if t else (1, action), 0
        return [(0.1, (t + 1, 0), owed), (0.9, (t + 1, owed), 0)]

    return World(start=(0, 0), step=step, observe=lambda state: state[0], noise=0.3)


def survival():
    """Every step pays 1, and a wrong action makes the end more likely."""

    def step(state, action):
        t, context = state
        risk = 1 if t == 39 else 0.02 if action == context else 0.3
        return [(risk, None, 1), *(((1 - risk) / 2, (t + 1, after), 1) for after in (0, 1))]

    return World(start=(0, 0), step=step, observe=lambda state: state[1])


def random_mdp(states=12, shown=12):
    """Three actions, each with three random successors, for 20 steps. The learner tells only `shown` states apart."""
    rng = np.random.default_rng(states)
    successors, chances = rng.integers(states, size=(states, 3, 3)), rng.dirichlet([1] * 3, size=(states, 3))
    rewards = 0.3 * rng.normal(size=(states, 3)) + rng.normal(size=(states, 1))

    def step(state, action):
        t, here = state
        pairs = zip(chances[here, action].tolist(), successors[here, action].tolist(), strict=True)
        return [(chance, (t + 1, after) if t < 19 else None, rewards[here, action]) for chance, after in pairs]

    return World(start=(0, 0), step=step, actions=range(3), observe=lambda state: min(state[1], shown - 1), noise=0.5)


OTHERS = {
    **{name: name for name in ("FrozenLake-v1", "CliffWalking-v1:steps=50", "Taxi-v4:steps=30")},
    **{name: name for name in ("scope:delay=12,length=15", "key:noise=2", "lock:noise=0.3", "disc:noise=1")},
    "random MDP": random_mdp,
    "partly hidden MDP": lambda: random_mdp(20, 17),
    "random length": door,
    "random delay": jitter,
    "survival": survival,
}


def row(*cells):
    print("|", " | ".join(cell if isinstance(cell, str) else f"{cell:.4f}" for cell in cells), "|", flush=True)


def header(*cells):
    row(*cells)
    row(*["---"] * len(cells))


def tuned(names=WORLDS):
    """Inferred with its defaults. Where its error is over 0.01, it meets the model-free methods at their best."""
    header("testbed", "Inferred()", "ModelBased()", "best model-free", "which")
    for name in names:
        own = run_experiment(name, ["inferred", "model-based"]).errors[name]
        rivals = run_experiment(name, MODEL_FREE, sweep={"rate": RATES}).errors[name] if own["inferred"] > 0.01 else {}
        row(name, *own.values(), min(rivals.values(), default=""), min(rivals, key=rivals.get, default=""))


def others():
    methods = ["inferred", "model-based", "profit-sharing", "td-lambda"]
    header("world", *methods)
    for name, world in OTHERS.items():
        row(name, *run_experiment({name: world}, methods, seeds=2).errors[name].values())


def features():
    header("continuous, 300 episodes", "error")
    for method, error in (
        run_experiment("continuous", ["inferred", "td-lambda"], episodes=300).errors["continuous"].items()
    ):
        row(method, error)


def gae():
    """The largest gap from Stable-Baselines3's advantages, given the same values, on episodes that end or are cut."""
    import gymnasium
    import torch
    from stable_baselines3.common.buffers import RolloutBuffer

    world, rng, gap = testbeds.inventory(noise=1), np.random.default_rng(0), 0.0
    for lam, discount in ((0.95, 0.99), (0.5, 0.9), (1, 1), (0, 1)):
        method = GAE(lam=lam, discount=discount)
        for number in range(50):
            played = world.play(rng)
            episode = Episode(played.states, played.actions, played.rewards, truncated=number % 2 == 1, final_state=2)
            values, space = method.state_values(episode), gymnasium.spaces.Discrete(9)
            buffer = RolloutBuffer(len(episode), space, space, "cpu", gae_lambda=lam, gamma=discount)
            buffer.rewards[:, 0], buffer.values[:, 0] = episode.rewards, values[:-1]
            buffer.compute_returns_and_advantage(torch.tensor(values[-1:]), np.array([not episode.truncated]))
            gap = max(gap, np.abs(buffer.advantages[:, 0] - method.effects(episode)).max())
            method.update(episode)
    print(f"The largest gap from Stable-Baselines3, which computes in single precision: {gap:.1e}")


def scaling():
    """The default methods on a table and on features. Memory is traced in a run of its own, since tracing is slow."""
    header("episodes", "CPU seconds", "peak MB")
    for episodes in (1000, 10_000):
        start = time.process_time()
        run_experiment(["key", "continuous:length=5"], episodes=episodes, seeds=1)
        seconds = time.process_time() - start
        tracemalloc.start()
        run_experiment("key", ["model-based", "inferred"], episodes=episodes, seeds=1)
        row(f"{episodes:,}", f"{seconds:.1f}", f"{tracemalloc.get_traced_memory()[1] / 1e6:.1f}")
        tracemalloc.stop()


if __name__ == "__main__":
    TOPICS = {topic.__name__: topic for topic in (tuned, others, features, gae, scaling)}
    for name in sys.argv[1:] or TOPICS:
        TOPICS[name]()
        print()

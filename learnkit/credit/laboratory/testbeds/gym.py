"""Gymnasium environments that list their transitions, as worlds whose true credit is exact."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from learnkit.checks import check_count
from learnkit.credit.temporal.world import World
from learnkit.errors import LearnkitError, import_extra

_DEFAULT_STEPS = 100
_MOST_VALUES = 20_000_000
_ROUNDING = 1e-12


def from_gymnasium(environment: Any, *, steps: int | None = None, noise: float = 0.0, **settings: Any) -> World:
    """The world of an environment that has its transitions as `P`, such as FrozenLake, CliffWalking or Taxi.

    Args:
        environment: an id such as "FrozenLake-v1", or an environment. `P[state][action]` must list
            `(probability, next state, reward, terminated)`. Wrappers are not consulted, but for the time limit.
        steps: where an episode ends: by default at the environment's own limit, or after 100 steps if it has none.
        noise: the standard deviation of normal noise on every reward.
        settings: keyword arguments for making the environment from its id.

    A state of the world is the step and the environment's state, of which the learner sees the second. The policy is
    uniformly random.
    """
    env = _made(environment, settings)
    table = getattr(getattr(env, "unwrapped", env), "P", None)
    if not table or getattr(env.unwrapped, "fickle_passenger", False):
        raise LearnkitError(
            f"{environment!s:.80} does not list all its transitions as P, so its true credit is unknown. FrozenLake, "
            "CliffWalking and Taxi do. For any other, log its episodes and give them to --episodes-from."
        )
    rows = dict(table) if isinstance(table, Mapping) else dict(enumerate(table))
    rows = {state: dict(row if isinstance(row, Mapping) else enumerate(row)) for state, row in rows.items()}
    limit = (time_limit(env) or _DEFAULT_STEPS) if steps is None else steps
    check_count("steps", limit, most=_MOST_VALUES // len(rows))
    places = {state: place for place, state in enumerate(rows)}
    values = _values(rows, places, limit)

    def step(state: Any, action: Any) -> Any:
        t, here = state
        return [
            (chance, None if ended or t + 1 == limit else (t + 1, int(after)), reward)
            for chance, after, reward, ended in rows[here][action]
        ]

    def effect(state: Any, action: Any) -> float:
        t, here = state
        usual = values[t, places[here]]
        gain = -usual
        for chance, after, reward, ended in rows[here][action]:
            gain += chance * (reward + (0 if ended else values[t + 1, places[after]]))
        return float(gain) if abs(gain) > _ROUNDING * abs(usual) else 0.0

    return World(
        start=[(chance, (0, state)) for state, chance in _starts(env.unwrapped).items()],
        step=step,
        actions=lambda state: list(rows[state[1]]),
        observe=lambda state: state[1],
        noise=noise,
        effect=effect,
    )


def time_limit(env: Any) -> int | None:
    """The tightest limit on an environment's steps. A `TimeLimit` around one that is not registered has no spec."""
    limits = [getattr(getattr(env, "spec", None), "max_episode_steps", None)]
    while env is not None:
        limits.append(vars(env).get("_max_episode_steps"))
        env = vars(env).get("env")
    return min(filter(None, limits), default=None)


def _made(environment: Any, settings: Mapping[str, Any]) -> Any:
    if not isinstance(environment, str):
        if settings or not hasattr(environment, "unwrapped"):
            raise LearnkitError("Give a Gymnasium environment by itself, or its id and any settings for making it.")
        return environment
    gymnasium = import_extra("gymnasium", "gymnasium", f"The testbed {environment}")
    try:
        return gymnasium.make(environment, **settings)
    except (gymnasium.error.Error, TypeError, KeyError, ImportError) as error:
        raise LearnkitError(f"Cannot make {environment!r}: {error}") from error


def _starts(env: Any) -> dict[int, float]:
    chances = getattr(env, "initial_state_distrib", None)
    if chances is not None:
        return {state: float(chance) for state, chance in enumerate(chances) if chance}
    firsts = {int(env.reset(seed=seed)[0]) for seed in range(100)}
    if len(firsts) > 1:
        raise LearnkitError("The environment starts at random. Give it initial_state_distrib, a chance for each state.")
    return {firsts.pop(): 1.0}


def _values(rows: Mapping[Any, Mapping[Any, Any]], places: Mapping[Any, int], limit: int) -> np.ndarray:
    """The expected return from each step and state under the uniform policy, by backward induction."""
    outcomes = [
        (places[state], places[after], chance / len(row), reward, not ended)
        for state, row in rows.items()
        for listed in row.values()
        for chance, after, reward, ended in listed
    ]
    here, there, chances, rewards, going = map(np.array, zip(*outcomes, strict=True))
    flow = sparse.csr_array((chances * going, (here, there)), (len(rows), len(rows)))
    paid, values = np.bincount(here, chances * rewards, len(rows)), np.zeros((limit + 1, len(rows)))
    for t in reversed(range(limit)):
        values[t] = paid + flow @ values[t + 1]
    return values

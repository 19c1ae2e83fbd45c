"""Any Gymnasium environment, through the `gymnasium` extra."""

import functools
import itertools
import math
import random
from collections.abc import Callable, Mapping
from typing import Any

import attrs
import numpy as np

from learnkit.checks import check_count
from learnkit.credit.laboratory.testbeds.gym import time_limit
from learnkit.domains._episodes import Policy, Simulation, play, reward_problem
from learnkit.errors import LearnkitError, import_extra
from learnkit.problem import Outcome, Problem
from learnkit.spaces import Network

__all__ = ["problem"]

_MOST_ACTIONS = 256
_UNBOUNDED = 1e9  # Bounds so far apart stand for none, as when a space gives the largest number of its type.
_DEFAULT_STEPS = 1000


def problem(
    environment: str | Callable[..., Any],
    subdomains: Mapping[str, Mapping[str, Any]] | None = None,
    *,
    incumbent: Policy | None = None,
    space: Any = None,
    steps: int | None = None,
) -> Problem:
    """Total reward in an environment, given by its id or by a function that makes it. A case is a seed for `reset`.

    `subdomains` maps names to keyword arguments for making the environment. Policies see flattened observations.
    The default space is a `Network`, and the default incumbent acts at random. An episode is cut after `steps`
    decisions: by default the environment's own limit, or 1,000 if it has none.
    """
    if not isinstance(environment, str) and not callable(environment):
        raise LearnkitError(
            f"{environment!r:.80} cannot make environments. Give an id such as 'CartPole-v1', or a function or class."
        )
    if steps is not None:
        check_count("steps", steps)
    settings = {"all": {}} if subdomains is None else subdomains
    if not isinstance(settings, Mapping) or not settings or not all(isinstance(s, Mapping) for s in settings.values()):
        raise LearnkitError("subdomains must map names to keyword arguments, as in {'moon': {'g': 1.6}}.")
    evaluate = _Episodes(environment, settings, steps)
    first, *others = (evaluate.environment(name) for name in settings)
    inputs = _inputs(first.observation_space)
    for name, other in zip(list(settings)[1:], others, strict=True):
        if other.action_space != first.action_space or len(_inputs(other.observation_space)) != len(inputs):
            raise LearnkitError(f"Subdomain {name!r} has other observations or actions; one policy must fit them all.")
    return reward_problem(
        Network(inputs, _actions(first.action_space)) if space is None else space,
        at_random if incumbent is None else incumbent,
        evaluate,
        _draw,
        {name: name for name in settings},
    )


def at_random(observation: Any) -> None:
    """Act at random: no action is chosen, so the environment samples one."""


@attrs.define
class _Episodes:
    """Plays episodes. An environment serves one at a time and is then reused; none is sent to another process."""

    source: Any
    settings: Mapping[str, Mapping[str, Any]]
    steps: int | None
    _idle: dict[str, Any] = attrs.field(init=False, factory=dict, repr=False, eq=False)

    def __call__(self, policy: Policy, case: tuple[str, int]) -> Outcome:
        name, seed = case
        env = self._idle.pop(name, None) or self.environment(name)
        limit = self.steps or time_limit(env) or _DEFAULT_STEPS
        outcome = play(policy, _simulate(env, seed, sample=policy is at_random), limit)
        self._idle[name] = env
        return outcome

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.source, self.settings, self.steps)

    def environment(self, name: str) -> Any:
        gymnasium = _gymnasium()
        make = self.source
        if isinstance(make, str):
            make = functools.partial(gymnasium.make, make, max_episode_steps=self.steps)
        try:
            env = make(**self.settings[name])
        except (gymnasium.error.Error, TypeError, ImportError) as error:
            raise LearnkitError(f"Cannot make {self.source!r} for subdomain {name!r}: {error}") from error
        if not hasattr(env, "observation_space"):
            raise LearnkitError(f"{self.source!r:.80} gave {env!r:.60}. It must return a Gymnasium environment.")
        return env


def _gymnasium() -> Any:
    return import_extra("gymnasium", "gymnasium", "Learning in a Gymnasium environment")


def _simulate(env: Any, seed: int, sample: bool) -> Simulation:
    flatten, actions, observations = _gymnasium().spaces.flatten, env.action_space, env.observation_space

    def seen(observation: Any) -> tuple[float, ...]:
        return tuple(flatten(observations, observation).tolist())

    discrete = isinstance(actions, _gymnasium().spaces.Discrete)
    actions.seed(seed)
    observation, _ = env.reset(seed=seed)
    reward, ended = 0.0, False
    while True:
        action = yield seen(observation), reward, ended
        if sample:
            action = actions.sample()
        elif actions.shape is not None and (actions.shape or not isinstance(action, int)):
            action = np.asarray(action, dtype=actions.dtype).reshape(actions.shape)
            action = action.item() if discrete else action  # An array cannot be a key of a table of transitions.
        observation, reward, ended, cut, _ = env.step(action)
        if cut and not ended:
            return seen(observation), reward


def _inputs(observations: Any) -> dict[str, tuple[float, float]]:
    spaces = _gymnasium().spaces
    if not observations.is_np_flattenable:
        raise LearnkitError(f"Observations in {observations} have no fixed size. Wrap the environment so that they do.")
    bounds = _bounds(spaces.flatten_space(observations))
    return {f"x{place}": _input_range(low, high) for place, (low, high) in enumerate(bounds)}


def _actions(actions: Any) -> Any:
    """What a network chooses among, or the ranges of what it sets."""
    spaces = _gymnasium().spaces
    if isinstance(actions, spaces.Discrete):
        return range(int(actions.start), int(actions.start + actions.n))
    if isinstance(actions, spaces.Box):
        return {f"u{place}": _action_range(low, high) for place, (low, high) in enumerate(_bounds(actions))}
    choices = None
    if isinstance(actions, spaces.MultiBinary):
        choices = [range(2)] * math.prod(actions.shape)
    elif isinstance(actions, spaces.MultiDiscrete):
        choices = [range(start, start + n) for start, n in zip(actions.start.flat, actions.nvec.flat, strict=True)]
    if choices is None or math.prod(map(len, choices)) > _MOST_ACTIONS:
        raise LearnkitError(
            f"No default space fits the actions {actions}: it takes a Box, or up to {_MOST_ACTIONS} combinations of "
            "discrete actions. Wrap the environment, or pass a space= whose hypotheses return such actions."
        )
    return list(itertools.product(*choices))


def _bounds(box: Any) -> list[tuple[float, float]]:
    return list(zip(box.low.ravel().tolist(), box.high.ravel().tolist(), strict=True))


def _input_range(low: float, high: float) -> tuple[float, float]:
    """The range only scales an input, so -1..1 leaves an unbounded one as it is."""
    return (low, high) if 0 < high - low < _UNBOUNDED else (-1.0, 1.0)


def _action_range(low: float, high: float) -> tuple[float, float]:
    """The bounds. Where one is missing, a range of width 2 that is within the other, and as near to -1..1 as can be."""
    if low == high:
        return math.nextafter(low, -math.inf), low
    if high - low < _UNBOUNDED:
        return low, high
    start = max(low, min(-1.0, high - 2))
    return start, start + 2


def _draw(name: str, rng: random.Random) -> tuple[str, int]:
    return name, rng.getrandbits(31)

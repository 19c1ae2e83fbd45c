"""What the control domains share: playing one episode, and a problem whose cases are starting states."""

import functools
import random
from collections.abc import Callable, Generator, Iterable, Mapping
from typing import Any

from learnkit.credit import Episode
from learnkit.errors import LearnkitError
from learnkit.problem import Outcome, Problem

Policy = Callable[[Any], Any]

Simulation = Generator[tuple[Any, float, bool], Any, Any]
"""Yields the observation, the reward and whether the episode has ended, and is sent each action.
To cut an episode short, it returns the last observation and reward."""


def play(policy: Policy, simulation: Simulation, limit: int) -> Outcome:
    """The total reward, with the episode as its trace. It is truncated after `limit` decisions."""
    states, actions, rewards = [], [], []
    state, _, over = next(simulation)
    cut = False
    while not (over or cut):
        action = policy(state)
        states.append(state)
        actions.append(action)
        try:
            state, reward, over = simulation.send(action)
            cut = len(states) == limit
        except StopIteration as stop:
            (state, reward), cut = stop.value, True
        rewards.append(reward)
    episode = Episode(states=states, actions=actions, rewards=rewards, final_state=state, truncated=not over)
    return Outcome(float(sum(rewards)), trace=episode)


def reward_problem(
    space: Any,
    incumbent: Policy,
    evaluate: Callable[[Policy, Any], Outcome],
    draw: Callable[[Any, random.Random], Any],
    settings: Mapping[str, Any],
) -> Problem:
    """A problem of total reward, with a subdomain for each setting; `draw(setting, rng)` makes one of its cases."""
    if not settings:
        raise LearnkitError("The problem has no subdomains. Give at least one.")
    return Problem(
        space=space,
        incumbent=incumbent,
        subdomains={name: functools.partial(_case, draw, name, setting) for name, setting in settings.items()},
        evaluate=evaluate,
        maximize=True,
        normalization="difference",
    )


def listed(lengths: Any) -> list[Any]:
    """Several lengths, or just one."""
    return list(lengths) if isinstance(lengths, Iterable) and not isinstance(lengths, str) else [lengths]


def wrong_action(action: Any, expected: str) -> LearnkitError:
    return LearnkitError(f"The policy's action is {action!r:.60}, expected {expected}. Give its space those actions.")


def spaces_by_strategy(rules: Any, network: Any) -> dict[str, Any]:
    """The space that each strategy needs, for the command line to put in place of a domain's default."""
    return {"classifier-system": rules, "rule-lists": rules, "hybrid-rule-lists": rules, "actor-critic": network}


def _case(draw: Callable[[Any, random.Random], Any], name: str, setting: Any, index: int) -> Any:
    return draw(setting, random.Random(f"{name} {index}"))

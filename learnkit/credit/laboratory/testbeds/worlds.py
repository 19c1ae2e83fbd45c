"""Environments whose true temporal credit is known. The policy is uniformly random, and steps count from 0."""

from collections.abc import Sequence
from typing import Any

from learnkit.checks import check_count, check_number
from learnkit.credit.temporal.world import World
from learnkit.errors import LearnkitError

MAX_LENGTH = 2_000
MAX_ACTIONS = 32


def scope(
    *,
    kernel: Sequence[float] = (-0.4, 0.0, 0.6, 0.8),
    delay: int = 0,
    length: int = 40,
    noise: float = 1.0,
    actions: int = 2,
) -> World:
    """A finite, non-Markovian scope, in which the immediate effect misleads.

    The learner sees only a random context, and the right action is the context modulo the number of actions. A right
    action adds `kernel[j]` to the reward `delay + j` steps later, and a wrong one subtracts it. After `length`
    decisions, idle steps let the last rewards arrive.
    """
    _check_size(length, 1, actions)
    weights, contexts = delayed(kernel, delay), 2 * actions
    steps = length + len(weights) - 1

    def sign(context: int, action: int) -> int:
        return 0 if context == contexts else 1 if action == context % actions else -1

    def step(state: Any, action: int) -> Any:
        t, context, earlier = state
        signs = (sign(context, action), *earlier)
        reward = sum(weight * x for weight, x in zip(weights, signs, strict=False))
        pending = signs[: len(weights) - 1]
        if t + 1 >= length:
            return (t + 1, contexts, pending) if t + 1 < steps else None, reward
        return [(1 / contexts, (t + 1, after, pending), reward) for after in range(contexts)]

    def effect(state: Any, action: int) -> float:
        usual = 0 if state[1] == contexts else 2 / actions - 1
        return (sign(state[1], action) - usual) * sum(weights)

    start = [(1 / contexts, (0, context, ())) for context in range(contexts)]
    return World(start=start, step=step, actions=range(actions), observe=lambda s: s[1], noise=noise, effect=effect)


def immediate(*, length: int = 20, noise: float = 1.0, actions: int = 2) -> World:
    """The control: `scope` with no delay at all, where the last decision deserves the whole reward."""
    return scope(kernel=(1.0,), length=length, noise=noise, actions=actions)


def umbrella(*, length: int = 10, noise: float = 0.0, actions: int = 2) -> World:
    """The first action should match a need. The last reward, ±1, says if it did; those between are random ±1."""
    _check_size(length, 2, actions)

    def step(state: Any, action: int) -> Any:
        t, need, first = state
        if t == length - 1:
            return None, 1 if first == need else -1
        return [(0.5, (t + 1, need, first if t else action), reward) for reward in (-1, 1)]

    start = [(1 / actions, (0, need, None)) for need in range(actions)]
    return World(start=start, step=step, actions=range(actions), noise=noise)


def key(*, length: int = 10, noise: float = 1.0, actions: int = 2) -> World:
    """A hidden key: the last step pays 4 times the first action, and those between pay half their own at once."""
    _check_size(length, 2, actions)

    def step(state: Any, action: int) -> Any:
        t, first = state
        if t == length - 1:
            return None, 4 * first
        return ((t + 1, first), 0.5 * action) if t else ((1, action), 0)

    return World(start=(0, None), step=step, actions=range(actions), observe=lambda state: state[0], noise=noise)


def disc(*, length: int = 10, noise: float = 0.0, actions: int = 2) -> World:
    """A discounting chain: a first action of 0 pays 1 at once, and any other pays 1.1 at the end."""
    _check_size(length, 2, actions)

    def step(state: Any, action: int) -> Any:
        t, first = state
        if t == length - 1:
            return None, 1.1 if first else 0
        return ((t + 1, first), 0) if t else ((1, action), 0 if action else 1)

    return World(start=(0, None), step=step, actions=range(actions), noise=noise)


def lock(*, length: int = 8, noise: float = 0.0, actions: int = 2) -> World:
    """The last step pays (A or B) and C: whether the second, the middle and the last action but one were 1.

    The learner sees the step and the formula's value so far.
    """
    _check_size(length, 5, actions)

    def step(state: Any, action: int) -> Any:
        t, value = state
        if t in (1, length // 2):
            value = value or action == 1
        elif t == length - 2:
            value = value and action == 1
        return ((t + 1, int(value)), 0) if t < length - 1 else (None, value)

    return World(start=(0, 0), step=step, actions=range(actions), noise=noise)


def _check_size(length: int, shortest: int, actions: int) -> None:
    check_count("length", length, least=shortest, most=MAX_LENGTH)
    check_count("actions", actions, least=2, most=MAX_ACTIONS)


def delayed(kernel: Sequence[float], delay: int) -> tuple[float, ...]:
    check_count("delay", delay, least=0, most=MAX_LENGTH)
    if isinstance(kernel, str) or not hasattr(kernel, "__len__") or not len(kernel):
        raise LearnkitError(f"kernel must list one weight a lag, as in (0, 0.5, 0.5); got {kernel!r}.")
    for weight in kernel:
        check_number("A weight of the kernel", weight)
    return (0.0,) * delay + tuple(map(float, kernel))

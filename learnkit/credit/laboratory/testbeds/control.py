"""Testbeds of the kinds that reinforcement learning is tried on. The policy is uniformly random."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from learnkit.checks import check_count, check_number
from learnkit.credit.laboratory.testbeds.worlds import MAX_LENGTH, delayed
from learnkit.credit.temporal.world import World

_MOVES = {"up": (-1, 0), "right": (0, 1), "down": (1, 0), "left": (0, -1)}
_DEMAND = (0.3, 0.4, 0.2, 0.1)  # The chance that 0, 1, 2 or 3 items are wanted in a day.
_PRICE, _COST, _RENT = 3.0, 1.0, 0.3
_APPLES, _TREASURE = (0.1, 0.9), 0.2  # These are the rewards in COCOA's reference code.
_MEMORY = 0.8  # So much of a continuous state is left after a step.
_STARTS = 256


def grid(*, size: int = 4, slip: float = 0.2, length: int = 30, noise: float = 0.0) -> World:
    """A slippery grid. The far corner pays 1 and a pit in the middle costs 1; either ends the episode.

    A move goes to one side with the probability `slip`. The learner sees its cell, and has `length` steps.
    """
    check_count("size", size, least=3, most=16)
    check_number("slip", slip, least=0, most=1)
    check_count("length", length, least=size, most=MAX_LENGTH)
    ends = {(size - 1, size - 1): 1, (size // 2, size // 2 - 1): -1}

    def step(state: Any, action: str) -> Any:
        (t, (row, column)), (down, right) = state, _MOVES[action]
        found = []
        for chance, move in ((1 - slip, (down, right)), (slip / 2, (right, down)), (slip / 2, (-right, -down))):
            cell = min(max(row + move[0], 0), size - 1), min(max(column + move[1], 0), size - 1)
            found.append((chance, None if cell in ends or t + 1 == length else (t + 1, cell), ends.get(cell, 0)))
        return found

    return World(start=(0, (0, 0)), step=step, actions=list(_MOVES), observe=lambda state: state[1], noise=noise)


def inventory(*, capacity: int = 6, length: int = 15, noise: float = 0.0) -> World:
    """A shop orders 0, 1 or 2 items a day at 1 each, and sells them from the next day on at 3, as demand allows.

    An item left overnight costs 0.3, and what exceeds the `capacity` is lost. The learner sees the stock.
    """
    check_count("capacity", capacity, most=64)
    check_count("length", length, least=2, most=MAX_LENGTH)

    def step(state: Any, order: int) -> Any:
        (t, stock), found = state, []
        for demand, chance in enumerate(_DEMAND):
            left = max(stock - demand, 0)
            after = (t + 1, min(left + order, capacity)) if t + 1 < length else None
            found.append((chance, after, _PRICE * (stock - left) - _RENT * left - _COST * order))
        return found

    return World(start=(0, 0), step=step, actions=range(3), observe=lambda state: state[1], noise=noise)


def key_to_door(*, length: int = 20, noise: float = 0.0) -> World:
    """The linear key-to-door task of Meulemans et al. (2023): a key, a row of apples, a door and a treasure.

    The treasure pays 0.2 at the last of `length` steps, if the key was taken at the first and the door opened at the
    last but one. Between them lie apples, to the left and to the right by turns, and each pays 0.1 or 0.9 at random
    if it is picked. The learner sees the step and whether it has the key, or at the end the treasure.
    """
    check_count("length", length, least=3, most=MAX_LENGTH)

    def step(state: Any, action: str) -> Any:
        t, held = state
        if t == length - 1:
            return None, _TREASURE * held
        if t == 0:
            return (1, action == "key"), 0
        if t == length - 2:
            return (t + 1, held and action == "open"), 0
        picked = action == ("left", "right")[t % 2]
        return [(1 / len(_APPLES), (t + 1, held), apple * picked) for apple in _APPLES]

    return World(start=(0, False), step=step, actions=("key", "left", "right", "open"), noise=noise)


def continuous(
    *,
    kernel: Sequence[float] = (-0.4, 0.0, 0.6, 0.8),
    delay: int = 0,
    length: int = 15,
    noise: float = 1.0,
    dimensions: int = 4,
) -> World:
    """`scope` with continuous states, which the learner gets as features.

    The state is a point that turns, shrinks and is kicked at random, whatever is done, so that no state comes back.
    Action 1 adds a linear function of it, of variance 1, times `kernel[j]` to the reward `delay + j` steps later, and
    action 0 subtracts that. After `length` decisions, idle steps at the origin let the last rewards arrive.
    """
    check_count("length", length, most=MAX_LENGTH)
    check_count("dimensions", dimensions, most=64)
    weights, origin = delayed(kernel, delay), (0.0,) * dimensions
    # The coordinates shift round by one place a step, so each is kicked in its turn, and all have variance 1.
    memory = _MEMORY**dimensions
    kick, steps = (1 - memory**2) ** 0.5, length + len(weights) - 1

    def mark(point: tuple[float, ...], action: int) -> float:
        return (2 * action - 1) * (sum(point[::2]) - sum(point[1::2])) / dimensions**0.5

    def step(state: Any, action: int) -> Any:
        t, point, earlier = state
        marks = (mark(point, action), *earlier)
        reward, pending = sum([w * x for w, x in zip(weights, marks, strict=False)]), marks[: len(weights) - 1]
        if t + 1 >= length:
            return (t + 1, origin, pending) if t + 1 < steps else None, reward
        return [(0.5, (t + 1, (memory * point[-1] + push, *point[:-1]), pending), reward) for push in (-kick, kick)]

    points = np.random.default_rng(0).standard_normal((_STARTS, dimensions)).tolist()
    return World(
        start=[(1 / _STARTS, (0, tuple(point), ())) for point in points],
        step=step,
        observe=lambda state: state[1],
        features=lambda point: point,
        noise=noise,
        effect=lambda state, action: mark(state[1], action) * sum(weights),
    )

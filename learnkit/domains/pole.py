"""Pole balancing: push a cart left or right to keep a pole upright and the cart near the middle of its track.

The equations and constants are those of Barto, Sutton and Anderson (1983), without friction.
"""

import math
import random
from collections.abc import Iterable
from typing import Any

from learnkit.checks import check_number
from learnkit.domains._episodes import (
    Policy,
    Simulation,
    listed,
    play,
    reward_problem,
    spaces_by_strategy,
    wrong_action,
)
from learnkit.engine import Outcome, Problem
from learnkit.spaces import Classifiers, Network

__all__ = ["NETWORK", "RULES", "problem"]

STRATEGY = "population"
BUDGET = 5_000

STEPS = 250
_TICK = 0.02
_GRAVITY = 9.8
_CART_MASS, _POLE_MASS = 1.0, 0.1
_FORCE = {"left": -10.0, "right": 10.0}
_TRACK_END = 2.4
_FALLEN = math.radians(12)

NETWORK = Network(
    {"position": (-2.4, 2.4), "speed": (-2, 2), "angle": (-0.1, 0.1), "spin": (-0.5, 0.5)}, list(_FORCE), hidden=0
)
RULES = Classifiers(
    {"position": [-0.5, 0.5], "speed": [-0.5, 0.5], "angle": [-0.07, -0.02, 0, 0.02, 0.07], "spin": [-0.4, 0, 0.4]},
    list(_FORCE),
)
SPACES = spaces_by_strategy(RULES, NETWORK)

State = tuple[float, float, float, float]


def problem(lengths: Iterable[float] = (0.5, 1.0, 2.0), space: Any = NETWORK) -> Problem:
    """Each pole length, in metres, is a subdomain; the controller is not told which it faces.

    Each of 250 ticks pays 1 in the middle of the track, falling to 0 at its ends. A fall ends the episode.
    """
    lengths = listed(lengths)
    for length in lengths:
        check_number("A pole's length in metres", length, above=0)
    return reward_problem(space, follow_the_lean, evaluate, _draw, {f"{length:g} m": length for length in lengths})


def follow_the_lean(state: State) -> str:
    """Push the way the pole is falling, with a slight bias that brings the cart back to the middle."""
    position, speed, angle, spin = state
    return "right" if angle + 0.3 * spin + 0.02 * position + 0.05 * speed > 0 else "left"


def evaluate(policy: Policy, case: tuple[float, State]) -> Outcome:
    return play(policy, _balance(*case), limit=STEPS)


def _balance(length: float, state: State) -> Simulation:
    position, speed, angle, spin = state
    half, mass = length / 2, _CART_MASS + _POLE_MASS
    while True:
        over = abs(position) > _TRACK_END or abs(angle) > _FALLEN
        action = yield (position, speed, angle, spin), 0.0 if over else 1 - abs(position) / _TRACK_END, over
        if action not in NETWORK.actions:
            raise wrong_action(action, "'left' or 'right'")
        sine, cosine = math.sin(angle), math.cos(angle)
        push = (_FORCE[action] + _POLE_MASS * half * spin * spin * sine) / mass
        swing = (_GRAVITY * sine - cosine * push) / (half * (4 / 3 - _POLE_MASS * cosine * cosine / mass))
        position += _TICK * speed
        speed += _TICK * (push - _POLE_MASS * half * swing * cosine / mass)
        angle += _TICK * spin
        spin += _TICK * swing


def _draw(length: float, rng: random.Random) -> tuple[float, State]:
    return length, (rng.uniform(-1.5, 1.5), rng.uniform(-0.5, 0.5), rng.uniform(-0.08, 0.08), rng.uniform(-0.2, 0.2))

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
from learnkit.problem import Outcome, Problem
from learnkit.spaces import Classifiers, Network

__all__ = ["NETWORK", "RULES", "problem"]

STRATEGY = "population"
BUDGET = 5_000

STEPS = 250
_STEP_SECONDS = 0.02
_GRAVITY = 9.8
_CART_MASS, _POLE_MASS = 1.0, 0.1
_FORCE = {"left": -10.0, "right": 10.0}
_TRACK_END = 2.4
_FALLEN_ANGLE = math.radians(12)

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
    """Return the problem of balancing a pole on a cart, against a linear rule that pushes the way the pole leans.

    Each of 250 steps pays 1 in the middle of the track, falling to 0 at its ends. A fall ends the episode.

    Args:
        lengths: the poles' lengths in metres. Each is a subdomain, and the policy is not told which it faces.
        space: `NETWORK`, `RULES`, or another space of policies from (position, speed, angle, spin) to "left" or
            "right".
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
    """Simulate one episode by Euler's method."""
    position, speed, angle, spin = state
    half_length, mass = length / 2, _CART_MASS + _POLE_MASS
    while True:
        over = abs(position) > _TRACK_END or abs(angle) > _FALLEN_ANGLE
        action = yield (position, speed, angle, spin), 0.0 if over else 1 - abs(position) / _TRACK_END, over
        if action not in NETWORK.actions:
            raise wrong_action(action, "'left' or 'right'")
        sine, cosine = math.sin(angle), math.cos(angle)
        push = (_FORCE[action] + _POLE_MASS * half_length * spin * spin * sine) / mass
        effective_length = half_length * (4 / 3 - _POLE_MASS * cosine * cosine / mass)
        angular_acceleration = (_GRAVITY * sine - cosine * push) / effective_length
        position += _STEP_SECONDS * speed
        speed += _STEP_SECONDS * (push - _POLE_MASS * half_length * angular_acceleration * cosine / mass)
        angle += _STEP_SECONDS * spin
        spin += _STEP_SECONDS * angular_acceleration


def _draw(length: float, rng: random.Random) -> tuple[float, State]:
    return length, (rng.uniform(-1.5, 1.5), rng.uniform(-0.5, 0.5), rng.uniform(-0.08, 0.08), rng.uniform(-0.2, 0.2))

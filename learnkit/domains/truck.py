"""The truck backer of Nguyen and Widrow (1989): steer a cab and trailer, in reverse, to a dock.

The dock is at the origin, in a wall along x = 0. A state is the rear of the trailer (x, y), the trailer's angle (zero
when square to the wall, cab away from it) and the cab's angle to the trailer, in metres and radians.
"""

import math
import random
from collections.abc import Mapping
from typing import Any

from learnkit.domains._episodes import Policy, Simulation, play, reward_problem, wrong_action
from learnkit.errors import LearnkitError
from learnkit.problem import Outcome, Problem
from learnkit.spaces import Network

__all__ = ["NETWORK", "problem"]

STRATEGY = "population"
BUDGET = 30_000

_STEPS = 80
_STEP_METRES, _CAB_METRES, _TRAILER_METRES = 3.0, 6.0, 14.0
_MAX_STEERING = math.radians(70)
_MAX_HITCH = math.pi / 2
_STEP_COST = 0.01
_METRES_PER_RADIAN = 10.0

State = tuple[float, float, float, float]
Region = tuple[tuple[float, float], tuple[float, float], tuple[float, float]]

NETWORK = Network(
    {"x": (0, 100), "y": (-25, 25), "trailer": (-1, 1), "hitch": (-1, 1)},
    {"steer": (-_MAX_STEERING, _MAX_STEERING)},
    hidden=2,
)
REGIONS: Mapping[str, Region] = {
    "in line": ((40, 80), (0, 10), (-0.5, 0.5)),
    "to the side": ((60, 100), (20, 40), (-0.5, 0.5)),
    "across": ((60, 100), (0, 20), (1.0, 2.0)),
}


def problem(regions: Mapping[str, Region] = REGIONS, space: Any = NETWORK) -> Problem:
    """Return the problem of backing a truck to a dock, against a rule that aims the trailer at it.

    A step costs 0.01. The end costs ln(1 + miss), the miss being the metres from the dock plus 10 a radian of skew.

    Args:
        regions: for each subdomain, the ranges of the starting x, y and trailer's angle. The last two take either sign.
        space: `NETWORK`, or another space of policies from (x, y, trailer, hitch) to a tuple of one steering angle.
    """
    if not isinstance(regions, Mapping) or not all(map(_is_region, regions.values())):
        raise LearnkitError(
            f"regions is {regions!r:.200}. Map each name to ranges of x (above 0), y and the trailer's angle, "
            f"as in {{'in line': {REGIONS['in line']}}}."
        )
    return reward_problem(space, aim_at_the_dock, evaluate, _draw, regions)


def _is_region(region: Any) -> bool:
    try:
        x, y, trailer = [(float(low), float(high)) for low, high in region]
    except (TypeError, ValueError):
        return False
    return x[0] > 0 and all(0 <= high - low < math.inf for low, high in (x, y, trailer))


def aim_at_the_dock(state: State) -> tuple[float]:
    """Aim the trailer at the dock's centre line, bend the hitch to turn it that way, and steer to get that bend."""
    _, y, trailer, hitch = state
    aim = math.atan(y / 20)
    bend = max(-0.8, min(0.8, 2 * math.remainder(trailer - aim, math.tau)))
    return (1.5 * (bend - hitch),)


def evaluate(policy: Policy, start: State) -> Outcome:
    return play(policy, _reverse(start), limit=_STEPS)


def _reverse(start: State) -> Simulation:
    x, y, trailer, hitch = start
    for _ in range(_STEPS):
        steer = _steering((yield (x, y, trailer, hitch), -_STEP_COST, False))
        cab_travel = _STEP_METRES * math.cos(steer)
        travel = cab_travel * math.cos(hitch)
        if travel * math.cos(trailer) >= x:  # The trailer meets the wall during this step.
            x, y = 0.0, y - x * math.tan(trailer)
            break
        x, y = x - travel * math.cos(trailer), y - travel * math.sin(trailer)
        turn = -math.asin(cab_travel * math.sin(hitch) / _TRAILER_METRES)
        cab_turn = math.asin(_STEP_METRES * math.sin(steer) / _CAB_METRES)
        hitch = max(-_MAX_HITCH, min(_MAX_HITCH, hitch + cab_turn - turn))
        trailer = math.remainder(trailer + turn, math.tau)
    miss = math.hypot(x, y) + _METRES_PER_RADIAN * abs(trailer)
    yield (x, y, trailer, hitch), -_STEP_COST - math.log1p(miss), True


def _steering(action: Any) -> float:
    try:
        (angle,) = action
        if not math.isnan(angle):
            return max(-_MAX_STEERING, min(_MAX_STEERING, angle))
    except (TypeError, ValueError):
        pass
    raise wrong_action(action, "one steering angle in a tuple, such as (0.1,)")


def _draw(region: Region, rng: random.Random) -> State:
    x, y, trailer = (rng.uniform(*ends) for ends in region)
    return x, y * rng.choice([-1, 1]), trailer * rng.choice([-1, 1]), 0.0

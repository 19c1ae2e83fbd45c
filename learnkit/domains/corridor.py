"""A corridor with delayed reward: walk from cell to cell, and take or leave what lies in each.

| thing | on taking it | later |
|---|---|---|
| coin | +1 | |
| lever | -1 | a coin purse worth 3 lies in the next cell, in plain sight |
| bait | +1 | -3 two cells on, with nothing to show for it before |
| key, in the first cell | -1 | +4 in the last cell, with nothing to show for it before |

Each delay defeats another temporal method, so what is learned shows what the method can see.
"""

import random
from collections.abc import Iterable
from typing import Any

from learnkit.checks import check_count
from learnkit.domains._episodes import (
    Policy,
    Simulation,
    listed,
    play,
    reward_problem,
    spaces_by_strategy,
    wrong_action,
)
from learnkit.errors import LearnkitError
from learnkit.problem import Outcome, Problem
from learnkit.spaces import Classifiers, Network

__all__ = ["NETWORK", "RULES", "problem", "sight"]

STRATEGY = "classifier-system"
BUDGET = 3_000

THINGS = ("coin", "purse", "lever", "bait", "key")
RULES = Classifiers(THINGS, ["leave", "take"])
NETWORK = Network(THINGS, RULES.actions, hidden=0)
SPACES = spaces_by_strategy(RULES, NETWORK)

_AT_ONCE = {"coin": 1.0, "purse": 3.0, "lever": -1.0, "bait": 1.0, "key": -1.0, "nothing": 0.0}
_BAIT_COST, _BAIT_DELAY = 3.0, 2
_DOOR_REWARD = 4.0
_SIGHTS = {thing: tuple(int(thing == other) for other in THINGS) for thing in _AT_ONCE}


def problem(lengths: Iterable[int] = (6, 9, 12), space: Any = RULES) -> Problem:
    """Corridors of each length are a subdomain. The incumbent takes money and nothing else."""
    settings = {f"{length} cells": length for length in listed(lengths)}
    for length in settings.values():
        check_count("A corridor's length", length, least=4)
    return reward_problem(space, take_money, evaluate, _draw, settings)


def sight(thing: str) -> tuple[int, ...]:
    """What a policy observes in a cell that holds this thing, or "nothing": one bit for each of `RULES.inputs`."""
    if thing not in _SIGHTS:
        raise LearnkitError(f"A cell cannot hold {thing!r}. Choose from {', '.join(_SIGHTS)}.")
    return _SIGHTS[thing]


def take_money(observation: tuple[int, ...]) -> str:
    """Take coins and purses; leave the rest."""
    return "take" if observation in (sight("coin"), sight("purse")) else "leave"


def evaluate(policy: Policy, cells: tuple[str, ...]) -> Outcome:
    return play(policy, _walk(list(cells)), limit=len(cells))


def _walk(cells: list[str]) -> Simulation:
    due = [0.0] * len(cells)
    reward = 0.0
    for place, thing in enumerate(cells):
        action = yield sight(thing), reward, False
        if action == "take":
            due[place] += _AT_ONCE[thing]
            if thing == "lever":
                cells[place + 1] = "purse"
            elif thing == "bait":
                due[place + _BAIT_DELAY] -= _BAIT_COST
            elif thing == "key":
                due[-1] += _DOOR_REWARD
        elif action != "leave":
            raise wrong_action(action, "'leave' or 'take'")
        reward = due[place]
    yield sight("nothing"), reward, True


def _draw(length: int, rng: random.Random) -> tuple[str, ...]:
    """The key, then things at random; a lever has an empty cell after it, and the last two cells are empty."""
    cells = ["key"]
    while len(cells) < length - _BAIT_DELAY:
        cells.append("nothing" if cells[-1] == "lever" else rng.choice(["coin", "lever", "bait"]))
    return (*cells, *["nothing"] * _BAIT_DELAY)

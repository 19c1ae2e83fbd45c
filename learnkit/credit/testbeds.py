"""Testbeds on which the true credit is known: worlds for temporal methods, and games for structural ones."""

from learnkit.credit.laboratory.testbeds.control import continuous, grid, inventory, key_to_door
from learnkit.credit.laboratory.testbeds.games import Game, additive, gates, rules
from learnkit.credit.laboratory.testbeds.gym import from_gymnasium
from learnkit.credit.laboratory.testbeds.worlds import disc, immediate, key, lock, scope, umbrella

__all__ = [
    "Game",
    "additive",
    "continuous",
    "disc",
    "from_gymnasium",
    "gates",
    "grid",
    "immediate",
    "inventory",
    "key",
    "key_to_door",
    "lock",
    "rules",
    "scope",
    "umbrella",
]

"""Testbeds on which the true credit is known: worlds for temporal methods, and games for structural ones."""

from learnkit.credit.testbeds.games import Game, additive, gates, rules
from learnkit.credit.testbeds.worlds import disc, immediate, key, lock, scope, umbrella

__all__ = ["Game", "additive", "disc", "gates", "immediate", "key", "lock", "rules", "scope", "umbrella"]

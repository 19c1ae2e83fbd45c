"""Online bin packing: learn the formula by which each item picks its bin."""

from learnkit.domains.binpacking.problems import generate, problem
from learnkit.domains.binpacking.rules import FEATURES, Packing, PackingRules, lower_bound, pack, rule
from learnkit.formats.binpacking import Items, read_items

BUDGET = 100_000

__all__ = [
    "FEATURES",
    "Items",
    "Packing",
    "PackingRules",
    "generate",
    "lower_bound",
    "pack",
    "problem",
    "read_items",
    "rule",
]

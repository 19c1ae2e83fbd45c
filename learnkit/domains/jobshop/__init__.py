"""Job-shop scheduling: learn the formula by which a machine picks its next job."""

from learnkit.domains.jobshop.problems import before_and_after, generate, problem
from learnkit.domains.jobshop.rules import FEATURES, DispatchRules, Rule, rule
from learnkit.domains.jobshop.schedules import Schedule, schedule
from learnkit.formats.jobshop import Shop, read_shops

BUDGET = 100_000

__all__ = [
    "FEATURES",
    "DispatchRules",
    "Rule",
    "Schedule",
    "Shop",
    "before_and_after",
    "generate",
    "problem",
    "read_shops",
    "rule",
    "schedule",
]

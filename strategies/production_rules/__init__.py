"""Ordered rules, learned by finding the rule that caused an error and repairing it (after Waterman)."""

from .strategy import ProductionRules

__all__ = ["ProductionRules"]

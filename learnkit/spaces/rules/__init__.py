"""Ordered production rules, for concepts with several disjuncts, noise or many classes."""

from learnkit.spaces.rules.lists import DecisionList, Production
from learnkit.spaces.rules.space import Rules

__all__ = ["DecisionList", "Production", "Rules"]

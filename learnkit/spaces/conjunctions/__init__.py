"""Concepts that are one conjunction of conditions on named attributes."""

from learnkit.spaces.conjunctions.attributes import Interval, Options
from learnkit.spaces.conjunctions.conditions import Condition, NoneOf, OneOf, Within
from learnkit.spaces.conjunctions.space import Conjunction, Conjunctions

__all__ = ["Condition", "Conjunction", "Conjunctions", "Interval", "NoneOf", "OneOf", "Options", "Within"]

"""Formulas over named features."""

from learnkit.spaces.formula.expression import Expression
from learnkit.spaces.formula.space import Formula

__all__ = ["Expression", "Formula"]

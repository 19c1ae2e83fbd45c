"""Named numbers and choices, with conditions and forbidden combinations."""

from learnkit.spaces.parameters.dimensions import Choice, Integer, Real
from learnkit.spaces.parameters.space import Parameters

__all__ = ["Choice", "Integer", "Parameters", "Real"]

"""Incremental learners of one concept, on any rule space that is ordered by generality."""

from .learner import Conflict
from .strategies import BreadthFirst, DepthFirst, VersionSpace

__all__ = ["BreadthFirst", "Conflict", "DepthFirst", "VersionSpace"]

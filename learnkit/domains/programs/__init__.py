"""Tuning an external program, as a scenario file describes it."""

import os

from learnkit.domains.programs.scenario import Scenario, read_scenario
from learnkit.engine.problem import Problem

__all__ = ["Scenario", "problem", "read_scenario"]


def problem(path: str | os.PathLike[str]) -> Problem:
    """The problem in a scenario file: learnkit's, in TOML, or irace's."""
    return read_scenario(path).problem

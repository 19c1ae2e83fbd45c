"""Tuning an external program, as a scenario file describes it."""

import os
import warnings

from learnkit.domains.programs.scenario import read_scenario
from learnkit.engine.problem import Problem

__all__ = ["problem"]


def problem(path: str | os.PathLike[str]) -> Problem:
    """The problem in a scenario file: learnkit's, in TOML, or irace's. Its settings for the run are not part of it."""
    scenario = read_scenario(path)
    for note in scenario.notes:
        warnings.warn(note, stacklevel=2)
    return scenario.problem

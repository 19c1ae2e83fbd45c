"""Tuning an external program, as a scenario file describes it."""

import os
import warnings

from learnkit.domains.programs.scenario import read_scenario
from learnkit.problem.problem import Problem

__all__ = ["problem"]


def problem(path: str | os.PathLike[str]) -> Problem:
    """Return the problem of tuning the program that a scenario file describes.

    The file's settings for the run, such as its budget, total cost and gate, are not part of a problem: give them to
    `learn`. Whatever in the file is not followed exactly is named in a warning.

    Args:
        path: a scenario of learnkit's if it ends in .toml, and otherwise one of irace's.
    """
    scenario = read_scenario(path)
    for note in scenario.notes:
        warnings.warn(note, stacklevel=2)
    return scenario.problem

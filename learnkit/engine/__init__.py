"""Problems, the lab, and the loop that every strategy runs through."""

from learnkit.engine.cases import Case
from learnkit.engine.checkup import check_problem
from learnkit.engine.evaluator import Outcome
from learnkit.engine.lab import Lab
from learnkit.engine.learning import confirm, learn
from learnkit.engine.problem import Constraint, Problem
from learnkit.engine.registry import strategy
from learnkit.engine.result import Result, read_journal
from learnkit.engine.scores import Scores
from learnkit.engine.storage import load, save
from learnkit.engine.subspaces import learn_subspaces

__all__ = [
    "Case",
    "Constraint",
    "Lab",
    "Outcome",
    "Problem",
    "Result",
    "Scores",
    "check_problem",
    "confirm",
    "learn",
    "learn_subspaces",
    "load",
    "read_journal",
    "save",
    "strategy",
]

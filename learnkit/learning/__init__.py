"""The ways in: `learn`, `confirm`, `Run` and `learn_subspaces`, and the `Result` that they give."""

from learnkit.learning.calls import confirm, learn
from learnkit.learning.curves import LearningCurves, learning_curves
from learnkit.learning.result import Result, read_journal
from learnkit.learning.run import Run
from learnkit.learning.selecting import learn_selector
from learnkit.learning.subspaces import learn_subspaces

__all__ = [
    "LearningCurves",
    "Result",
    "Run",
    "confirm",
    "learn",
    "learn_selector",
    "learn_subspaces",
    "learning_curves",
    "read_journal",
]

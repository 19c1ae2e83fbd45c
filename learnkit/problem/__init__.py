"""What a user describes: the problem, its cases and their ids, and one call of `evaluate`."""

from learnkit.problem.cases import Case
from learnkit.problem.checkup import check_problem
from learnkit.problem.evaluator import Outcome
from learnkit.problem.problem import Constraint, Problem

__all__ = ["Case", "Constraint", "Outcome", "Problem", "check_problem"]

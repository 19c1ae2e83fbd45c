"""Structural credit: which parts of a hypothesis earned its gain."""

from learnkit.credit.parts.games import ablation_path, leave_one_out, shapley
from learnkit.credit.parts.records import PartCredit

__all__ = ["PartCredit", "ablation_path", "leave_one_out", "shapley"]

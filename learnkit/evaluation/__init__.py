"""Normalization, the probability of win, and the gate: pure functions of numbers."""

from learnkit.evaluation.gate import Gate
from learnkit.evaluation.normalization import improvements
from learnkit.evaluation.power import Outlook
from learnkit.evaluation.statistics import pwin
from learnkit.evaluation.verdict import Slice, SubdomainVerdict, Verdict

__all__ = ["Gate", "Outlook", "Slice", "SubdomainVerdict", "Verdict", "improvements", "pwin"]

"""The gate, for results that already exist."""

from learnkit.comparison.comparing import compare
from learnkit.comparison.judgement import Judgement
from learnkit.comparison.orderings import Ordering
from learnkit.comparison.result import Comparison

__all__ = ["Comparison", "Judgement", "Ordering", "compare"]

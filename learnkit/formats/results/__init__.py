"""Results that people already have: tables, ASlib scenarios and the output of benchmark tools."""

from learnkit.formats.results.reading import read_data, read_results
from learnkit.formats.results.runs import ReadOptions, Runs, Series, State, refuse_doubtful_marks

__all__ = ["ReadOptions", "Runs", "Series", "State", "read_data", "read_results", "refuse_doubtful_marks"]

"""Results that people already have: tables, ASlib scenarios and the output of benchmark tools."""

from learnkit.formats.results.reading import read_data, read_results
from learnkit.formats.results.runs import Layout, Runs, Series, State

__all__ = ["Layout", "Runs", "Series", "State", "read_data", "read_results"]

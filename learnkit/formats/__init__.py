"""Readers of other tools' files."""

from learnkit.formats.parameters import read_parameters
from learnkit.formats.tables import Table, read_table, write_table

__all__ = ["Table", "read_parameters", "read_table", "write_table"]

"""Tables as people save them: CSV, TSV, xlsx and ARFF."""

from learnkit.formats.tables.reading import read_table
from learnkit.formats.tables.table import Table
from learnkit.formats.tables.writing import write_table

__all__ = ["Table", "read_table", "write_table"]

"""Read a table as its owner saved it. docs/reading-files.md gives the rules.

files (workbook) → cells → layout (headers) → regions → rows → records → heats → tables
"""

from analysis.reader.conditions import read_conditions, read_history
from analysis.reader.options import ReadResult
from analysis.reader.tables import read_creep_table, read_tests

__all__ = ["ReadResult", "read_conditions", "read_creep_table", "read_history", "read_tests"]

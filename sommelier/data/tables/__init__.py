"""The one place that reads users' tables."""

from sommelier.data.tables.columns import MissingColumnError
from sommelier.data.tables.options import ReadOptions
from sommelier.data.tables.reading import iter_lines, iter_tables, read_table
from sommelier.data.tables.table import Table
from sommelier.data.tables.writing import write_csv

__all__ = [
    "MissingColumnError",
    "ReadOptions",
    "Table",
    "iter_lines",
    "iter_tables",
    "read_table",
    "write_csv",
]

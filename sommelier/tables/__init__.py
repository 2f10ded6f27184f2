"""The one place that reads and writes users' tables."""

from sommelier.tables.options import ReadOptions
from sommelier.tables.reading import iter_tables, read_table
from sommelier.tables.table import Table
from sommelier.tables.writing import write_csv

__all__ = ["ReadOptions", "Table", "iter_tables", "read_table", "write_csv"]

"""The one place that reads and writes users' tables."""

from sommelier.data.tables.options import ReadOptions
from sommelier.data.tables.reading import iter_tables, read_table
from sommelier.data.tables.table import Table
from sommelier.data.tables.writing import write_csv
from sommelier.support.values import parse_date

__all__ = ["ReadOptions", "Table", "iter_tables", "parse_date", "read_table", "write_csv"]

"""A user's table, as text."""

from dataclasses import dataclass, field, replace

import pandas as pd

from sommelier.data.tables.cells import cell_text
from sommelier.data.tables.columns import find_column, matching
from sommelier.data.tables.grid import text_frame
from sommelier.data.tables.numbers import parse_numbers
from sommelier.data.tables.options import ReadOptions


@dataclass(frozen=True, eq=False)
class Table:
    frame: pd.DataFrame
    """Every cell as text, "" where missing. The index counts the data rows from 0."""
    name: str
    notes: list[str] = field(default_factory=list)
    """What was skipped or repaired, with counts."""
    options: ReadOptions = field(default_factory=ReadOptions)
    point_is_decimal: bool = True
    """Whether the format settles that 1.234 is not a thousand and more."""
    typed: pd.DataFrame | None = None
    """In a chunk of JSON or Parquet, the same cells with the types that the file gave them."""

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, name: str) -> "Table":
        """A table that is already in memory, with its cells as a file's would be."""
        return cls(_as_text(frame), name)

    def has(self, name: str | int) -> bool:
        return bool(matching(list(self.frame.columns), name))

    def column(self, name: str | int, setting: str) -> pd.Series:
        """The column that `setting` asks for, whatever its letter case and spacing."""
        names = list(self.frame.columns)
        return self.frame[find_column(names, name, setting, self.name, self.options)]

    def numbers(self, name: str | int, setting: str) -> pd.Series:
        """The column as floats, NaN where it is empty or says NA."""
        cells = self.column(name, setting)
        place = f'{self.name}, column "{cells.name}",'
        return parse_numbers(cells, place, setting, self.options, self.point_is_decimal)

    def with_columns(self, added: pd.DataFrame) -> "Table":
        """Add columns on the right. If a name is taken, all of them end in _2, or _3 and so on."""
        names, number = list(added.columns), 1
        while any(map(self.has, names)):
            number += 1
            names = [f"{name}_{number}" for name in added.columns]
        added = added.set_axis(names, axis="columns")
        text = _as_text(added).set_axis(self.frame.index)
        typed = self.frame if self.typed is None else self.typed
        return replace(
            self,
            frame=pd.concat([self.frame, text], axis="columns"),
            typed=pd.concat([typed, added], axis="columns"),
        )


def _as_text(frame: pd.DataFrame) -> pd.DataFrame:
    cells = frame.astype(object).where(frame.notna(), None)
    columns = ([cell_text(value) for value in column.tolist()] for _, column in cells.items())
    return text_frame([str(name) for name in frame.columns], columns)

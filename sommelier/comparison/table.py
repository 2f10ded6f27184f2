"""What the screen, the exports and the report need of any comparison."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd


class Note(NamedTuple):
    """A remark under a table. Its fact also goes into a paper's caption; its advice does not."""

    fact: str
    advice: str = ""
    is_warning: bool = False

    def __str__(self) -> str:
        return f"{self.fact} {self.advice}".strip()


class Column(NamedTuple):
    heading: str
    cells: list[str]
    numeric: bool = True
    bold: Collection[int] = ()  # the row numbers of the winning cells


@dataclass(frozen=True)
class Table:
    summary: str
    """What the scores are, such as `tickets.csv: macro F1 on 900 test rows`."""
    notes: list[Note]
    records: list[dict]
    """The rows with every digit, best first, and None for what is not known."""
    columns: list[Column]
    """The few columns that a paper needs."""
    slices: "Table | None" = field(default=None, kw_only=True)

    @property
    def tables(self) -> list["Table"]:
        return [self, self.slices] if self.slices else [self]

    def frame(self) -> pd.DataFrame:
        """The records or, if there are slices, theirs. The notes are in `attrs["notes"]`."""
        frame = pd.DataFrame(self.tables[-1].records)
        types: dict = dict.fromkeys(frame.columns[frame.isna().all()], float)
        frame = frame.astype(types | dict.fromkeys(frame.filter(["rank", "paired_rows"]), "Int64"))
        frame.attrs["notes"] = [str(note) for table in self.tables for note in table.notes]
        return frame

"""What the screen, the exports and the report need of any comparison."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Note:
    """A remark under a table. Its fact also goes into a paper's caption; its advice does not."""

    fact: str
    advice: str = ""

    def __str__(self) -> str:
        return f"{self.fact} {self.advice}".strip()


@dataclass(frozen=True)
class Column:
    heading: str
    cells: list[str]
    numeric: bool = True
    bold: Collection[int] = ()
    """The row numbers of the winning cells."""


@dataclass(frozen=True)
class Table(ABC):
    summary: str
    """What the scores are, such as `tickets.csv: macro F1 on 900 test rows`."""
    warnings: list[Note]
    """What changes the meaning of the numbers."""
    notes: list[Note]

    @abstractmethod
    def records(self) -> list[dict[str, object]]:
        """The rows as plain values, best first, with None for what is not known."""

    @abstractmethod
    def paper_columns(self) -> list[Column]:
        """The few columns that a paper needs."""

    def frame(self) -> pd.DataFrame:
        """The records, with the warnings and notes in `attrs["notes"]`."""
        frame = pd.DataFrame(self.records())
        types: dict = dict.fromkeys(frame.columns[frame.isna().all()], float)
        frame = frame.astype(types | ({"rank": "Int64"} if "rank" in frame else {}))
        frame.attrs["notes"] = [str(note) for note in self.warnings + self.notes]
        return frame

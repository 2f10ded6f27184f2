"""What the screen, the exports and the report need of any comparison."""

from collections.abc import Collection
from dataclasses import dataclass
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
    """The few that a paper needs."""

    def frame(self) -> pd.DataFrame:
        frame = pd.DataFrame(self.records)
        types: dict = dict.fromkeys(frame.columns[frame.isna().all()], float)
        frame = frame.astype(types | dict.fromkeys(frame.filter(["rank"]), "Int64"))
        frame.attrs["notes"] = list(map(str, self.notes))
        return frame

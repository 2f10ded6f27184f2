"""A source's files as one sequence of rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sommelier.data.sources import Column, LabelledFile, Part, Source
from sommelier.support.notation import kind_of
from sommelier.support.values import join_texts
from sommelier.tables import ReadOptions, Table, layouts


class Rows:
    """The data file's rows, then those of the fixed validation and test files."""

    def __init__(self, source: Source, tables: dict[Part, Table]) -> None:
        self.source = source
        self.tables = tables
        self.origins = pd.concat(
            [
                pd.DataFrame({"file": part, "row": table.cells.index})
                for part, table in tables.items()
            ],
            ignore_index=True,
        )
        self.splittable = self.of("data")
        self.notes = [note for table in tables.values() for note in table.notes]
        self.text_columns: list[Column] = tables["data"].found.get(
            "text_columns", source.text_columns
        )
        self.texts = self.joined(self.text_columns)

    @classmethod
    def like(
        cls,
        layout: dict[str, Any],
        path: Path,
        options: ReadOptions,
        text: Sequence[Column] | None = None,
        label: Column | list[Column] | None = None,
        header: bool | None = None,
    ) -> "Rows":
        """Another labelled file, read as the one with this `layout` was, but for what is given."""
        label = layout["label_columns"] if label is None else label
        labels = label if isinstance(label, list) else [label]
        opened = layouts.open_like(layout, path, options, text, header, labels)
        source = LabelledFile(
            path=path, text=list(opened.text_columns), label=labels, header=opened.header
        )
        return cls(source, {"data": next(opened.chunks)})

    @property
    def layout(self) -> dict[str, Any]:
        """How the data file was laid out, as JSON can hold it. The saved model remembers it."""
        labels, header = self.source.label_columns, self.source.header
        return layouts.describe(self.tables["data"], self.text_columns, labels, header)

    def has(self, name: Column) -> bool:
        return all(table.has(name) for table in self.tables.values())

    def add_if_absent(self, name: Column) -> bool:
        """Give the data file an empty column of this name if it has none, and say whether."""
        if is_absent := not (table := self.tables["data"]).has(name):
            self.tables["data"] = replace(table, cells=table.cells.assign(**{str(name): ""}))
        return is_absent

    def of(self, part: Part) -> NDArray[np.bool_]:
        return (self.origins["file"] == part).to_numpy()

    def column(self, name: Column, setting: str, whole_lists: bool = False) -> pd.Series:
        return self._gather(lambda table: table.column(name, setting, whole_lists))

    def joined(self, names: Sequence[Column]) -> pd.Series:
        return join_texts([self.column(name, "data.text") for name in names])

    def typed(self, name: Column, setting: str, kind: str | None = None) -> pd.Series:
        """The column as floats, dates or text: as `kind` says, or else as its cells look."""
        chosen = kind or kind_of(self.column(name, setting))
        return self._gather(lambda table: table.typed(name, setting, chosen))

    def numbers(self, name: Column, setting: str) -> pd.Series:
        return self.typed(name, setting, "number")

    def times(self, name: Column, setting: str) -> pd.Series:
        """What puts the rows in order of time: dates in UTC, or numbers such as years or weeks."""
        cells = self.column(name, setting)
        is_count = kind_of(cells) == "number" and not cells.str.match(r"\s*\d{6}").any()
        return self.typed(name, setting, "number" if is_count else "date")

    def content_ids(self) -> pd.Series:
        """Equal for rows that agree in every column but a row number."""

        def hashes(table: Table) -> pd.Series:
            content = table.frame
            first = content.iloc[:, 0]
            if first.is_unique and first.str.isdigit().all():
                content = content.iloc[:, 1:]
            return pd.util.hash_pandas_object(content, index=False)

        return self._gather(hashes)

    def _gather(self, read: Callable[[Table], pd.Series]) -> pd.Series:
        return pd.concat([read(table) for table in self.tables.values()], ignore_index=True)

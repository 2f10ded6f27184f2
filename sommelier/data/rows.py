"""A source's files as one sequence of rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sommelier.data.sources import Column, Part, Source
from sommelier.data.tables import Table
from sommelier.text.joining import join_texts


class Rows:
    """The data file's rows, then those of the fixed validation and test files."""

    def __init__(self, source: Source, tables: dict[Part, Table]) -> None:
        self.source = source
        self.tables = tables
        self.origins = pd.concat(
            [
                pd.DataFrame({"file": part, "row": table.frame.index})
                for part, table in tables.items()
            ],
            ignore_index=True,
        )
        self.splittable = self.of("data")
        self.texts = join_texts([self.column(name, "data.text") for name in source.text_columns])

    @property
    def layout(self) -> dict[str, Any]:
        """How the data file was laid out, as JSON can hold it. The saved model remembers it."""
        return {"text_columns": self.source.text_columns}

    def of(self, part: Part) -> NDArray[np.bool_]:
        return (self.origins["file"] == part).to_numpy()

    def column(self, name: Column, setting: str) -> pd.Series:
        return self._gather(lambda table: table.column(name, setting))

    def numbers(self, name: Column, setting: str) -> pd.Series:
        return self._gather(lambda table: table.numbers(name, setting))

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

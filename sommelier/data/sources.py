"""Where rows come from: the options of the `data` group."""

import hashlib
from abc import abstractmethod
from collections.abc import Iterable
from itertools import combinations
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import pandas as pd
from pydantic import ValidationInfo, field_validator, model_validator

from sommelier.errors import SommelierError
from sommelier.support.cache import stage_folder
from sommelier.support.digests import digest, file_digest
from sommelier.support.options import Options
from sommelier.support.outputs import atomic_output
from sommelier.support.values import as_pandas, as_text, plain_type
from sommelier.tables import ReadOptions, Table, read_table
from sommelier.tables.files import files_of, readable_name, require_files

Column = int | str
Part = Literal["data", "validation", "test"]
_PATHS: dict[Part, str] = {"data": "path", "validation": "validation_path", "test": "test_path"}


def data_digest(paths: Iterable[Path]) -> str:
    """A digest of the content of a run's data files, folders or globs."""
    digests = [
        file_digest(path)
        if path.is_file()
        else digest({name: file_digest(file) for name, file in files_of(path).items()})
        for path in paths
    ]
    return digests[0] if len(digests) == 1 else digest(digests or "demo")


def frame_file(data: Any) -> Path:
    """A table in memory as a file in the cache, to be given as `data.path`."""
    if not isinstance(frame := as_pandas(data), pd.DataFrame) or frame.empty:
        raise SommelierError("Give a table of pandas, Polars or Arrow with at least one row.")
    # Numbers and booleans keep their type. As text, any others read the same, even if mixed.
    columns = {
        name: cells if plain_type(cells) else as_text(cells)
        for name, cells in Table.from_frame(frame, "the DataFrame").cells.items()
    }
    content = pd.DataFrame(columns).to_parquet(index=False)
    name = f"DataFrame of {len(frame)} rows.{hashlib.sha256(content).hexdigest()[:16]}.frame"
    path = stage_folder("frames") / name
    with atomic_output(path) as unfinished:
        unfinished.write_bytes(content)
    return path


class Source(Options):
    option: ClassVar[str]
    text: Column | list[Column]
    label: Column | list[Column]
    header: bool = True
    group: Column | None = None
    keep: list[Column] = []

    @property
    @abstractmethod
    def name(self) -> str: ...

    @abstractmethod
    def read(self) -> dict[Part, Table]: ...

    @property
    def text_columns(self) -> list[Column]:
        return self.text if isinstance(self.text, list) else [self.text]

    @property
    def label_columns(self) -> list[Column]:
        return self.label if isinstance(self.label, list) else [self.label]

    @property
    def category(self) -> Column:
        """The column that filters count by, and that `target=column` predicts."""
        return self.label_columns[0]

    @property
    def files(self) -> dict[Part, Path]:
        paths = {part: getattr(self, setting, None) for part, setting in _PATHS.items()}
        return {part: path for part, path in paths.items() if path}

    @property
    def digest(self) -> str:
        """The content of the files, as they are now."""
        return data_digest(self.files.values())

    @property
    def origin(self) -> str:
        """Where the rows came from, for the run's first line."""
        return ", ".join(str(path) for path in self.files.values())


class FileSource(Source):
    path: Path
    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    day_first: bool | None = None

    @field_validator("*")
    @classmethod
    def _existing(cls, value: Any, info: ValidationInfo) -> Any:
        if not isinstance(value, Path):
            return value
        path = value.expanduser().absolute()
        require_files(path, f"Set data.{info.field_name} to a file, a folder or a glob.")
        return path

    @property
    def name(self) -> str:
        named = next(place for place in (self.path, *self.path.parents) if place.exists())
        return readable_name(self.path.relative_to(named.parent).as_posix())

    @property
    def read_options(self) -> ReadOptions:
        names = {"encoding", "delimiter", "sheet", "decimal", "day_first"}
        return ReadOptions(**self.model_dump(include=names))


class LabelledFile(FileSource):
    option = "file"
    validation_path: Path | None = None
    test_path: Path | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if [] in (self.text, self.label):
            raise SommelierError("data.text and data.label each need a column, not an empty list.")
        for (_, earlier), (part, path) in combinations(self.files.items(), 2):
            taken = {file.resolve() for file in files_of(earlier).values()}
            for file in files_of(path).values():
                if file.resolve() in taken:
                    raise SommelierError(
                        f"{file.name} is given twice. Set data.{part}_path to a file of other "
                        "rows, or leave it out to have the rows split."
                    )
        return self

    def read(self) -> dict[Part, Table]:
        tables, text, options = {}, self.text_columns, self.read_options
        labels = self.label_columns
        for part, path in self.files.items():
            table = read_table(path, [*text, *labels], self.header, options)
            if part == "data" and text == ["text"] and not table.has("text"):
                text = table.found["text_columns"] = [self._free_text(table)]
            if part != "data" and all((table.column(n, "data.label") == "").all() for n in labels):
                raise SommelierError(
                    f'{table.name} has no labels: "{self.category}" is empty, or -1, in every row. '
                    f"Change data.{part}_path. To label such rows, use sommelier predict --input."
                )
            tables[part] = table
        return tables

    def _free_text(self, table: Table) -> str:
        column = table.free_text(other_than=[*self.label_columns, *filter(None, [self.group])])
        if column is None:
            raise table.missing_column("text", "data.text")
        table.notes.append(
            f'{table.name}: took the column "{column}" for the text. Set data.text to change that.'
        )
        return column

"""Where rows come from: the options of the `data` group."""

from abc import abstractmethod
from itertools import combinations
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import ValidationInfo, field_validator, model_validator

from sommelier.data.tables import ReadOptions, Table, read_table
from sommelier.errors import SommelierError
from sommelier.support.options import Options

Column = int | str
Part = Literal["data", "validation", "test"]


class Source(Options):
    option: ClassVar[str]
    group: Column | None = None

    @property
    @abstractmethod
    def name(self) -> str: ...

    @abstractmethod
    def read(self) -> dict[Part, Table]: ...

    @property
    @abstractmethod
    def text_columns(self) -> list[Column]: ...

    @property
    @abstractmethod
    def category(self) -> Column:
        """The column that filters count by, and that `target=column` predicts."""

    @property
    def files(self) -> dict[Part, Path]:
        return {}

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

    @field_validator("*")
    @classmethod
    def _existing(cls, value: Any, info: ValidationInfo) -> Any:
        if not isinstance(value, Path):
            return value
        path = value.expanduser().absolute()
        if not path.is_file():
            problem = "is a folder" if path.is_dir() else "does not exist"
            raise SommelierError(f"{path} {problem}. Set data.{info.field_name} to a table file.")
        return path

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def files(self) -> dict[Part, Path]:
        return {"data": self.path}

    @property
    def read_options(self) -> ReadOptions:
        return ReadOptions(
            encoding=self.encoding, delimiter=self.delimiter, decimal=self.decimal, sheet=self.sheet
        )


class LabelledFile(FileSource):
    option = "file"
    text: Column | list[Column]
    label: Column
    header: bool = True
    validation_path: Path | None = None
    test_path: Path | None = None

    @model_validator(mode="after")
    def _distinct_files(self) -> Self:
        for (_, earlier), (part, path) in combinations(self.files.items(), 2):
            if path.samefile(earlier):
                raise SommelierError(
                    f"{path.name} is given twice. Set data.{part}_path to a file of other rows, "
                    "or leave it out to have the rows split."
                )
        return self

    @property
    def text_columns(self) -> list[Column]:
        return self.text if isinstance(self.text, list) else [self.text]

    @property
    def category(self) -> Column:
        return self.label

    @property
    def files(self) -> dict[Part, Path]:
        paths: dict[Part, Path | None] = {
            "data": self.path,
            "validation": self.validation_path,
            "test": self.test_path,
        }
        return {part: path for part, path in paths.items() if path}

    def read(self) -> dict[Part, Table]:
        columns = {"data.text": self.text_columns, "data.label": [self.label]}
        return {
            part: read_table(path, columns, header=self.header, options=self.read_options)
            for part, path in self.files.items()
        }

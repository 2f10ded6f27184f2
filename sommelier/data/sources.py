"""Where rows come from: the options of the `data` group."""

from abc import abstractmethod
from itertools import combinations
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import ValidationInfo, field_validator, model_validator

from sommelier.data.options import Options
from sommelier.data.tables import ReadOptions, Table, read_table
from sommelier.data.wine import kaggle
from sommelier.data.wine.demo import demo_reviews
from sommelier.errors import SommelierError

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
    def text_columns(self) -> list[Column]:
        return ["description"]

    @property
    def category(self) -> Column:
        """The column that filters count by, and that `target=column` predicts."""
        return "variety"

    @property
    def files(self) -> dict[Part, Path]:
        return {}

    @property
    def origin(self) -> str:
        """Where the rows came from, for the run's first line."""
        return ", ".join(str(path) for path in self.files.values())


class Demo(Source):
    option = "demo"

    @property
    def name(self) -> str:
        return "synthetic demo"

    @property
    def origin(self) -> str:
        return "synthetic demo reviews (for real ones, set data.path or data=winemag)"

    def read(self) -> dict[Part, Table]:
        return {"data": Table.from_frame(demo_reviews(), self.name)}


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


class WineReviews(FileSource):
    option = "winemag"

    def read(self) -> dict[Part, Table]:
        # A table without this column is not the wine reviews, and the cure is another option.
        columns = {"data=file and data.text": self.text_columns}
        prefer = ["winemag-data-130k-v2.csv", "winemag-data-130k-v2.json"]
        return {"data": read_table(self.path, columns, options=self.read_options, prefer=prefer)}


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


def winemag(path: str | None, **settings: Any) -> Source:
    return WineReviews.model_validate({"path": str(path or kaggle.download()), **settings})


def auto(path: str | None, **settings: Any) -> Source:
    if found := path or kaggle.downloaded():
        return winemag(str(found), **settings)
    return Demo(group=settings["group"])

"""The wine reviews, real or synthetic, as options of the `data` group."""

from typing import Any

from sommelier.data.sources import Column, FileSource, Part, Source
from sommelier.data.tables import Table, read_table
from sommelier.wine import kaggle
from sommelier.wine.demo import demo_reviews


class Reviews(Source):
    @property
    def text_columns(self) -> list[Column]:
        return ["description"]

    @property
    def category(self) -> Column:
        return "variety"


class Demo(Reviews):
    option = "demo"

    @property
    def name(self) -> str:
        return "synthetic demo"

    @property
    def origin(self) -> str:
        return "synthetic demo reviews (for real ones, set data.path or data=winemag)"

    def read(self) -> dict[Part, Table]:
        return {"data": Table.from_frame(demo_reviews(), self.name)}


class WineReviews(Reviews, FileSource):
    option = "winemag"

    def read(self) -> dict[Part, Table]:
        # A table without this column is not the wine reviews, and the cure is another option.
        columns = {"data=file and data.text": self.text_columns}
        prefer = ["winemag-data-130k-v2.csv", "winemag-data-130k-v2.json"]
        return {"data": read_table(self.path, columns, options=self.read_options, prefer=prefer)}


def winemag(path: str | None, **settings: Any) -> Source:
    return WineReviews.model_validate({"path": str(path or kaggle.download()), **settings})


def auto(path: str | None, **settings: Any) -> Source:
    if found := path or kaggle.downloaded():
        return winemag(str(found), **settings)
    return Demo(group=settings["group"])

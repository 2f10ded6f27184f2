"""The wine reviews, real or synthetic, as options of the `data` group."""

from typing import Any

from pydantic import Field

from sommelier.data.sources import Column, FileSource, Part, Source
from sommelier.errors import SommelierError
from sommelier.tables import Table, read_table
from sommelier.wine import kaggle
from sommelier.wine.demo import demo_reviews


class Reviews(Source):
    text: Column | list[Column] = Field("description", exclude=True)
    label: Column | list[Column] = Field("variety", exclude=True)
    header: bool = Field(True, exclude=True)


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


class ReviewsTable(Table):
    """A file that was taken for the wine reviews because no label was named."""

    def missing_column(self, name: Column, setting: str, problem: str = "") -> SommelierError:
        is_wine = self.has("description") and self.has("variety")
        if not is_wine and name in ("description", "variety", "points", "price", "country"):
            setting, problem = "data.label", f"Say what to predict in {self.name}"
        return super().missing_column(name, setting, problem)


class WineReviews(Reviews, FileSource):
    option = "winemag"

    def read(self) -> dict[Part, Table]:
        prefer = ["winemag-data-130k-v2.csv", "winemag-data-130k-v2.json"]
        wanted = [*self.text_columns, self.category]
        table = read_table(self.path, wanted, options=self.read_options, prefer=prefer)
        return {"data": ReviewsTable(**vars(table))}


def winemag(path: str | None, **settings: Any) -> Source:
    return WineReviews.model_validate({"path": str(path or kaggle.download()), **settings})


def auto(path: str | None, **settings: Any) -> Source:
    if found := path or kaggle.downloaded():
        return winemag(str(found), **settings)
    return Demo.model_validate({key: settings[key] for key in ("group", "keep")})

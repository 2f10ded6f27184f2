"""What can be predicted of a wine, as options of the `target` group."""

from collections.abc import Sequence

from sommelier.data.folding import unify_spellings
from sommelier.data.rows import Rows
from sommelier.data.sources import Column
from sommelier.data.targets import Bands, Labels, Quantity, Target
from sommelier.tasks import Task
from sommelier.text.mask import Mask
from sommelier.wine import masks, varieties

COLORS = ("red", "white", "rosé")


class Points(Quantity):
    def own_mask(self, classes: Sequence[str]) -> Mask:
        return masks.score_mask()


class Score(Bands, Points):
    """Bands of the points, with their mask."""


class Price(Bands):
    def own_mask(self, classes: Sequence[str]) -> Mask:
        return masks.price_mask()


class Named(Target):
    """A label read from a column of names."""

    column: Column

    def read(self, rows: Rows, kind: type[Task] | None) -> Labels:
        names = unify_spellings(rows.column(self.column, "target.column"))
        return Labels(names, self.column, unlabelled=f"no {self.column}")


class Country(Named):
    def own_mask(self, classes: Sequence[str]) -> Mask:
        return masks.country_mask()


class Variety(Named):
    merge_synonyms: bool = False

    def read(self, rows: Rows, kind: type[Task] | None) -> Labels:
        labels = super().read(rows, kind)
        return labels.renamed(varieties.canonical_name) if self.merge_synonyms else labels

    def own_mask(self, classes: Sequence[str]) -> Mask:
        grapes = masks.grape_mask()
        unlisted = [name for name in classes if varieties.color_of(name) is None]
        return Mask([*grapes.terms, *unlisted], grapes.patterns)


class Color(Named):
    def read(self, rows: Rows, kind: type[Task] | None) -> Labels:
        colors = super().read(rows, kind).renamed(lambda name: varieties.color_of(name) or "")
        still = colors.true.where(colors.true.isin(COLORS), "")
        return Labels(still, self.column, unlabelled="sparkling, fortified or of unknown colour")

    def own_mask(self, classes: Sequence[str]) -> Mask:
        grapes = masks.grape_mask()
        return Mask([*grapes.terms, *COLORS], grapes.patterns)

"""What can be predicted of a wine, as options of the `target` group."""

from collections.abc import Callable, Sequence

import pandas as pd

from sommelier.data.folding import unify_spellings
from sommelier.data.rows import Rows
from sommelier.data.sources import Column
from sommelier.data.targets import Bands, Labels, Quantity, Target
from sommelier.text.mask import Mask
from sommelier.wine import masks, varieties

COLORS = ("red", "white", "rosé")


class Points(Quantity):
    def giveaways(self, classes: Sequence[str]) -> Mask:
        return masks.score_mask()


class Score(Bands, Points):
    """Bands of the points, with their mask."""


class Price(Bands):
    def giveaways(self, classes: Sequence[str]) -> Mask:
        return masks.price_mask()


class Named(Target):
    """A label read from a column of names."""

    column: Column

    def labels(self, rows: Rows) -> Labels:
        return Labels(self._names(rows), self.column, unlabelled=f"no {self.column}")

    def _names(self, rows: Rows, rename: Callable[[str], str] = str) -> pd.Series:
        names = unify_spellings(rows.column(self.column, "target.column"))
        return names.map({name: name and rename(name) for name in names.unique()})


class Country(Named):
    def giveaways(self, classes: Sequence[str]) -> Mask:
        return masks.country_mask()


class Variety(Named):
    merge_synonyms: bool = False

    def labels(self, rows: Rows) -> Labels:
        names = self._names(rows, varieties.canonical_name if self.merge_synonyms else str)
        return Labels(names, self.column, unlabelled=f"no {self.column}")

    def giveaways(self, classes: Sequence[str]) -> Mask:
        grapes = masks.grape_mask()
        unlisted = [name for name in classes if varieties.color_of(name) is None]
        return Mask([*grapes.terms, *unlisted], grapes.patterns)


class Color(Named):
    def labels(self, rows: Rows) -> Labels:
        colors = self._names(rows, lambda name: varieties.color_of(name) or "")
        still = colors.where(colors.isin(COLORS), "")
        return Labels(still, self.column, unlabelled="sparkling, fortified or of unknown colour")

    def giveaways(self, classes: Sequence[str]) -> Mask:
        grapes = masks.grape_mask()
        return Mask([*grapes.terms, *COLORS], grapes.patterns)

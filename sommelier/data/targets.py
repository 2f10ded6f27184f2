"""What to predict, and what in a text would give it away: the options of the `target` group."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from sommelier.data.folding import spelling_key, unify_spellings
from sommelier.data.rows import Rows
from sommelier.data.sources import Column
from sommelier.errors import SommelierError
from sommelier.support.options import Options
from sommelier.text.mask import Mask


@dataclass(frozen=True)
class Labels:
    names: pd.Series
    """One per row; empty where the row has none."""
    column: Column
    order: list[str] | None = None
    values: pd.Series | None = None
    """The number behind each ordered label."""
    unlabelled: str = "no label"


class Target(Options):
    mask_terms: list[str] = []
    mask_patterns: list[str] = []

    @property
    def ordered(self) -> bool:
        return False

    @abstractmethod
    def labels(self, rows: Rows) -> Labels: ...

    @abstractmethod
    def giveaways(self, classes: Sequence[str]) -> Mask: ...

    def mask(self, classes: Sequence[str]) -> Mask:
        own = self.giveaways(classes)
        return Mask([*own.terms, *self.mask_terms], [*own.patterns, *self.mask_patterns])


class Bands(Target):
    """A number cut into bands. A cut is the lowest value of the band above it."""

    column: Column
    cuts: list[float] = Field(min_length=1)
    names: list[str] | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if any(low >= high for low, high in pairwise(self.cuts)):
            raise SommelierError(f"target.cuts must rise, and {self.cuts} do not. Reorder them.")
        if self.names and not len(set(self.names)) == len(self.names) == len(self.cuts) + 1:
            raise SommelierError(
                f"target.cuts makes {len(self.cuts) + 1} bands, but target.names has "
                f"{len(set(self.names))} names. Give one per band, or set target.names=null."
            )
        return self

    @property
    def ordered(self) -> bool:
        return True

    def labels(self, rows: Rows) -> Labels:
        inner = [f"{low:g} to under {high:g}" for low, high in pairwise(self.cuts)]
        order = self.names or [f"under {self.cuts[0]:g}", *inner, f"{self.cuts[-1]:g} and over"]
        values = rows.numbers(self.column, "target.column")
        names = pd.Series(np.array(order)[np.searchsorted(self.cuts, values, side="right")])
        return Labels(
            names.where(values.notna(), ""), self.column, order, values, f"no {self.column}"
        )


class LabelColumn(Target):
    order: list[str] | None = None
    mask_labels: bool = False

    @property
    def ordered(self) -> bool:
        return self.order is not None

    def labels(self, rows: Rows) -> Labels:
        column = rows.source.category
        names = unify_spellings(rows.column(column, "data.label"))
        if self.order is None:
            return Labels(names, column)
        places = {spelling_key(name): place for place, name in enumerate(self.order)}
        ranks = {name: places.get(spelling_key(name)) for name in names.unique() if name}
        if missing := [name for name, rank in ranks.items() if rank is None]:
            raise SommelierError(
                f"target.order lacks these labels: {', '.join(missing[:10])}. List every label."
            )
        order = sorted(ranks, key=lambda name: places[spelling_key(name)])
        return Labels(names, column, order, names.map(ranks).astype(float))

    def giveaways(self, classes: Sequence[str]) -> Mask:
        return Mask([name.replace("_", " ") for name in classes] if self.mask_labels else [])

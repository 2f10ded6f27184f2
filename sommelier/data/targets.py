"""What to predict, and what in a text would give it away: the options of the `target` group."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, pairwise
from typing import Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from sommelier.data.columns import continuous_numbers
from sommelier.data.folding import spelling_key, unify_spellings
from sommelier.data.rows import Rows
from sommelier.data.sources import Column
from sommelier.errors import SommelierError
from sommelier.support.options import Options
from sommelier.tasks import Classes, LabelSets, Number, Task
from sommelier.text.mask import Mask


@dataclass(frozen=True)
class Labels:
    true: pd.Series
    """Each row's class, number or tuple of labels; "", NaN or None where it has none."""
    column: Column
    order: list[str] | None = None
    values: pd.Series | None = None
    """The number behind each ordered label."""
    unlabelled: str = "no label"
    kind: type[Task] = Classes
    note: str | None = None

    @cached_property
    def known(self) -> np.ndarray:
        return (self.true != "" if self.kind is Classes else self.true.notna()).to_numpy()

    @cached_property
    def codes(self) -> np.ndarray:
        """Equal for equal labels."""
        return pd.factorize(self.true, use_na_sentinel=False)[0]

    def sources(self, rows: Rows) -> list[Column]:
        """Every column that the labels are read from."""
        return rows.source.label_columns if self.column == rows.source.category else [self.column]

    def task(self, rows: np.ndarray) -> Task:
        """The task that these labelled rows pose."""
        if self.kind is Number:
            return Number()
        present = set(self.true.iloc[rows].unique())
        if self.kind is LabelSets:
            return LabelSets(sorted(set(chain.from_iterable(present))))
        names = [name for name in self.order or sorted(present) if name in present]
        return Classes(names, self.order is not None)

    def strata(self, rows: np.ndarray) -> np.ndarray:
        """The task's strata, from 0. A set of labels that recurs is a stratum of its own."""
        strata = self.task(rows).strata(self.true.iloc[rows])
        if self.kind is LabelSets:
            sets = self.codes[rows]
            strata = np.where(np.bincount(sets)[sets] >= 5, -1 - sets, strata)
        return pd.factorize(strata)[0]


class Target(Options):
    mask_terms: list[str] = []
    mask_patterns: list[str] = []

    @property
    def ordered(self) -> bool:
        return False

    @abstractmethod
    def labels(self, rows: Rows) -> Labels: ...

    def giveaways(self, classes: Sequence[str]) -> Mask:
        return Mask()

    def mask(self, classes: Sequence[str]) -> Mask:
        own = self.giveaways(classes)
        return Mask([*own.terms, *self.mask_terms], [*own.patterns, *self.mask_patterns])


class Quantity(Target):
    """A number, read from `column` or else from data.label."""

    column: Column | None = None

    def labels(self, rows: Rows) -> Labels:
        if self.column is None:
            column, setting = rows.source.category, "data.label"
        else:
            column, setting = self.column, "target.column"
        return Labels(rows.numbers(column, setting), column, unlabelled=f"no {column}", kind=Number)


class Bands(Quantity):
    """A number cut into bands. A cut is the lowest value of the band above it."""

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
        numbers = super().labels(rows)
        bands = np.searchsorted(self.cuts, numbers.true, side="right")
        names = pd.Series([*order, ""]).take(np.where(numbers.known, bands, -1))
        true = names.reset_index(drop=True)
        return replace(numbers, true=true, order=order, values=numbers.true, kind=Classes)


class LabelColumn(Target):
    """data.label: classes, unless it holds several labels a row or a plainly continuous number."""

    order: list[str] | None = None
    separator: str | None = Field(None, min_length=1)
    as_classes: bool = False
    mask_labels: bool = False

    @property
    def ordered(self) -> bool:
        return self.order is not None

    def labels(self, rows: Rows) -> Labels:
        column, *others = rows.source.label_columns
        cells = rows.column(column, "data.label")
        listed = not self.as_classes and cells.str.contains(r"^\s*[\[({]").any()
        if others or self.separator or listed:
            sets = label_sets(rows, self.separator)
            sizes = sets.true.map(len, na_action="ignore")
            # 0/1 columns of which exactly one is set in every row are classes, one-hot encoded.
            if sizes.max() > 1 or (others and sizes.min() == 0):
                if self.order is not None or self.as_classes:
                    raise SommelierError(
                        f"target.{'as_classes' if self.as_classes else 'order'} is for one label "
                        "a row, and data.label gives some rows several. Leave it out."
                    )
                return sets
            cells = sets.true.map("".join, na_action="ignore").fillna("").astype(str)
        names = unify_spellings(cells)
        if self.order is not None:
            return _ranked(names, column, self.order)
        if self.as_classes:
            return Labels(names, column)
        if (numbers := continuous_numbers(rows, column, names)) is not None:
            note = (
                f'"{column}" has {numbers.nunique():,} different numbers, so it is predicted as a '
                "number. For bands of it, use target=bands; for codes, target.as_classes=true."
            )
            return Labels(numbers, column, kind=Number, note=note)
        return Labels(names, column, note=_separator_hint(names))

    def giveaways(self, classes: Sequence[str]) -> Mask:
        return Mask([name.replace("_", " ") for name in classes] if self.mask_labels else [])


def label_sets(rows: Rows, separator: str | None) -> Labels:
    """data.label as sorted tuples. An empty list is a row with no labels, not an unlabelled one."""
    columns = rows.source.label_columns
    lists = rows.label_lists(columns if len(columns) > 1 else columns[0], "data.label", separator)
    typed = lists.explode().dropna().astype(str)
    spelling = dict(zip(typed.tolist(), unify_spellings(typed).tolist(), strict=True))
    sets = lists.map(lambda row: tuple(sorted({spelling[x] for x in row})), na_action="ignore")
    return Labels(sets, columns[0], kind=LabelSets)


def _ranked(names: pd.Series, column: Column, order: list[str]) -> Labels:
    places = {spelling_key(name): place for place, name in enumerate(order)}
    ranks = {name: places.get(spelling_key(name)) for name in names.unique() if name}
    if missing := [name for name, rank in ranks.items() if rank is None]:
        raise SommelierError(
            f"target.order lacks these labels: {', '.join(missing[:10])}. List every label."
        )
    spelled = sorted(ranks, key=lambda name: places[spelling_key(name)])
    return Labels(names, column, spelled, names.map(ranks).astype(float))


def _separator_hint(names: pd.Series) -> str | None:
    """Say so if classes look like lists of other classes."""
    classes = set(names.unique())
    for mark in ",;|":
        joined = sorted(name for name in classes if mark in name)
        lists = [name for name in joined if classes.issuperset(re.split(f" *[{mark}] *", name))]
        if len(lists) > len(joined) / 2:
            return (
                f'{len(joined):,} classes, such as "{lists[0]}", look like lists. '
                f"To predict sets of labels, add \"target.separator='{mark}'\"."
            )
    return None

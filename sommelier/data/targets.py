"""What to predict, and what in a text would give it away: the options of the `target` group."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from pydantic import Field, StringConstraints, model_validator

from sommelier.data import label_cells
from sommelier.data.folding import spelling_key, spelt_as, unify_spellings
from sommelier.data.rows import Rows
from sommelier.data.sources import Column
from sommelier.errors import SommelierError, first_few
from sommelier.support.options import Options
from sommelier.tasks import Classes, LabelSets, Number, Task
from sommelier.text.mask import Mask

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_NOT_ACCEPTED = '"answer" is reject or ignore'


@dataclass(frozen=True)
class Labels:
    """What a target has read from the rows."""

    true: pd.Series
    """Each row's class, number or tuple of labels; the task's blank where it has none."""
    column: Column
    order: list[str] | None = None
    values: pd.Series | None = None
    """The number behind each ordered label."""
    unlabelled: str = "no label"
    kind: type[Task] = Classes
    note: str = ""
    rejected: dict[str, np.ndarray] = field(default_factory=dict)
    """The rows whose label was not believed, by the reason."""
    named: dict[str, str] = field(default_factory=dict)
    """The classes that the user named, each with its description or "". They may have no row."""

    @cached_property
    def known(self) -> np.ndarray:
        return self.kind.known(self.true)

    @cached_property
    def codes(self) -> np.ndarray:
        """Equal for equal labels."""
        return pd.factorize(self.true, use_na_sentinel=False)[0]

    @property
    def left_out(self) -> dict[str, np.ndarray]:
        """The rows without a label, by the reason. The last entry marks them all."""
        return self.rejected | {self.unlabelled: ~self.known}

    def sources(self, rows: Rows) -> list[Column]:
        """Every column that the labels are read from."""
        return rows.source.label_columns if self.column == rows.source.category else [self.column]

    def task(self, rows: np.ndarray, with_named: bool = False) -> Task:
        """The task that these labelled rows pose; if asked, with the named classes too."""
        true = self.true.iloc[rows]
        if with_named and self.named:
            named = [name if self.kind.exclusive else (name,) for name in self.named]
            true = pd.concat([true, pd.Series(named)])
        return self.kind.of(true, self.order)

    def strata(self, rows: np.ndarray) -> np.ndarray:
        return self.task(rows).strata(self.true.iloc[rows])

    def noting(self, note: str) -> "Labels":
        return replace(self, note=f"{self.note} {note}".strip())

    def renamed(self, rename: Callable[[str], str]) -> "Labels":
        """The labels with each class renamed. Classes that get one name are merged."""

        def new(label: Any) -> Any:
            is_set = isinstance(label, tuple)
            return tuple(sorted(set(map(rename, label)))) if is_set else label and rename(label)

        if not self.kind.has_classes:
            return self
        names = pd.Series(map(new, pd.factorize(self.true)[1]), dtype=self.true.dtype)
        true = names.reindex(pd.factorize(self.true)[0]).set_axis(self.true.index)
        order = self.order and list(dict.fromkeys(map(rename, self.order)))
        return replace(self, true=true, order=order)


class Target(Options):
    rename: dict[str, Name] = {}
    mask_terms: list[str] = []
    mask_patterns: list[str] = []

    @abstractmethod
    def read(self, rows: Rows, kind: type[Task] | None) -> Labels:
        """The labels as the file has them. `kind` is that of a trained model's task, if any."""

    def labels(self, rows: Rows, kind: type[Task] | None = None) -> Labels:
        labels = self.read(rows, kind)
        if not self.rename:
            return labels
        present = set(map(spelling_key, labels.true.drop_duplicates().explode().dropna()))
        if unused := [old for old in self.rename if spelling_key(old) not in present]:
            labels = labels.noting(f"target.rename: no row has the label {first_few(unused)}.")
        return labels.renamed(spelt_as({new: new for new in self.rename.values()} | self.rename))

    def own_mask(self, classes: Sequence[str]) -> Mask:
        """The words and patterns by which a text would state its label, besides the user's."""
        return Mask()

    def mask(self, classes: Sequence[str]) -> Mask:
        own = self.own_mask(classes)
        return Mask([*own.terms, *self.mask_terms], [*own.patterns, *self.mask_patterns])


class Quantity(Target):
    """A number, read from `column` or else from data.label."""

    column: Column | None = None

    def read(self, rows: Rows, kind: type[Task] | None) -> Labels:
        labels = self._numbers(rows)
        if not (stray := label_cells.stray_numbers(labels.true)).any():
            return labels
        origins = rows.origins[stray].assign(value=labels.true).itertuples(index=False)
        listed = [f"{n:g} in row {row} of {rows.tables[part].name}" for part, row, n in origins]
        note = f"Far from all other numbers, so left out: {first_few(listed)} (rows count from 0)."
        rejected = {f"{labels.column} far from all others": stray.to_numpy()}
        return replace(labels, true=labels.true.mask(stray), rejected=rejected).noting(note)

    def _numbers(self, rows: Rows) -> Labels:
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
    def bands(self) -> list[str]:
        inner = [f"{low:g} to under {high:g}" for low, high in pairwise(self.cuts)]
        return self.names or [f"under {self.cuts[0]:g}", *inner, f"{self.cuts[-1]:g} and over"]

    def cut(self, numbers: pd.Series) -> pd.Series:
        """The name of each number's band, or "" for NaN."""
        places = np.where(numbers.notna(), np.searchsorted(self.cuts, numbers, side="right"), -1)
        return pd.Series([*self.bands, ""]).take(places).set_axis(numbers.index)

    def read(self, rows: Rows, kind: type[Task] | None) -> Labels:
        labels = self._numbers(rows)
        true = self.cut(labels.true)
        return replace(labels, true=true, order=self.bands, values=labels.true, kind=Classes)


class LabelColumn(Target):
    """data.label: classes, unless it holds several labels a row or a plainly continuous number."""

    classes: list[Name] | dict[Name, str | None] | None = None
    order: list[str] | None = None
    separator: str | None = Field(None, min_length=1)
    keep_empty: bool | None = None
    as_classes: bool = False
    mask_labels: bool = False

    def labels(self, rows: Rows, kind: type[Task] | None = None) -> Labels:
        classes = self.classes or {}
        named = classes if isinstance(classes, dict) else dict.fromkeys(classes)
        is_absent = bool(named) and not kind and rows.add_if_absent(rows.source.category)
        labels = super().labels(rows, kind)
        if is_absent:
            labels = labels.noting(f'There is no column "{labels.column}", so no row has a label.')
        if named:
            spelt = spelt_as({name: name for name in reversed(named)})
            described = {spelt(name): about or "" for name, about in named.items()}
            labels = replace(labels.renamed(spelt), named=described)
        elif not kind and len(rows.texts) and not labels.known[rows.splittable].any():
            raise SommelierError(
                f'{rows.source.name} has no labels: "{labels.column}" is empty, or -1, in every '
                "row. Change data.label, or name the classes in target.classes."
            )
        return _ranked(labels, self.order, complete=not kind) if self.order else labels

    def own_mask(self, classes: Sequence[str]) -> Mask:
        names = [*classes, *self.rename] if self.mask_labels else []
        return Mask([name.replace("_", " ") for name in names])

    def read(self, rows: Rows, kind: type[Task] | None) -> Labels:
        kind = kind or (Classes if self.as_classes else None)
        if kind is Number:
            return Quantity().labels(rows)
        column, refused = rows.source.category, label_cells.rejected_rows(rows)
        names, rejected = rows.column(column, "data.label"), {_NOT_ACCEPTED: refused}
        is_listed = not self.as_classes and names.str.match(r"\s*[\[({]").any()
        if is_listed or self.separator or rows.source.label_columns[1:] or kind is LabelSets:
            marked, cells = label_cells.marked_labels(rows), rows.column(column, "data.label", True)
            lists = label_cells.listed_labels(cells, self.separator) if marked is None else marked
            sizes = (lists := lists.mask(refused)).map(len, na_action="ignore")
            # Marks of which exactly one is set in every row are classes, one-hot encoded.
            if kind is LabelSets or sizes.max() > 1 or (marked is not None and sizes.min() == 0):
                if kind is Classes or self.order:
                    raise SommelierError(
                        f"data.label gives some rows of {rows.source.name} several labels or none, "
                        "but target.order, target.as_classes and a model of classes are for one "
                        "label a row. Leave out the setting, or those rows."
                    )
                if self.keep_empty is None and marked is None and kind is None:
                    label_cells.check_finished(rows, (sizes == 0).to_numpy())
                lists = lists.mask((sizes == 0) & (self.keep_empty is False))
                sets = label_cells.as_sets(rows, lists, by_text=bool(kind) and sizes.max() == 1)
                return Labels(sets, column, kind=LabelSets, rejected=rejected)
            names = lists.str[0].fillna("").astype("str")
        labels = Labels(unify_spellings(names).mask(refused, ""), column, rejected=rejected)
        if kind or self.order:
            return labels
        return _of_likeliest_kind(rows, labels, may_be_number=not (self.classes or self.rename))


def _of_likeliest_kind(rows: Rows, labels: Labels, may_be_number: bool) -> Labels:
    """One name in each cell is a class, unless the column as a whole shows otherwise."""
    cure = "For classes, add target.as_classes=true."
    if may_be_number and label_cells.are_amounts(rows, labels.true):
        note = f'"{labels.column}" has many values, so it is predicted as a number. {cure}'
        return Quantity().labels(rows).noting(note)
    label_cells.check_not_joined(labels.true)
    if not label_cells.has_a_row_per_label(rows, labels.true):
        return labels
    sets = label_cells.as_sets(rows, labels.true.replace("", None), by_text=True)
    note = f"Texts recur with other labels, so each is given the set of its labels. {cure}"
    return replace(labels, true=sets, kind=LabelSets).noting(note)


def _ranked(labels: Labels, order: list[str], complete: bool) -> Labels:
    """The labels with their order. Any that it lacks are refused if `complete`, or put last."""
    spelt = {spelling_key(name): name for name in [*labels.true.unique(), *labels.named] if name}
    keys = list(map(spelling_key, order))
    if (missing := [name for key, name in spelt.items() if key not in keys]) and complete:
        raise SommelierError(
            f"target.order lacks these labels: {', '.join(missing[:10])}. List every label."
        )
    names = [*(spelt.get(key, name) for key, name in zip(keys, order, strict=True)), *missing]
    ranks = {name: float(rank) for rank, name in enumerate(names)}
    return replace(labels, order=list(ranks), values=labels.true.map(ranks).astype(float))

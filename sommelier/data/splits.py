"""Which rows train and which are scored: the options of the `split` group.

Every random split is a cut through one stratified order of the rows. So any leading part of the
training rows is stratified too, and a smaller `train_rows` is a subset of a larger one.
"""

from abc import abstractmethod
from dataclasses import dataclass, replace
from math import ceil
from typing import Annotated, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from sommelier.data.folding import unify_spellings
from sommelier.data.rows import Rows
from sommelier.data.sources import Column
from sommelier.errors import SommelierError
from sommelier.support.options import Options

Positions = NDArray[np.intp]
NO_ROWS: Positions = np.empty(0, dtype=np.intp)


@dataclass(frozen=True)
class Fold:
    train: Positions
    validation: Positions
    test: Positions

    @property
    def scored(self) -> Positions:
        return np.concatenate([self.validation, self.test])


@dataclass(frozen=True)
class Strata:
    """What a split must know of the rows: a code for each one's stratum and group."""

    labels: NDArray[np.intp]
    groups: NDArray[np.intp] | None = None
    """Shared by rows that must stay on one side: those of a `data.group`, and near-twins."""

    def take(self, rows: Positions) -> "Strata":
        return Strata(self.labels[rows], None if self.groups is None else self.groups[rows])

    def shuffled(self, rows: Positions, seed: int) -> Positions:
        """The rows in a random order that spreads each label evenly and keeps groups together."""
        random = np.random.RandomState(seed)  # its stream is frozen across NumPy versions
        rows = random.permutation(rows)
        unit = np.arange(len(rows)) if self.groups is None else pd.factorize(self.groups[rows])[0]
        _, first, sizes = np.unique(unit, return_index=True, return_counts=True)
        turns = random.permutation(len(sizes))
        by_label = pd.Series(sizes[turns]).groupby(self.labels[rows[first[turns]]])
        end, total = by_label.cumsum().to_numpy(), by_label.transform("sum").to_numpy()
        drawn = (end - sizes[turns] * random.uniform(size=len(turns))) / total
        drawn[end == total] = 1  # each label gets a row at either end, so on both sides of a cut
        is_huge = sizes[turns] > np.maximum(total / 5, 10 * by_label.transform("median"))
        drawn[(end == sizes[turns]) | is_huge] = 0
        place = np.empty_like(drawn)
        place[turns] = drawn
        return rows[np.lexsort([unit, place[unit]])]

    def boundary(self, ordered: Positions, wanted: int) -> int:
        """The place nearest to `wanted` at which a cut parts no group."""
        if self.groups is None:
            return wanted
        edges = np.flatnonzero(np.diff(self.groups[ordered])) + 1
        return int(edges[np.abs(edges - wanted).argmin()]) if len(edges) else len(ordered)

    def cut(self, rows: Positions, share: float, seed: int) -> tuple[Positions, Positions]:
        """The rows less a stratified share, and that share."""
        ordered = self.shuffled(rows, seed)
        labels, sizes = np.unique(self.labels[rows], return_counts=True)
        size = max(ceil(round(share * len(rows), 6)), int((sizes > 1).sum()))
        edge = self.boundary(ordered, max(len(rows) - size, len(labels)))
        return np.sort(ordered[:edge]), np.sort(ordered[edge:])

    def folds(self, rows: Positions, count: int, seed: int) -> list[Fold]:
        ordered = self.shuffled(rows, seed)
        edges = {self.boundary(ordered, len(rows) * k // count) for k in range(1, count)}
        tests = map(np.sort, np.split(ordered, sorted(edges)))
        return [Fold(np.setdiff1d(rows, test), NO_ROWS, test) for test in tests if len(test)]

    def sample(self, rows: Positions, size: int | None, seed: int) -> Positions:
        return rows if size is None else np.sort(self.shuffled(rows, seed)[:size])


class Split(Options):
    seed: NonNegativeInt = Field(0, lt=2**32)
    train_rows: Annotated[int, Field(ge=2)] | None = None
    per_class: PositiveInt | None = None
    min_class_rows: int = Field(1, ge=1)
    drop_twins: bool = False

    @model_validator(mode="after")
    def _one_limit(self) -> Self:
        if self.train_rows and self.per_class:
            raise SommelierError("Give either split.train_rows or split.per_class, not both.")
        return self

    @property
    @abstractmethod
    def summary(self) -> str: ...

    @property
    def scores_test(self) -> bool:
        return True

    def times(self, rows: Rows) -> pd.Series | None:
        """When each row was written, if the split goes by that."""
        return None

    def strata(self, rows: Rows, by_label: Strata) -> Strata:
        """What `divide` is to be given."""
        return by_label

    def notes(self, folds: list[Fold]) -> list[str]:
        """Where the folds are not what the settings asked for, and why."""
        return []

    @abstractmethod
    def divide(self, rows: Positions, strata: Strata, given: Fold) -> list[Fold]:
        """Split `rows`. `given` holds the rows of fixed validation and test files, if any."""


class Holdout(Split):
    test: float = Field(0.2, gt=0, lt=1)
    validation: float = Field(0, ge=0, lt=1)
    score_test: bool = True

    @property
    def summary(self) -> str:
        return f"holdout {self.seed}"

    @property
    def scores_test(self) -> bool:
        return self.score_test

    def divide(self, rows: Positions, strata: Strata, given: Fold) -> list[Fold]:
        train, validation, test = rows, given.validation, given.test
        if not len(test):
            train, test = self._cut(strata, train, self.test)
        if self.validation:
            train, validation = self._cut(strata, train, self.validation)
        return [Fold(train, validation, test)]

    def _cut(self, strata: Strata, rows: Positions, share: float) -> tuple[Positions, Positions]:
        return strata.cut(rows, share, self.seed)


class FileOrder(Holdout):
    within: Column | None = None

    @property
    def summary(self) -> str:
        return "file order"

    def strata(self, rows: Rows, by_label: Strata) -> Strata:
        within = rows.source.category if self.within is None else self.within
        values = unify_spellings(rows.column(within, "split.within"))
        if self.within is None and values.duplicated(keep=False).mean() < 0.5:
            return by_label  # a number, whose values hardly recur
        return replace(by_label, labels=pd.factorize(values)[0])

    def _cut(self, strata: Strata, rows: Positions, share: float) -> tuple[Positions, Positions]:
        stratum = pd.Series(rows).groupby(strata.labels[rows])
        first = stratum.cumcount() < (stratum.transform("size") * (1 - share)).round().clip(lower=1)
        if strata.groups is not None:
            first = first.groupby(strata.groups[rows]).transform("mean") >= 0.5
        return rows[first], rows[~first]


class Time(Holdout):
    """The latest rows are scored. Rows of one moment are one group, so they stay on one side."""

    column: Column

    @property
    def summary(self) -> str:
        return f"latest by {self.column}"

    def times(self, rows: Rows) -> pd.Series:
        if len(rows.tables) > 1:
            raise SommelierError(
                "split=time takes its scored rows from data.path, so it cannot use data.test_path "
                "or data.validation_path. Leave those out, or use split=holdout."
            )
        return rows.times(self.column, "split.column")

    def strata(self, rows: Rows, by_label: Strata) -> Strata:
        return Strata(by_label.labels, pd.factorize(self.times(rows), sort=True)[0])

    def notes(self, folds: list[Fold]) -> list[str]:
        tested, total = len(folds[0].test), len(folds[0].train) + len(folds[0].scored)
        if abs(tested - self.test * total) <= max(self.test * total / 4, 1):
            return []
        return [
            f'Rows with tied dates in "{self.column}" stay on one side, so the cut nearest to '
            f"{self.test:.0%} tests {tested:,} of {total:,}. For another cut, change split.test."
        ]

    def _cut(self, strata: Strata, rows: Positions, share: float) -> tuple[Positions, Positions]:
        assert strata.groups is not None
        ordered = rows[np.argsort(strata.groups[rows], kind="stable")]
        edge = strata.boundary(ordered, len(rows) - ceil(round(share * len(rows), 6)))
        if edge == len(rows):
            raise SommelierError(
                f'The {len(rows):,} rows to split all have the same "{self.column}", so none is '
                "later than another. Set split.column to another column, or use split=holdout."
            )
        return np.sort(ordered[:edge]), np.sort(ordered[edge:])


class CrossValidation(Split):
    folds: int = Field(5, ge=2)

    @property
    def summary(self) -> str:
        return f"{self.folds} folds {self.seed}"

    def divide(self, rows: Positions, strata: Strata, given: Fold) -> list[Fold]:
        return strata.folds(rows, self.folds, self.seed)

    def notes(self, folds: list[Fold]) -> list[str]:
        cause = "the rows or groups are too few, or the groups too uneven"
        note = f"Only {len(folds)} of {self.folds} folds could be made: {cause}."
        return [note] if len(folds) < self.folds else []

"""Which rows train and which are scored: the options of the `split` group.

Every random split is a cut through one stratified order of the rows. So any leading part of the
training rows is stratified too, and a smaller `train_rows` is a subset of a larger one.
"""

from abc import abstractmethod
from dataclasses import dataclass
from math import ceil
from typing import Annotated

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field, NonNegativeInt

from sommelier.data.sources import Column
from sommelier.support.options import Options

Positions = NDArray[np.intp]
NO_ROWS: Positions = np.empty(0, dtype=np.intp)


@dataclass(frozen=True)
class Fold:
    train: Positions
    validation: Positions
    test: Positions


@dataclass(frozen=True)
class Strata:
    """What a split must know of the rows: a code for each one's stratum, and for its group."""

    labels: NDArray[np.intp]
    groups: NDArray[np.intp] | None = None

    def take(self, rows: Positions) -> "Strata":
        return Strata(self.labels[rows], None if self.groups is None else self.groups[rows])

    def shuffled(self, rows: Positions, seed: int) -> Positions:
        """The rows in a random order that spreads each label evenly and keeps groups together."""
        random = np.random.RandomState(seed)  # its stream is frozen across NumPy versions
        rows = random.permutation(rows)
        units = rows if self.groups is None else self.groups[rows]
        frame = pd.DataFrame({"unit": pd.factorize(units)[0], "label": self.labels[rows]})
        unit = frame.groupby("unit")["label"].agg(["first", "size"])
        unit = unit.iloc[random.permutation(len(unit))]
        sizes = unit.groupby("first")["size"]
        end, total = sizes.cumsum(), sizes.transform("sum")
        place = (end - unit["size"] * random.uniform(size=len(unit))) / total
        if self.groups is None:  # each label gets a row at either end, so on both sides of a cut
            place = place.mask(end == total, 1.0).mask(end == 1, 0.0)
        unit_of_row = frame["unit"].to_numpy()
        return rows[np.lexsort([unit_of_row, place.sort_index().to_numpy()[unit_of_row]])]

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
        aside = max(ceil(round(share * len(rows), 6)), int((sizes > 1).sum()))
        edge = self.boundary(ordered, max(len(rows) - aside, len(labels)))
        return np.sort(ordered[:edge]), np.sort(ordered[edge:])

    def folds(self, rows: Positions, count: int, seed: int) -> list[Fold]:
        ordered = self.shuffled(rows, seed)
        edges = {self.boundary(ordered, len(rows) * k // count) for k in range(1, count)}
        tests = [np.sort(test) for test in np.split(ordered, sorted(edges)) if len(test)]
        return [Fold(np.setdiff1d(rows, test), NO_ROWS, test) for test in tests]

    def sample(self, rows: Positions, size: int | None, seed: int) -> Positions:
        return rows if size is None else np.sort(self.shuffled(rows, seed)[:size])


class Split(Options):
    seed: NonNegativeInt = Field(0, lt=2**32)
    train_rows: Annotated[int, Field(ge=2)] | None = None
    min_class_rows: int = Field(2, ge=2)
    drop_twins: bool = False

    @property
    @abstractmethod
    def summary(self) -> str: ...

    @property
    def scores_test(self) -> bool:
        return True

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

    def _cut(self, strata: Strata, rows: Positions, share: float) -> tuple[Positions, Positions]:
        stratum = pd.Series(rows).groupby(strata.labels[rows])
        first = stratum.cumcount() < (stratum.transform("size") * (1 - share)).round().clip(lower=1)
        return rows[first], rows[~first]


class CrossValidation(Split):
    folds: int = Field(5, ge=2)

    @property
    def summary(self) -> str:
        return f"{self.folds} folds {self.seed}"

    def divide(self, rows: Positions, strata: Strata, given: Fold) -> list[Fold]:
        return strata.folds(rows, self.folds, self.seed)

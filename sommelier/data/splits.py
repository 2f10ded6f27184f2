"""Which rows train and which are scored: the options of the `split` group."""

from abc import abstractmethod
from dataclasses import replace
from math import ceil
from typing import Annotated, Self

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from sommelier.data.folding import unify_spellings
from sommelier.data.rows import Rows
from sommelier.data.sources import Column
from sommelier.data.strata import Cut, Fold, Positions, Strata
from sommelier.errors import SommelierError
from sommelier.support.options import Options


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
        """The strata that `divide` is given. By default, those of the labels."""
        return by_label

    def notes(self, folds: list[Fold]) -> list[str]:
        """Sentences on how the folds differ from what the settings asked for, and why."""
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
            train, test = self._cut(strata, train, self.test, self.seed)
        if self.validation:  # under the same seed, the rows that are left would all be unlikely
            train, validation = self._cut(strata, train, self.validation, self.seed + 2**32)
        return [Fold(train, validation, test)]

    def _cut(self, strata: Strata, rows: Positions, share: float, seed: int) -> Cut:
        return strata.cut(rows, share, seed, stable=True)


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

    def _cut(self, strata: Strata, rows: Positions, share: float, seed: int) -> Cut:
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

    def _cut(self, strata: Strata, rows: Positions, share: float, seed: int) -> Cut:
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
        return strata.folds(rows, self.folds, self.seed, stable=True)

    def notes(self, folds: list[Fold]) -> list[str]:
        cause = "the rows or groups are too few, or the groups too uneven"
        note = f"Only {len(folds)} of {self.folds} folds could be made: {cause}."
        return [note] if len(folds) < self.folds else []

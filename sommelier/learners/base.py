"""The seam between a run and any model: a `Learner` is fitted, and gives a `Predictor`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sommelier.errors import SommelierError
from sommelier.support.digests import array_digest, digest
from sommelier.tasks import Number, Predictions, Task

if TYPE_CHECKING:
    from sommelier.data.splits import Fold, Strata


class Inputs:
    """The masked texts of some rows, and their other columns.

    What is computed from them is remembered, so that the members of a blend share tokens and
    features. Rows with a `digest` of their content may also be cached on disk.
    """

    def __init__(
        self, texts: list[str], columns: pd.DataFrame | None = None, digest: str | None = None
    ) -> None:
        self.texts = texts
        self.columns = columns
        self.digest = digest
        self.source: Inputs | None = None
        """All the rows that these were taken from, at `positions`."""
        self.positions = np.arange(len(texts))
        self._remembered: dict[Hashable, Any] = {}

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: np.ndarray) -> "Inputs":
        positions = self.positions[rows]
        taken = Inputs(
            [self.texts[row] for row in rows.tolist()],
            None if self.columns is None else self.columns.iloc[rows],
            self.digest and digest([self.digest, array_digest(rows)]),
        )
        taken.source, taken.positions = self.source or self, positions
        return taken

    def part(self, rows: slice) -> "Inputs":
        """Some rows on their own, sharing nothing with the others."""
        return Inputs(self.texts[rows], None if self.columns is None else self.columns.iloc[rows])

    def fresh(self) -> "Inputs":
        """The same rows, with nothing remembered."""
        same = copy(self)
        same._remembered = {}
        return same

    def remember(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        if key not in self._remembered:
            self._remembered[key] = compute()
        return self._remembered[key]


@dataclass(frozen=True)
class Targets:
    """The encoded labels `y` of some rows, and the strata by which they are split into folds."""

    task: Task
    y: np.ndarray
    strata: "Strata"
    values: np.ndarray | None = None
    """The number behind each class label, such as the points of a band or a count of stars."""

    def take(self, rows: np.ndarray) -> "Targets":
        values = None if self.values is None else self.values[rows]
        return replace(self, y=self.y[rows], strata=self.strata.take(rows), values=values)

    def folds(self, count: int, seed: int) -> list["Fold"]:
        return self.strata.folds(np.arange(len(self.y)), count, seed)

    def as_number(self) -> "Targets | None":
        """The same rows as a regression on `values`, if they have any."""
        return None if self.values is None else Targets(Number(), self.values, self.strata)

    def can_train(self, fold: "Fold") -> bool:
        """Whether the fold's training rows hold at least two different labels."""
        return bool((self.y[fold.train] != self.y[fold.train[:1]]).any())

    def sample(self, size: int | None, seed: int) -> np.ndarray:
        return self.strata.sample(np.arange(len(self.y)), size, seed)

    @cached_property
    def digest(self) -> str:
        return array_digest(self.y)


@dataclass(frozen=True)
class HeldOut:
    """Predictions for some rows, each by a model that had not seen it."""

    rows: np.ndarray
    predictions: Predictions


class Predictor(ABC):
    """What a learner has learnt. This is what a saved model holds."""

    if TYPE_CHECKING:

        @property
        def task(self) -> Task: ...

    @abstractmethod
    def predict(self, inputs: Inputs) -> Predictions: ...

    def refitted(self, inputs: Inputs, targets: Targets) -> "Predictor":
        """A predictor with the same settings, trained on other rows."""
        raise SommelierError("This model cannot be trained again. Leave out --refit.")

    @property
    def reads_text(self) -> bool:
        """False if it reads only the table's other columns."""
        return True

    def tables(self) -> dict[str, Callable[[], pd.DataFrame | None]]:
        """Tables that describe the fitted model, keyed by artifact file name."""
        return {}

    def curves(self) -> dict[str, list[tuple[int, float]]]:
        """Training curves as (step, value) pairs, keyed by metric name."""
        return {}


@dataclass(frozen=True)
class Fit:
    """A predictor, with what its learner found out on the way."""

    predictor: Predictor
    out_of_fold: HeldOut | None = None
    calibration_rows: HeldOut | None = None
    """Out-of-fold scores that are on the predictor's own scale."""
    chosen: dict[str, Any] = field(default_factory=dict)
    """The settings that a search chose."""
    trials: pd.DataFrame | None = None
    summary: str = ""
    """What won, in a few lines."""


class Learner(ABC):
    """Turns labelled rows into a predictor. It need not train anything.

    A `model=` option is a scikit-learn estimator, which is put behind the run's extractors, or an
    object whose `learner(extraction)` gives one of these.
    """

    @abstractmethod
    def fit(self, inputs: Inputs, targets: Targets) -> Fit: ...

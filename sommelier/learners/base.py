"""What every learner takes and gives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sommelier.support.digests import array_digest, digest
from sommelier.tasks import Number, Predictions, Task

if TYPE_CHECKING:
    from sommelier.data.splits import Fold, Strata

_MOST_GRADES = 30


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
    """What some rows should be predicted as, and how they may be split into folds."""

    task: Task
    y: np.ndarray
    strata: "Strata"
    values: np.ndarray | None = None
    """The number behind each ordered label."""

    def take(self, rows: np.ndarray) -> "Targets":
        values = None if self.values is None else self.values[rows]
        return replace(self, y=self.y[rows], strata=self.strata.take(rows), values=values)

    def folds(self, count: int, seed: int) -> list["Fold"]:
        return self.strata.folds(np.arange(len(self.y)), count, seed)

    def as_number(self) -> "Targets | None":
        """The number behind the classes: that of ordered labels, or their own, such as stars."""
        values = self.values
        if values is None and self.y.dtype.kind == "U" and len(self.task.classes) <= _MOST_GRADES:
            values = pd.to_numeric(self.y.astype(object), errors="coerce").astype(float)
        if values is None or not np.isfinite(values).all():
            return None
        return Targets(Number(), values, self.strata)

    def can_train(self, fold: "Fold") -> bool:
        """Whether its training rows hold two different answers."""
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

    @abstractmethod
    def refitted(self, inputs: Inputs, targets: Targets) -> "Predictor":
        """The same choices, learnt from other rows."""

    @property
    def reads_text(self) -> bool:
        """False if it goes by other columns alone."""
        return True

    def tables(self) -> dict[str, Callable[[], pd.DataFrame | None]]:
        """What it can tell of itself, by the name of the artifact."""
        return {}

    def curves(self) -> dict[str, list[tuple[int, float]]]:
        """Steps and values of whatever was watched during training."""
        return {}


@dataclass(frozen=True)
class Fit:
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
    @abstractmethod
    def fit(self, inputs: Inputs, targets: Targets) -> Fit: ...

"""The seam between a run and any model: a `Learner` is fitted, and gives a `Predictor`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sommelier.data.strata import Fold, Strata
from sommelier.prediction.inputs import Inputs
from sommelier.prediction.predictors import Predictor
from sommelier.support.digests import array_digest
from sommelier.tasks import Number, Predictions, Task


@dataclass(frozen=True)
class Targets:
    """The encoded labels `y` of some rows, and the strata by which they are split into folds."""

    task: Task
    y: np.ndarray
    strata: Strata
    values: np.ndarray | None = None
    """The number behind each class label, such as the points of a band or a count of stars."""
    descriptions: dict[str, str] = field(default_factory=dict)
    """The classes of `target.classes`, which may have no row, each with its description or ""."""
    unlabelled: Inputs | None = None
    """Rows without labels that tell nothing of scored rows, if the learner `uses_unlabelled`."""

    def take(self, rows: np.ndarray) -> "Targets":
        values = None if self.values is None else self.values[rows]
        return replace(self, y=self.y[rows], strata=self.strata.take(rows), values=values)

    def folds(self, count: int, seed: int) -> list[Fold]:
        return self.strata.folds(np.arange(len(self.y)), count, seed)

    def as_number(self) -> "Targets | None":
        """The same rows as a regression on `values`, if they have any."""
        return None if self.values is None else Targets(Number(), self.values, self.strata)

    def can_train(self, fold: Fold) -> bool:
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

    uses_unlabelled = False
    learns_from_names = False
    """Whether it can do with the classes' names, and labelled rows of one class or none."""
    has_model = True
    """Whether its predictor can answer for new texts, and so is saved."""
    sends_to: str | None = None
    """Where the scored texts go, if they leave this machine."""

    @abstractmethod
    def fit(self, inputs: Inputs, targets: Targets) -> Fit: ...

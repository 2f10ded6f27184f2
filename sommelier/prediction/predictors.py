"""What learners produce: objects that give a score for every class of some rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sommelier.errors import SommelierError
from sommelier.features.blocks import Matrix
from sommelier.models.thresholds import band_depths
from sommelier.prediction.features import Features
from sommelier.prediction.inputs import Inputs
from sommelier.prediction.telling_words import telling_words
from sommelier.tasks import Predictions, Task

_CERTAIN = 30.0


class Predictor(ABC):
    """What a learner has learnt. This is what a saved model holds."""

    if TYPE_CHECKING:

        @property
        def task(self) -> Task: ...

    @abstractmethod
    def predict(self, inputs: Inputs) -> Predictions: ...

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
class Head:
    """A fitted estimator, with the task as it learnt it."""

    task: Task
    estimator: Any
    needs_dense: bool = False

    def predict(self, matrix: Matrix) -> Predictions:
        given = matrix.toarray() if self.needs_dense else estimator_input(matrix)
        if hasattr(self.estimator, "scores_and_values"):
            return Predictions(self.task, *self.estimator.scores_and_values(given))
        values = None
        if hasattr(self.estimator, "predict_value"):
            values = np.asarray(self.estimator.predict_value(given), dtype=float)
        scores = self.task.scores(self.estimator, given)
        if self.task.classes and np.isinf(scores).any():  # certainty, as a lead over all others
            most = np.abs(scores[np.isfinite(scores)]).max(initial=_CERTAIN) + _CERTAIN
            scores = scores.clip(-most, most)
        if not np.isfinite(scores).all():
            raise SommelierError(
                f"{type(self.estimator).__name__} gave NaN or infinity for some rows. Change its "
                "settings so that it converges, or make it return a number for every row."
            )
        return Predictions(self.task, scores, values)


@dataclass(frozen=True)
class FittedPipeline(Predictor):
    features: Features
    head: Head

    @property
    def task(self) -> Task:
        return self.head.task

    @property
    def reads_text(self) -> bool:
        extractors = [step.estimator for step in self.features.extractors.values()]
        return not extractors or not all(getattr(e, "takes_columns", False) for e in extractors)

    def predict(self, inputs: Inputs) -> Predictions:
        return self.head.predict(self.features.transform(inputs))

    def tables(self) -> dict[str, Callable[[], pd.DataFrame | None]]:
        extractors = {name: step.estimator for name, step in self.features.extractors.items()}
        tables = {
            f"{name}_words.csv": each.describe
            for name, each in extractors.items()
            if hasattr(each, "describe")
        }
        if extractors and all(hasattr(e, "get_feature_names_out") for e in extractors.values()):
            telling = partial(telling_words, self.head.estimator, self.features.names)
            tables["telling_words.csv"] = telling
        return tables

    def curves(self) -> dict[str, list[tuple[int, float]]]:
        return getattr(self.head.estimator, "curves_", {})


@dataclass(frozen=True)
class Blend(Predictor):
    """A weighted sum of several predictors' scores."""

    task: Task
    members: list[Predictor]
    weights: list[float]
    offsets: np.ndarray
    """Added to each class's score: the class balance, or each label's threshold."""

    @property
    def reads_text(self) -> bool:
        return any(member.reads_text for member in self.members)

    def predict(self, inputs: Inputs) -> Predictions:
        return self.combine([member.predict(inputs) for member in self.members])

    def combine(self, each: Sequence[Predictions]) -> Predictions:
        weighted = zip(self.weights, each, strict=True)
        scores = sum(weight * own.scores_for(self.task) for weight, own in weighted) + self.offsets
        values = next((own.values for own in each if own.values is not None), None)
        return Predictions(self.task, scores, values)

    def tables(self) -> dict[str, Callable[[], pd.DataFrame | None]]:
        return {name: make for m in reversed(self.members) for name, make in m.tables().items()}

    def curves(self) -> dict[str, list[tuple[int, float]]]:
        return {name: curve for member in self.members for name, curve in member.curves().items()}


@dataclass(frozen=True)
class SelfTrained(Predictor):
    """The linear classifier that `model=auto` learns from few labels."""

    task: Task
    features: Features
    weights: dict[str, np.ndarray]
    """For each block of features, a column for each class."""
    intercept: np.ndarray

    def predict(self, inputs: Inputs) -> Predictions:
        parts = (self.features.block(name, inputs) @ own for name, own in self.weights.items())
        return Predictions(self.task, sum(parts, self.intercept))


@dataclass(frozen=True)
class Banded(Predictor):
    """Ordered classes, from a predictor of the number behind them."""

    task: Task
    edges: np.ndarray
    """The lower and upper end of each class's band."""
    number: Any

    @property
    def reads_text(self) -> bool:
        return self.number.reads_text

    def predict(self, inputs: Inputs) -> Predictions:
        return self.of(self.number.predict(inputs))

    def of(self, made: Predictions) -> Predictions:
        depths = band_depths(made.scores, self.edges)
        return Predictions(self.task, depths, made.predicted if self.task.ordered else None)


def estimator_input(matrix: Matrix) -> Any:
    """Texts travel as an array, so that folds can pick rows, and reach an estimator as a list."""
    return matrix.tolist() if matrix.ndim == 1 else matrix

"""The everyday learner: extractors, then one estimator."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone

from sommelier.errors import SommelierError
from sommelier.features.blocks import Matrix, join
from sommelier.learners.base import Fit, HeldOut, Inputs, Learner, Predictor, Targets
from sommelier.learners.component import Component
from sommelier.learners.extraction import Extraction, Features
from sommelier.learners.telling_words import telling_words
from sommelier.support import progress, stopwatch
from sommelier.tasks import Predictions, Task

if TYPE_CHECKING:
    from sommelier.data.splits import Fold

MAX_DENSE_CELLS = 500_000_000
_CERTAIN = 30.0


@dataclass(frozen=True)
class Head:
    """A fitted estimator, with the task as it learnt it."""

    task: Task
    estimator: Any
    needs_dense: bool = False

    @classmethod
    def fit(cls, model: Component, matrix: Matrix, targets: Targets) -> "Head":
        estimator, task = clone(model.estimator), targets.task.learnt_from(targets.y)
        extra = {"values": targets.values} if model.needs_values else {}
        try:
            estimator.fit(_plain(matrix), targets.y, **extra)
        except TypeError as error:
            # Sparse comes first: a user's class is tagged dense-only unless its author said more.
            if not sparse.issparse(matrix) or (model.tags and model.tags.input_tags.sparse):
                raise
            rows, columns = matrix.shape
            if rows * columns > MAX_DENSE_CELLS:
                raise SommelierError(
                    f"{type(estimator).__name__} needs dense features, and {rows:,} rows × "
                    f"{columns:,} columns are too many. Use features=lda or w2v, or raise the "
                    f"features' min_df. It said: {error}"
                ) from None
            estimator.fit(matrix.toarray(), targets.y, **extra)
            return cls(task, estimator, needs_dense=True)
        return cls(task, estimator)

    def predict(self, matrix: Matrix) -> Predictions:
        given = matrix.toarray() if self.needs_dense else _plain(matrix)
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

    def refitted(self, inputs: Inputs, targets: Targets) -> Predictor:
        model = Component(clone(self.head.estimator), "")
        return Pipeline(self.features.unfitted(), model, "").fit(inputs, targets).predictor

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
class Pipeline(Learner):
    extraction: Extraction
    model: Component
    name: str
    """The model's option, for messages."""

    def fit(self, inputs: Inputs, targets: Targets) -> Fit:
        features, matrix = self.extract(inputs, targets)
        with stopwatch.stage("fit"), progress.task("Fitting the model"):
            return Fit(FittedPipeline(features, Head.fit(self.model, matrix, targets)))

    def extract(self, inputs: Inputs, targets: Targets) -> tuple[Features, Matrix]:
        features, blocks = self.extraction.fit(inputs, targets)
        for name, block in blocks.items():
            self.model.check_features(self.name, name, block.min())
        return features, join(blocks, features.scales) if blocks else features.transform(inputs)


def predict_fold(model: Component, matrix: Matrix, targets: Targets, fold: "Fold") -> Predictions:
    """A fold's test rows, by a model that is fitted on its training rows."""
    return Head.fit(model, matrix[fold.train], targets.take(fold.train)).predict(matrix[fold.test])


def pooled(task: Task, folds: Sequence["Fold"], each: Sequence[Predictions]) -> HeldOut:
    rows = np.concatenate([fold.test for fold in folds])
    order = rows.argsort()
    return HeldOut(rows[order], Predictions.joined(each, task).take(order))


def _plain(matrix: Matrix) -> Any:
    """Texts travel as an array, so that folds can pick rows, and reach an estimator as a list."""
    return matrix.tolist() if matrix.ndim == 1 else matrix

"""The everyday learner: extractors, then one estimator."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.base import clone

from sommelier.data.strata import Fold
from sommelier.errors import SommelierError
from sommelier.features.blocks import Matrix, join
from sommelier.learners.base import Fit, HeldOut, Inputs, Learner, Targets
from sommelier.learners.component import Component
from sommelier.learners.extraction import Extraction
from sommelier.prediction.features import Features
from sommelier.prediction.predictors import FittedPipeline, Head, estimator_input
from sommelier.support import progress, stopwatch
from sommelier.tasks import Predictions, Task

MAX_DENSE_CELLS = 500_000_000


@dataclass(frozen=True)
class Pipeline(Learner):
    extraction: Extraction
    model: Component
    name: str
    """The model's option, for messages."""

    def fit(self, inputs: Inputs, targets: Targets) -> Fit:
        features, matrix = self.extract(inputs, targets)
        with stopwatch.stage("fit"), progress.task("Fitting the model"):
            return Fit(FittedPipeline(features, fit_head(self.model, matrix, targets)))

    def extract(self, inputs: Inputs, targets: Targets) -> tuple[Features, Matrix]:
        features, blocks = self.extraction.fit(inputs, targets)
        for name, block in blocks.items():
            self.model.check_features(self.name, name, block.min())
        return features, join(blocks, features.scales) if blocks else features.transform(inputs)


def fit_head(model: Component, matrix: Matrix, targets: Targets) -> Head:
    estimator, task = clone(model.estimator), targets.task.learnt_from(targets.y)
    extra = {"values": targets.values} if model.needs_values else {}
    try:
        estimator.fit(estimator_input(matrix), targets.y, **extra)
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
        return Head(task, estimator, needs_dense=True)
    return Head(task, estimator)


def predict_fold(model: Component, matrix: Matrix, targets: Targets, fold: Fold) -> Predictions:
    """A fold's test rows, by a model that is fitted on its training rows."""
    return fit_head(model, matrix[fold.train], targets.take(fold.train)).predict(matrix[fold.test])


def pooled(task: Task, folds: Sequence[Fold], each: Sequence[Predictions]) -> HeldOut:
    """The folds' predictions as one, in the order of the rows."""
    rows = np.concatenate([fold.test for fold in folds])
    order = rows.argsort()
    return HeldOut(rows[order], Predictions.joined(each, task).take(order))

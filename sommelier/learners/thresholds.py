"""Cuts that are chosen on out-of-fold scores: each label's threshold, or the edges of bands."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from sommelier.learners.base import Fit, HeldOut, Inputs, Learner, Predictor, Targets
from sommelier.learners.pipeline import Pipeline, pooled, predict_fold
from sommelier.models.thresholds import band_edges, best_thresholds, class_ranks
from sommelier.prediction.predictors import Banded, Blend
from sommelier.support import progress, stopwatch
from sommelier.tasks import Predictions, Task
from sommelier.tasks.outcomes import positions

THRESHOLD_FOLDS = 4


@dataclass(frozen=True)
class Thresholded(Learner):
    """Chooses each label's threshold on out-of-fold scores."""

    pipeline: Pipeline
    seed: int

    def fit(self, inputs: Inputs, targets: Targets) -> Fit:
        pipeline, folds = self.pipeline, targets.folds(THRESHOLD_FOLDS, self.seed)
        _, matrix = pipeline.extract(inputs, targets)
        if not pipeline.extraction.extractors:  # an encoder is too costly to tune once per fold
            folds = folds[:1]
        each = []
        with stopwatch.stage("tune"), progress.task("Choosing thresholds", len(folds)) as advance:
            for fold in folds:
                each.append(predict_fold(pipeline.model, matrix, targets, fold))
                advance(1)
        held = pooled(targets.task, folds, each)
        offsets = targets.task.best_offsets(targets.y[held.rows], held.predictions.scores)
        blend = Blend(targets.task, [pipeline.fit(inputs, targets).predictor], [1.0], offsets)
        held = HeldOut(held.rows, blend.combine([held.predictions]))
        return Fit(blend, held, held)


def deciding(pipeline: Pipeline, task: Task, seed: int) -> Learner:
    """The pipeline, with thresholds if the task needs them."""
    return Thresholded(pipeline, seed) if task.needs_thresholds else pipeline


def banding(
    made: Predictions, targets: Targets, values: np.ndarray
) -> Callable[[Predictor | None], Banded]:
    """A function from a regressor to classes, with cuts that suit these held-out numbers."""
    task = targets.task.learnt_from(targets.y)
    labels = positions(targets.y, task.classes)
    ranks = class_ranks(labels, values)
    return partial(Banded, task, band_edges(best_thresholds(made.predicted, ranks[labels]), ranks))

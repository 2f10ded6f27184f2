"""A weighted sum of several predictors' scores, fitted to their out-of-fold scores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sommelier.learners.base import Fit, HeldOut, Inputs, Learner, Predictor, Targets
from sommelier.learners.pipeline import Pipeline, pooled, predict_fold
from sommelier.models.thresholds import band_depths, band_edges, best_thresholds, class_ranks
from sommelier.support import progress, stopwatch
from sommelier.tasks import Classes, Predictions, Task
from sommelier.tasks.outcomes import positions

THRESHOLD_FOLDS = 4


@dataclass(frozen=True)
class Blend(Predictor):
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

    def refitted(self, inputs: Inputs, targets: Targets) -> Predictor:
        members = [member.refitted(inputs, targets) for member in self.members]
        if not isinstance(self.task, Classes):  # a label needs a threshold and a calibration
            return replace(self, members=members)
        task = targets.task.learnt_from(targets.y)
        offsets = np.r_[self.offsets, np.median(self.offsets)]  # the last is for new classes
        offsets = offsets[positions(task.classes, self.task.classes)]
        return replace(self, task=task, members=members, offsets=offsets)

    def tables(self) -> dict[str, Callable[[], pd.DataFrame | None]]:
        return {name: make for m in reversed(self.members) for name, make in m.tables().items()}

    def curves(self) -> dict[str, list[tuple[int, float]]]:
        return {name: curve for member in self.members for name, curve in member.curves().items()}


@dataclass(frozen=True)
class Banded(Predictor):
    """Ordered classes, from a predictor of the number behind them."""

    task: Task
    edges: np.ndarray
    """The lower and upper end of each class's band."""
    number: Any

    @classmethod
    def cutting(
        cls, made: Predictions, targets: Targets, values: np.ndarray
    ) -> Callable[[Predictor | None], "Banded"]:
        """Places the cuts for the best macro F1 of these held-out numbers."""
        task = targets.task.learnt_from(targets.y)
        labels = positions(targets.y, task.classes)
        ranks = class_ranks(labels, values)
        return partial(cls, task, band_edges(best_thresholds(made.predicted, ranks[labels]), ranks))

    @property
    def reads_text(self) -> bool:
        return self.number.reads_text

    def predict(self, inputs: Inputs) -> Predictions:
        return self.of(self.number.predict(inputs))

    def of(self, made: Predictions) -> Predictions:
        depths = band_depths(made.scores, self.edges)
        return Predictions(self.task, depths, made.predicted if self.task.ordered else None)

    def refitted(self, inputs: Inputs, targets: Targets) -> Predictor:
        numbers = targets.as_number()
        assert numbers, "a refit reads the same labels as its run"
        return replace(self, number=self.number.refitted(inputs, numbers))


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

"""From a config and its dataset to a trained model, and its predictions for the held-out rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from sommelier.config.run_config import RunConfig
from sommelier.data.dataset import Dataset
from sommelier.data.strata import Fold
from sommelier.errors import SommelierError
from sommelier.learners.base import Fit, HeldOut, Inputs, Learner, Targets
from sommelier.learners.component import supplies_learner
from sommelier.learners.extraction import Extraction
from sommelier.learners.pipeline import Pipeline, pooled
from sommelier.learners.refit import refitted
from sommelier.learners.search import Tuned
from sommelier.learners.thresholds import deciding
from sommelier.prediction import chat
from sommelier.prediction.predictors import Blend, FittedPipeline
from sommelier.support import progress, stopwatch
from sommelier.tasks import Predictions
from sommelier.tracking.schema import TEST, VALIDATION

_MOST_GRADES = 30


@dataclass(frozen=True)
class Trained:
    fit: Fit
    """Its predictor is trained on the dataset's `whole` fold. Its out-of-fold rows are positions
    in the dataset."""
    parts: dict[str, HeldOut]
    """By the prefix of their metrics and artifacts: validation rows first, then test rows."""
    inputs: Inputs
    targets: Targets


def learner_for(config: RunConfig, dataset: Dataset) -> Learner:
    """The run's learner. A model that does not suit the task is refused here, before any work."""
    learner, labels = _learner(config, dataset), dataset.rows["true"].iloc[dataset.folds[0].train]
    if labels.nunique() < 2 and not learner.learns_from_names:
        raise SommelierError(
            f"model={config.job.choice('model')} needs labelled rows of two classes. To start "
            "from the classes' names, use experiments=best."
        )
    return learner


def _learner(config: RunConfig, dataset: Dataset) -> Learner:
    task, name, general = dataset.task, config.job.choice("model"), config.general
    blocks, fit_on_train = general.blocks, general.rules.fit_on_train
    extraction = Extraction(
        config.text, config.features, blocks.scale, blocks.weights, fit_on_train
    )
    if supplies_learner(config.model.estimator):
        if not isinstance(learner := config.model.estimator.learner(extraction), Learner):
            raise SommelierError(
                f"The learner() of model={name} gave a {type(learner).__name__}. Make it return a "
                "sommelier.learners.base.Learner, or give the class fit() and predict() instead."
            )
        return learner

    def vary(candidate: dict[str, Any]) -> Pipeline:
        """The pipeline with a search's settings, such as `C` or `features.lda.topics`."""
        own = {key: value for key, value in candidate.items() if not key.startswith("features.")}
        extractors = {
            block: config.extractor(block, settings) if settings else component
            for block, component in config.features.items()
            for settings in [_under(f"features.{block}.", candidate)]
        }
        model = config.model.changed(own).adapted(task, name)
        return Pipeline(replace(extraction, extractors=extractors), model, name)

    model = vary({}).model
    if model.needs_values and not task.ordered:
        raise SommelierError(
            f"model={name} learns from the number behind ordered labels, and "
            f"target={config.job.choice('target')} has none. Use target=score or target=bands, "
            "list your labels in target.order, or choose another model."
        )
    if hasattr(model.estimator, "check_size"):
        model.estimator.check_size(len(dataset.whole.train), len(task.classes))
    if config.search:
        return Tuned(vary, config.search.suited_to(task, vary, name), general.seed)
    return deciding(vary({}), task, general.seed)


def examples_of(dataset: Dataset) -> tuple[Inputs, Targets]:
    rows, task = dataset.rows, dataset.task
    y = task.encode(rows["true"])
    values = rows["value"].to_numpy() if "value" in rows else _grades(task.classes, y)
    columns = dataset.columns if len(dataset.columns.columns) else None
    inputs = Inputs(rows["masked"].tolist(), columns, dataset.texts_digest)
    return inputs, Targets(task, y, dataset.strata, values, dataset.descriptions)


def _grades(classes: list[str], y: np.ndarray) -> np.ndarray | None:
    """Each row's class as a number, if the classes are a few numbers such as stars."""
    grades = pd.to_numeric(pd.Series(classes, classes, dtype=object), errors="coerce")
    if y.ndim == 1 and 0 < len(classes) <= _MOST_GRADES and np.isfinite(grades).all():
        return grades.reindex(y).to_numpy(float)
    return None


def train(learner: Learner, dataset: Dataset, config: RunConfig) -> Trained:
    inputs, targets = examples_of(dataset)
    if config.job.settings["target"].get("as_classes") and not dataset.task.ordered:
        targets = replace(targets, values=None)

    def fit(fold: Fold) -> Fit:
        own = targets.take(fold.train)
        if learner.uses_unlabelled and len(texts := dataset.unlabelled_texts(fold)):
            columns = None if inputs.columns is None else inputs.columns.iloc[texts.index]
            own = replace(own, unlabelled=Inputs(texts.tolist(), columns))
        return learner.fit(inputs.take(fold.train), own)

    def predict(fitted: Fit, rows: np.ndarray) -> HeldOut:
        with stopwatch.stage("predict"):
            return HeldOut(rows, fitted.predictor.predict(inputs.take(rows)))

    folds, parts = dataset.folds, {}
    if learner.sends_to:
        # The address in a stored config may be someone else's choice.
        if "model.url" in config.job.changed or not config.job.original_data:
            chat.trust(learner.sends_to)
        tested = config.recipe.split.scores_test
        count = sum(len(fold.scored if tested else fold.validation) for fold in folds)
        progress.note(f"Up to {count:,} scored texts go to {learner.sends_to}.")
    whole = dataset.whole if len(folds) > 1 else folds[0]
    if len(folds) > 1:
        each = []
        with progress.task(f"{len(folds)} folds", len(folds)) as advance:
            for fold in folds:
                each.append(predict(fit(fold), fold.test).predictions)
                advance(1)
        final = fit(whole)
        parts[TEST] = pooled(final.predictor.task, folds, each)
    else:
        final = fit(whole)
        if len(whole.validation):
            parts[VALIDATION] = predict(final, whole.validation)
        if config.recipe.split.scores_test and len(whole.test):
            parts[TEST] = predict(final, whole.test)

    def placed(held: HeldOut | None) -> HeldOut | None:
        if held is None:
            return None
        made = Predictions.joined([held.predictions], final.predictor.task)
        return HeldOut(whole.train[held.rows], made)

    own, calibrating = placed(final.out_of_fold), placed(final.calibration_rows)
    if not all(extractor.ignores_labels for extractor in config.features.values()):
        calibrating = None  # it was fitted on every fold's labels, which flatters their scores
    if len(rows := dataset.whole.train) > len(whole.train):  # some classes were all held out
        with progress.task("Adding the held-out classes"):
            is_plain = isinstance(final.predictor, Blend | FittedPipeline)
            if is_plain and not learner.uses_unlabelled:  # spares a second search
                predictor = refitted(final.predictor, inputs.take(rows), targets.take(rows))
            else:
                predictor = fit(dataset.whole).predictor
        final = replace(final, predictor=predictor)
    final = replace(final, out_of_fold=own, calibration_rows=calibrating)
    return Trained(final, parts, inputs, targets)


def _under(prefix: str, settings: dict[str, Any]) -> dict[str, Any]:
    return {key.removeprefix(prefix): v for key, v in settings.items() if key.startswith(prefix)}

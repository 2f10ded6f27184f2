"""A trained model's scores on the held-out rows, and the labels that it doubts."""

import json
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sommelier.data.dataset import Dataset
from sommelier.evaluation.interval import statistic_of
from sommelier.evaluation.scorecard import Scored, score_rows
from sommelier.runs.confidence import Confidence, calibrate
from sommelier.runs.training import Trained
from sommelier.tasks import Predictions, Task
from sommelier.tasks.calibration import Calibrated
from sommelier.tasks.outcomes import SCORE_PREFIX, kept_columns
from sommelier.tracking import schema
from sommelier.tracking.schema import TEST

MOST_SUSPECTS = 5000


@dataclass(frozen=True)
class Scores:
    parts: dict[str, Scored]
    metrics: dict[str, float]
    confidence: Confidence

    @property
    def tags(self) -> dict[str, str]:
        if not self.parts:
            return {}
        last = list(self.parts.values())[-1]
        lists = {schema.NEVER_PREDICTED_TAG: last.never_predicted, schema.RARE_TAG: last.rare}
        return {tag: _as_tag(classes) for tag, classes in lists.items() if classes}


def score(dataset: Dataset, trained: Trained) -> Scores:
    task, targets, rows = dataset.task, trained.targets, dataset.rows
    confidence, calibrated = calibrate(dataset, trained)
    trained_on = (dataset.whole if len(dataset.folds) > 1 else dataset.folds[0]).train
    metrics: dict[str, float] = {"n_train": len(trained_on)}
    parts = {}
    for prefix, held in trained.parts.items():
        made, y = held.predictions, targets.y[held.rows]
        frame = predictions_frame(rows.iloc[held.rows], made, calibrated.get(prefix))
        parts[prefix] = score_rows(task, frame)
        guess = task.baseline(rows["true"].iloc[trained_on if len(trained_on) else held.rows])
        baseline = task.measure(y, np.repeat([guess], len(y), axis=0))
        found = parts[prefix].metrics | {task.baseline_prefix + k: v for k, v in baseline.items()}
        metrics |= {prefix + name: value for name, value in found.items()}
        metrics["n_test" if prefix == TEST else "n_validation"] = len(y)
    if len(dataset.folds) > 1:
        numbers = [pd.Series(n, fold.test) for n, fold in enumerate(dataset.folds, start=1)]
        parts[TEST].predictions["fold"] = pd.concat(numbers).sort_index().to_numpy()
        metrics |= _by_fold(task, parts[TEST].predictions)
    return Scores(parts, metrics, confidence)


def predictions_frame(
    rows: pd.DataFrame, made: Predictions, calibrated: Calibrated | None = None
) -> pd.DataFrame:
    """The rows' own columns, with the predictions beside them."""
    frame = rows.filter(["row", "id", *kept_columns(rows), "text", "true", "group"])
    frame = frame.assign(predicted=made.predicted)
    if made.values is not None and "value" in rows:
        frame = frame.assign(value=rows["value"], predicted_value=made.values)
    if calibrated:
        names = [SCORE_PREFIX + name for name in made.task.classes]
        scores = pd.DataFrame(calibrated.probabilities.astype(np.float32), frame.index, names)
        frame = pd.concat([frame.assign(confidence=calibrated.confidence), scores], axis=1)
    return frame


def suspect_labels(dataset: Dataset, trained: Trained, scores: Scores) -> pd.DataFrame | None:
    """The rows whose answer the model finds least likely, out of those that it did not train on."""
    own = trained.fit.out_of_fold
    if len(dataset.folds) > 1:
        held = [trained.parts[TEST]]
    elif own and dataset.is_scored:  # the row numbers of fixed files would be ambiguous
        held = [own, *(trained.parts.values() if dataset.is_one_file else ())]
    else:
        return None
    positions = np.concatenate([each.rows for each in held])
    made = Predictions.joined([each.predictions for each in held])
    y, rows = trained.targets.y[positions], dataset.rows.iloc[positions]
    table = rows[["row", *kept_columns(rows)]].assign(label=rows["true"], likelier=made.predicted)
    if calibration := scores.confidence.calibration:
        calibrated = calibration.apply(made.scores)
        likelihood = calibration.likelihood(calibrated.probabilities, y, made.task.classes)
        table = table.assign(label_probability=likelihood, confidence=calibrated.confidence)
        doubt = np.where(made.right(y) | ~made.answered, 0, 2 - likelihood)
    else:
        misses = np.abs(y - made.predicted)
        doubt = np.where(misses > 3 * np.nanmean(misses), misses, 0)
    order = np.argsort(-doubt, kind="stable")[: min(np.count_nonzero(doubt), MOST_SUSPECTS)]
    return table.assign(text=rows["text"]).iloc[order]


def _by_fold(task: Task, predictions: pd.DataFrame) -> dict[str, float]:
    """The ranking metric of each fold, and its spread."""
    each = {
        f"{task.ranking.name}_fold_{number}": statistic_of(rows, task.ranking).value
        for number, rows in predictions.groupby("fold")
    }
    return each | {f"{task.ranking.name}_fold_std": float(np.std(list(each.values()), ddof=1))}


def _as_tag(classes: list[str]) -> str:
    """MLflow cuts long tags. The per-class table has the whole list."""
    while len(text := json.dumps(classes, ensure_ascii=False)) > 4000:
        classes = [*classes[: len(classes) // 2 - 1], "…"]
    return text

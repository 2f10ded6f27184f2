"""A run's scores: on its validation rows, and on its test rows pooled over its folds."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sommelier.data.dataset import Dataset
from sommelier.evaluation.metrics import Evaluation, evaluate
from sommelier.runs.training import Trained
from sommelier.tracking import schema


@dataclass(frozen=True)
class Scored:
    predictions: pd.DataFrame
    evaluation: Evaluation


@dataclass(frozen=True)
class Scores:
    parts: dict[str, Scored]
    """By the prefix of their metrics and artifacts: validation first, then test."""
    metrics: dict[str, float]

    @property
    def tags(self) -> dict[str, str]:
        last = list(self.parts.values())[-1].evaluation
        lists = {schema.NEVER_PREDICTED_TAG: last.never_predicted, schema.RARE_TAG: last.rare}
        return {tag: _as_tag(classes) for tag, classes in lists.items() if classes}


def score(dataset: Dataset, folds: Sequence[Trained]) -> Scores:
    def scored(predictions: pd.DataFrame) -> Scored:
        return Scored(predictions, evaluate(predictions, dataset.classes, dataset.ordered))

    whole = dataset.whole
    metrics: dict[str, float] = {"n_train": len(whole.train)}
    parts = {}
    if (validation := folds[0].validation) is not None:
        parts[schema.VALIDATION_PREFIX] = scored(validation)
        metrics["n_validation"] = len(validation)
    if tests := [fold.test for fold in folds if fold.test is not None]:
        if len(tests) > 1:
            tests = [test.assign(fold=number) for number, test in enumerate(tests, start=1)]
            each = [scored(test).evaluation.metrics["f1_macro"] for test in tests]
            metrics |= {f"f1_macro_fold_{n}": value for n, value in enumerate(each, start=1)}
            metrics["f1_macro_fold_std"] = float(np.std(each, ddof=1))
        parts[""] = scored(pd.concat(tests).sort_index())
        metrics["n_test"] = len(parts[""].predictions)

    majority = dataset.rows["true"].iloc[whole.train].mode()[0]
    for prefix, part in parts.items():
        own = part.evaluation.metrics | _baseline(part.predictions["true"], majority)
        metrics |= {prefix + name: value for name, value in own.items()}
    return Scores(parts, metrics)


def _baseline(true: pd.Series, majority: str) -> dict[str, float]:
    """The scores of always answering the commonest training class."""
    share, classes = float((true == majority).mean()), true.nunique()
    return {
        "majority_precision_macro": share / classes,
        "majority_recall_macro": (share > 0) / classes,
        "majority_f1_macro": 2 * share / (1 + share) / classes,
        "majority_accuracy": share,
    }


def _as_tag(classes: list[str]) -> str:
    """MLflow cuts long tags. The per-class table has the whole list."""
    while len(text := json.dumps(classes, ensure_ascii=False)) > 4000:
        classes = [*classes[: len(classes) // 2 - 1], "…"]
    return text

"""The scores of one run, for classes, label sets and numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np
import pandas as pd

from sommelier.evaluation import means
from sommelier.evaluation.interval import f1_interval, mean_interval
from sommelier.evaluation.outcomes import Outcomes, group_numbers, ratio


@dataclass(frozen=True, eq=False)
class Evaluation:
    metrics: dict[str, float]
    per_class: pd.DataFrame = field(default_factory=pd.DataFrame)
    """One row per class or label; empty for numbers."""
    confusion: np.ndarray = field(default_factory=lambda: np.zeros((0, 0), int))
    """Empty for label sets and numbers."""
    never_predicted: list[str] = field(default_factory=list)
    rare: list[str] = field(default_factory=list)


def evaluate(predictions: pd.DataFrame, classes: Sequence[str], ordered: bool) -> Evaluation:
    """Macro scores average over the classes present in the rows; the others have no scores."""
    outcomes = Outcomes.of(predictions, classes)
    more = means.of_classes(predictions, classes if ordered else ())
    return _per_class(outcomes, classes, more, outcomes.confusion)


def evaluate_label_sets(predictions: pd.DataFrame, classes: Sequence[str]) -> Evaluation:
    """Macro scores average over the labels present in the rows; micro F1 counts every label."""
    outcomes = Outcomes.of(predictions, classes)
    more = {"f1_micro": means.micro_f1(outcomes)}
    return _per_class(outcomes, classes, more, np.zeros((0, 0), int))


def evaluate_numbers(predictions: pd.DataFrame) -> Evaluation:
    scores = means.of_numbers(predictions["true"], predictions["predicted"])
    metrics = {name: score.value for name, score in scores.items()}
    interval = mean_interval(scores["mae"].terms[0], group_numbers(predictions))
    metrics["mae_low"], metrics["mae_high"] = interval
    return Evaluation(metrics)


def _per_class(
    outcomes: Outcomes,
    classes: Sequence[str],
    more: dict[str, means.OfMeans],
    confusion: np.ndarray,
) -> Evaluation:
    counts, present, rows = outcomes.counts, outcomes.present, outcomes.true.shape[1]
    scores = {"precision": counts.precision, "recall": counts.recall, "f1": counts.f1}
    metrics = {f"{name}_macro": outcomes.macro(values) for name, values in scores.items()}
    metrics["f1_macro_low"], metrics["f1_macro_high"] = f1_interval(outcomes)
    metrics |= {name: score.value for name, score in more.items()}
    per_class = pd.DataFrame(
        {
            "class": list(classes),
            "support": counts.support,
            **{name: np.where(present, values, np.nan) for name, values in scores.items()},
            "share_of_truth": counts.support / rows,
            "share_of_predictions": counts.predicted / rows,
            "share_of_correct": ratio(counts.true_positives, counts.true_positives.sum()),
        }
    )
    return Evaluation(
        metrics,
        per_class,
        confusion,
        never_predicted=list(compress(classes, present & (counts.predicted == 0))),
        rare=list(compress(classes, outcomes.rare)),
    )

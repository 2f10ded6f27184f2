"""The scores of one run."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd

from sommelier.evaluation.interval import f1_interval
from sommelier.evaluation.outcomes import Outcomes, ratio


@dataclass(frozen=True, eq=False)
class Evaluation:
    metrics: dict[str, float]
    per_class: pd.DataFrame
    confusion: np.ndarray
    never_predicted: list[str]
    rare: list[str]


def evaluate(predictions: pd.DataFrame, classes: Sequence[str], ordered: bool) -> Evaluation:
    """Macro scores average over the classes present in the rows; the others have no scores."""
    outcomes = Outcomes.of(predictions, classes)
    rows, present = len(predictions), outcomes.support > 0
    scores = {
        "precision": ratio(outcomes.hits, outcomes.claimed),
        "recall": ratio(outcomes.hits, outcomes.support),
        "f1": outcomes.f1,
    }
    metrics = {f"{name}_macro": outcomes.macro(values) for name, values in scores.items()}
    metrics["accuracy"] = float(outcomes.hits.sum() / rows)
    metrics["f1_macro_low"], metrics["f1_macro_high"] = f1_interval(outcomes)
    if ordered:
        metrics |= _ordered_scores(outcomes)
    if "predicted_value" in predictions:
        metrics |= _value_scores(predictions)
    per_class = pd.DataFrame(
        {
            "class": list(classes),
            "support": outcomes.support,
            **{name: np.where(present, values, np.nan) for name, values in scores.items()},
            "share_of_truth": outcomes.support / rows,
            "share_of_predictions": outcomes.claimed / rows,
            "share_of_correct": ratio(outcomes.hits, outcomes.hits.sum()),
        }
    )
    return Evaluation(
        metrics,
        per_class,
        outcomes.confusion,
        never_predicted=list(compress(classes, present & (outcomes.claimed == 0))),
        rare=list(compress(classes, outcomes.rare)),
    )


def _ordered_scores(outcomes: Outcomes) -> dict[str, float]:
    true, predicted = outcomes.true, outcomes.predicted
    by_chance = true.var() + predicted.var() + (true.mean() - predicted.mean()) ** 2
    return {
        "within_one_accuracy": float(np.mean(np.abs(true - predicted) <= 1)),
        "quadratic_kappa": _explained(np.mean((true - predicted) ** 2), by_chance),
    }


def _value_scores(predictions: pd.DataFrame) -> dict[str, float]:
    values = predictions["value"].to_numpy(float)
    misses = values - predictions["predicted_value"].to_numpy(float)
    return {
        "mae": float(np.abs(misses).mean()),
        "r2": _explained(np.mean(misses**2), values.var()),
    }


def _explained(error: float, baseline: float) -> float:
    return float(1 - error / baseline) if baseline else float(error == 0)

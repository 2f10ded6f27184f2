"""Metrics that are a function of a few means over the rows.

Each is defined once here, for a run's own score and for leaving rows out in the paired test.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sommelier.evaluation.outcomes import Outcomes, class_numbers, ratio

SCORE_PREFIX = "score_"
ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class OfMeans:
    terms: Sequence[np.ndarray]
    """Each has a value per row."""
    formula: Callable[..., np.ndarray] = np.asarray
    """From the terms' means to the metric."""
    largest_gap: float = np.inf
    """How far apart two runs' values can be."""

    @property
    def value(self) -> float:
        return float(self.formula(*(np.mean(term) for term in self.terms)))


def of_numbers(true: pd.Series, predicted: pd.Series) -> dict[str, OfMeans]:
    values = true.to_numpy(float)
    errors, centred = values - predicted.to_numpy(float), values - values.mean()
    if np.ptp(values) == 0:
        centred[:] = 0
    return {
        "mae": OfMeans([np.abs(errors)]),
        "rmse": OfMeans([errors**2], lambda square: np.sqrt(np.maximum(square, 0))),
        "r2": OfMeans([errors**2, centred, centred**2], _r2),
    }


def of_classes(predictions: pd.DataFrame, order: Sequence[str] = ()) -> dict[str, OfMeans]:
    """Accuracy; the ordered scores, given an order; and the errors of a predicted number."""
    right = predictions["true"].to_numpy() == predictions["predicted"].to_numpy()
    found = {"accuracy": OfMeans([right], largest_gap=1)}
    if order:
        true, given = (class_numbers(predictions[side], order) for side in ("true", "predicted"))
        moments = [(true - given) ** 2, true, given, true**2 + given**2]
        found["within_one_accuracy"] = OfMeans([np.abs(true - given) <= 1], largest_gap=1)
        found["quadratic_kappa"] = OfMeans(moments, _kappa, largest_gap=2)
    if "predicted_value" in predictions:
        numbers = of_numbers(predictions["value"], predictions["predicted_value"])
        found |= {name: numbers[name] for name in ("mae", "r2")}
    return found


def scored_classes(predictions: pd.DataFrame) -> list[str]:
    """The classes that have a score column, in the columns' order."""
    columns = [name for name in predictions.columns if name.startswith(SCORE_PREFIX)]
    return [name.removeprefix(SCORE_PREFIX) for name in columns]


def log_loss(predictions: pd.DataFrame) -> OfMeans:
    """From the probabilities in the score columns, clipped as scikit-learn clips them."""
    classes = scored_classes(predictions)
    if not classes:
        raise KeyError("These predictions hold no probabilities.")
    scores = predictions[[SCORE_PREFIX + name for name in classes]].to_numpy()
    true = pd.Index(classes).get_indexer(pd.Index(predictions["true"]))
    given = np.where(true < 0, 0, scores[np.arange(len(true)), true]).astype(float)
    tiny = float(np.finfo(scores.dtype).eps)
    return OfMeans([-np.log(np.clip(given, tiny, 1 - tiny))])


def micro_f1(outcomes: Outcomes) -> OfMeans:
    true, predicted = outcomes.true, outcomes.predicted
    terms = [2 * true.multiply(predicted).sum(axis=0), (true + predicted).sum(axis=0)]
    return OfMeans(terms, ratio, largest_gap=1)


def _r2(error: np.ndarray, mean: np.ndarray, square: np.ndarray) -> np.ndarray:
    variance = square - mean**2
    return _explained(error, np.where(variance > ROUNDING * square, variance, 0))


def _kappa(error: np.ndarray, true: np.ndarray, given: np.ndarray, both: np.ndarray) -> np.ndarray:
    return _explained(error, both - 2 * true * given)


def _explained(error: np.ndarray, by_chance: np.ndarray) -> np.ndarray:
    return np.where(by_chance > 0, 1 - ratio(error, by_chance), error == 0)

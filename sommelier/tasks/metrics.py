"""Every metric, each written once as a function of sums over the rows.

From that form follow its value, its interval and its paired test. To add one, define it here as a
`Share` or an `OfMeans`, and list it in a task's `metrics`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from sommelier.tasks.outcomes import (
    SCORE_PREFIX,
    Counts,
    Outcomes,
    errors,
    positions,
    scored_classes,
)

BINS = 15
ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Share:
    """Hits as a share of a class's rows, averaged over the classes that have true rows."""

    by_row: Counts
    of_predicted: float
    """The weight of predicted rows against true ones: 1 for precision, 0 for recall, ½ for F1."""
    classes: Sequence[str] = ("",)

    @classmethod
    def of_rows(cls, hits: Any, support: Any = 1, predicted: Any = 1) -> "Share":
        """A share with all classes counted as one, from each row's counts."""
        each = np.broadcast_arrays(hits, support, predicted)
        return cls(Counts(*(sparse.csr_array(own[None].astype(np.int64)) for own in each)), 0.5)

    @cached_property
    def counts(self) -> Counts:
        return self.by_row.total()

    @property
    def present(self) -> np.ndarray:
        return self.counts.support > 0

    @property
    def per_class(self) -> np.ndarray:
        return ratio(self.counts.hits, self.out_of(self.counts))

    @property
    def value(self) -> float:
        return float(ratio(self.per_class[self.present].sum(), self.present.sum()))

    def out_of(self, counts: Counts) -> Any:
        return self.of_predicted * counts.predicted + (1 - self.of_predicted) * counts.support

    def left_out(self, units: np.ndarray) -> np.ndarray:
        """The value without each unit, given each row's unit."""
        within = self.by_row.by(units)
        classes, unit = (within.support + within.predicted).tocoo().coords
        pairs = zip(self.counts, within, strict=True)
        rest = Counts(*(total[classes] - own[classes, unit] for total, own in pairs))
        moved = ratio(rest.hits, self.out_of(rest)) - self.per_class[classes]
        return self.value + ratio(np.bincount(unit, moved, units.max() + 1), self.present.sum())

    def parts(self, units: np.ndarray) -> pd.Series:
        """Each class's part of the value, over the root of the number of units that have it."""
        sizes = np.diff(self.by_row.by(units).support.indptr)[self.present]
        parts = self.per_class[self.present] / len(sizes) / np.sqrt(sizes)
        return pd.Series(parts, pd.Index(self.classes)[self.present])


@dataclass(frozen=True, eq=False)
class OfMeans:
    """A formula of a few means over the rows."""

    terms: Sequence[np.ndarray]
    """Each has a value for every row."""
    formula: Callable[..., np.ndarray] = np.asarray

    @property
    def value(self) -> float:
        return float(self.formula(*(np.mean(term) for term in self.terms)))

    def left_out(self, units: np.ndarray) -> np.ndarray:
        others = np.maximum(len(units) - np.bincount(units), 1)
        return self.formula(*((t.sum() - np.bincount(units, t)) / others for t in self.terms))

    def parts(self, units: np.ndarray) -> pd.Series:
        return pd.Series([self.value / np.sqrt(units.max() + 1)])


@dataclass(frozen=True)
class Metric:
    name: str
    """As logged."""
    title: str
    """For a sentence."""
    heading: str
    """For a column."""
    statistic: Callable[[Outcomes], Any]
    """Gives a `Share` or an `OfMeans`, or None if the predictions lack what it needs."""
    higher_is_better: bool = True
    bounds: tuple[float, float] = (0, 1)

    def merit(self, value: float) -> float:
        """The value, turned so that more is better."""
        return value if self.higher_is_better else -value


def ratio(numerator: Any, denominator: Any) -> np.ndarray:
    """Division in which nothing out of nothing is 0."""
    return numerator / np.where(denominator == 0, 1, denominator)


def _macro(of_predicted: float) -> Callable[[Outcomes], Share]:
    return lambda outcomes: Share(outcomes.by_row, of_predicted, outcomes.classes)


def _micro_f1(outcomes: Outcomes) -> Share:
    return Share.of_rows(*(matrix.sum(axis=0) for matrix in outcomes.by_row))


def _of_ranks(make: Callable[[np.ndarray, np.ndarray], Any]) -> Callable[[Outcomes], Any]:
    """A statistic of ordered classes. `make` gets the true and the predicted ranks."""

    def statistic(outcomes: Outcomes) -> Any:
        if not outcomes.ordered:
            return None
        true, given = (positions(outcomes.rows[s], outcomes.classes) for s in ("true", "predicted"))
        return make(true, np.where(given < 0, np.nan, given))

    return statistic


def _kappa(true: np.ndarray, given: np.ndarray) -> OfMeans:
    given = true + errors(true, given)
    terms = [(true - given) ** 2, true, given, true**2 + given**2]
    return OfMeans(terms, lambda error, a, b, squares: _explained(error, squares - 2 * a * b))


def _of_numbers(make: Callable[[np.ndarray, np.ndarray], OfMeans]) -> Callable[[Outcomes], Any]:
    """A statistic of numbers. `make` gets the true values and the errors."""

    def statistic(outcomes: Outcomes) -> OfMeans | None:
        names = ["value", "predicted_value"] if outcomes.classes else ["true", "predicted"]
        if names[1] not in outcomes.rows:
            return None
        true, predicted = outcomes.rows[names].to_numpy(float).T
        return make(true, errors(true, predicted))

    return statistic


def _rmse(true: np.ndarray, error: np.ndarray) -> OfMeans:
    return OfMeans([error**2], lambda square: np.sqrt(np.maximum(square, 0)))


def _r2(true: np.ndarray, error: np.ndarray) -> OfMeans:
    def formula(error: np.ndarray, mean: np.ndarray, square: np.ndarray) -> np.ndarray:
        variance = square - mean**2
        return _explained(error, np.where(variance > ROUNDING * square, variance, 0))

    centred = (true - true.mean()) * bool(np.ptp(true))
    return OfMeans([error**2, centred, centred**2], formula)


def _explained(error: np.ndarray, by_chance: np.ndarray) -> np.ndarray:
    return np.where(by_chance > 0, 1 - ratio(error, by_chance), error == 0)


def _log_loss(outcomes: Outcomes) -> OfMeans | None:
    """Probabilities are clipped as scikit-learn clips them."""
    if not (classes := scored_classes(outcomes.rows)):
        return None
    scores = outcomes.rows[[SCORE_PREFIX + name for name in classes]].to_numpy()
    true = positions(outcomes.rows["true"], classes)
    given = np.where(true < 0, 0, scores[np.arange(len(true)), true]).astype(float)
    tiny = float(np.finfo(scores.dtype).eps)
    return OfMeans([-np.log(np.clip(given, tiny, 1 - tiny))])


def _calibration_error(outcomes: Outcomes) -> OfMeans | None:
    """The mean gap between confidence and accuracy, in bins of equal width."""
    if "confidence" not in outcomes.rows:
        return None
    confidence = outcomes.rows["confidence"].to_numpy(float)
    bins = np.minimum(confidence * BINS, BINS - 1).astype(int)
    gaps = [(confidence - outcomes.right) * (bins == number) for number in range(BINS)]
    return OfMeans(gaps, lambda *means: np.abs(means).sum(axis=0))


PRECISION = Metric("precision_macro", "macro precision", "P", _macro(1))
RECALL = Metric("recall_macro", "macro recall", "R", _macro(0))
F1 = Metric("f1_macro", "macro F1", "F1", _macro(0.5))
MICRO_F1 = Metric("f1_micro", "micro F1", "micro F1", _micro_f1)
ACCURACY = Metric("accuracy", "accuracy", "accuracy", lambda found: Share.of_rows(found.right))
WITHIN_ONE = Metric(
    "within_one_accuracy",
    "accuracy within one band",
    "within 1",
    _of_ranks(lambda true, given: Share.of_rows(np.abs(true - given) <= 1)),
)
KAPPA = Metric("quadratic_kappa", "quadratic kappa", "kappa", _of_ranks(_kappa), bounds=(-1, 1))
R2 = Metric("r2", "R²", "R²", _of_numbers(_r2), bounds=(-np.inf, 1))
MAE = Metric("mae", "MAE", "MAE", _of_numbers(lambda _, e: OfMeans([abs(e)])), False, (0, np.inf))
RMSE = Metric("rmse", "RMSE", "RMSE", _of_numbers(_rmse), False, (0, np.inf))
LOG_LOSS = Metric("log_loss", "log loss", "log loss", _log_loss, False, (0, np.inf))
CALIBRATION_ERROR = Metric(
    "calibration_error", "calibration error", "ECE", _calibration_error, False
)

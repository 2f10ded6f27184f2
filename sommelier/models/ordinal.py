"""Ordered classes, learnt from the number behind them."""

from dataclasses import dataclass
from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse, stats
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import check_array, check_consistent_length

from sommelier.models.base import Classifier, as_decision, draw_seeds
from sommelier.models.network import TRAINING_CONSTRAINTS, Network, Training
from sommelier.models.scaling import Centred
from sommelier.models.thresholds import best_thresholds
from sommelier.support.constraints import Constraints
from sommelier.support.parallel import thread_map


@dataclass(frozen=True)
class Scale:
    """Brings numbers to unit variance; through their logarithm if, like prices, they trail off."""

    logarithmic: bool
    mean: float
    deviation: float
    limits: tuple[float, float]

    @classmethod
    def of(cls, values: np.ndarray) -> "Scale":
        skewed = values.min() > 0 and np.ptp(values) > 0 and stats.skew(values) > 1
        logarithmic = bool(skewed and abs(stats.skew(np.log(values))) < stats.skew(values) / 2)
        learnt = np.log(values) if logarithmic else values
        return cls(logarithmic, learnt.mean(), learnt.std() or 1.0, (learnt.min(), learnt.max()))

    def apply(self, values: np.ndarray) -> np.ndarray:
        return ((np.log(values) if self.logarithmic else values) - self.mean) / self.deviation

    def undo(self, standard: np.ndarray) -> np.ndarray:
        learnt = np.clip(standard * self.deviation + self.mean, *self.limits)
        return np.exp(learnt) if self.logarithmic else learnt


class Ordinal(Classifier):
    """Averages one network per fold, and cuts where their out-of-fold macro F1 is best.

    Without `values`, the classes are taken to be in sorted order, one step apart.
    """

    _parameter_constraints: Constraints = TRAINING_CONSTRAINTS | {
        "folds": [Interval(Integral, 2, None, closed="left")],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        *,
        folds: int = 6,
        hidden: int = 64,
        epochs: int = 4,
        dropout: float = 0.4,
        learning_rate: float = 2.0,
        random_state: int | None = None,
    ) -> None:
        self.folds = folds
        self.hidden = hidden
        self.epochs = epochs
        self.dropout = dropout
        self.learning_rate = learning_rate
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, values: ArrayLike | None = None) -> Self:
        rows, labels = self._examples(X, y)
        numbers = check_array(labels if values is None else values, ensure_2d=False, dtype=float)
        check_consistent_length(labels, numbers)
        self.ranks_ = np.argsort(np.argsort(np.bincount(labels, numbers) / np.bincount(labels)))
        self.scale_ = Scale.of(numbers)
        features, truth = Centred.of(rows), self.scale_.apply(numbers)

        # Dealing the rows out in the order of their numbers spreads a rare class over the folds.
        count = min(self.folds, len(labels))
        folds = np.argsort(np.argsort(numbers, kind="stable")) % count
        seeds, held_out = draw_seeds(self.random_state, count), np.empty(len(labels))

        training = Training(self.hidden, self.epochs, self.dropout, self.learning_rate)

        def fit_without(fold: int) -> Network:
            network = training.run(features, truth, 1, np.flatnonzero(folds != fold), seeds[fold])
            held_out[folds == fold] = network.outputs(rows[folds == fold])[:, 0]
            return network

        self.networks_ = thread_map(fit_without, range(count))
        self.thresholds_ = best_thresholds(held_out, self.ranks_[labels])
        return self

    def predict_value(self, X: ArrayLike) -> np.ndarray:
        standard = self._standard(self._rows(X))
        return self.scale_.undo(standard)

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """How far inside each class's band the prediction lies, in standard deviations."""
        return as_decision(self._scores(self._rows(X)))

    def _scores(self, rows: sparse.csr_matrix) -> np.ndarray:
        standard, edges = self._standard(rows)[:, None], np.r_[-np.inf, self.thresholds_, np.inf]
        return np.minimum(standard - edges[:-1], edges[1:] - standard)[:, self.ranks_]

    def _standard(self, rows: sparse.csr_matrix) -> np.ndarray:
        return np.mean(thread_map(lambda each: each.outputs(rows), self.networks_), axis=0)[:, 0]

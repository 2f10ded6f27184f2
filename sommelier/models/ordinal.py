"""Ordered classes, learnt from the number behind them."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from sommelier.models.base import POSITIVE, Classifier, Constraints, as_decision, unit_of
from sommelier.models.descent import SQUARED_ERROR, Descent, Loss
from sommelier.models.thresholds import best_thresholds
from sommelier.parallel import thread_map


class Ordinal(Classifier):
    _parameter_constraints: Constraints = {"alpha": POSITIVE}

    def __init__(
        self, *, alpha: float = 1.0, folds: int = 5, random_state: int | None = None
    ) -> None:
        self.alpha = alpha
        self.folds = folds
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, values: ArrayLike | None = None) -> Self:
        rows, labels = self._examples(X, y)
        numbers = np.asarray(labels if values is None else values, float)
        self.order_ = np.argsort(np.bincount(labels, numbers) / np.bincount(labels))
        unit = unit_of(rows)
        costs = np.full(len(labels), 0.5 / self.alpha / unit**2)
        loss = Loss(SQUARED_ERROR, 1, numbers - numbers.mean(), costs, costs)
        descent = Descent(unit, 0.003 * numbers.std(), 1000, self.random_state or 0)
        fold = np.arange(len(labels)) % self.folds
        fits = thread_map(
            lambda k: descent.solve(rows, loss, np.flatnonzero(fold != k)), range(self.folds)
        )
        self.weights_ = np.hstack([fit.weights for fit in fits])
        self.intercepts_ = np.hstack([fit.intercepts for fit in fits]) + numbers.mean()
        held = (rows @ self.weights_ + self.intercepts_)[np.arange(len(labels)), fold]
        self.thresholds_ = best_thresholds(held, np.argsort(self.order_)[labels])
        return self

    def predict_value(self, X: ArrayLike) -> np.ndarray:
        return (self._rows(X) @ self.weights_ + self.intercepts_).mean(axis=1)

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        return as_decision(self._scores(self._rows(X)))

    def _scores(self, rows: sparse.csr_matrix) -> np.ndarray:
        values = self.predict_value(rows)[:, None]
        edges = np.r_[-np.inf, self.thresholds_, np.inf]
        return np.minimum(values - edges[:-1], edges[1:] - values)[:, np.argsort(self.order_)]

"""The linear SVM and logistic regression, with a C that means the same for any features."""

from abc import abstractmethod
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse, special

from sommelier.models.base import (
    CLASS_WEIGHT,
    Classifier,
    ClassWeight,
    as_decision,
    class_weights,
    draw_seeds,
)
from sommelier.models.descent import SOFTMAX, SQUARED_HINGE, Descent, Loss, Solution
from sommelier.models.scaling import Centred
from sommelier.support import progress
from sommelier.support.constraints import COUNT, POSITIVE, Constraints
from sommelier.support.parallel import thread_map

CLASSES_AT_ONCE = 32


class LinearClassifier(Classifier):
    """With `relative`, the features are in effect centred and divided by their spread."""

    _loss: int
    _parameter_constraints: Constraints = {
        "C": POSITIVE,
        "relative": ["boolean"],
        "class_weight": CLASS_WEIGHT,
        "tol": POSITIVE,
        "max_iter": COUNT,
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        *,
        C: float = 1.0,
        relative: bool = True,
        class_weight: ClassWeight = None,
        tol: float = 0.003,
        max_iter: int = 1000,
        random_state: int | None = None,
    ) -> None:
        self.C = C
        self.relative = relative
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = self._examples(X, y)
        features = self._features(rows)
        unit = features.unit if self.relative else 1.0
        descent = Descent(unit, self.tol, self.max_iter, *draw_seeds(self.random_state, 1))
        weights = class_weights(self.class_weight, self.classes_, labels)[labels]
        plain = np.full(len(labels), self.C / unit**2)
        loss = Loss(self._loss, len(self.classes_), labels, plain * weights, plain)
        solution = self._solve(descent, features.rows, loss)
        self.coef_ = np.ascontiguousarray(solution.weights).T
        self.intercept_ = solution.intercepts - self.coef_ @ features.origin
        self.n_iter_ = solution.passes
        if not solution.converged:
            progress.note(
                f"The model had not converged after {self.max_iter:,} passes. "
                "Lower model.C, or raise model.max_iter."
            )
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        return as_decision(self._scores(self._rows(X)))

    def _scores(self, rows: sparse.csr_matrix) -> np.ndarray:
        scores = rows @ self.coef_.T + self.intercept_
        return np.hstack([-scores, scores]) if len(self.classes_) == 2 else scores

    def _features(self, rows: sparse.csr_matrix) -> Centred:
        return Centred.of(rows)

    @abstractmethod
    def _solve(self, descent: Descent, rows: sparse.csr_matrix, loss: Loss) -> Solution: ...


class LinearSVM(LinearClassifier):
    """The problem of scikit-learn's `LinearSVC`: squared hinge loss, one class against all."""

    _loss = SQUARED_HINGE

    def _features(self, rows: sparse.csr_matrix) -> Centred:
        # LinearSVC penalises the intercept, so its answer depends on the origin.
        as_given = Centred(rows, np.zeros(rows.shape[1], np.float32), 1.0)
        return Centred.of(rows) if self.relative else as_given

    def _solve(self, descent: Descent, rows: sparse.csr_matrix, loss: Loss) -> Solution:
        if loss.outputs == 2:
            second = loss._replace(outputs=1, truth=loss.truth - 1, other_costs=loss.costs)
            return descent.solve(rows, second)
        groups = [
            loss._replace(
                outputs=min(CLASSES_AT_ONCE, loss.outputs - first), truth=loss.truth - first
            )
            for first in range(0, loss.outputs, CLASSES_AT_ONCE)
        ]
        parts = thread_map(lambda group: descent.solve(rows, group), groups)
        return Solution(
            np.hstack([part.weights for part in parts]),
            np.concatenate([part.intercepts for part in parts]),
            max(part.passes for part in parts),
            all(part.converged for part in parts),
        )


class Logistic(LinearClassifier):
    """The problem of scikit-learn's `LogisticRegression`: multinomial, with an L2 penalty."""

    _loss = SOFTMAX

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        scores = self._scores(self._rows(X))
        return special.softmax(scores / 2 if len(self.classes_) == 2 else scores, axis=1)

    def _solve(self, descent: Descent, rows: sparse.csr_matrix, loss: Loss) -> Solution:
        if loss.outputs > 2:
            return descent.solve(rows, loss)
        # Two opposite outputs bear half the penalty of the one that is their difference.
        both = descent.solve(rows, loss._replace(costs=loss.costs / 2))
        return replace(both, weights=np.diff(both.weights), intercepts=np.diff(both.intercepts))

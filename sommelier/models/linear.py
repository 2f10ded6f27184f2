"""Linear models, with a C that means the same for any features."""

from dataclasses import replace
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse, special

from sommelier.errors import SommelierError
from sommelier.models import memory
from sommelier.models.base import (
    CLASS_WEIGHT,
    Classifier,
    ClassWeight,
    MultiLabel,
    Regressor,
    SparseModel,
    as_decision,
    balancing_weights,
    class_weights,
    draw_seeds,
)
from sommelier.models.descent import OUTPUTS_AT_ONCE, Descent, Solution
from sommelier.models.losses import (
    HINGE,
    HUBER,
    LABEL_HINGE,
    LABEL_LOGISTIC,
    SOFTMAX,
    Loss,
    as_truth,
)
from sommelier.models.scaling import Centred
from sommelier.support import progress
from sommelier.support.constraints import COUNT, POSITIVE, SEED, SWITCH, setting, with_settings


@with_settings
class LinearModel(SparseModel):
    """The settings and training that all the linear models share.

    Args:
        C: Larger fits the training rows more closely.
        relative: In effect, centre the features and divide them by their spread. False gives
            scikit-learn's C.
        tol: Stop when the rows' root mean square distance from their optimum is below this.
        max_iter: The most passes over the rows.
        random_state: Seeds the order in which rows are visited.
    """

    C: float = setting(1.0, POSITIVE)
    relative: bool = setting(True, SWITCH)
    tol: float = setting(0.003, POSITIVE)
    max_iter: int = setting(1000, COUNT)
    random_state: int | None = setting(None, SEED)

    def _train(self, rows: sparse.csr_matrix, loss: Loss) -> Self:
        """`loss` holds costs for a C of 1."""
        count, width = rows.shape
        at_once = loss.outputs if loss.kind == SOFTMAX else min(loss.outputs, OUTPUTS_AT_ONCE)
        memory.require(
            4 * (2 * width * loss.outputs + count * at_once),
            f"A linear model of {width:,} features and {loss.outputs:,} classes",
            "Use fewer features, as with a higher min_df, or use model=nb.",
        )
        # A penalised intercept makes the answer depend on the origin.
        as_given = not self.relative and loss.kind not in (SOFTMAX, HUBER)
        features = Centred(rows, np.zeros(width, np.float32), 1.0) if as_given else Centred.of(rows)
        unit = features.unit if self.relative else 1.0
        descent = Descent(unit, self.tol, self.max_iter, *draw_seeds(self.random_state, 1))
        cost = self.C / unit**2
        loss = loss._replace(costs=cost * loss.costs, other_costs=cost * loss.other_costs)
        solution = self._solve(descent, features.rows, loss)
        # Scoring reads one feature's weights at a time, so they lie together.
        self.coef_ = np.ascontiguousarray(solution.weights).T
        self.intercept_ = solution.intercepts - self.coef_ @ features.origin
        self.n_iter_ = solution.passes
        if not solution.converged:
            progress.note(
                f"The model had not converged after {self.max_iter:,} passes. "
                "Lower model.C, or raise model.max_iter."
            )
        return self

    def _solve(self, descent: Descent, rows: sparse.csr_matrix, loss: Loss) -> Solution:
        return descent.solve_in_groups(rows, loss)

    def _outputs(self, rows: sparse.csr_matrix) -> np.ndarray:
        return rows @ self.coef_.T + self.intercept_


class LinearRegressor(Regressor, LinearModel):
    """Ridge regression under Huber's loss, which suits the mean absolute error.

    For small errors, C is 1 / (2 × `Ridge`'s alpha).
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, standard = self._examples(X, y)
        ones = np.ones(len(standard))
        return self._train(rows, Loss(HUBER, 1, as_truth(standard), ones, ones))


@with_settings
class WeightedLinearModel(LinearModel):
    """`class_weight` is "balanced", "sqrt" (half way to it), a weight for each class, or None."""

    _loss: ClassVar[int]
    class_weight: ClassWeight = setting(None, CLASS_WEIGHT)


class MultiLabelSVM(MultiLabel, WeightedLinearModel):
    """A `LinearSVM` for each label, with its settings. A class weight applies to positive rows."""

    _loss = LABEL_HINGE

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, marks = self._examples(X, y)
        if isinstance(self.class_weight, dict):
            raise SommelierError(
                "For label sets, set model.class_weight to balanced, sqrt or null."
            )
        ones, weights = np.ones(len(marks)), np.ones(marks.shape[1])
        if self.class_weight:
            weights = balancing_weights(self.class_weight, np.maximum(marks.sum(axis=0), 1))
        return self._train(
            rows, Loss(self._loss, len(weights), as_truth(marks), ones, ones, weights)
        )


class MultiLabelLogistic(MultiLabelSVM):
    """A binary logistic regression for each label, whose scores are log odds."""

    _loss = LABEL_LOGISTIC


class LinearClassifier(Classifier, WeightedLinearModel):
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = self._examples(X, y)
        costs = class_weights(self.class_weight, self.classes_, labels)[labels]
        loss = Loss(self._loss, len(self.classes_), as_truth(labels), costs, np.ones(len(labels)))
        return self._train(rows, loss)

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        return as_decision(self.class_scores(X))

    def _outputs(self, rows: sparse.csr_matrix) -> np.ndarray:
        scores = super()._outputs(rows)
        return scores * [-1, 1] if len(self.classes_) == 2 else scores


class LinearSVM(LinearClassifier):
    """The problem of scikit-learn's `LinearSVC`: squared hinge loss, one class against all."""

    _loss = HINGE

    def as_regressor(self) -> LinearRegressor:
        return self._converted(LinearRegressor)

    def as_multilabel(self) -> MultiLabelSVM:
        return self._converted(MultiLabelSVM)

    def _solve(self, descent: Descent, rows: sparse.csr_matrix, loss: Loss) -> Solution:
        if loss.outputs > 2:
            return descent.solve_in_groups(rows, loss)
        return descent.solve(rows, loss.of_outputs(slice(1, 2))._replace(other_costs=loss.costs))


class Logistic(LinearClassifier):
    """The problem of scikit-learn's `LogisticRegression`: multinomial, with an L2 penalty."""

    _loss = SOFTMAX

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        scores = self.class_scores(X)
        return special.softmax(scores / 2 if len(self.classes_) == 2 else scores, axis=1)

    def as_regressor(self) -> LinearRegressor:
        """A squared error curves about 16 times as much as the log loss, so it needs less C."""
        return self._converted(LinearRegressor, C=self.C / 16)

    def as_multilabel(self) -> MultiLabelLogistic:
        return self._converted(MultiLabelLogistic)

    def _solve(self, descent: Descent, rows: sparse.csr_matrix, loss: Loss) -> Solution:
        if loss.outputs > 2:
            return descent.solve(rows, loss)
        # Two opposite outputs bear half the penalty of the one that is their difference.
        both = descent.solve(rows, loss._replace(costs=loss.costs / 2))
        return replace(both, weights=np.diff(both.weights), intercepts=np.diff(both.intercepts))

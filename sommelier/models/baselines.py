"""The scores to beat: models that ignore the features."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

_ANY_MATRIX: dict[str, Any] = {"accept_sparse": "csr", "ensure_all_finite": False}


class Baseline(BaseEstimator):
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags

    def _count(self, X: ArrayLike) -> int:
        check_is_fitted(self)
        return int(validate_data(self, X, reset=False, **_ANY_MATRIX).shape[0])


class Median(RegressorMixin, Baseline):
    """Always the median, which is the constant with the least mean absolute error."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        _, values = validate_data(self, X, y, y_numeric=True, **_ANY_MATRIX)
        self.median_ = float(np.median(values))
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        return np.full(self._count(X), self.median_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True
        return tags


class Majority(ClassifierMixin, Baseline):
    """Always the commonest class, with the classes' shares as its probabilities."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        _, labels = validate_data(self, X, y, **_ANY_MATRIX)
        check_classification_targets(labels)
        self.classes_, counts = np.unique(labels, return_counts=True)
        self.class_prior_ = counts / len(labels)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        count = self._count(X)
        return self.classes_[np.full(count, self.class_prior_.argmax())]

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        return np.ones((self._count(X), 1)) * self.class_prior_

    def class_scores(self, X: ArrayLike) -> np.ndarray:
        return np.log(self.predict_proba(X))

    def as_regressor(self) -> Median:
        return Median()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        return tags

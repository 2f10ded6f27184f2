"""Label sets from a classifier that knows only classes."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils import Tags, get_tags

from sommelier.tasks.classes import Classes

_BINARY = Classes(["0", "1"])
_CERTAIN = 10.0


class OneVsRest(BaseEstimator):
    """A copy of `estimator` for each label. Unlike scikit-learn's, it is saved without pickle."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: np.ndarray) -> Self:
        self.labels_ = [
            clone(self.estimator).fit(X, column.astype(str)) if np.ptp(column) else bool(column[0])
            for column in y.T
        ]
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        def log_odds(label: Any) -> np.ndarray:
            if isinstance(label, bool):
                return np.full(X.shape[0], _CERTAIN if label else -_CERTAIN)
            return np.diff(_BINARY.scores(label, X))[:, 0]

        return np.column_stack([log_odds(label) for label in self.labels_])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        return tags

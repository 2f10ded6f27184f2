"""The kernel SVM as format 1 ranked its classes."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone


class ByVotes(BaseEstimator):
    """Shows only the SVM's votes, where a new model would rank by margins."""

    def __init__(self, svm: Any) -> None:
        self.svm = svm

    def fit(self, X: Any, y: np.ndarray) -> Self:
        self.svm = clone(self.svm).fit(X, y)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self.svm.predict(X)

    def decision_function(self, X: Any) -> np.ndarray:
        return self.svm.decision_function(X)

    @property
    def predicts_top_score(self) -> bool:
        return bool(self.svm.break_ties)

"""Multinomial Naive Bayes for features that need not be counts."""

import numpy as np
from scipy import sparse
from sklearn.naive_bayes import MultinomialNB

from sommelier.features.blocks import Matrix
from sommelier.support.constraints import POSITIVE, Constraints


class NaiveBayes(MultinomialNB):
    """On whole numbers, scikit-learn's `MultinomialNB`.

    Shares and TF-IDF weights sum to so little that the prior and the smoothing would outweigh them,
    so they are scaled until the average training text holds `words` of evidence.
    """

    predicts_top_score = True
    _parameter_constraints: Constraints = MultinomialNB._parameter_constraints | {
        "words": [*POSITIVE, None]
    }

    def __init__(
        self, *, alpha: float = 0.1, fit_prior: bool = True, words: float | None = 50
    ) -> None:
        super().__init__(alpha=alpha, fit_prior=fit_prior)
        self.words = words

    def _count(self, X: Matrix, Y: np.ndarray) -> None:
        if not self.class_count_.any():
            values = X.data if sparse.issparse(X) else X
            self.scale_ = 1.0
            if self.words is not None and not np.array_equal(values, np.rint(values)):
                self.scale_ = float(self.words * len(Y) / values.sum(dtype=np.float64))
        super()._count(self._scaled(X), Y)

    def _joint_log_likelihood(self, X: Matrix) -> np.ndarray:
        return super()._joint_log_likelihood(self._scaled(X))

    def _scaled(self, X: Matrix) -> Matrix:
        return X if self.scale_ == 1 else X * self.scale_

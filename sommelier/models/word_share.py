"""A published variant of Naive Bayes, which multiplies P(class | word) for P(word | class)."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse, special
from sklearn.utils import Tags
from sklearn.utils.validation import check_non_negative

from sommelier.models.base import Classifier


class WordShareNB(Classifier):
    """The prior times, for each distinct word of a text, the class's share of its occurrences.

    A word never seen with a class counts 1 / (classes + vocabulary + 1).
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = self._examples(X, y)
        check_non_negative(rows, type(self).__name__)
        members = sparse.csr_matrix((np.ones(len(labels)), (labels, np.arange(len(labels)))))
        counts = (members @ rows).toarray()
        totals = counts.sum(axis=0)
        unseen = 1 / (len(self.classes_) + np.count_nonzero(totals) + 1)
        shares = np.divide(counts, totals, out=np.full_like(counts, unseen), where=counts > 0)
        self.feature_log_prob_ = np.log(shares, order="F")
        self.class_log_prior_ = np.log(np.bincount(labels) / len(labels))
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        return special.softmax(self._scores(self._rows(X)), axis=1)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        tags.classifier_tags.poor_score = True
        return tags

    def _scores(self, rows: sparse.csr_matrix) -> np.ndarray:
        return (rows > 0) @ self.feature_log_prob_.T + self.class_log_prior_

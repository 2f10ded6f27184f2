"""A published variant of Naive Bayes, which multiplies P(class | word) for P(word | class)."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from sommelier.models.naive_bayes import CountingClassifier


class WordShareNB(CountingClassifier):
    """The prior times, for each distinct word of a text, the class's share of its occurrences.

    A word never seen with a class counts 1 / (classes + vocabulary + 1). That is the same for
    every class, so `feature_log_prob_` is taken relative to it, which makes it sparse.
    """

    _damps = False

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = self._examples(X, y)
        shares = self._counts(rows, labels)
        totals = np.bincount(shares.indices, shares.data)
        unseen = 1 / (len(self.classes_) + np.count_nonzero(totals) + 1)
        shares.data = np.log(shares.data / totals[shares.indices] / unseen)
        self.feature_log_prob_ = shares
        self.class_log_prior_ = np.log(np.bincount(labels) / len(labels))
        self._table = self._make_table()
        return self

    def _gains_and_floors(self) -> tuple[sparse.csr_array, np.ndarray]:
        return sparse.csr_array(self.feature_log_prob_), np.zeros(len(self.classes_))

    def _outputs(self, rows: sparse.csr_matrix) -> np.ndarray:
        return self._log_likelihoods(rows > 0) + self.class_log_prior_

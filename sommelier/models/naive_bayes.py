"""Multinomial Naive Bayes for features that need not be counts."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse, special
from sklearn.utils import Tags
from sklearn.utils.validation import check_non_negative

from sommelier.features.blocks import Matrix
from sommelier.models.base import Classifier
from sommelier.support.constraints import NOT_NEGATIVE, POSITIVE, SWITCH, setting, with_settings

_DENSE_CELLS = 4_000_000
_LEAST_ALPHA = 1e-100


class CountingClassifier(Classifier):
    """Keeps only the features seen with each class, so that many classes take little memory.

    A feature's log probability is its class's floor, plus a gain if it was seen with the class.
    """

    _table: tuple[Matrix, np.ndarray] | None = None

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        return special.softmax(self.class_scores(X), axis=1)

    def telling_weights(self) -> Iterator[np.ndarray]:
        """For each class, the features' log probabilities less their mean in the other classes."""
        gains, floors = self._gains_and_floors()
        total = gains.sum(axis=0) + floors.sum()
        for index, floor in enumerate(floors):
            own = gains[[index]].toarray()[0] + floor
            yield own - (total - own) / (len(floors) - 1)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = tags.classifier_tags.poor_score = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_table": None}

    @abstractmethod
    def _gains_and_floors(self) -> tuple[sparse.csr_array, np.ndarray]:
        """The gains, classes × features, and each class's floor."""

    def _make_table(self) -> tuple[Matrix, np.ndarray]:
        """The gains and floors for scoring: the gains transposed, and dense if they are few."""
        gains, floors = self._gains_and_floors()
        small = np.prod(gains.shape) <= _DENSE_CELLS
        return gains.T.toarray(order="C") if small else gains.T.tocsr(), floors

    def _counts(self, rows: sparse.csr_matrix, labels: np.ndarray) -> sparse.csr_matrix:
        """Each feature's total in each class."""
        check_non_negative(rows, type(self).__name__)
        members = sparse.csr_matrix((np.ones(len(labels)), (labels, np.arange(len(labels)))))
        return members @ rows

    def _log_likelihoods(self, rows: sparse.csr_matrix) -> np.ndarray:
        gains, floors = self._table = self._table or self._make_table()
        sums = rows @ gains
        sums = sums.toarray() if sparse.issparse(sums) else sums
        sums += (rows @ np.ones(rows.shape[1]))[:, None] * floors
        return sums


@with_settings
class NaiveBayes(CountingClassifier):
    """On whole numbers, scikit-learn's `MultinomialNB`.

    Args:
        alpha: Added to every count.
        fit_prior: False takes every class as equally likely.
        words: Shares and TF-IDF weights sum to so little that the prior and the smoothing would
            outweigh them, so they are scaled until the average training text holds this many
            words of evidence. None leaves them.
    """

    alpha: float = setting(0.1, NOT_NEGATIVE)
    fit_prior: bool = setting(True, SWITCH)
    words: float | None = setting(50, [*POSITIVE, None])

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = self._examples(X, y)
        counts = self._counts(rows, labels)
        self.scale_ = 1.0
        given = sparse.csr_matrix(X, dtype=np.float32).data  # as they were before damping
        if self.words is not None and np.any(given % 1):
            self.scale_ = float(self.words * len(labels) / counts.sum())
        self.feature_count_ = (counts * self.scale_).astype(np.float32)
        sizes = np.bincount(labels) if self.fit_prior else np.ones(len(self.classes_))
        self.class_log_prior_ = np.log(sizes / sizes.sum())
        self._table = self._make_table()
        return self

    def _gains_and_floors(self) -> tuple[sparse.csr_array, np.ndarray]:
        counts = sparse.csr_array(self.feature_count_, dtype=float)
        alpha = max(self.alpha, _LEAST_ALPHA)
        totals = counts.sum(axis=1) + alpha * counts.shape[1]
        return (counts / alpha).log1p(), np.log(alpha / totals)

    def _outputs(self, rows: sparse.csr_matrix) -> np.ndarray:
        scores = self._log_likelihoods(rows)
        scores *= self.scale_
        scores += self.class_log_prior_
        return scores

"""Logistic regression on features scaled by Naive Bayes' log-count ratios (Wang and Manning)."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import Tags
from sklearn.utils.validation import check_non_negative

from sommelier.models.base import Classifier, MultiLabel, SparseModel
from sommelier.models.linear import Logistic
from sommelier.support.constraints import POSITIVE, SEED, setting, with_settings
from sommelier.support.parallel import thread_map


class _Undamped(Logistic):
    """Logistic regression that does not shrink long rows, so its weights fit them as they are."""

    _damps = False


@with_settings
class RatioModel(SparseModel):
    """One regression for each class against the rest.

    Args:
        C: Larger fits the training rows more closely.
        alpha: Added to each feature's sum, in units of the mean value that is not 0.
        random_state: Seeds the order in which rows are visited.
    """

    _damps = False
    C: float = setting(20.0, POSITIVE)
    alpha: float = setting(1.0, POSITIVE)
    random_state: int | None = setting(None, SEED)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags

    def _train(self, rows: sparse.csr_matrix, marks: np.ndarray) -> Self:
        check_non_negative(rows, type(self).__name__)
        totals = np.bincount(rows.indices, rows.data, rows.shape[1])
        smoothing = self.alpha * (totals.sum() / max(rows.nnz, 1) or 1)

        def one(marked: np.ndarray) -> np.ndarray:
            if marked.all() or not marked.any():
                return np.r_[np.zeros_like(totals), 10 if marked.all() else -10]
            own = rows.T @ marked.astype(np.float32) + smoothing
            rest = np.maximum(totals - own + smoothing, 0) + smoothing
            ratios = np.log(own / own.sum() / (rest / rest.sum())).astype(np.float32)
            values = rows.data * ratios[rows.indices]
            scaled = sparse.csr_matrix((values, rows.indices, rows.indptr), rows.shape)
            model = _Undamped(
                C=self.C, class_weight="sqrt", tol=0.02, random_state=self.random_state
            )
            model.fit(scaled, marked)
            return np.r_[model.coef_[0] * ratios, model.intercept_]

        weights = np.column_stack(thread_map(one, marks.T)).astype(np.float32)
        self.coef_, self.intercept_ = weights[:-1].T, weights[-1]
        return self

    def _outputs(self, rows: sparse.csr_matrix) -> np.ndarray:
        return rows @ self.coef_.T + self.intercept_


class MultiLabelRatioLogistic(MultiLabel, RatioModel):
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        return self._train(*self._examples(X, y))


class RatioLogistic(Classifier, RatioModel):
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = self._examples(X, y)
        return self._train(rows, labels[:, None] == np.arange(len(self.classes_)))

    def as_multilabel(self) -> MultiLabelRatioLogistic:
        return self._converted(MultiLabelRatioLogistic)

"""Scaling that makes a model's settings mean the same for any features and any target."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from sommelier.features.blocks import Matrix, column_sums, spread, squared_norms
from sommelier.features.counts import occurrences

_LONG = 3
_HEADROOM = 1.2
_LEAST_KEPT = 2 / 3
_MOST_REPEATS = 3


@dataclass(frozen=True)
class Centred:
    """Rows less `origin`: the mean in columns that most rows fill, and 0 in the sparse ones."""

    rows: sparse.csr_matrix
    origin: np.ndarray
    unit: float
    """The rows' typical distance from their mean, or 1 if they are all the same."""

    @classmethod
    def of(cls, rows: sparse.csr_matrix) -> "Centred":
        count, width = rows.shape
        origin = np.zeros(width, np.float32)
        if (filled := occurrences(rows.indices, width) > count / 2).any():
            origin[filled] = column_sums(rows)[filled] / count
            ones = sparse.csr_matrix(np.ones((count, 1), np.float32))
            rows = rows - ones @ sparse.csr_matrix(origin)
        return cls(rows, origin, spread(rows) ** 0.5 or 1.0)


@dataclass(frozen=True)
class Damping:
    """Keeps long texts from drowning the others. Rows without such texts pass unchanged."""

    max_norm: float
    """Longer rows are shrunk to this."""
    idf: np.ndarray | None = None
    """If given, counts become sublinear TF-IDF of unit length."""

    @classmethod
    def of(cls, X: Matrix, reweight: bool = False) -> "Damping":
        """Shrinks the rows over three times the median length, if they hold much of the total.

        Otherwise it shrinks only new rows that are well beyond the longest of these.
        With `reweight`, counts whose mean square is over 3 become TF-IDF. Reviews have about 1.5.
        """
        squares = squared_norms(X)
        if not squares.any():
            return cls(np.inf)
        repeats = sparse.issparse(X) and squares.sum() > _MOST_REPEATS * X.nnz
        if reweight and repeats and X.data.min() >= 0 and not np.any(X.data % 1):
            holders = np.bincount(X.indices, minlength=X.shape[1])
            return cls(np.inf, 1 + np.log((1 + X.shape[0]) / (1 + holders), dtype=np.float32))
        long = _LONG**2 * np.median(squares[squares > 0])
        if np.minimum(squares, long).sum() >= _LEAST_KEPT * squares.sum():
            long = _HEADROOM**2 * squares.max()
        return cls(float(np.sqrt(long)))

    def apply(self, X: Matrix) -> Matrix:
        if self.idf is not None:
            X = sparse.csr_matrix(X, copy=True)
            X.data = np.minimum(X.data, 1 + np.log(np.maximum(X.data, 1))) * self.idf[X.indices]
            return normalize(X, copy=False)
        if sparse.issparse(X) and X.shape[0] == 1 and X.data @ X.data < self.max_norm**2:
            return X  # one row is scored in less time than `squared_norms` takes
        excess = np.sqrt(squared_norms(X)) / self.max_norm
        if excess.max(initial=0) <= 1:
            return X
        return sparse.diags((1 / np.maximum(excess, 1)).astype(X.dtype)) @ X


@dataclass(frozen=True)
class Scale:
    """Brings numbers to unit variance; through their logarithm if, like prices, they trail off."""

    logarithmic: bool
    mean: float
    deviation: float
    limits: tuple[float, float]

    @classmethod
    def of(cls, values: np.ndarray) -> "Scale":
        from scipy import stats

        skewed = values.min() > 0 and np.ptp(values) > 0 and stats.skew(values) > 1
        logarithmic = bool(skewed and abs(stats.skew(np.log(values))) < stats.skew(values) / 2)
        learnt = np.log(values) if logarithmic else values
        return cls(logarithmic, learnt.mean(), learnt.std() or 1.0, (learnt.min(), learnt.max()))

    @classmethod
    def robust(cls, values: np.ndarray) -> "Scale":
        """A scale whose mean and deviation ignore the outer hundredth on either side."""
        scale = replace(cls.of(values), mean=0.0, deviation=1.0)
        learnt = scale.apply(values)
        lowest = np.quantile(learnt, 0.01, method="higher")
        inner = learnt.clip(lowest, np.quantile(learnt, 0.99, method="lower"))
        return replace(scale, mean=inner.mean(), deviation=inner.std() or learnt.std() or 1.0)

    def apply(self, values: np.ndarray) -> np.ndarray:
        return ((np.log(values) if self.logarithmic else values) - self.mean) / self.deviation

    def undo(self, standard: np.ndarray) -> np.ndarray:
        learnt = np.clip(standard * self.deviation + self.mean, *self.limits)
        return np.exp(learnt) if self.logarithmic else learnt

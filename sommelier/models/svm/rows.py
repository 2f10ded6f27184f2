"""Feature rows, arranged for quick dot products.

Columns that most rows fill are dense, and go through BLAS. The others stay sparse, commonest
first, and are held as bytes if they are small whole numbers such as word counts.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from sommelier.features.blocks import Matrix, squared_norms
from sommelier.models.sparse_rows import SparseRows

# The shares of rows past which a column is cheaper in BLAS, or in a `ColumnBlock`'s table.
_DENSE_SHARE = 0.5
_COMMON_SHARE_OF_COUNTS = 0.01
_COMMON_SHARE_OF_REALS = 0.05
# float32 misses a squared distance by about 1e-7 of the squared norms, and gamma scales that up.
_FLOAT32_REACH = 16.0
_FLOAT32_WHOLE = 2**22


class SplitRows(NamedTuple):
    """A matrix as a `Layout` splits it. `half_norms` are half the rows' squared lengths."""

    dense: np.ndarray
    sparse: SparseRows
    sparse_norms: np.ndarray
    half_norms: np.ndarray

    def with_values_like(self, other: "SplitRows") -> "SplitRows":
        """The same rows, in a number type that also holds the other's sparse values."""
        dtype = np.result_type(self.sparse.values, other.sparse.values)
        values = self.sparse.values.astype(dtype, copy=False)
        return self._replace(sparse=self.sparse._replace(values=values))


@dataclass(frozen=True)
class Layout:
    """Which columns are dense (`filled`), and the order of the sparse ones (`others`).

    The first `common` sparse columns go in a `ColumnBlock`'s table. The dense ones are moved by
    `centre`, which changes no decision and keeps distances from drowning in the norms.
    """

    filled: np.ndarray
    others: np.ndarray
    centre: np.ndarray
    common: int
    precision: str

    @classmethod
    def plan(cls, X: Matrix, gamma: float) -> "Layout":
        shares = np.ravel((X != 0).sum(axis=0)) / X.shape[0]
        order = np.argsort(-shares, kind="stable").astype(np.int32)
        if sparse.issparse(X) and _are_counts(X):
            common = int(np.sum(shares > _COMMON_SHARE_OF_COUNTS))
            return cls(order[:0], order, np.zeros(0, np.float32), common, "float32")
        filled, others = np.split(order, [np.sum(shares > _DENSE_SHARE)])
        block, rest = _split(X, filled, others)
        centre = block.mean(axis=0, dtype=np.float64)
        reach = gamma * (squared_norms(rest) + squared_norms(block - centre)).max()
        is_close = X.dtype == np.float32 and reach <= _FLOAT32_REACH
        precision = "float32" if is_close else "float64"
        least = _COMMON_SHARE_OF_COUNTS if _are_counts(rest) else _COMMON_SHARE_OF_REALS
        common = int(np.sum(shares[others] > least))
        return cls(filled, others, centre.astype(precision), common, precision)

    def arrange(self, X: Matrix) -> SplitRows:
        block, rest = _split(X, self.filled, self.others)
        block = np.ascontiguousarray(block - self.centre, dtype=self.precision)
        rest_norms = squared_norms(rest)
        half_norms = ((rest_norms + squared_norms(block)) / 2).astype(self.precision)
        rest.data = rest.data.astype(np.uint8 if _are_counts(rest) else self.precision)
        return SplitRows(block, SparseRows.of(rest), np.sqrt(rest_norms), half_norms)


def _split(
    X: Matrix, filled: np.ndarray, others: np.ndarray
) -> tuple[np.ndarray, sparse.csr_array]:
    rest = sparse.csr_array(X[:, others])
    rest.sort_indices()
    return X[:, filled] if isinstance(X, np.ndarray) else X[:, filled].toarray(), rest


def _are_counts(matrix: sparse.csr_array) -> bool:
    """Whether the values are bytes, and all their dot products exact in float32."""
    in_bytes = np.array_equal(matrix.data, np.rint(matrix.data).clip(0, 255))
    return in_bytes and bool(squared_norms(matrix).max() <= _FLOAT32_WHOLE)

"""Feature matrices, rearranged so that dot products between rows are cheap.

Columns that are mostly filled form a dense block for BLAS. The others stay sparse, commonest
first. Small whole numbers such as word counts are held in 16 bits, where their products are exact.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

Matrix = np.ndarray | sparse.csr_array | sparse.csr_matrix

_DENSE_SHARE = 0.5
_COMMON_SHARE_OF_COUNTS = 0.025
_COMMON_SHARE_OF_REALS = 0.06
# float32 misses a squared distance by about 1e-7 of the squared norms, and gamma scales that up.
_FLOAT32_REACH = 16.0


class SparseRows(NamedTuple):
    """CSR arrays. Indices are unsigned, which spares numba its check for negative ones."""

    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, matrix: sparse.csr_array) -> "SparseRows":
        return cls(matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32), matrix.data)


@dataclass(frozen=True)
class Rows:
    dense: np.ndarray
    sparse: SparseRows
    half_norms: np.ndarray

    def __len__(self) -> int:
        return len(self.half_norms)

    def comparable_with(self, other: "Rows") -> "Rows":
        """The same rows, in a number type that also holds the other's sparse values."""
        dtype = np.result_type(self.sparse.values, other.sparse.values)
        values = self.sparse.values.astype(dtype, copy=False)
        return replace(self, sparse=self.sparse._replace(values=values))


@dataclass(frozen=True)
class Layout:
    """Where each column goes. The first `common` sparse ones are worth a full table row each."""

    dense_columns: np.ndarray
    sparse_columns: np.ndarray
    common: int
    centre: np.ndarray
    precision: type

    @classmethod
    def plan(cls, X: Matrix, gamma: float) -> "Layout":
        if isinstance(X, np.ndarray):
            shares = np.count_nonzero(X, axis=0) / X.shape[0]
        else:
            shares = np.bincount(X.indices, minlength=X.shape[1]) / X.shape[0]
        only_counts = not isinstance(X, np.ndarray) and _are_counts(X)
        order = np.argsort(-shares, kind="stable").astype(np.int32)
        filled = 0 if only_counts else np.count_nonzero(shares > _DENSE_SHARE)
        dense, rest = _split(X, order[:filled], order[filled:])

        # Moving the origin changes no decision, and keeps distances from drowning in the norms.
        centre = dense.mean(axis=0, dtype=np.float64)
        reach = gamma * (_squared_norms(rest) + np.square(dense - centre).sum(axis=1)).max()
        single = only_counts or (X.dtype == np.float32 and reach <= _FLOAT32_REACH)
        precision = np.float32 if single else np.float64
        least = _COMMON_SHARE_OF_COUNTS if _are_counts(rest) else _COMMON_SHARE_OF_REALS
        common = int(np.count_nonzero(shares[order[filled:]] > least))
        return cls(order[:filled], order[filled:], common, centre.astype(precision), precision)

    def arrange(self, X: Matrix) -> Rows:
        dense, rest = _split(X, self.dense_columns, self.sparse_columns)
        dense = np.ascontiguousarray(dense - self.centre, dtype=self.precision)
        norms = _squared_norms(rest) + np.einsum("ij,ij->i", dense, dense, dtype=np.float64)
        rest.data = rest.data.astype(np.int16 if _are_counts(rest) else self.precision)
        return Rows(dense, SparseRows.of(rest), (norms / 2).astype(self.precision))


def _split(X: Matrix, filled: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, Matrix]:
    rest = sparse.csr_array(X[:, others])
    rest.sort_indices()
    return X[:, filled] if isinstance(X, np.ndarray) else X[:, filled].toarray(), rest


def _squared_norms(matrix: sparse.csr_array) -> np.ndarray:
    squares = np.square(matrix.data, dtype=np.float64)
    return sparse.csr_array((squares, matrix.indices, matrix.indptr), matrix.shape).sum(axis=1)


def _are_counts(matrix: sparse.csr_array) -> bool:
    """Whether every dot product is a 16-bit integer. None exceeds the largest squared norm."""
    whole = np.array_equal(matrix.data, np.rint(matrix.data))
    return whole and bool(_squared_norms(matrix).max() <= np.iinfo(np.int16).max)

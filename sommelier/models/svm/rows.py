"""Feature matrices, rearranged so that dot products between rows are cheap.

Columns that are mostly filled form a dense block for BLAS. The others stay sparse, commonest
first, and are held as bytes if they are small whole numbers such as word counts.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from sommelier.features.blocks import Matrix
from sommelier.models.sparse_rows import SparseRows

# The shares of rows past which a column is cheaper in BLAS, or in a `ColumnBlock`'s table.
_DENSE_SHARE = 0.5
_COMMON_SHARE_OF_COUNTS = 0.01
_COMMON_SHARE_OF_REALS = 0.05
_SHARE_OFF_LEVEL = 0.3
_FEWEST_FILLED = 16
# float32 misses a squared distance by about 1e-7 of the squared norms, and gamma scales that up.
_FLOAT32_REACH = 16.0
_FLOAT32_WHOLE = 2**22


@dataclass(frozen=True)
class ArrangedRows:
    """A matrix as a `Layout` splits it. `half_norms` are half the rows' squared lengths."""

    dense: np.ndarray
    sparse: SparseRows
    sparse_norms: np.ndarray
    half_norms: np.ndarray

    def __len__(self) -> int:
        return len(self.half_norms)

    @property
    def block_rows(self) -> int:
        """How many rows a `ColumnBlock` takes, so that its table's busy part fits the L2 cache."""
        return 2048 if self.sparse.values.dtype == np.uint8 else 1024

    def take(self, which: np.ndarray) -> "ArrangedRows":
        starts, columns, values = self.sparse
        shape = len(self), int(columns.max(initial=0)) + 1
        rest = SparseRows.of(sparse.csr_array((values, columns, starts), shape)[which])
        return ArrangedRows(
            self.dense[which], rest, self.sparse_norms[which], self.half_norms[which]
        )

    def comparable_with(self, other: "ArrangedRows") -> "ArrangedRows":
        """The same rows, in a number type that also holds the other's sparse values."""
        dtype = np.result_type(self.sparse.values, other.sparse.values)
        values = self.sparse.values.astype(dtype, copy=False)
        return replace(self, sparse=self.sparse._replace(values=values))


@dataclass(frozen=True)
class Layout:
    """Where each column goes. The first `common` sparse ones go in a `ColumnBlock`'s table.

    Filled columns are moved by `centre`, which changes no decision and keeps distances from
    drowning in the norms. But where a row's filled columns mostly repeat one value, as the shares
    of its absent topics do, they are `levelled`: split into that value and a sparse remainder.
    """

    filled: np.ndarray
    others: np.ndarray
    levelled: bool
    centre: np.ndarray
    common: int
    precision: str

    @classmethod
    def plan(cls, X: Matrix, gamma: float) -> "Layout":
        if isinstance(X, np.ndarray):
            shares = np.count_nonzero(X, axis=0) / X.shape[0]
        else:
            shares = np.bincount(X.indices, minlength=X.shape[1]) / X.shape[0]
        order = np.argsort(-shares, kind="stable").astype(np.int32)
        if not isinstance(X, np.ndarray) and _are_counts(X):
            common = int(np.sum(shares > _COMMON_SHARE_OF_COUNTS))
            return cls(order[:0], order, False, np.zeros(0, np.float32), common, "float32")
        count, limit = int(np.sum(shares > _DENSE_SHARE)), _FLOAT32_REACH / max(gamma, 1e-300)
        # A few filled columns, such as the commonest words' TF-IDF, do not repay a call to BLAS.
        few = 0 < count < _FEWEST_FILLED and not isinstance(X, np.ndarray)
        if few and _squared_norms(X).max() <= limit and not _are_counts(X[:, order[count:]]):
            count = 0
        filled, others = order[:count], order[count:]
        block, rest = _split(X, filled, others)
        rest_norms = _squared_norms(rest)

        sample = block[:: len(block) // 1000 + 1]
        levelled = bool(
            count >= _FEWEST_FILLED
            and np.mean(sample != _levels(sample)) < _SHARE_OFF_LEVEL
            and (rest_norms + _squared_norms(block)).max() <= limit
        )
        centre = np.zeros(len(filled)) if levelled else block.mean(axis=0, dtype=np.float64)
        close = (
            X.dtype == np.float32 and (rest_norms + _squared_norms(block - centre)).max() <= limit
        )
        precision = "float32" if close else "float64"
        counts = not levelled and _are_counts(rest)
        least = _COMMON_SHARE_OF_COUNTS if counts else _COMMON_SHARE_OF_REALS
        common = int(np.sum(shares[others] > least)) + levelled * (1 + len(filled))
        return cls(filled, others, levelled, centre.astype(precision), common, precision)

    def arrange(self, X: Matrix) -> ArrangedRows:
        block, rest = _split(X, self.filled, self.others)
        block = np.ascontiguousarray(block - self.centre, dtype=self.precision)
        rest_norms = _squared_norms(rest)
        half_norms = ((rest_norms + _squared_norms(block)) / 2).astype(self.precision)
        if self.levelled:
            levels = _levels(block)
            levelled = sparse.csr_array(np.hstack([levels, block - levels]))
            rest, block = sparse.hstack([levelled, rest], format="csr"), block[:, :0].copy()
            rest_norms = _squared_norms(rest)
        counts = not self.levelled and _are_counts(rest)
        rest.data = rest.data.astype(np.uint8 if counts else self.precision)
        return ArrangedRows(block, SparseRows.of(rest), np.sqrt(rest_norms), half_norms)

    def complete(self, table: np.ndarray) -> None:
        """Undo levelling in a table, so that a levelled row times it gives true dot products."""
        if self.levelled:
            values = table[1 : 1 + len(self.filled)]
            values += table[0]
            table[0] = values.sum(axis=0, dtype=np.float64)


def _split(
    X: Matrix, filled: np.ndarray, others: np.ndarray
) -> tuple[np.ndarray, sparse.csr_array]:
    rest = sparse.csr_array(X[:, others])
    rest.sort_indices()
    return X[:, filled] if isinstance(X, np.ndarray) else X[:, filled].toarray(), rest


def _levels(block: np.ndarray) -> np.ndarray:
    """Each row's middle value, which is its commonest if it has a majority."""
    middle = block.shape[1] // 2
    return np.partition(block, middle, axis=1)[:, [middle]]


def _squared_norms(matrix: Matrix) -> np.ndarray:
    if isinstance(matrix, np.ndarray):
        return np.einsum("ij,ij->i", matrix, matrix, dtype=np.float64)
    squares = np.square(matrix.data, dtype=np.float64)
    return sparse.csr_array((squares, matrix.indices, matrix.indptr), matrix.shape).sum(axis=1)


def _are_counts(matrix: sparse.csr_array) -> bool:
    """Whether the values are bytes, and all their dot products exact in float32."""
    in_bytes = np.array_equal(matrix.data, np.rint(matrix.data).clip(0, 255))
    return in_bytes and bool(_squared_norms(matrix).max() <= _FLOAT32_WHOLE)

"""The kernel function, and blocks of its matrix."""

import math
from dataclasses import dataclass

import numpy as np

from sommelier.models.sparse_rows import SparseRows
from sommelier.models.svm import kernel_loops
from sommelier.models.svm.rows import Layout, SplitRows
from sommelier.support.compiled import aligned

LANES = 64
"""Blocks are padded to a multiple of this, so that no vector loop ends in a scalar one."""
BLAS_ROWS = 256
_CACHED_ROWS = 16
_BYTE = 255


@dataclass(frozen=True)
class Kernel:
    layout: Layout
    linear: bool
    gamma: float


class KernelColumns:
    """K: the kernel between any rows and the given members of `rows`, with a column for each."""

    def __init__(self, kernel: Kernel, rows: SplitRows, members: np.ndarray) -> None:
        self.size, self.width = len(members), len(members) + -len(members) % LANES
        members = np.resize(members, self.width)
        table = aligned(kernel.layout.common, self.width, rows.sparse.values.dtype)
        by_feature = kernel_loops.transposed(rows.sparse, members, len(kernel.layout.others), table)
        in_bytes = table.dtype == np.uint8
        self._block = kernel_loops.ColumnBlock(
            table,
            table.view(np.uint16) if in_bytes else table,
            # By Cauchy-Schwarz, a dot product is at most the product of the two norms.
            _BYTE / rows.sparse_norms[members].max(initial=1.0) if in_bytes else math.inf,
            by_feature,
            rows.dense[members],
            rows.half_norms[members],
            kernel.linear,
            min(2 * kernel.gamma / math.log(2), 1e38),
        )

    def store(self, rows: SplitRows, which: np.ndarray, out: np.ndarray) -> None:
        """out = K[which], padded on the right to `width`."""
        kernel_loops.store(self._block, rows, which, self._room(), out)

    def times(self, rows: SplitRows, which: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """K[which] @ weights, summed in float64."""
        padded = aligned(1, self.width, weights.dtype)[0]
        padded[: self.size] = weights
        return kernel_loops.times(self._block, rows, which, self._room(), padded)

    def weighted_by(self, rows: SplitRows, weights: SparseRows, outputs: int) -> np.ndarray:
        """weights.T @ K, where `weights` is all the rows × `outputs`."""
        out, which = aligned(outputs, self.size, float), np.arange(len(rows.half_norms))
        kernel_loops.add_product(self._block, rows, which, self._room(), weights, out)
        return out

    def _room(self) -> np.ndarray:
        dense = self._block.dense
        return aligned(BLAS_ROWS if dense.size else _CACHED_ROWS, self.width, dense.dtype)

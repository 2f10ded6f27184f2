"""Blocks of the kernel matrix and their products with weights, computed as needed, never kept."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sommelier.models.svm import panel as loops
from sommelier.models.svm.rows import Layout, Rows, SparseRows

PANEL_ROWS = 1024
_BLAS_ROWS = 512
_CACHE_LINE = 64


@dataclass(frozen=True)
class Kernel:
    layout: Layout
    linear: bool
    gamma: float


class KernelColumns:
    """The kernel between any rows and the given members of `rows`."""

    def __init__(self, kernel: Kernel, rows: Rows, members: np.ndarray) -> None:
        self.size = len(members)
        self.width = -(-self.size // loops.LANES) * loops.LANES
        starts, _, values = rows.sparse
        entries = int((starts[members + 1] - starts[members]).sum())
        arrays = (
            _aligned_zeros(kernel.layout.common, self.width, values.dtype),
            np.zeros(len(kernel.layout.sparse_columns), np.uint32),
            np.zeros(entries + 2, np.uint32),
            np.empty(entries, np.uint16),
            np.empty(entries, values.dtype),
        )
        loops.transpose(rows.sparse, members, *arrays)
        scale = min(2 * kernel.gamma / math.log(2), 1e38)
        half_norms = self._padded(rows.half_norms[members])
        self._panel = loops.Panel(*arrays, half_norms, kernel.linear, scale)
        self._dense = self._padded(rows.dense[members]).T

    def values(self, rows: Rows, which: np.ndarray) -> np.ndarray:
        """One line for each of `which`, padded on the right."""
        out = np.empty((len(which), self.width), np.float32)
        for part, passing in self._passing(rows, which):
            loops.store(self._panel, passing, out[part])
        return out

    def times(self, rows: Rows, which: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """For each of `which`, the weighted sum over the members."""
        out, weights = np.zeros(len(which)), self._padded(weights)
        for part, passing in self._passing(rows, which):
            loops.add_sums_over_panel(self._panel, passing, weights, out[part])
        return out

    def weighted_by(self, rows: Rows, weights: SparseRows, outputs: int) -> np.ndarray:
        """For each member, a sum over all `rows` for each column of `weights`."""
        out = _aligned_zeros(outputs, self.width, np.dtype(np.float64))
        for _, passing in self._passing(rows, np.arange(len(rows))):
            loops.add_sums_over_rows(self._panel, passing, weights, out)
        return out[:, : self.size].T

    def _passing(self, rows: Rows, which: np.ndarray) -> Iterator[tuple[slice, loops.Passing]]:
        dots = _aligned_zeros(1, self.width, self._panel.table.dtype)[0]
        line = np.empty(self.width, np.float32)
        has_dense = len(self._dense) > 0
        step = _BLAS_ROWS if has_dense else max(len(which), 1)
        dense_dots = np.zeros((min(step, len(which)) if has_dense else 1, self.width), rows.dense.dtype)
        for start in range(0, len(which), step):
            part = slice(start, start + step)
            if has_dense:
                np.matmul(rows.dense[which[part]], self._dense, out=dense_dots[: len(which[part])])
            yield part, loops.Passing(rows.sparse, rows.half_norms, which[part], dense_dots, dots, line)

    def _padded(self, array: np.ndarray) -> np.ndarray:
        padded = np.zeros((self.width, *array.shape[1:]), array.dtype)
        padded[: self.size] = array
        return padded


def _aligned_zeros(height: int, width: int, dtype: np.dtype) -> np.ndarray:
    """NumPy aligns to 16 bytes, which makes every other vector load straddle two cache lines."""
    spare = np.zeros(height * width + _CACHE_LINE, dtype)
    skip = -spare.ctypes.data % _CACHE_LINE // dtype.itemsize
    return spare[skip : skip + height * width].reshape(height, width)

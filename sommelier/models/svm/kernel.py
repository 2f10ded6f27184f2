"""Blocks of the kernel matrix and their products with weights, computed as needed, never kept."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sommelier.models.sparse_rows import SparseRows
from sommelier.models.svm import kernel_loops as loops
from sommelier.models.svm.rows import ArrangedRows, Layout

# Blocks are padded to a multiple of this, so that no vector loop ends in a scalar one.
LANES = 64
_BLAS_ROWS = 256
_CACHE_LINE = 64
_BYTE = 255
_LARGEST_EXPONENT = 600


@dataclass(frozen=True)
class Kernel:
    layout: Layout
    linear: bool
    gamma: float


class KernelColumns:
    """The kernel between any rows and the given members of `rows`."""

    def __init__(self, kernel: Kernel, rows: ArrangedRows, members: np.ndarray) -> None:
        self.size = len(members)
        self.width = padded_width(self.size)
        starts, _, values = rows.sparse
        entries = int((starts[members + 1] - starts[members]).sum())
        arrays = (
            _aligned_zeros(kernel.layout.common, self.width, values.dtype),
            np.zeros(1 + len(kernel.layout.filled) + len(kernel.layout.others), np.uint32),
            np.zeros(entries + 2, np.uint32),
            np.empty(entries, np.uint16),
            np.empty(entries, values.dtype),
        )
        loops.transpose(rows.sparse, members, *arrays)
        kernel.layout.complete(arrays[0])
        self._rate = np.float64(2 * kernel.gamma)
        scale = min(2 * kernel.gamma / math.log(2), 1e38)
        half_norms = self._padded(rows.half_norms[members])
        # By Cauchy-Schwarz, a dot product is at most the product of the two norms.
        longest = max(rows.sparse_norms[members].max(), 1.0)
        packable = _BYTE / longest if values.dtype == np.uint8 else math.inf
        self._block = loops.ColumnBlock(
            *arrays,
            _packed(arrays[0]),
            packable,
            half_norms,
            float(half_norms.max()),
            kernel.linear,
            scale,
        )
        self._dense = self._padded(rows.dense[members]).T
        only_counts = values.dtype == np.uint8 and not len(self._dense)
        in_range = self._rate * _BYTE <= _LARGEST_EXPONENT
        self._can_look_up = only_counts and in_range and not kernel.linear

    def values(self, rows: ArrangedRows, which: np.ndarray) -> np.ndarray:
        """One line for each of `which`, padded on the right."""
        out = np.empty((len(which), self.width), np.float32)
        for part, batch in self._batches(rows, which):
            loops.store(self._block, batch, out[part])
        return out

    def times(self, rows: ArrangedRows, which: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """For each of `which`, the weighted sum over the members."""
        out, weights = np.empty(len(which)), self._padded(weights)
        quick = self._can_look_up & (rows.sparse_norms[which] <= self._block.packable_norm)
        for chosen, method in (quick, self._times_by_lookup), (~quick, self._times):
            if chosen.any():
                out[chosen] = method(rows, which[chosen], weights)
        return out

    def weighted_by(self, rows: ArrangedRows, weights: SparseRows, outputs: int) -> np.ndarray:
        """Outputs × members: a sum over all `rows` for each column of `weights`."""
        out = _aligned_zeros(outputs, self.size, np.dtype(np.float64))
        for _, batch in self._batches(rows, np.arange(len(rows))):
            loops.add_sums_over_rows(self._block, batch, weights, out)
        return out

    def _times(self, rows: ArrangedRows, which: np.ndarray, weights: np.ndarray) -> np.ndarray:
        out = np.zeros(len(which))
        for part, batch in self._batches(rows, which):
            loops.add_sums_over_block(self._block, batch, weights, out[part])
        return out

    def _times_by_lookup(
        self, rows: ArrangedRows, which: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        """The kernel is a factor for each row, times one for their dot product, which is a byte."""
        lookup = np.exp(self._rate * np.arange(_BYTE + 1))
        scaled = weights * np.exp(-self._rate * self._block.half_norms)
        out = np.zeros(len(which))
        for part, batch in self._batches(rows, which):
            loops.add_sums_by_lookup(self._block, batch, lookup, scaled, out[part])
        return out * np.exp(-self._rate * rows.half_norms[which]) - weights.sum()

    def _batches(
        self, rows: ArrangedRows, which: np.ndarray
    ) -> Iterator[tuple[slice, loops.RowBatch]]:
        has_dense = len(self._dense) > 0
        step = _BLAS_ROWS if has_dense else len(which)
        dense_dots = np.empty((min(step, len(which)) * has_dense, self.width), rows.dense.dtype)
        sums = _aligned_zeros(1, self.width, self._block.table.dtype)[0]
        dots = (
            _aligned_zeros(1, self.width, rows.dense.dtype)[0]
            if has_dense or sums.itemsize == 1
            else sums
        )
        scratch = sums, _packed(sums), dots, _aligned_zeros(1, self.width, np.dtype(np.float32))[0]
        norms = rows.sparse_norms, rows.half_norms
        for start in range(0, len(which), step):
            part = slice(start, start + step)
            if has_dense:
                np.matmul(rows.dense[which[part]], self._dense, out=dense_dots[: len(which[part])])
            yield part, loops.RowBatch(rows.sparse, *norms, which[part], dense_dots, *scratch)

    def _padded(self, array: np.ndarray) -> np.ndarray:
        padded = np.zeros((self.width, *array.shape[1:]), array.dtype)
        padded[: self.size] = array
        return padded


def padded_width(size: int) -> int:
    return -(-size // LANES) * LANES


def chunks(items: np.ndarray, most: int) -> list[np.ndarray]:
    """The fewest runs of at most `most` items, about equally long."""
    length = min(padded_width(math.ceil(len(items) / math.ceil(len(items) / most))), most)
    return [items[start : start + length] for start in range(0, len(items), length)]


def _packed(array: np.ndarray) -> np.ndarray:
    return array.view(np.uint16) if array.dtype == np.uint8 else array


def _aligned_zeros(height: int, width: int, dtype: np.dtype) -> np.ndarray:
    """NumPy aligns to 16 bytes, which makes every other vector load straddle two cache lines."""
    spare = np.zeros(height * width + _CACHE_LINE, dtype)
    skip = -spare.ctypes.data % _CACHE_LINE // dtype.itemsize
    return spare[skip : skip + height * width].reshape(height, width)

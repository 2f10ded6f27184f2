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
    """The kernel between any rows and the given members of `rows`.

    It makes few NumPy calls: each gives up the GIL, and many threads then queue to get it back.
    """

    def __init__(self, kernel: Kernel, rows: ArrangedRows, members: np.ndarray) -> None:
        self.size = len(members)
        self.width = padded_width(self.size)
        layout, values = kernel.layout, rows.sparse.values
        table = _aligned(layout.common, self.width, values.dtype)
        features = 1 + len(layout.filled) + len(layout.others)
        lists: loops.Lists = loops.transpose(rows.sparse, members, features, table)
        layout.complete(table)
        self._rate = 2.0 * kernel.gamma
        scale = min(2 * kernel.gamma / math.log(2), 1e38)
        half_norms = np.empty(self.width, rows.half_norms.dtype)
        largest_half_norm = loops.gather(rows.half_norms, members, half_norms)
        # By Cauchy-Schwarz, a dot product is at most the product of the two norms.
        longest = max(loops.gather(rows.sparse_norms, members, np.empty(self.size)), 1.0)
        packable = _BYTE / longest if values.dtype == np.uint8 else math.inf
        self._block = loops.ColumnBlock(
            table,
            *lists,
            _packed(table),
            packable,
            half_norms,
            largest_half_norm,
            kernel.linear,
            scale,
        )
        self._dense = self._padded(rows.dense[members]).T if rows.dense.size else np.empty(0)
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
        for part, batch in self._batches(rows, which):
            if self._can_look_up:
                loops.sum_by_lookup(self._block, batch, weights, out[part], self._rate)
            else:
                loops.sum_over_block(self._block, batch, weights, out[part])
        return out

    def weighted_by(self, rows: ArrangedRows, weights: SparseRows, outputs: int) -> np.ndarray:
        """Outputs × members: a sum over all `rows` for each column of `weights`."""
        out = _aligned(outputs, self.size, np.dtype(np.float64))
        out.fill(0)
        for _, batch in self._batches(rows, np.arange(len(rows))):
            loops.add_sums_over_rows(self._block, batch, weights, out)
        return out

    def _batches(
        self, rows: ArrangedRows, which: np.ndarray
    ) -> Iterator[tuple[slice, loops.RowBatch]]:
        has_dense = len(self._dense) > 0
        step = _BLAS_ROWS if has_dense else len(which)
        dense_dots = np.empty((min(step, len(which)) * has_dense, self.width), rows.dense.dtype)
        sums = _aligned(1, self.width, self._block.table.dtype)[0]
        dots = (
            _aligned(1, self.width, rows.dense.dtype)[0]
            if has_dense or sums.itemsize == 1
            else sums
        )
        scratch = sums, _packed(sums), dots, _aligned(1, self.width, np.dtype(np.float32))[0]
        norms = rows.sparse_norms, rows.half_norms
        for start in range(0, len(which), step):
            part = slice(start, start + step)
            if has_dense:
                np.matmul(rows.dense[which[part]], self._dense, out=dense_dots[: len(which[part])])
            yield part, loops.RowBatch(rows.sparse, *norms, which[part], dense_dots, *scratch)

    def _padded(self, array: np.ndarray) -> np.ndarray:
        padded = np.empty((self.width, *array.shape[1:]), array.dtype)
        padded[: self.size], padded[self.size :] = array, 0
        return padded


def padded_width(size: int) -> int:
    return -(-size // LANES) * LANES


def chunks(items: np.ndarray, most: int) -> list[np.ndarray]:
    """The fewest runs of at most `most` items, about equally long."""
    length = min(padded_width(math.ceil(len(items) / math.ceil(len(items) / most))), most)
    return [items[start : start + length] for start in range(0, len(items), length)]


def _packed(array: np.ndarray) -> np.ndarray:
    return array.view(np.uint16) if array.dtype == np.uint8 else array


def _aligned(height: int, width: int, dtype: np.dtype) -> np.ndarray:
    """Empty. At NumPy's 16 bytes, every other vector load would straddle two cache lines."""
    spare = np.empty(height * width + _CACHE_LINE, dtype)
    skip = -spare.__array_interface__["data"][0] % _CACHE_LINE // dtype.itemsize
    return spare[skip : skip + height * width].reshape(height, width)

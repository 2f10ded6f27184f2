"""Blocks of the kernel matrix and their products with weights."""

import math
from dataclasses import dataclass

import numpy as np

from sommelier.models.sparse_rows import SparseRows
from sommelier.models.svm import kernel_loops as loops
from sommelier.models.svm.rows import ArrangedRows, Layout

# Blocks are padded to a multiple of this, so that no vector loop ends in a scalar one.
LANES = 32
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

    Each product is one compiled call: many threads would queue for the GIL between NumPy's.
    """

    def __init__(self, kernel: Kernel, rows: ArrangedRows, members: np.ndarray) -> None:
        self.size = len(members)
        self.width = padded_width(self.size)
        layout, values = kernel.layout, rows.sparse.values
        table = aligned(layout.common, self.width, values.dtype)
        features = 1 + len(layout.filled) + len(layout.others)
        lists: loops.Lists = loops.transpose(rows.sparse, members, features, table)
        layout.complete(table)
        scale = min(2 * kernel.gamma / math.log(2), 1e38)
        half_norms = np.empty(self.width, rows.half_norms.dtype)
        largest_half_norm = loops.gather(rows.half_norms, members, half_norms)
        # By Cauchy-Schwarz, a dot product is at most the product of the two norms.
        longest = max(loops.gather(rows.sparse_norms, members, np.empty(self.size)), 1.0)
        packable = _BYTE / longest if values.dtype == np.uint8 else math.inf
        self.block = loops.ColumnBlock(
            table,
            *lists,
            _packed(table),
            packable,
            self._padded(rows.dense[members]),
            half_norms,
            largest_half_norm,
            kernel.linear,
            scale,
        )
        self._rate = 2.0 * kernel.gamma
        only_counts = values.dtype == np.uint8 and not rows.dense.size
        in_range = self._rate * _BYTE <= _LARGEST_EXPONENT
        self._can_look_up = only_counts and in_range and not kernel.linear

    def store(self, rows: ArrangedRows, which: np.ndarray, out: np.ndarray) -> None:
        """Write one line for each of `which`, padded on the right."""
        loops.store(self.block, batch_of(rows, which), out)

    def times(self, rows: ArrangedRows, which: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """For each of `which`, the weighted sum over the members."""
        batch, weights = batch_of(rows, which), self._padded(weights)
        if self._can_look_up:
            return loops.sum_by_lookup(self.block, batch, weights, self._rate)
        return loops.sum_over_block(self.block, batch, weights)

    def times_both_ways(
        self, rows: ArrangedRows, which: np.ndarray, weights: np.ndarray, theirs: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """K @ weights and K.T @ theirs, for several columns of weights, from one K."""
        weights, theirs = self._padded(weights).T.copy(), np.ascontiguousarray(theirs)
        by_row, by_member = loops.sum_both_ways(self.block, batch_of(rows, which), weights, theirs)
        return by_row, by_member.T[: self.size]

    def weighted_by(self, rows: ArrangedRows, weights: SparseRows, outputs: int) -> np.ndarray:
        """Outputs × members: a sum over all `rows` for each column of `weights`."""
        out = aligned(outputs, self.size, np.dtype(np.float64))
        out.fill(0)
        loops.add_sums_over_rows(self.block, batch_of(rows, np.arange(len(rows))), weights, out)
        return out

    def _padded(self, array: np.ndarray) -> np.ndarray:
        padded = np.empty((self.width, *array.shape[1:]), array.dtype)
        padded[: self.size], padded[self.size :] = array, 0
        return padded


def padded_width(size: int) -> int:
    return -(-size // LANES) * LANES


def chunks(items: np.ndarray, most: int) -> list[np.ndarray]:
    """The fewest runs of at most `most` items, about equally long."""
    if not len(items):
        return []
    length = min(padded_width(math.ceil(len(items) / math.ceil(len(items) / most))), most)
    return [items[start : start + length] for start in range(0, len(items), length)]


def batch_of(rows: ArrangedRows, which: np.ndarray) -> loops.RowBatch:
    return loops.RowBatch(rows.sparse, rows.sparse_norms, rows.dense, rows.half_norms, which)


def _packed(array: np.ndarray) -> np.ndarray:
    return array.view(np.uint16) if array.dtype == np.uint8 else array


def aligned(height: int, width: int, dtype: np.dtype) -> np.ndarray:
    """Empty. At NumPy's 16 bytes, every other vector load would straddle two cache lines."""
    spare = np.empty(height * width + _CACHE_LINE, dtype)
    skip = -spare.__array_interface__["data"][0] % _CACHE_LINE // dtype.itemsize
    return spare[skip : skip + height * width].reshape(height, width)

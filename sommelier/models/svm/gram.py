"""The training rows' kernel matrix, computed piece by piece on any threads that are idle."""

import threading
from functools import partial

import numpy as np

from sommelier.models.svm import series, smo
from sommelier.models.svm.kept import KeptLines
from sommelier.models.svm.kernel import (
    Kernel,
    KernelColumns,
    aligned,
    batch_of,
    chunks,
    padded_width,
)
from sommelier.models.svm.kernel_loops import BLAS_ROWS
from sommelier.models.svm.pool import PairPool
from sommelier.models.svm.rows import ArrangedRows
from sommelier.support.parallel import pieces, thread_map

KEPT_ROWS = 8192
"""The most rows among which kernel values are kept: up to 270 MB for each thread."""
# With so many dense columns, copying a value beats computing it again for each pair of classes.
STORED_ROWS, STORED_COLUMNS = 10_500, 200


class Gram:
    """The rows are sorted by class. A block or kept lines last until the thread asks again."""

    def __init__(self, kernel: Kernel, rows: ArrangedRows, pool: PairPool) -> None:
        self.kernel, self.rows, self.pool = kernel, rows, pool
        self._has_series = series.is_exact(kernel, rows)
        self._thread = threading.local()
        stored = len(rows) <= STORED_ROWS and rows.dense.shape[1] >= STORED_COLUMNS
        self._stored = self._whole() if stored else None

    def _whole(self) -> np.ndarray:
        everyone = np.arange(len(self.rows))
        columns = KernelColumns(self.kernel, self.rows, everyone)
        out = np.empty((columns.size, columns.width), np.float32)
        parts = pieces(len(out), BLAS_ROWS)
        thread_map(lambda part: columns.store(self.rows, everyone[part], out[part]), parts)
        return out

    def _space(self, height: int, width: int) -> np.ndarray:
        """The calling thread's one buffer. A fresh page costs as much as the values on it."""
        if not hasattr(self._thread, "buffer"):
            size = padded_width(min(len(self.rows), KEPT_ROWS)) ** 2
            self._thread.buffer = aligned(1, size, np.dtype(np.float32))[0]
        return self._thread.buffer[: height * width].reshape(height, width)

    def block(self, members: np.ndarray) -> np.ndarray:
        """The kernel among `members`, padded on the right."""
        if self._stored is not None:
            return smo.gather(self._stored, members, members)
        columns = KernelColumns(self.kernel, self.rows, members)
        out = self._space(len(members), columns.width)
        self.pool.share(
            lambda part: columns.store(self.rows, members[part], out[part]), len(out), BLAS_ROWS
        )
        return out

    def kept_lines(self, members: np.ndarray) -> KeptLines:
        """The kernel among `members`, of which none is computed yet unless it is stored."""
        columns = KernelColumns(self.kernel, self.rows, members)
        if self._stored is None:
            values, line_of = self._space(len(members), columns.width), np.full(len(members), -1)
        else:
            values, line_of = self.block(members), np.arange(len(members))
        return KeptLines(columns.block, batch_of(self.rows, members), values, line_of)

    def times(self, which: np.ndarray, members: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """K[which, members] @ weights"""
        if self._has_series and len(members) > self.rows.dense.shape[1]:
            return series.times(self.kernel, self.rows, which, members, weights)
        out, size = np.zeros(len(which)), self.rows.block_rows

        def add(columns: KernelColumns, weights: np.ndarray, part: slice) -> None:
            out[part] += columns.times(self.rows, which[part], weights)

        for some, theirs in zip(chunks(members, size), chunks(weights, size), strict=True):
            columns = KernelColumns(self.kernel, self.rows, some)
            self.pool.share(partial(add, columns, theirs), len(which), BLAS_ROWS)
        return out

    def decisions(self, coef: np.ndarray, members_of: list[np.ndarray]) -> np.ndarray:
        """K @ coef for every pair of classes, as rows × rival classes like `coef`.

        Each kernel value is computed once, and serves both its rows in all their pairs.
        """
        out, size = np.zeros_like(coef), self.rows.block_rows

        def add(
            some: np.ndarray, rivals: np.ndarray, which: np.ndarray, theirs: np.ndarray
        ) -> None:
            columns = KernelColumns(self.kernel, self.rows, some)
            weights, their_weights = coef[np.ix_(some, rivals)], coef[np.ix_(which, theirs)]
            their_weights[np.isin(which, some)] = 0  # or these values would count twice

            def product(part: slice) -> tuple[np.ndarray, np.ndarray]:
                return columns.times_both_ways(self.rows, which[part], weights, their_weights[part])

            by_row, by_member = zip(*thread_map(product, pieces(len(which), size)), strict=True)
            out[np.ix_(which, theirs)] += np.concatenate(by_row)
            out[np.ix_(some, rivals)] += np.sum(by_member, axis=0)

        for own, members in enumerate(members_of):
            rivals, pending = np.flatnonzero(coef[members].any(axis=0)), members
            for some in chunks(members[coef[members].any(axis=1)], size):
                add(some, rivals, pending, rivals)
                pending = np.setdiff1d(pending, some, assume_unique=True)
            for rival in rivals:
                pending = members_of[rival]
                if rival < own:  # Its support vectors have already met this class.
                    pending = pending[coef[pending, own] == 0]
                for some in chunks(members[coef[members, rival] != 0], size):
                    add(some, np.array([rival]), pending, np.array([own]))
        return out

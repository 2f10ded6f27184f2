"""The training rows' kernel matrix: kept whole if it is small, else computed piece by piece."""

from collections.abc import Callable

import numpy as np

from sommelier.models.compiled import compiled
from sommelier.models.svm.kernel import Kernel, KernelColumns, chunks, padded_width
from sommelier.models.svm.rows import ArrangedRows
from sommelier.support.parallel import thread_map

# 440 MB. All class pairs then share each value, and none is computed twice.
STORED_ROWS = 10_500

Product = Callable[[np.ndarray], np.ndarray]


class ComputedGram:
    def __init__(self, kernel: Kernel, rows: ArrangedRows) -> None:
        self._kernel, self._rows = kernel, rows
        self.block_rows = rows.block_rows

    def block(self, members: np.ndarray) -> np.ndarray:
        """The kernel among `members`, padded on the right."""
        return KernelColumns(self._kernel, self._rows, members).values(self._rows, members)

    def product(self, members: np.ndarray, weights: np.ndarray) -> Product:
        """The function from any rows to K[rows, members] @ weights."""
        columns = KernelColumns(self._kernel, self._rows, members)
        return lambda which: columns.times(self._rows, which, weights)


class StoredGram:
    def __init__(self, kernel: Kernel, rows: ArrangedRows) -> None:
        everyone = np.arange(len(rows))
        self._values = np.empty((len(rows), len(rows)), np.float32)
        self.block_rows = len(rows)

        def fill(members: np.ndarray) -> None:
            values = KernelColumns(kernel, rows, members).values(rows, everyone)
            self._values[:, members[0] : members[-1] + 1] = values[:, : len(members)]

        thread_map(fill, chunks(everyone, rows.block_rows // 2))

    def block(self, members: np.ndarray) -> np.ndarray:
        out = np.zeros((len(members), padded_width(len(members))), np.float32)
        _gather(self._values, members.astype(np.uint32), out)
        return out

    def product(self, members: np.ndarray, weights: np.ndarray) -> Product:
        def times(which: np.ndarray) -> np.ndarray:
            out = np.zeros(len(which))
            _add_rows(self._values, members, weights, which.astype(np.uint32), out)
            return out

        return times


Gram = ComputedGram | StoredGram


def gram_of(kernel: Kernel, rows: ArrangedRows) -> Gram:
    return StoredGram(kernel, rows) if len(rows) <= STORED_ROWS else ComputedGram(kernel, rows)


@compiled()
def _gather(values: np.ndarray, members: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(members)):
        line = values[members[i]]
        for j in range(len(members)):
            out[i, j] = line[members[j]]


@compiled(fastmath={"contract"})
def _add_rows(
    values: np.ndarray, members: np.ndarray, weights: np.ndarray, which: np.ndarray, out: np.ndarray
) -> None:
    for i in range(len(members)):
        line, weight = values[members[i]], weights[i]
        for j in range(len(which)):
            out[j] += weight * line[which[j]]

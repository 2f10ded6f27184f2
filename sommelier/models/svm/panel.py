"""The compiled loops that give kernel values between passing rows and a panel of fixed ones.

The RBF kernel is returned less one. An SVM's coefficients sum to zero, so the constant drops out,
and float32 keeps all its digits for the part that varies, even where the kernel is nearly flat.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from sommelier.models.svm.rows import SparseRows

# Panels are padded to a multiple of this, so that no vector loop ends in a scalar one.
LANES = 64

# (2**r - 1) / r on [-1/2, 1/2], to better than float32's precision.
_C0, _C1, _C2, _C3, _C4, _C5 = (
    np.polynomial.Chebyshev.interpolate(lambda r: np.expm1(r * np.log(2)) / r, 5, (-0.5, 0.5))
    .convert(kind=np.polynomial.Polynomial)
    .coef.astype(np.float32)
)


class Panel(NamedTuple):
    """Up to about a thousand rows, by column: a table of common ones, lists for the rare."""

    table: np.ndarray
    list_of_column: np.ndarray
    list_starts: np.ndarray
    positions: np.ndarray
    values: np.ndarray
    half_norms: np.ndarray
    linear: bool
    scale: float


@njit(cache=True, nogil=True)
def transpose(
    rows: SparseRows,
    members: np.ndarray,
    table: np.ndarray,
    list_of_column: np.ndarray,
    list_starts: np.ndarray,
    positions: np.ndarray,
    values: np.ndarray,
) -> None:
    """Fill a panel's zeroed arrays. List 0 stays empty, for the columns that no member has."""
    lists = 1
    for position in range(len(members)):
        for entry in range(rows.starts[members[position]], rows.starts[members[position] + 1]):
            column = rows.columns[entry]
            if column < len(table):
                table[column, position] = rows.values[entry]
                continue
            if list_of_column[column] == 0:
                list_of_column[column] = lists
                lists += 1
            list_starts[list_of_column[column]] += 1
    for index in range(lists):
        list_starts[index + 1] += list_starts[index]
    for position in range(len(members)):
        for entry in range(rows.starts[members[position]], rows.starts[members[position] + 1]):
            index = list_of_column[rows.columns[entry]]
            if index:
                list_starts[index] -= 1
                positions[list_starts[index]] = position
                values[list_starts[index]] = rows.values[entry]


# _nrt=False drops reference counting, whose atomic updates would be fought over by the threads.
@njit(cache=True, nogil=True, fastmath={"contract"}, _nrt=False)
def _sparse_dots(panel: Panel, rows: SparseRows, row: int, dots: np.ndarray) -> None:
    table, columns, values = panel.table, rows.columns, rows.values
    entry, end = rows.starts[row], rows.starts[row + 1]
    for j in range(len(dots)):
        dots[j] = 0
    while entry + 3 < end and columns[entry + 3] < len(table):
        a, b, c, d = values[entry], values[entry + 1], values[entry + 2], values[entry + 3]
        p, q, r, s = columns[entry], columns[entry + 1], columns[entry + 2], columns[entry + 3]
        for j in range(len(dots)):
            dots[j] += a * table[p, j] + b * table[q, j] + c * table[r, j] + d * table[s, j]
        entry += 4
    for other in range(entry, end):
        column, value = columns[other], values[other]
        if column < len(table):
            for j in range(len(dots)):
                dots[j] += value * table[column, j]
        else:
            index = panel.list_of_column[column]
            at, stop = np.uint64(panel.list_starts[index]), panel.list_starts[index + 1]
            while at < stop:
                dots[panel.positions[at]] += value * panel.values[at]
                at += np.uint64(1)


@njit(cache=True, nogil=True, fastmath={"contract", "nnan", "nsz"}, _nrt=False)
def _kernel_values(
    panel: Panel, half_norm: float, dots: np.ndarray, dense_dots: np.ndarray, out: np.ndarray
) -> None:
    if panel.linear:
        for j in range(len(dots)):
            out[j] = dots[j] + dense_dots[j]
        return
    half_norms, scale = panel.half_norms, np.float32(panel.scale)
    for j in range(len(dots)):
        power = scale * np.float32(dots[j] + dense_dots[j] - (half_norm + half_norms[j]))
        power = min(max(power, np.float32(-100)), np.float32(0))
        whole = np.rint(power)
        r = power - whole
        fraction = r * (_C0 + r * (_C1 + r * (_C2 + r * (_C3 + r * (_C4 + r * _C5)))))
        two_to_whole = np.int32((np.int32(whole) + 127) << 23).view(np.float32)
        out[j] = two_to_whole * fraction + (two_to_whole - np.float32(1))


@njit(cache=True, nogil=True, fastmath={"contract", "reassoc"}, _nrt=False)
def _dot(values: np.ndarray, weights: np.ndarray) -> float:
    total = 0.0
    for j in range(len(values)):
        total += values[j] * weights[j]
    return total


class Passing(NamedTuple):
    """Rows on their way past a panel. `dense_dots` has a line each, or one of zeros for all."""

    rows: SparseRows
    half_norms: np.ndarray
    which: np.ndarray
    dense_dots: np.ndarray
    dots: np.ndarray
    line: np.ndarray


@njit(cache=True, nogil=True, inline="always")
def _kernel_line(panel: Panel, passing: Passing, index: int, out: np.ndarray) -> None:
    row = passing.which[index]
    dense_dots = passing.dense_dots[min(index, len(passing.dense_dots) - 1)]
    _sparse_dots(panel, passing.rows, row, passing.dots)
    _kernel_values(panel, passing.half_norms[row], passing.dots, dense_dots, out)


@njit(cache=True, nogil=True, _nrt=False)
def store(panel: Panel, passing: Passing, out: np.ndarray) -> None:
    """out = K"""
    for index in range(len(passing.which)):
        _kernel_line(panel, passing, index, out[index])


@njit(cache=True, nogil=True, _nrt=False)
def add_sums_over_panel(
    panel: Panel, passing: Passing, weights: np.ndarray, out: np.ndarray
) -> None:
    """out += K @ weights"""
    for index in range(len(passing.which)):
        _kernel_line(panel, passing, index, passing.line)
        out[index] += _dot(passing.line, weights)


@njit(cache=True, nogil=True, fastmath={"contract"}, _nrt=False)
def add_sums_over_rows(
    panel: Panel, passing: Passing, weights: SparseRows, out: np.ndarray
) -> None:
    """out += weights.T @ K"""
    line = passing.line
    for index in range(len(passing.which)):
        _kernel_line(panel, passing, index, line)
        row = passing.which[index]
        for entry in range(weights.starts[row], weights.starts[row + 1]):
            column, weight = weights.columns[entry], weights.values[entry]
            for j in range(len(line)):
                out[column, j] += weight * line[j]

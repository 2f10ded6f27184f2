"""Compiled loops for the kernel between any rows and a block of fixed rows.

The RBF kernel is returned less one. An SVM's coefficients sum to zero, so the constant drops out,
and float32 keeps all its digits for the part that varies, even where the kernel is nearly flat.
"""

from typing import NamedTuple

import numpy as np

from sommelier.models.sparse_rows import SparseRows
from sommelier.models.svm.rows import SplitRows
from sommelier.support.compiled import compiled

_vectorised = compiled(fastmath={"contract", "nnan", "nsz"}, error_model="numpy")

# (2**r - 1) / r on [-1/2, 1/2], to better than float32's precision. numba's exp is not vectorised.
_C0, _C1, _C2, _C3, _C4, _C5 = (
    np.polynomial.Chebyshev.interpolate(lambda r: np.expm1(r * np.log(2)) / r, 5, (-0.5, 0.5))
    .convert(kind=np.polynomial.Polynomial)
    .coef.astype(np.float32)
)


class ColumnBlock(NamedTuple):
    """The rows, a few thousand at most, that give the kernel matrix some of its columns.

    Their sparse part is stored by feature: common features in `table`, the rest in `by_feature`.
    A table of bytes is also viewed as 16-bit words, so that one multiplication serves two rows.
    No sum can carry into its neighbour while the other row's norm is at most `packable_norm`.
    """

    table: np.ndarray
    packed_table: np.ndarray
    packable_norm: float
    by_feature: SparseRows
    dense: np.ndarray
    half_norms: np.ndarray
    linear: bool
    scale: float
    """2 gamma, for powers of 2."""


@compiled()
def transposed(rows: SparseRows, members: np.ndarray, width: int, table: np.ndarray) -> SparseRows:
    """The members' entries by feature, less those of the first features, which fill `table`."""
    starts = np.zeros(width + 2, np.int64)
    for row in members:
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            if rows.columns[entry] >= len(table):
                starts[rows.columns[entry] + 2] += 1
    starts = starts.cumsum()
    positions, values = np.empty(starts[-1], np.uint32), np.empty(starts[-1], table.dtype)
    for position, row in enumerate(members):
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            column, value = rows.columns[entry], rows.values[entry]
            if column < len(table):
                table[column, position] = value
            else:
                at = starts[column + 1]
                positions[at], values[at], starts[column + 1] = position, value, at + 1
    return SparseRows(starts[:-1], positions, values)


@_vectorised
def _add_sparse_products(
    block: ColumnBlock, rows: SplitRows, which: np.ndarray, dots: np.ndarray
) -> None:
    (starts, columns, values), table, holders = rows.sparse, block.packed_table, block.by_feature
    packed_sums, zero = np.empty(table.shape[1], table.dtype), values.dtype.type(0)
    sums = packed_sums.view(block.table.dtype)
    for i, row in enumerate(which):
        rare = starts[row]
        if rows.sparse_norms[row] <= block.packable_norm:
            while rare < starts[row + 1] and columns[rare] < len(table):
                rare += 1
        for j in range(len(packed_sums)):
            packed_sums[j] = 0
        for e in range(starts[row], rare, 4):  # four entries at a time, padded with zeros
            f, g, h = min(e + 1, rare - 1), min(e + 2, rare - 1), min(e + 3, rare - 1)
            a, b = values[e], values[f] if f > e else zero
            c, d = values[g] if g > f else zero, values[h] if h > g else zero
            p, q, r, s = columns[e], columns[f], columns[g], columns[h]
            for j in range(len(packed_sums)):
                packed_sums[j] += (
                    a * table[p, j] + b * table[q, j] + c * table[r, j] + d * table[s, j]
                )
        for j in range(len(sums)):
            dots[i, j] = dots[i, j] + sums[j] if block.dense.size else sums[j]
        for entry in range(rare, starts[row + 1]):
            column, value = columns[entry], dots.dtype.type(values[entry])
            for j in range(len(sums) if column < len(table) else 0):  # a row too long to pack
                dots[i, j] += value * block.table[column, j]
            for at in range(holders.starts[column], holders.starts[column + 1]):
                dots[i, holders.columns[at]] += value * holders.values[at]


@_vectorised
def _fill(block: ColumnBlock, rows: SplitRows, which: np.ndarray, lines: np.ndarray) -> None:
    """The first of `lines` become the kernel's, one for each of `which`."""
    if block.dense.size:
        np.dot(rows.dense[which], block.dense.T, lines[: len(which)])
    if len(rows.sparse.values) or not block.dense.size:
        _add_sparse_products(block, rows, which, lines)
    scale, half_norms = np.float32(block.scale), block.half_norms
    for i in range(0 if block.linear else len(which)):
        half_norm = rows.half_norms[which[i]]
        for j in range(len(half_norms)):
            power = scale * np.float32(lines[i, j] - (half_norm + half_norms[j]))
            power = min(max(power, np.float32(-100)), np.float32(0))
            whole = np.rint(power)
            r = power - whole
            series = r * (_C0 + r * (_C1 + r * (_C2 + r * (_C3 + r * (_C4 + r * _C5)))))
            two_to_whole = np.int32((np.int32(whole) + 127) << 23).view(np.float32)
            lines[i, j] = two_to_whole * series + (two_to_whole - np.float32(1))


@_vectorised
def store(
    block: ColumnBlock, rows: SplitRows, which: np.ndarray, lines: np.ndarray, out: np.ndarray
) -> None:
    """out = K, with a line for each of `which`. `lines` is room to work in."""
    for start in range(0, len(which), len(lines)):
        _fill(block, rows, which[start : start + len(lines)], lines)
        for i in range(min(len(lines), len(which) - start)):
            for j in range(out.shape[1]):
                out[start + i, j] = lines[i, j]


@compiled(fastmath={"contract", "reassoc"})
def times(
    block: ColumnBlock, rows: SplitRows, which: np.ndarray, lines: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """K @ weights"""
    out = np.empty(len(which))
    for start in range(0, len(which), len(lines)):
        _fill(block, rows, which[start : start + len(lines)], lines)
        for i in range(min(len(lines), len(which) - start)):
            total = 0.0
            for j in range(len(weights)):
                total += lines[i, j] * weights[j]
            out[start + i] = total
    return out


@_vectorised
def add_product(
    block: ColumnBlock,
    rows: SplitRows,
    which: np.ndarray,
    lines: np.ndarray,
    weights: SparseRows,
    out: np.ndarray,
) -> None:
    """out += weights.T @ K, where `weights` has a row for each of `which`."""
    for start in range(0, len(which), len(lines)):
        _fill(block, rows, which[start : start + len(lines)], lines)
        for i in range(min(len(lines), len(which) - start)):
            for entry in range(weights.starts[start + i], weights.starts[start + i + 1]):
                column, weight = weights.columns[entry], weights.values[entry]
                for j in range(out.shape[1]):
                    out[column, j] += weight * lines[i, j]

"""Compiled loops for the kernel between a batch of rows and a block of fixed rows.

The RBF kernel is returned less one. An SVM's coefficients sum to zero, so the constant drops out,
and float32 keeps all its digits for the part that varies, even where the kernel is nearly flat.
"""

from typing import NamedTuple

import numpy as np

from sommelier.models.compiled import compiled
from sommelier.models.sparse_rows import SparseRows

Lists = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]

# (2**r - 1) / r on [-1/2, 1/2], to better than float32's precision.
_C0, _C1, _C2, _C3, _C4, _C5 = (
    np.polynomial.Chebyshev.interpolate(lambda r: np.expm1(r * np.log(2)) / r, 5, (-0.5, 0.5))
    .convert(kind=np.polynomial.Polynomial)
    .coef.astype(np.float32)
)


class ColumnBlock(NamedTuple):
    """The rows, a thousand or two, that give the kernel matrix some of its columns.

    They are stored by feature: common features in a dense table, rare ones as inverted lists.

    A table of bytes is also viewed as 16-bit words, so that one multiplication serves two rows.
    No sum can carry into its neighbour while the batch row's norm is at most `packable_norm`.
    """

    table: np.ndarray
    list_of_column: np.ndarray
    list_starts: np.ndarray
    positions: np.ndarray
    values: np.ndarray
    packed_table: np.ndarray
    packable_norm: float
    half_norms: np.ndarray
    largest_half_norm: float
    linear: bool
    scale: float


class RowBatch(NamedTuple):
    """ArrangedThe rows, `which`, whose kernel values against one block are wanted.

    The last four arrays are scratch space for one row's values.

    `dense_dots` has a line for each of `which`, or none. With none, and no bytes, `dots` is `sums`.
    """

    rows: SparseRows
    sparse_norms: np.ndarray
    half_norms: np.ndarray
    which: np.ndarray
    dense_dots: np.ndarray
    sums: np.ndarray
    packed_sums: np.ndarray
    dots: np.ndarray
    line: np.ndarray


@compiled(allocates=True)
def transpose(rows: SparseRows, members: np.ndarray, features: int, table: np.ndarray) -> Lists:
    """Fill a block's table and return its lists. List 0 is empty, for features no member has."""
    entries = 0
    for row in members:
        entries += rows.starts[row + 1] - rows.starts[row]
    list_of_column, list_starts = np.zeros(features, np.uint32), np.zeros(entries + 2, np.uint32)
    positions, values = np.empty(entries, np.uint16), np.empty(entries, table.dtype)
    table.fill(0)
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
    return list_of_column, list_starts, positions, values


@compiled()
def gather(values: np.ndarray, members: np.ndarray, out: np.ndarray) -> float:
    """out = values[members], padded with zeros. Returns the largest."""
    largest = 0.0
    for j in range(len(out)):
        out[j] = values[members[j]] if j < len(members) else 0
        largest = max(largest, out[j])
    return largest


@compiled(fastmath={"contract"})
def _sum_common(
    table: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    entry: int,
    end: int,
    sums: np.ndarray,
) -> int:
    """Sum the table's rows for the leading entries. Returns the first entry that it has not."""
    for j in range(len(sums)):
        sums[j] = 0
    while entry + 3 < end and columns[entry + 3] < len(table):
        a, b, c, d = values[entry], values[entry + 1], values[entry + 2], values[entry + 3]
        p, q, r, s = columns[entry], columns[entry + 1], columns[entry + 2], columns[entry + 3]
        for j in range(len(sums)):
            sums[j] += a * table[p, j] + b * table[q, j] + c * table[r, j] + d * table[s, j]
        entry += 4
    while entry < end and columns[entry] < len(table):
        a, p = values[entry], columns[entry]
        for j in range(len(sums)):
            sums[j] += a * table[p, j]
        entry += 1
    return entry


@compiled(inline="always")
def _add_rare(block: ColumnBlock, column: int, value: float, dots: np.ndarray) -> None:
    holders = block.list_of_column[column]
    for at in range(block.list_starts[holders], block.list_starts[holders + 1]):
        dots[block.positions[at]] += value * block.values[at]


@compiled(fastmath={"contract"})
def _dot_products(block: ColumnBlock, batch: RowBatch, index: int) -> None:
    starts, columns, values = batch.rows
    row, dots, sums = batch.which[index], batch.dots, batch.sums
    start, end = starts[row], starts[row + 1]
    packed_end = end if batch.sparse_norms[row] <= block.packable_norm else start
    start = _sum_common(block.packed_table, columns, values, start, packed_end, batch.packed_sums)
    if len(batch.dense_dots):
        for j in range(len(dots)):
            dots[j] = batch.dense_dots[index, j] + sums[j]
    elif sums.itemsize == 1:
        for j in range(len(dots)):
            dots[j] = sums[j]
    for entry in range(start, end):
        column, value = columns[entry], dots.dtype.type(values[entry])
        if column < len(block.table):
            for j in range(len(dots)):
                dots[j] += value * block.table[column, j]
        else:
            _add_rare(block, column, value, dots)


@compiled(inline="always")
def _exp2m1(r: np.float32) -> np.float32:
    return r * (_C0 + r * (_C1 + r * (_C2 + r * (_C3 + r * (_C4 + r * _C5)))))


@compiled(fastmath={"contract", "nnan", "nsz"})
def _kernel_values(block: ColumnBlock, half_norm: float, dots: np.ndarray, out: np.ndarray) -> None:
    if block.linear:
        for j in range(len(dots)):
            out[j] = dots[j]
        return
    half_norms, scale = block.half_norms, np.float32(block.scale)
    if 2 * scale * (half_norm + block.largest_half_norm) < 0.5:  # No power has a whole part.
        for j in range(len(dots)):
            out[j] = _exp2m1(scale * np.float32(dots[j] - (half_norm + half_norms[j])))
        return
    for j in range(len(dots)):
        power = scale * np.float32(dots[j] - (half_norm + half_norms[j]))
        power = min(max(power, np.float32(-100)), np.float32(0))
        whole = np.rint(power)
        two_to_whole = np.int32((np.int32(whole) + 127) << 23).view(np.float32)
        out[j] = two_to_whole * _exp2m1(power - whole) + (two_to_whole - np.float32(1))


@compiled(fastmath={"contract", "reassoc"})
def _dot(values: np.ndarray, weights: np.ndarray) -> float:
    total = 0.0
    for j in range(len(values)):
        total += values[j] * weights[j]
    return total


@compiled(inline="always")
def _kernel_line(block: ColumnBlock, batch: RowBatch, index: int, out: np.ndarray) -> None:
    _dot_products(block, batch, index)
    _kernel_values(block, batch.half_norms[batch.which[index]], batch.dots, out)


@compiled()
def _sum_line(block: ColumnBlock, batch: RowBatch, index: int, weights: np.ndarray) -> float:
    _kernel_line(block, batch, index, batch.line)
    return _dot(batch.line, weights)


@compiled()
def store(block: ColumnBlock, batch: RowBatch, out: np.ndarray) -> None:
    """out = K"""
    for index in range(len(batch.which)):
        _kernel_line(block, batch, index, out[index])


@compiled()
def sum_over_block(
    block: ColumnBlock, batch: RowBatch, weights: np.ndarray, out: np.ndarray
) -> None:
    """out = K @ weights"""
    for index in range(len(batch.which)):
        out[index] = _sum_line(block, batch, index, weights)


@compiled(fastmath={"contract"})
def add_sums_over_rows(
    block: ColumnBlock, batch: RowBatch, weights: SparseRows, out: np.ndarray
) -> None:
    """out += weights.T @ K"""
    line = batch.line[: out.shape[1]]
    for index in range(len(batch.which)):
        _kernel_line(block, batch, index, batch.line)
        row = batch.which[index]
        for entry in range(weights.starts[row], weights.starts[row + 1]):
            column, weight = weights.columns[entry], weights.values[entry]
            for j in range(len(line)):
                out[column, j] += weight * line[j]


@compiled(allocates=True)
def sum_by_lookup(
    block: ColumnBlock, batch: RowBatch, weights: np.ndarray, out: np.ndarray, rate: float
) -> None:
    """`sum_over_block` for counts, where most rows' dot products fit in a byte.

    The kernel is then a factor for each of the two rows, times one that is looked up by that byte.
    """
    lookup, scaled, total = np.empty(256), np.empty(len(weights)), 0.0
    for dot in range(len(lookup)):
        lookup[dot] = np.exp(rate * dot)
    for j in range(len(weights)):
        scaled[j] = weights[j] * np.exp(-rate * block.half_norms[j])
        total += weights[j]
    for index, row in enumerate(batch.which):
        if batch.sparse_norms[row] <= block.packable_norm:
            factor = np.exp(-rate * batch.half_norms[row])
            out[index] = _look_up(block, batch, row, lookup, scaled) * factor - total
        else:
            out[index] = _sum_line(block, batch, index, weights)


@compiled(fastmath={"contract"})
def _look_up(
    block: ColumnBlock, batch: RowBatch, row: int, lookup: np.ndarray, weights: np.ndarray
) -> float:
    starts, columns, values = batch.rows
    dots, end = batch.sums, starts[row + 1]
    start = _sum_common(block.packed_table, columns, values, starts[row], end, batch.packed_sums)
    for entry in range(start, end):
        _add_rare(block, columns[entry], values[entry], dots)
    a = b = c = d = 0.0
    for j in range(len(dots) // 4):
        a += lookup[dots[4 * j]] * weights[4 * j]
        b += lookup[dots[4 * j + 1]] * weights[4 * j + 1]
        c += lookup[dots[4 * j + 2]] * weights[4 * j + 2]
        d += lookup[dots[4 * j + 3]] * weights[4 * j + 3]
    return a + b + c + d

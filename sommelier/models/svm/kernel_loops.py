"""Compiled loops for the kernel between a batch of rows and a block of fixed rows.

The RBF kernel is returned less one. An SVM's coefficients sum to zero, so the constant drops out,
and float32 keeps all its digits for the part that varies, even where the kernel is nearly flat.
"""

from typing import NamedTuple

import numpy as np

from sommelier.models.compiled import compiled
from sommelier.models.sparse_rows import SparseRows

Lists = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]

BLAS_ROWS = 256

# (2**r - 1) / r on [-1/2, 1/2], to better than float32's precision.
_C0, _C1, _C2, _C3, _C4, _C5 = (
    np.polynomial.Chebyshev.interpolate(lambda r: np.expm1(r * np.log(2)) / r, 5, (-0.5, 0.5))
    .convert(kind=np.polynomial.Polynomial)
    .coef.astype(np.float32)
)


class ColumnBlock(NamedTuple):
    """The rows, a few thousand at most, that give the kernel matrix some of its columns.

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
    dense: np.ndarray
    half_norms: np.ndarray
    largest_half_norm: float
    linear: bool
    scale: float


class RowBatch(NamedTuple):
    """The rows, `which`, whose kernel values against one block are wanted."""

    sparse: SparseRows
    sparse_norms: np.ndarray
    dense: np.ndarray
    half_norms: np.ndarray
    which: np.ndarray


class Scratch(NamedTuple):
    """Room for one row's sums over the table, and the dot products of one call to BLAS."""

    sums: np.ndarray
    packed_sums: np.ndarray
    dots: np.ndarray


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


@compiled(fastmath={"contract"}, forceinline=True)
def _add_rare(
    block: ColumnBlock,
    columns: np.ndarray,
    values: np.ndarray,
    start: int,
    end: int,
    dots: np.ndarray,
) -> None:
    for entry in range(start, end):
        holders, value = block.list_of_column[columns[entry]], dots.dtype.type(values[entry])
        for at in range(block.list_starts[holders], block.list_starts[holders + 1]):
            dots[block.positions[at]] += value * block.values[at]


@compiled(allocates=True)
def _scratch(block: ColumnBlock, batch: RowBatch) -> Scratch:
    packed_sums = np.empty(block.packed_table.shape[1], block.packed_table.dtype)
    sums = packed_sums.view(block.table.dtype)
    if block.dense.size:
        dots = np.empty((min(len(batch.which), BLAS_ROWS), len(sums)), block.dense.dtype)
    elif sums.itemsize == 1:
        dots = np.empty((1, len(sums)), block.dense.dtype)
    else:
        dots = sums.view(block.dense.dtype).reshape(1, -1)
    return Scratch(sums, packed_sums, dots)


@compiled(allocates=True)
def _multiply_dense(block: ColumnBlock, batch: RowBatch, start: int, dots: np.ndarray) -> None:
    which = batch.which[start : start + len(dots)]
    dense = np.empty((len(which), batch.dense.shape[1]), batch.dense.dtype)
    for index, row in enumerate(which):
        for column in range(dense.shape[1]):
            dense[index, column] = batch.dense[row, column]
    np.dot(dense, block.dense.T, dots[: len(which)])


@compiled(fastmath={"contract"}, forceinline=True)
def _add_sparse(
    block: ColumnBlock, batch: RowBatch, row: int, scratch: Scratch, dots: np.ndarray
) -> None:
    starts, columns, values = batch.sparse
    start, end, sums = starts[row], starts[row + 1], scratch.sums
    if block.dense.size and start == end:
        return
    packed_end = end if batch.sparse_norms[row] <= block.packable_norm else start
    start = _sum_common(block.packed_table, columns, values, start, packed_end, scratch.packed_sums)
    if block.dense.size:
        for j in range(len(dots)):
            dots[j] += sums[j]
    elif sums.itemsize == 1:
        for j in range(len(dots)):
            dots[j] = sums[j]
    while start < end and columns[start] < len(block.table):
        column, value = columns[start], dots.dtype.type(values[start])
        for j in range(len(dots)):
            dots[j] += value * block.table[column, j]
        start += 1
    _add_rare(block, columns, values, start, end, dots)


@compiled(inline="always")
def _exp2m1(r: np.float32) -> np.float32:
    return r * (_C0 + r * (_C1 + r * (_C2 + r * (_C3 + r * (_C4 + r * _C5)))))


@compiled(fastmath={"contract", "nnan", "nsz"}, forceinline=True)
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


@compiled(forceinline=True)
def _kernel_line(
    block: ColumnBlock, batch: RowBatch, index: int, scratch: Scratch, out: np.ndarray
) -> None:
    """The kernel for one row of the batch. Rows must be asked for in order."""
    row, place = batch.which[index], index % len(scratch.dots)
    if block.dense.size and place == 0:
        _multiply_dense(block, batch, index, scratch.dots)
    _add_sparse(block, batch, row, scratch, scratch.dots[place])
    _kernel_values(block, batch.half_norms[row], scratch.dots[place], out)


@compiled(allocates=True)
def store(block: ColumnBlock, batch: RowBatch, out: np.ndarray) -> None:
    """out = K"""
    scratch = _scratch(block, batch)
    for index in range(len(batch.which)):
        _kernel_line(block, batch, index, scratch, out[index])


@compiled(allocates=True)
def sum_over_block(block: ColumnBlock, batch: RowBatch, weights: np.ndarray) -> np.ndarray:
    """K @ weights"""
    scratch, line = _scratch(block, batch), np.empty(len(weights), np.float32)
    out = np.empty(len(batch.which))
    for index in range(len(batch.which)):
        _kernel_line(block, batch, index, scratch, line)
        out[index] = _dot(line, weights)
    return out


@compiled(allocates=True)
def sum_by_lookup(
    block: ColumnBlock, batch: RowBatch, weights: np.ndarray, rate: float
) -> np.ndarray:
    """`sum_over_block` for counts, where most rows' dot products fit in a byte.

    The kernel is then a factor for each of the two rows, times one that is looked up by that byte.
    """
    (starts, columns, values), scratch = batch.sparse, _scratch(block, batch)
    lookup, scaled, total = np.empty(256), np.empty(len(weights)), 0.0
    for dot in range(len(lookup)):
        lookup[dot] = np.exp(rate * dot)
    for j in range(len(weights)):
        scaled[j] = weights[j] * np.exp(-rate * block.half_norms[j])
        total += weights[j]
    out, line = np.empty(len(batch.which)), np.empty(len(weights), np.float32)
    for index, row in enumerate(batch.which):
        if batch.sparse_norms[row] > block.packable_norm:
            _kernel_line(block, batch, index, scratch, line)
            out[index] = _dot(line, weights)
            continue
        start, end = starts[row], starts[row + 1]
        start = _sum_common(block.packed_table, columns, values, start, end, scratch.packed_sums)
        _add_rare(block, columns, values, start, end, scratch.sums)
        factor = np.exp(-rate * batch.half_norms[row])
        out[index] = _dot_looked_up(scratch.sums, lookup, scaled) * factor - total
    return out


@compiled(fastmath={"contract", "reassoc"})
def _dot_looked_up(keys: np.ndarray, lookup: np.ndarray, weights: np.ndarray) -> float:
    total = 0.0
    for j in range(len(keys)):
        total += lookup[keys[j]] * weights[j]
    return total


@compiled(allocates=True, fastmath={"contract"})
def add_sums_over_rows(
    block: ColumnBlock, batch: RowBatch, weights: SparseRows, out: np.ndarray
) -> None:
    """out += weights.T @ K"""
    scratch, line = _scratch(block, batch), np.empty(len(block.half_norms), np.float32)
    for index, row in enumerate(batch.which):
        _kernel_line(block, batch, index, scratch, line)
        for entry in range(weights.starts[row], weights.starts[row + 1]):
            column, weight = weights.columns[entry], weights.values[entry]
            for j in range(out.shape[1]):
                out[column, j] += weight * line[j]


@compiled(allocates=True, fastmath={"contract"})
def sum_both_ways(
    block: ColumnBlock, batch: RowBatch, weights: np.ndarray, row_weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """K @ weights.T, and row_weights.T @ K"""
    scratch, line = _scratch(block, batch), np.empty(len(block.half_norms), np.float32)
    by_row, by_column = np.zeros_like(row_weights), np.zeros_like(weights)
    for index in range(len(batch.which)):
        _kernel_line(block, batch, index, scratch, line)
        for output in range(len(weights)):
            by_row[index, output] = _dot(line, weights[output])
            weight = row_weights[index, output]
            if weight != 0:
                for j in range(len(line)):
                    by_column[output, j] += weight * line[j]
    return by_row, by_column

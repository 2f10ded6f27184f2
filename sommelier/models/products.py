"""Compiled products between one sparse row and a features × outputs table."""

import numpy as np

from sommelier.models.sparse_rows import SparseRows
from sommelier.support.compiled import compiled

vector_loop = compiled(fastmath={"contract", "reassoc", "nsz"}, error_model="numpy")


@vector_loop
def add_product(rows: SparseRows, row: int, table: np.ndarray, out: np.ndarray) -> None:
    """out += row @ table"""
    starts, columns, values = rows
    start, end = starts[row], starts[row + 1]
    rest = end - (end - start) % 4
    for at in range(start, rest, 4):  # a short loop over the outputs must repay its start
        a, b, c, d = values[at], values[at + 1], values[at + 2], values[at + 3]
        p, q, r, s = columns[at], columns[at + 1], columns[at + 2], columns[at + 3]
        for j in range(len(out)):
            out[j] += a * table[p, j] + b * table[q, j] + c * table[r, j] + d * table[s, j]
    for at in range(rest, end):
        a, p = values[at], columns[at]
        for j in range(len(out)):
            out[j] += a * table[p, j]


@vector_loop
def add_outer(rows: SparseRows, row: int, steps: np.ndarray, table: np.ndarray) -> None:
    """table += outer(row, steps)"""
    starts, columns, values = rows
    entries, moved = range(np.uint64(starts[row]), np.uint64(starts[row + 1])), 0
    for j in range(len(steps)):
        moved += steps[j] != 0
    if moved <= 3 + len(steps) // 8:
        for j in range(len(steps)):
            step = steps[j]
            if step != 0:
                for at in entries:
                    table[columns[at], j] += values[at] * step
        return
    for at in entries:
        value, column = values[at], columns[at]
        for j in range(len(steps)):
            table[column, j] += value * steps[j]

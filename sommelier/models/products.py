"""Compiled products between one sparse row and a features × outputs table.

numba's cache of their callers does not notice a change here: delete __pycache__ after one.
"""

import numpy as np

from sommelier.models.compiled import compiled
from sommelier.models.sparse_rows import SparseRows

vector_loop = compiled(fastmath={"contract", "reassoc", "nsz"}, error_model="numpy")


@vector_loop
def add_product(rows: SparseRows, row: int, table: np.ndarray, out: np.ndarray) -> None:
    """out += row @ table"""
    span = slice(rows.starts[row], rows.starts[row + 1])
    columns, values = rows.columns[span], rows.values[span]
    if len(out) == 1:
        total = np.float32(0)
        for at in range(len(columns)):
            total += values[at] * table[columns[at], 0]
        out[0] += total
        return
    fours = len(columns) // 4 * 4
    for at in range(0, fours, 4):
        a, b, c, d = values[at], values[at + 1], values[at + 2], values[at + 3]
        p, q, r, s = columns[at], columns[at + 1], columns[at + 2], columns[at + 3]
        for j in range(len(out)):
            out[j] += a * table[p, j] + b * table[q, j] + c * table[r, j] + d * table[s, j]
    for at in range(fours, len(columns)):
        a, p = values[at], columns[at]
        for j in range(len(out)):
            out[j] += a * table[p, j]


@vector_loop
def add_outer(rows: SparseRows, row: int, steps: np.ndarray, table: np.ndarray) -> None:
    """table += outer(row, steps)"""
    span = slice(rows.starts[row], rows.starts[row + 1])
    columns, values = rows.columns[span], rows.values[span]
    moved = 0
    for j in range(len(steps)):
        moved += steps[j] != 0
    if moved <= 1 + len(steps) // 8:
        for j in range(len(steps)):
            step = steps[j]
            if step != 0:
                for at in range(len(columns)):
                    table[columns[at], j] += values[at] * step
        return
    for at in range(len(columns)):
        value, column = values[at], columns[at]
        for j in range(len(steps)):
            table[column, j] += value * steps[j]

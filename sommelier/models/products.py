"""Compiled products between one sparse row and a features × outputs table.

numba's cache of their callers does not notice a change here: delete __pycache__ after one.
"""

import numpy as np

from sommelier.models.compiled import compiled
from sommelier.models.instructions import add_lanes, prefetch
from sommelier.models.sparse_rows import LANES, SparseRows

_CELLS_PER_CACHE_LINE = 16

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
    if _is_few_vectors(len(out)):
        for j in range(0, len(out), LANES):
            for at in range(len(columns)):
                add_lanes(out, j, values[at], table, columns[at] * table.shape[1] + j)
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
    if moved >= len(steps) // LANES and _is_few_vectors(len(steps)):
        for j in range(0, len(steps), LANES):
            for at in range(len(columns)):
                add_lanes(table, columns[at] * table.shape[1] + j, values[at], steps, j)
        return
    if moved <= 1 + len(steps) // LANES:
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


@vector_loop
def fetch_ahead(rows: SparseRows, coming: np.ndarray, table: np.ndarray) -> None:
    """Rows that come in random order would each wait for memory: their start, cells and weights."""
    if len(coming) < 3:
        return
    prefetch(rows.starts, coming[2])
    for at in range(rows.starts[coming[1]], rows.starts[coming[1] + 1], _CELLS_PER_CACHE_LINE):
        prefetch(rows.columns, at)
        prefetch(rows.values, at)
    if _is_few_vectors(table.shape[1]):
        columns = rows.columns[rows.starts[coming[0]] : rows.starts[coming[0] + 1]]
        for j in range(0, table.shape[1], _CELLS_PER_CACHE_LINE):
            for at in range(len(columns)):
                prefetch(table, columns[at] * table.shape[1] + j)


@vector_loop
def _is_few_vectors(width: int) -> bool:
    return width % LANES == 0 and width <= 4 * LANES

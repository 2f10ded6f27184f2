"""The solver for rows so few that each line of their kernel is kept once it has been needed.

Its steps are short, so they run in one compiled loop: threads would otherwise queue for the GIL.
"""

from typing import NamedTuple

import numpy as np

from sommelier.models.compiled import compiled
from sommelier.models.svm import smo
from sommelier.models.svm.kernel_loops import ColumnBlock, RowBatch, store

_STEPS_PER_CALL = 16


class KeptLines(NamedTuple):
    """`line_of` gives each row's line of `values`, or -1 while it has none."""

    block: ColumnBlock
    rows: RowBatch
    values: np.ndarray
    line_of: np.ndarray


@compiled(allocates=True)
def advance(
    dual: smo.Dual, kept: KeptLines, size: int, marks: np.ndarray, tolerance: float
) -> float:
    """Optimise a few working sets. Returns the last one's gap, or 0 when there is no more to do."""
    for _ in range(_STEPS_PER_CALL):
        chosen, gap = smo.choose(dual, size, marks)
        if not gap >= tolerance:
            return 0.0
        lines, enough = _lines(kept, chosen), max(0.9 * tolerance, smo.CHEAP_GAP * gap)
        block = smo.gather(kept.values, lines, chosen)
        change = smo.optimise(dual, chosen, block, enough, smo.OVER_RELAXATION)
        if not smo.subtract(dual.residual, kept.values, lines, change):
            return 0.0
    return gap


@compiled(allocates=True)
def _lines(kept: KeptLines, chosen: np.ndarray) -> np.ndarray:
    """The chosen rows' lines, of which the missing ones are computed now."""
    rows, used, count = kept.rows, 0, 0
    for line in kept.line_of:
        used += line >= 0
    lines, new = np.empty_like(chosen), np.empty_like(chosen)
    for index, row in enumerate(chosen):
        if kept.line_of[row] < 0:
            kept.line_of[row], new[count], count = used + count, rows.which[row], count + 1
        lines[index] = kept.line_of[row]
    batch = RowBatch(rows.sparse, rows.sparse_norms, rows.dense, rows.half_norms, new[:count])
    store(kept.block, batch, kept.values[used:])
    return lines

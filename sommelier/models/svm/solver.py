"""The two-class problem, by working-set decomposition (Wen et al. 2018) with shrinking."""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from sommelier.models.svm import smo
from sommelier.models.svm.kernel import BLAS_ROWS, Kernel, KernelColumns
from sommelier.models.svm.pool import PairPool
from sommelier.models.svm.rows import SplitRows
from sommelier.support.parallel import pieces

STORED_ROWS = smo.MOST_ROWS
"""Among so few rows, the whole kernel is computed once: up to 270 MB for each thread."""
_FEWEST_CHOSEN, _MOST_CHOSEN = 1024, 2048
_BLOCK_ROWS = 2048
"""With half as many for floats as for bytes, a table's busy part fits the L2 cache."""
_FIRST_GAP = 2.0
# The shares of the present gap at which a working set, and a shrunk problem, hand back.
_CHOSEN_GAP, _SHRUNK_GAP = 0.3, 1e-4
_WORTH_SHRINKING = 0.85
# Overshooting anticipates the other rows' reply, which saves about a fifth of the kernel values.
_OVER_RELAXATION = 1.35


class Gram:
    """The training rows' kernel matrix, computed piece by piece on any threads that are idle."""

    def __init__(self, kernel: Kernel, rows: SplitRows, pool: PairPool) -> None:
        self.kernel, self.rows, self.pool = kernel, rows, pool
        self._thread = threading.local()

    def block(self, members: np.ndarray) -> np.ndarray:
        """The kernel among `members`, padded on the right. It lasts until the thread asks again."""
        columns = KernelColumns(self.kernel, self.rows, members)
        # A fresh page of memory costs as much as the values on it.
        if len(getattr(self._thread, "room", ())) < (cells := columns.size * columns.width):
            self._thread.room = np.empty(cells, np.float32)
        out = self._thread.room[:cells].reshape(columns.size, -1)
        parts = pieces(len(out), BLAS_ROWS)
        self.pool.share(lambda part: columns.store(self.rows, members[part], out[part]), parts)
        return out

    def times(self, which: np.ndarray, members: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """K[which, members] @ weights"""
        out = np.zeros(len(which))

        def add(columns: KernelColumns, weights: np.ndarray, part: slice) -> None:
            out[part] += columns.times(self.rows, which[part], weights)

        for some in pieces(len(members), _BLOCK_ROWS // min(self.rows.sparse.values.itemsize, 2)):
            columns = KernelColumns(self.kernel, self.rows, members[some])
            self.pool.share(partial(add, columns, weights[some]), pieces(len(which), 8 * BLAS_ROWS))
        return out


@dataclass
class BinarySolver:
    """Trains one pair of classes. The amounts that it gives `advance` add up to 1."""

    gram: Gram
    tolerance: float
    advance: Callable[[float], None]
    done: float = 0.0

    def solve(self, members: np.ndarray, costs: np.ndarray) -> smo.Dual:
        """`costs` are the members' C, negated in one class."""
        dual = smo.start(costs)
        self._optimise(dual, members, self.tolerance, STORED_ROWS)
        self.advance(1 - self.done)
        return dual

    def _optimise(self, dual: smo.Dual, members: np.ndarray, tolerance: float, few: int) -> None:
        """Optimise a part of the rows and bring the rest up to date, until all agree.

        Up to `few` rows are one part, whose kernel is kept.
        """
        stored = self.gram.block(members) if len(members) <= few else None
        marks = np.zeros(len(members), bool)
        while True:
            top, bottom = smo.extremes(dual)
            if not (gap := top - bottom) >= tolerance:
                return
            self._report(gap)
            enough = max(0.9 * tolerance, _CHOSEN_GAP * gap)
            if stored is not None:
                if smo.optimise(dual, stored, enough, _OVER_RELAXATION):
                    continue
                return
            may_rise = (dual.coef < dual.upper) & (dual.residual >= bottom)
            inside = may_rise | (dual.coef > dual.lower) & (dual.residual <= top)
            if not (shrinks := np.count_nonzero(inside) < _WORTH_SHRINKING * len(members)):
                inside = _working_set(dual, marks)
            chosen, stale = np.flatnonzero(inside), np.flatnonzero(~inside)
            part = dual.take(chosen)
            if shrinks:
                enough = max(tolerance, _SHRUNK_GAP * gap)
                self._optimise(part, members[chosen], enough, min(few, _MOST_CHOSEN))
            else:
                smo.optimise(part, self.gram.block(members[chosen]), enough, _OVER_RELAXATION)
            if not (change := part.coef - dual.coef[chosen]).any():
                return  # the steps left are too small for float64
            dual.coef[chosen], dual.residual[chosen] = part.coef, part.residual
            moved = members[chosen[change != 0]]
            dual.residual[stale] -= self.gram.times(members[stale], moved, change[change != 0])

    def _report(self, gap: float) -> None:
        """Stop if interrupted, or else tell the progress: the gap falls about exponentially."""
        self.gram.pool.check()
        if self.tolerance < gap < _FIRST_GAP:
            done = math.log(_FIRST_GAP / gap) / math.log(_FIRST_GAP / self.tolerance)
            if done > self.done:
                self.advance(done - self.done)
                self.done = done


def _working_set(dual: smo.Dual, marks: np.ndarray) -> np.ndarray:
    """Mask the worst violators on either side, and `marks`: half of the last set's new rows.

    Without the second kind, each set undoes the one before along the kernel's main directions.
    """
    taken, count = marks.copy(), min(max(len(marks) // 16, _FEWEST_CHOSEN), _MOST_CHOSEN) // 3
    for bound, sign in (dual.upper, -1), (dual.lower, 1):
        free = np.flatnonzero(~taken & (dual.coef != bound))
        if len(free) > count:
            free = free[np.argpartition(sign * dual.residual[free], count)[:count]]
        taken[free] = True
    new = np.flatnonzero(taken & ~marks)
    marks[:], marks[new[::2]] = False, True
    return taken

"""The two-class problem, by working-set decomposition (Wen et al. 2018) with shrinking."""

import math
from collections.abc import Callable

import numpy as np

from sommelier.models.svm import smo
from sommelier.models.svm.gram import Gram, Product
from sommelier.models.svm.kernel import chunks
from sommelier.models.svm.pool import PairPool

_FEWEST_CHOSEN = 1024
SOLVED_WHOLE = 1536
_PIECE_ROWS = 4096
_FIRST_GAP = 2.0
# The share of the present gap at which each kind of subproblem hands back. Going further is
# wasted while the other rows stand still.
_CHOSEN_GAP = 0.35
_SHRUNK_GAP = 0.05
_WORTH_SHRINKING = 0.85
# Overshooting anticipates the other rows' reply, which saves about a fifth of the kernel values.
_OVER_RELAXATION = 1.25


class BinarySolver:
    """Solves for the `members` of a Gram matrix. `costs` are their C, negated in one class."""

    def __init__(
        self,
        gram: Gram,
        members: np.ndarray,
        costs: np.ndarray,
        tolerance: float,
        pool: PairPool,
        advance: Callable[[float], None],
    ) -> None:
        self._gram, self._members, self._pool, self._advance = gram, members, pool, advance
        self._tolerance = tolerance
        self._dual = smo.Dual(
            np.zeros(len(costs)), np.minimum(costs, 0), np.maximum(costs, 0), np.sign(costs)
        )
        self._staying = np.zeros(len(costs), bool)
        self._done = 0.0

    def solve(self) -> tuple[np.ndarray, float]:
        """The members' coefficients, and the intercept. `advance` is given 1 in all."""
        everyone = np.arange(len(self._members))
        self._optimise(everyone, self._tolerance)
        self._advance(1 - self._done)
        return self._dual.coef, smo.intercept(self._dual, everyone)

    def _optimise(self, active: np.ndarray, tolerance: float) -> None:
        """Optimise a part of the active rows and bring the rest up to date, until all agree."""
        while True:
            self._pool.check()
            top, bottom = smo.extremes(self._dual, active)
            gap = top - bottom
            if not gap >= tolerance:
                return
            self._report(gap)
            if len(active) <= SOLVED_WHOLE:
                smo.solve(self._dual, active, self._gram.block(self._members[active]), tolerance)
                return
            part = np.empty(len(active), bool)
            unsettled = smo.mark_unsettled(self._dual, active, top, bottom, part)
            shrinking = unsettled < _WORTH_SHRINKING * len(active)
            if not shrinking:
                part = self._choose(active, top, bottom)
            chosen, stale, before = smo.split(self._dual, active, part)
            if shrinking:
                self._optimise(chosen, max(tolerance, _SHRUNK_GAP * gap))
            else:
                block = self._gram.block(self._members[chosen])
                enough = max(0.9 * tolerance, _CHOSEN_GAP * gap)
                smo.optimise(self._dual, chosen, block, enough, _OVER_RELAXATION)
            moved, change = smo.changes(self._dual, chosen, before, self._members)
            if not len(moved):  # The steps that remain are too small for float64.
                return
            if len(stale):
                self._catch_up(stale, moved, change)

    def _choose(self, active: np.ndarray, top: float, bottom: float) -> np.ndarray:
        """The worst violators on either side, and half of those that were new last time.

        Without the second kind, each set undoes the one before along the kernel's main directions.
        """
        third = min(max(len(active) // 10, _FEWEST_CHOSEN), smo.MOST_CHOSEN) // 3
        stayed = self._staying[active]
        chosen = stayed.copy()
        smo.mark_violators(self._dual, active, top, bottom, third, chosen)
        smo.mark_violators(self._dual, active, bottom, top, third, chosen)
        self._staying[:] = False
        self._staying[active[chosen & ~stayed][::2]] = True
        return chosen

    def _catch_up(self, stale: np.ndarray, moved: np.ndarray, change: np.ndarray) -> None:
        size = self._gram.block_rows
        for members, weights in zip(chunks(moved, size), chunks(change, size), strict=True):
            self._subtract(self._gram.product(members, weights), stale)

    def _subtract(self, product: Product, stale: np.ndarray) -> None:
        def update(piece: np.ndarray) -> None:
            self._dual.residual[piece] -= product(self._members[piece])

        self._pool.share(update, chunks(stale, _PIECE_ROWS))

    def _report(self, gap: float) -> None:
        """The gap falls about exponentially."""
        if self._tolerance < gap < _FIRST_GAP:
            done = math.log(_FIRST_GAP / gap) / math.log(_FIRST_GAP / self._tolerance)
            if done > self._done:
                self._advance(done - self._done)
                self._done = done

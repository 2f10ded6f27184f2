"""The two-class problem, by working-set decomposition (Wen et al. 2018) with shrinking."""

import math
from collections.abc import Callable

import numpy as np

from sommelier.models.svm import kept, series, smo
from sommelier.models.svm.gram import KEPT_ROWS, Gram

_FEWEST_CHOSEN = 1024
_CHOSEN_OF_KEPT = 256
_FIRST_GAP = 2.0
_SHRUNK_GAP = 1e-4  # the share of the present gap at which a shrunk problem hands back
_WORTH_SHRINKING = 0.85
_ROUGH_GAP = 1.5
_ROUGH_PASSES = 6


def rough_start(gram: Gram, members: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Coefficients near the solution, found with the kernel's series in place of the kernel."""
    dual, marks, size = smo.start(costs), np.zeros(len(costs), np.uint8), _set_size(len(costs))
    for _ in range(_ROUGH_PASSES * len(members) // size):
        gram.pool.check()
        chosen, gap = smo.choose(dual, size, marks)
        if gap < _ROUGH_GAP:
            break
        part = dual.take(chosen)
        _optimise_block(part, gram.block(members[chosen]), smo.CHEAP_GAP * gap)
        stale, moved, change = smo.merge(dual, chosen, part)
        product = series.times(gram.kernel, gram.rows, members[stale], members[moved], change)
        dual.residual[stale] -= product
    return dual.coef


class BinarySolver:
    """Trains one pair of classes. `advance` is given 1 in all."""

    def __init__(self, gram: Gram, tolerance: float, advance: Callable[[float], None]) -> None:
        self._gram, self._tolerance, self._advance = gram, tolerance, advance
        self._done = 0.0

    def solve(self, dual: smo.Dual, members: np.ndarray) -> None:
        self._optimise(dual, members, self._tolerance)
        self._advance(1 - self._done)

    def _optimise(self, dual: smo.Dual, members: np.ndarray, tolerance: float) -> None:
        """Optimise a part of the rows and bring the rest up to date, until all agree."""
        if len(members) <= KEPT_ROWS:
            self._optimise_kept(dual, members, tolerance)
            return
        marks = np.zeros(len(members), np.uint8)
        while True:
            top, bottom = smo.extremes(dual)
            if not (gap := top - bottom) >= tolerance:
                return
            self._report(gap)
            chosen = smo.unsettled(dual, top, bottom)
            if len(chosen) < _WORTH_SHRINKING * len(members):
                part = dual.take(chosen)
                self._optimise(part, members[chosen], max(tolerance, _SHRUNK_GAP * gap))
            else:
                chosen, _ = smo.choose(dual, _set_size(len(members)), marks)
                part, block = dual.take(chosen), self._gram.block(members[chosen])
                _optimise_block(part, block, max(0.9 * tolerance, smo.CHOSEN_GAP * gap))
            stale, moved, change = smo.merge(dual, chosen, part)
            if not len(moved):  # The steps that remain are too small for float64.
                return
            dual.residual[stale] -= self._gram.times(members[stale], members[moved], change)

    def _optimise_kept(self, dual: smo.Dual, members: np.ndarray, tolerance: float) -> None:
        lines, marks = self._gram.kept_lines(members), np.zeros(len(members), np.uint8)
        while gap := kept.advance(dual, lines, _CHOSEN_OF_KEPT, marks, tolerance):
            self._report(gap)

    def _report(self, gap: float) -> None:
        """Stop if interrupted, or else tell the progress: the gap falls about exponentially."""
        self._gram.pool.check()
        if self._tolerance < gap < _FIRST_GAP:
            done = math.log(_FIRST_GAP / gap) / math.log(_FIRST_GAP / self._tolerance)
            if done > self._done:
                self._advance(done - self._done)
                self._done = done


def _set_size(rows: int) -> int:
    return min(max(rows // 16, _FEWEST_CHOSEN), smo.MOST_CHOSEN)


def _optimise_block(dual: smo.Dual, block: np.ndarray, tolerance: float) -> None:
    everyone = np.arange(len(block))
    change = smo.optimise(dual, everyone, block, tolerance, smo.OVER_RELAXATION)
    smo.subtract(dual.residual, block, everyone, change)

"""The two-class problem, by working-set decomposition with shrinking."""

import numpy as np

from sommelier.models.svm import smo
from sommelier.models.svm.crew import Crew
from sommelier.models.svm.kernel import PANEL_ROWS, Kernel, KernelColumns
from sommelier.models.svm.rows import Rows

_PIECE_ROWS = 2048
P = dict(whole=768, div=8, qmin=256, qmax=1024, inner=0.2, margin=0.0, keep=0.8, sub=0.0, old=0.5, free=0, rand=0, viol=0)
S = dict(upd=0, gram=0, steps=0)


class BinarySolver:
    """Solves for `members` of `rows`. `costs` are their C, negated in the negative class."""

    def __init__(
        self, kernel: Kernel, rows: Rows, members: np.ndarray, costs: np.ndarray, crew: Crew
    ) -> None:
        self._kernel, self._rows, self._members, self._crew = kernel, rows, members, crew
        self._last = np.zeros(len(costs), int); self._rng = np.random.default_rng(0)
        self._dual = smo.Dual(
            np.zeros(len(costs)), np.minimum(costs, 0), np.maximum(costs, 0), np.sign(costs)
        )

    def solve(self, tolerance: float) -> tuple[np.ndarray, float]:
        """The members' coefficients, and the intercept."""
        everyone = np.arange(len(self._members))
        self._optimise(everyone, tolerance)
        coef, lower, upper, residual = self._dual
        free = (lower < coef) & (coef < upper)
        if free.any():
            return coef, residual[free].mean()
        return coef, sum(smo.extremes(self._dual, everyone)) / 2

    def _optimise(self, active: np.ndarray, tolerance: float) -> None:
        dual = self._dual
        while True:
            top, bottom = smo.extremes(dual, active)
            gap = top - bottom
            if gap < tolerance:
                return
            before = dual.coef.copy()
            if len(active) <= P["whole"]:
                self._smo(active, max(0.9 * tolerance, 1e-4 * gap))
                continue
            r, c = dual.residual[active], dual.coef[active]
            m = P["margin"] * gap
            marks = ((c < dual.upper[active]) & (r >= bottom + m)) | ((c > dual.lower[active]) & (r <= top - m))
            if np.count_nonzero(marks) < P["keep"] * len(active):
                self._optimise(active[marks], max(tolerance, P["sub"] * gap))
            else:
                q = min(max(len(active) // P["div"] // 64 * 64, P["qmin"]), P["qmax"])
                cand = np.flatnonzero(marks)
                marks[:] = False
                if P["old"]:
                    sc = self._last[active].astype(float)
                    if P["free"]:
                        sc = sc * ((c < dual.upper[active]) & (c > dual.lower[active]))
                    k = int(q * P["old"])
                    o = np.argpartition(-sc, k)[:k]
                    marks[o[sc[o] > 0]] = True
                if P["rand"]:
                    if P["viol"]:
                        fr = (c < dual.upper[active]) & (c > dual.lower[active])
                        mid = r[fr].mean() if fr.any() else (top + bottom) / 2
                        v = np.maximum((r - mid) * (c < dual.upper[active]), (mid - r) * (c > dual.lower[active]))
                        sc = np.maximum(v, 0) ** P["viol"] / self._rng.exponential(size=len(v))
                        k = int(q * P["rand"])
                        marks[np.argpartition(-sc, k)[:k]] = True
                    else:
                        marks[self._rng.choice(cand, min(len(cand), int(q * P["rand"])), replace=False)] = True
                half = (q - np.count_nonzero(marks)) // 2
                old = marks.copy()
                smo.mark_violators(dual, active, top, bottom, half, marks)
                smo.mark_violators(dual, active, bottom, top, half, marks)
                self._last[active[marks & ~old]] = S["steps"] + 1
                if S["upd"] + S["gram"] > 1.5e9: raise TimeoutError(gap)
                self._smo(active[marks], max(0.9 * tolerance, P["inner"] * gap))
            self._catch_up(active[~marks], dual.coef - before)

    def _smo(self, chosen: np.ndarray, tolerance: float) -> None:
        members = self._members[chosen]
        gram = KernelColumns(self._kernel, self._rows, members).values(self._rows, members)
        S["gram"] += gram.size; S["steps"] += 1
        smo.optimise(self._dual, chosen, gram, tolerance)

    def _catch_up(self, stale: np.ndarray, change: np.ndarray) -> None:
        moved = np.flatnonzero(change)
        S["upd"] += len(moved) * len(stale)
        pieces = [stale[at : at + _PIECE_ROWS] for at in range(0, len(stale), _PIECE_ROWS)]
        for at in range(0, len(moved), PANEL_ROWS):
            self._subtract(moved[at : at + PANEL_ROWS], change, pieces)

    def _subtract(self, moved: np.ndarray, change: np.ndarray, pieces: list[np.ndarray]) -> None:
        columns = KernelColumns(self._kernel, self._rows, self._members[moved])
        weights = change[moved]

        def update(piece: np.ndarray) -> None:
            self._dual.residual[piece] -= columns.times(self._rows, self._members[piece], weights)

        self._crew.share(update, pieces)

"""Sequential minimal optimisation, compiled, for rows whose kernel matrix is at hand."""

from typing import NamedTuple

import numpy as np

from sommelier.support.compiled import compiled

MOST_ROWS = 8192
_INDEX_MASK = MOST_ROWS - 1
_FLAT = np.float32(1e-12)
_BLOCKED = np.float32(1e30)
_LEAST = np.int32(-(2**31))
_STEPS_PER_ROW = 100
_FLOAT32_GAP = 1e-4  # the share of a gap that one call of `optimise` can reach


class Dual(NamedTuple):
    """The dual problem's state. `coef` is label times alpha; `residual` is label - K @ coef.

    It is solved when no coefficient that may rise has a larger residual than one that may fall.
    """

    coef: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    residual: np.ndarray

    def take(self, rows: np.ndarray) -> "Dual":
        return Dual(*(each[rows] for each in self))


@compiled()
def extremes(dual: Dual) -> tuple[float, float]:
    """The largest residual that may rise and the smallest that may fall."""
    top, bottom = -np.inf, np.inf
    for row, residual in enumerate(dual.residual):
        top = max(top, residual if dual.coef[row] < dual.upper[row] else -np.inf)
        bottom = min(bottom, residual if dual.coef[row] > dual.lower[row] else np.inf)
    return top, bottom


@compiled()
def _key(value: float, index: int) -> np.int32:
    """An integer that sorts as `value` does and ends in `index`.

    The compiler vectorises a maximum of integers, but not an argmax of floats.
    """
    bits = np.float32(value).view(np.int32)
    return np.int32((bits ^ (bits >> 31 & 0x7FFFFFFF)) & ~_INDEX_MASK | index)


@compiled(fastmath={"contract", "nnan", "nsz"}, error_model="numpy")
def optimise(dual: Dual, gram: np.ndarray, tolerance: float, reach: float) -> bool:
    """Second-order SMO (Fan, Chen and Lin 2005). Returns whether any coefficient moved.

    Steps are picked on float32 copies of the residuals, kept relative to the last one that fell.
    A `reach` between 1 and 2 aims that many times as far, which still improves the objective.
    """
    size, width = gram.shape
    scratch = np.empty((4, width), np.float32)
    residual, diagonal, no_rise, no_fall = scratch[0], scratch[1], scratch[2], scratch[3]
    coef, lower, upper, exact = dual
    before, origin = coef.copy(), extremes(dual)[1]
    for t in range(width):
        residual[t], diagonal[t], no_rise[t], no_fall[t] = 0, 0, _BLOCKED, _BLOCKED
    for t in range(size):
        residual[t], diagonal[t] = reach * (exact[t] - origin), gram[t, t]
        no_rise[t], no_fall[t] = _BLOCKED * (coef[t] == upper[t]), _BLOCKED * (coef[t] == lower[t])

    i, j, step, shift = 0, 0, np.float32(0), np.float32(0)
    for _ in range(_STEPS_PER_ROW * width):
        best = _LEAST
        for t in range(width):
            residual[t] -= step * (gram[i, t] - gram[j, t]) + shift
            best = max(best, _key(residual[t] - no_rise[t], t))
        i = int(best & _INDEX_MASK)

        top, own = residual[i] - no_rise[i], diagonal[i]
        best, widest = np.int32(0), np.int32(0)
        for t in range(width):
            gap = top - residual[t] - no_fall[t]
            curvature = max(own + diagonal[t] - np.float32(2) * gram[i, t], _FLAT)
            best = max(best, _key(gap * abs(gap) / curvature, t))
            widest = max(widest, np.float32(gap).view(np.int32))
        if np.int32(widest).view(np.float32) < reach * tolerance:
            break
        j = int(best & _INDEX_MASK)

        curvature = max(own + diagonal[j] - np.float32(2) * gram[i, j], _FLAT)
        headroom, legroom = upper[i] - coef[i], coef[j] - lower[j]
        amount = min(min(headroom, legroom), (top - residual[j]) / curvature)
        coef[i] = upper[i] if amount == headroom else coef[i] + amount
        coef[j] = lower[j] if amount == legroom else coef[j] - amount
        no_rise[i], no_fall[i] = _BLOCKED * (coef[i] >= upper[i]), 0
        no_rise[j], no_fall[j] = 0, _BLOCKED * (coef[j] <= lower[j])
        step = np.float32(amount)
        shift = residual[j] - step * (gram[i, j] - gram[j, j])
    return _subtract(exact, gram, coef - before)


@compiled(fastmath={"contract"})
def _subtract(residual: np.ndarray, gram: np.ndarray, change: np.ndarray) -> bool:
    """residual -= change @ gram, in float64. Returns whether there is any change."""
    for s in np.flatnonzero(change):
        weight = change[s]
        for t in range(len(residual)):
            residual[t] -= weight * gram[s, t]
    return bool(change.any())


@compiled()
def intercept(dual: Dual) -> float:
    """The mean residual of the rows on the margin, or with none, the middle of what is allowed."""
    total, count = 0.0, 0
    for row, residual in enumerate(dual.residual):
        if dual.lower[row] < dual.coef[row] < dual.upper[row]:
            total, count = total + residual, count + 1
    top, bottom = extremes(dual)
    return total / count if count else (top + bottom) / 2


@compiled()
def start(costs: np.ndarray) -> Dual:
    """The problem with every coefficient at zero. `costs` are the rows' C, negated in one class."""
    state = np.zeros((4, len(costs)))
    for row, cost in enumerate(costs):
        state[1, row], state[2, row], state[3, row] = min(cost, 0), max(cost, 0), np.sign(cost)
    return Dual(state[0], state[1], state[2], state[3])


@compiled()
def solve(dual: Dual, gram: np.ndarray, tolerance: float) -> None:
    """Optimise until the gap is under `tolerance`, or the steps are too small for float64."""
    while True:
        top, bottom = extremes(dual)
        enough = max(0.9 * tolerance, _FLOAT32_GAP * (top - bottom))
        if not (top - bottom >= tolerance and optimise(dual, gram, enough, 1.0)):
            return

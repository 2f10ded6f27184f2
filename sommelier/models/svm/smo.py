"""The compiled steps of the binary solver: choosing a working set, and optimising over it."""

from typing import NamedTuple

import numpy as np

from sommelier.models.compiled import compiled
from sommelier.models.svm.kernel import LANES

MOST_CHOSEN = 2048
_BINS = 1024
_INDEX_MASK = MOST_CHOSEN - 1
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


@compiled()
def extremes(dual: Dual, active: np.ndarray) -> tuple[float, float]:
    """The largest residual that may rise and the smallest that may fall."""
    top, bottom = -np.inf, np.inf
    for row in active:
        top = max(top, dual.residual[row] if dual.coef[row] < dual.upper[row] else -np.inf)
        bottom = min(bottom, dual.residual[row] if dual.coef[row] > dual.lower[row] else np.inf)
    return top, bottom


@compiled()
def mark_unsettled(
    dual: Dual, active: np.ndarray, top: float, bottom: float, marks: np.ndarray
) -> int:
    """Mark the rows that belong to some violating pair, and count them."""
    count = 0
    for index in range(len(active)):
        row = active[index]
        may_rise = (dual.coef[row] < dual.upper[row]) & (dual.residual[row] >= bottom)
        may_fall = (dual.coef[row] > dual.lower[row]) & (dual.residual[row] <= top)
        marks[index] = may_rise | may_fall
        count += marks[index]
    return count


@compiled(allocates=True)
def mark_violators(
    dual: Dual, active: np.ndarray, first: float, last: float, count: int, marks: np.ndarray
) -> None:
    """Mark up to `count` more rows, by a histogram of residuals from one extreme to the other."""
    bound = dual.upper if first > last else dual.lower
    bins = np.empty(len(active), np.int64)
    room = np.empty(_BINS + 1, np.int64)
    for index in range(_BINS + 1):
        room[index] = 0
    scale = _BINS / (last - first)
    for index in range(len(active)):
        row = active[index]
        depth = min((dual.residual[row] - first) * scale, _BINS)
        bins[index] = _BINS if marks[index] or dual.coef[row] == bound[row] else int(depth)
        room[bins[index]] += 1
    room[_BINS] = 0
    for index in range(_BINS):
        room[index] = min(room[index], count)
        count -= room[index]
    for index in range(len(active)):
        if room[bins[index]]:
            room[bins[index]] -= 1
            marks[index] = True


@compiled(allocates=True)
def split(dual: Dual, active: np.ndarray, marks: np.ndarray) -> tuple[np.ndarray, ...]:
    """The marked rows, the others, and a copy of the marked rows' coefficients."""
    chosen = active[marks]
    return chosen, active[~marks], dual.coef[chosen]


@compiled(allocates=True)
def changes(
    dual: Dual, chosen: np.ndarray, before: np.ndarray, members: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The `members` among the chosen whose coefficients have changed, and by how much."""
    moved, change, count = np.empty_like(chosen), np.empty_like(before), 0
    for index, row in enumerate(chosen):
        moved[count], change[count] = members[row], dual.coef[row] - before[index]
        count += change[count] != 0
    return moved[:count], change[:count]


@compiled(inline="always")
def _key(value: float, index: int) -> np.int32:
    """An integer that sorts as `value` does and ends in `index`.

    The compiler vectorises a maximum of integers, but not an argmax of floats.
    """
    bits = np.float32(value).view(np.int32)
    return np.int32((bits ^ (bits >> 31 & 0x7FFFFFFF)) & ~_INDEX_MASK | index)


@compiled(allocates=True, fastmath={"contract", "nnan", "nsz"}, error_model="numpy")
def optimise(
    dual: Dual, chosen: np.ndarray, gram: np.ndarray, tolerance: float, reach: float
) -> None:
    """Second-order SMO (Fan, Chen and Lin 2005) on the chosen rows, whose kernel is `gram`.

    Steps are picked on float32 copies of the residuals, kept relative to the last one that fell.
    The true residuals are then updated in float64 from the coefficients' net change.
    A `reach` between 1 and 2 aims that many times as far, which still improves the objective.
    """
    size, width = gram.shape
    scratch = np.empty((4, width), np.float32)
    residual, diagonal, no_rise, no_fall = scratch[0], scratch[1], scratch[2], scratch[3]
    change = np.empty((2, width))
    origin = np.inf
    for t in range(width):
        residual[t], diagonal[t], no_rise[t], no_fall[t] = 0, 0, _BLOCKED, _BLOCKED
    for t in range(size):
        row = chosen[t]
        diagonal[t], change[0, t], change[1, t] = gram[t, t], dual.coef[row], 0
        no_rise[t] = _BLOCKED * (dual.coef[row] == dual.upper[row])
        no_fall[t] = _BLOCKED * (dual.coef[row] == dual.lower[row])
        if not no_fall[t]:
            origin = min(origin, dual.residual[row])
    for t in range(size):
        residual[t] = reach * (dual.residual[chosen[t]] - origin)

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

        rising, falling = chosen[i], chosen[j]
        curvature = max(own + diagonal[j] - np.float32(2) * gram[i, j], _FLAT)
        headroom = dual.upper[rising] - dual.coef[rising]
        legroom = dual.coef[falling] - dual.lower[falling]
        amount = min(min(headroom, legroom), (top - residual[j]) / curvature)
        dual.coef[rising] = dual.upper[rising] if amount == headroom else dual.coef[rising] + amount
        dual.coef[falling] = (
            dual.lower[falling] if amount == legroom else dual.coef[falling] - amount
        )
        no_rise[i], no_fall[i] = _BLOCKED * (dual.coef[rising] >= dual.upper[rising]), 0
        no_rise[j], no_fall[j] = 0, _BLOCKED * (dual.coef[falling] <= dual.lower[falling])
        step = np.float32(amount)
        shift = residual[j] - step * (gram[i, j] - gram[j, j])

    for s in range(size):
        moved = dual.coef[chosen[s]] - change[0, s]
        if moved:
            for t in range(size):
                change[1, t] += moved * gram[s, t]
    for t in range(size):
        dual.residual[chosen[t]] -= change[1, t]


@compiled(allocates=True)
def solve(dual: Dual, chosen: np.ndarray, gram: np.ndarray, tolerance: float) -> None:
    """Optimise the chosen rows to the tolerance, or until steps are too small for float64."""
    before, moved = np.empty(len(chosen)), True
    while moved:
        top, bottom = extremes(dual, chosen)
        if not top - bottom >= tolerance:
            return
        for t in range(len(chosen)):
            before[t] = dual.coef[chosen[t]]
        optimise(dual, chosen, gram, max(0.9 * tolerance, _FLOAT32_GAP * (top - bottom)), 1.0)
        moved = False
        for t in range(len(chosen)):
            moved |= before[t] != dual.coef[chosen[t]]


@compiled()
def intercept(dual: Dual, everyone: np.ndarray) -> float:
    """The mean residual of the rows on the margin, or with none, the middle of what is allowed."""
    total, count = 0.0, 0
    for row in everyone:
        if dual.lower[row] < dual.coef[row] < dual.upper[row]:
            total, count = total + dual.residual[row], count + 1
    top, bottom = extremes(dual, everyone)
    return total / count if count else (top + bottom) / 2


@compiled(allocates=True)
def solve_pair(
    gram: np.ndarray, members: np.ndarray, costs: np.ndarray, tolerance: float
) -> tuple[np.ndarray, float]:
    """What `BinarySolver` gives, for a few `members` of a kernel matrix that is at hand."""
    size = len(members)
    block = np.zeros((size, -(-size // LANES) * LANES), np.float32)
    state, everyone = np.zeros((4, size)), np.arange(size)
    dual = Dual(state[0], state[1], state[2], state[3])
    for s in range(size):
        dual.lower[s], dual.upper[s] = min(costs[s], 0), max(costs[s], 0)
        dual.residual[s] = np.sign(costs[s])
        for t in range(size):
            block[s, t] = gram[members[s], members[t]]
    solve(dual, everyone, block, tolerance)
    return dual.coef, intercept(dual, everyone)

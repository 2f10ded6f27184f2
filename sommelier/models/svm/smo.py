"""The compiled steps of the binary solver: choosing a working set, and optimising over it."""

from typing import NamedTuple

import numpy as np

from sommelier.models.compiled import compiled
from sommelier.models.svm.kernel import LANES

MOST_CHOSEN = 2048
# Overshooting anticipates the other rows' reply, which saves about a fifth of the kernel values.
OVER_RELAXATION = 1.35
# The share of the present gap at which a working set hands back, and the same where the other
# rows are cheap to update. Going further is wasted while they stand still.
CHOSEN_GAP, CHEAP_GAP = 0.3, 0.15
_BINS = 1024
_STAYING, _NEW = 1, 2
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


@compiled(allocates=True)
def unsettled(dual: Dual, top: float, bottom: float) -> np.ndarray:
    """The rows that belong to some violating pair."""
    rows, count = np.empty(len(dual.coef), np.int64), 0
    for row in range(len(rows)):
        may_rise = (dual.coef[row] < dual.upper[row]) & (dual.residual[row] >= bottom)
        may_fall = (dual.coef[row] > dual.lower[row]) & (dual.residual[row] <= top)
        rows[count] = row
        count += may_rise | may_fall
    return rows[:count]


@compiled(allocates=True)
def _mark_violators(dual: Dual, first: float, last: float, count: int, marks: np.ndarray) -> None:
    """Mark up to `count` more rows, by a histogram of residuals from one extreme to the other."""
    bound = dual.upper if first > last else dual.lower
    bins, room = np.empty(len(marks), np.uint32), np.zeros(_BINS + 1, np.int64)
    scale = _BINS / (last - first)
    for row in range(len(marks)):
        depth = min((dual.residual[row] - first) * scale, _BINS)
        bins[row] = np.int32(_BINS if (marks[row] != 0) | (dual.coef[row] == bound[row]) else depth)
    for row in range(len(marks)):
        room[bins[row]] += 1
    room[_BINS] = 0
    for index in range(_BINS):
        room[index] = min(room[index], count)
        count -= room[index]
    for row in range(len(marks)):
        if room[bins[row]]:
            room[bins[row]] -= 1
            marks[row] = _NEW


@compiled(allocates=True)
def choose(dual: Dual, size: int, marks: np.ndarray) -> tuple[np.ndarray, float]:
    """A working set, and the gap. `marks` starts as zeros and remembers the last set.

    It takes the worst violators on either side, and half of those that were new last time.
    Without the second kind, each set undoes the one before along the kernel's main directions.
    """
    top, bottom = extremes(dual)
    if top > bottom:
        _mark_violators(dual, top, bottom, size // 3, marks)
        _mark_violators(dual, bottom, top, size // 3, marks)
    chosen, count, new = np.empty(size, np.int64), 0, 0
    for row in range(len(marks)):
        if marks[row]:
            chosen[count], count = row, count + 1
            new += marks[row] == _NEW
            marks[row] = _STAYING * (marks[row] == _NEW and new % 2 == 1)
    return chosen[:count], top - bottom


@compiled(allocates=True)
def merge(dual: Dual, chosen: np.ndarray, part: Dual) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Copy the chosen rows' state back. Returns the other rows, those that moved, and how far."""
    others, moved = np.empty(len(dual.coef) - len(chosen), np.int64), np.empty_like(chosen)
    change, at, count = np.empty(len(chosen)), 0, 0
    for row in range(len(dual.coef)):
        if at < len(chosen) and chosen[at] == row:
            moved[count], change[count] = row, part.coef[at] - dual.coef[row]
            dual.coef[row], dual.residual[row] = part.coef[at], part.residual[at]
            at, count = at + 1, count + (change[count] != 0)
        else:
            others[row - at] = row
    return others, moved[:count], change[:count]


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
) -> np.ndarray:
    """Second-order SMO (Fan, Chen and Lin 2005) on the chosen rows, whose kernel is `gram`.

    Steps are picked on float32 copies of the residuals, kept relative to the last one that fell.
    It returns the coefficients' change, from which the caller updates the true residuals.
    A `reach` between 1 and 2 aims that many times as far, which still improves the objective.
    """
    size, width = gram.shape
    scratch = np.empty((4, width), np.float32)
    residual, diagonal, no_rise, no_fall = scratch[0], scratch[1], scratch[2], scratch[3]
    change = np.empty(size)
    origin = np.inf
    for t in range(width):
        residual[t], diagonal[t], no_rise[t], no_fall[t] = 0, 0, _BLOCKED, _BLOCKED
    for t in range(size):
        row = chosen[t]
        diagonal[t], change[t] = gram[t, t], -dual.coef[row]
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

    for t in range(size):
        change[t] += dual.coef[chosen[t]]
    return change


@compiled(allocates=True, fastmath={"contract"})
def subtract(residual: np.ndarray, gram: np.ndarray, lines: np.ndarray, change: np.ndarray) -> bool:
    """residual -= change @ gram[lines], four lines at a time. Returns whether any has changed."""
    moved, weights, count = np.zeros(len(lines) + 4, np.int64), np.zeros(len(lines) + 4), 0
    for index, weight in enumerate(change):
        if weight:
            moved[count], weights[count], count = lines[index], weight, count + 1
    for at in range(0, count, 4):
        a, b, c, d = weights[at], weights[at + 1], weights[at + 2], weights[at + 3]
        p, q, r, s = moved[at], moved[at + 1], moved[at + 2], moved[at + 3]
        for t in range(len(residual)):
            residual[t] -= a * gram[p, t] + b * gram[q, t] + c * gram[r, t] + d * gram[s, t]
    return count > 0


@compiled(allocates=True)
def gather(gram: np.ndarray, lines: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """gram[lines][:, columns], padded on the right."""
    block = np.zeros((len(lines), -(-len(columns) // LANES) * LANES), np.float32)
    for s, line in enumerate(lines):
        for t in range(len(columns)):
            block[s, t] = gram[line, np.uint64(columns[t])]
    return block


@compiled()
def intercept(dual: Dual) -> float:
    """The mean residual of the rows on the margin, or with none, the middle of what is allowed."""
    total, count = 0.0, 0
    for row, residual in enumerate(dual.residual):
        if dual.lower[row] < dual.coef[row] < dual.upper[row]:
            total, count = total + residual, count + 1
    top, bottom = extremes(dual)
    return total / count if count else (top + bottom) / 2


@compiled(allocates=True)
def start(costs: np.ndarray) -> Dual:
    """The problem with every coefficient at zero. `costs` are the rows' C, negated in one class."""
    state = np.zeros((4, len(costs)))
    for row, cost in enumerate(costs):
        state[1, row], state[2, row], state[3, row] = min(cost, 0), max(cost, 0), np.sign(cost)
    return Dual(state[0], state[1], state[2], state[3])


@compiled(allocates=True)
def solve_pair(gram: np.ndarray, members: np.ndarray, costs: np.ndarray, tolerance: float) -> Dual:
    """What `BinarySolver` gives, for a few `members` of a kernel matrix that is at hand."""
    dual, block, everyone = start(costs), gather(gram, members, members), np.arange(len(costs))
    while True:
        top, bottom = extremes(dual)
        if not top - bottom >= tolerance:
            return dual
        enough = max(0.9 * tolerance, _FLOAT32_GAP * (top - bottom))
        change = optimise(dual, everyone, block, enough, 1.0)
        if not subtract(dual.residual, block, everyone, change):
            return dual

"""The compiled pass of `descent`, and each loss's step for one row's duals.

A step function fills `steps`, and returns the row's squared distance from its optimum.
"""

import numpy as np

from sommelier.models.losses import HUBER, HUBER_DELTA, LABEL_HINGE, LABEL_LOGISTIC, SOFTMAX, Loss
from sommelier.models.products import add_outer, add_product, vector_loop
from sommelier.models.sparse_rows import SparseRows

_AHEAD = 32
_CELLS_PER_CACHE_LINE = 16


@vector_loop
def visit(
    rows: SparseRows,
    order: np.ndarray,
    norms: np.ndarray,
    constant: float,
    loss: Loss,
    duals: np.ndarray,
    table: np.ndarray,
    intercepts: np.ndarray,
    scratch: np.ndarray,
) -> float:
    scores, steps = scratch[0], scratch[1]
    squares = 0.0
    for place, row in enumerate(order):
        if place % _AHEAD == 0:  # the sum is stored only so that the reads are not optimised away
            steps[0] = _read_ahead(rows, order[place : place + _AHEAD], loss, duals)
        for j in range(loss.outputs):
            scores[j] = intercepts[j]
        add_product(rows, row, table, scores)
        if loss.kind == SOFTMAX:
            squares += _softmax_steps(loss, row, norms[row], duals[row], scores, steps)
        elif loss.kind == LABEL_LOGISTIC:
            squares += _logistic_steps(loss, row, norms[row], duals[row], scores, steps)
        elif loss.kind == HUBER:
            squares += _huber_steps(loss, row, norms[row], duals[row], scores, steps)
        else:
            squares += _hinge_steps(loss, row, norms[row], duals[row], scores, steps)
        for j in range(loss.outputs):
            duals[row, j] += steps[j]
            intercepts[j] += constant * steps[j]
        add_outer(rows, row, steps, table)
    return squares


@vector_loop
def _read_ahead(rows: SparseRows, coming: np.ndarray, loss: Loss, duals: np.ndarray) -> float:
    """Bring rows into the cache together. In random order, each would wait for memory by itself."""
    total = 0.0
    for row in coming:
        total += duals[row, 0] + loss.truth[row, 0] + loss.costs[row] + loss.other_costs[row]
        for at in range(rows.starts[row], rows.starts[row + 1], _CELLS_PER_CACHE_LINE):
            total += rows.values[at] + rows.columns[at]
    return total


@vector_loop
def _hinge_steps(
    loss: Loss, row: int, norm: float, duals: np.ndarray, scores: np.ndarray, steps: np.ndarray
) -> float:
    truth, squares = int(loss.truth[row, 0]), 0.0
    own, other = 0.5 / loss.costs[row], 0.5 / loss.other_costs[row]
    for j in range(len(duals)):
        if loss.kind == LABEL_HINGE:
            sign, ridge = (
                (1.0, own / loss.label_weights[j]) if loss.truth[row, j] else (-1.0, other)
            )
        else:
            sign, ridge = (1.0, own) if j == truth else (-1.0, other)
        step = (sign - scores[j] - ridge * duals[j]) / (norm + ridge)
        step = sign * max(sign * step, -sign * duals[j])
        steps[j] = step
        squares += (step * (norm + ridge)) ** 2
    return squares


@vector_loop
def _softmax_steps(
    loss: Loss, row: int, norm: float, duals: np.ndarray, scores: np.ndarray, steps: np.ndarray
) -> float:
    """A Newton step from the probabilities that the duals stand for towards the current ones.

    Each class's curvature is taken at the larger of the two, which keeps it from overshooting.
    """
    cost, top = loss.costs[row], scores[0]
    for j in range(len(duals)):
        top = max(top, scores[j])
    total = 0.0
    for j in range(len(duals)):
        scores[j] = np.exp(max(scores[j] - top, np.float32(-30)))
        total += scores[j]
    squares, moved, slack = 0.0, 0.0, 0.0
    for j in range(len(duals)):
        current, held = scores[j] / total, (j == loss.truth[row, 0]) - duals[j] / cost
        stiffness = cost * norm * max(current, held)
        squares += (held - current) ** 2
        steps[j] = cost * (held - current) / (1 + stiffness)
        scores[j] = stiffness / (1 + stiffness)
        moved += steps[j]
        slack += scores[j]
    for j in range(len(duals)):
        steps[j] -= scores[j] * moved / slack
    return squares


@vector_loop
def _logistic_steps(
    loss: Loss, row: int, norm: float, duals: np.ndarray, scores: np.ndarray, steps: np.ndarray
) -> float:
    """The softmax's step for each label alone, at the largest curvature on the way."""
    squares = 0.0
    for j in range(len(duals)):
        truth = loss.truth[row, j]
        cost = loss.costs[row] * loss.label_weights[j] if truth else loss.other_costs[row]
        current = 1 / (1 + np.exp(min(-scores[j], np.float32(30))))
        held = truth - duals[j] / cost
        steepest = min(max(0.5, min(current, held)), max(current, held))
        steps[j] = cost * (held - current) / (1 + cost * norm * steepest * (1 - steepest))
        squares += (held - current) ** 2
    return squares


@vector_loop
def _huber_steps(
    loss: Loss, row: int, norm: float, duals: np.ndarray, scores: np.ndarray, steps: np.ndarray
) -> float:
    """Ridge regression's step, with the dual kept within the loss's steepest slope."""
    ridge = 0.5 / loss.costs[row]
    step = (loss.truth[row, 0] - scores[0] - ridge * duals[0]) / (norm + ridge)
    bound = HUBER_DELTA / ridge
    steps[0] = min(max(step, -bound - duals[0]), bound - duals[0])
    return (steps[0] * (norm + ridge)) ** 2

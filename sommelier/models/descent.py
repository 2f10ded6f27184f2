"""Dual coordinate descent for L2-regularised linear models, moving all outputs at each row.

The weights are a sum of rows, each times its duals. At the optimum a row's duals are its cost
times the downhill slope of its loss; a visit moves them there, allowing for their own effect.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from sommelier.models.products import Rows, add_outer, add_product, vector_loop

SQUARED_HINGE, SOFTMAX = range(2)
_LANES = 8
_FREE_SHARE = 0.1  # a free intercept ends the same with a smaller constant, and sooner


class Loss(NamedTuple):
    """`truth` is the output of each row's class. Under the hinge, others cost `other_costs`."""

    kind: int
    outputs: int
    truth: np.ndarray
    costs: np.ndarray
    other_costs: np.ndarray


@dataclass(frozen=True)
class Solution:
    weights: np.ndarray
    """Features × outputs."""
    intercepts: np.ndarray
    passes: int
    converged: bool


@dataclass(frozen=True)
class Descent:
    """The intercept is the weight of a constant feature, `unit`. Only the hinge penalises it."""

    unit: float
    tol: float
    max_passes: int
    seed: int

    def solve(self, matrix: sparse.csr_matrix, loss: Loss) -> Solution:
        """Stops when the rows' root mean square distance from their optimum is under `tol`."""
        width = 1 if loss.outputs == 1 else -(-loss.outputs // _LANES) * _LANES
        table = np.zeros((matrix.shape[1], width), np.float32)
        duals = np.zeros((matrix.shape[0], loss.outputs), np.float32)
        intercepts, scratch = np.zeros(loss.outputs), np.zeros((2, width), np.float32)
        free = loss.kind != SQUARED_HINGE
        rows, constant = Rows.of(matrix), self.unit**2 * (_FREE_SHARE if free else 1)
        norms = row_norms(matrix, squared=True).astype(np.float64) + constant
        # Long and heavily weighted rows settle slowly, so they are visited more often.
        stiffness = loss.costs * norms
        visits = np.maximum(np.rint(stiffness / stiffness.mean()), 1).astype(int)
        order = np.repeat(np.arange(len(visits)), visits)
        random = np.random.default_rng(self.seed)
        for passes in range(1, self.max_passes + 1):
            random.shuffle(order)
            squares = _visit(rows, order, norms, constant, loss, duals, table, intercepts, scratch)
            if free:
                # The method of multipliers: an intercept is free once its duals sum to zero.
                excess = duals.sum(axis=0, dtype=np.float64)
                intercepts += constant * excess
                squares += len(order) * np.square(constant * excess).sum()
            if squares <= self.tol**2 * len(order):
                return Solution(table[:, : loss.outputs], intercepts, passes, True)
        return Solution(table[:, : loss.outputs], intercepts, self.max_passes, False)


@vector_loop
def _visit(
    rows: Rows,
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
    for row in order:
        for j in range(loss.outputs):
            scores[j] = intercepts[j]
        add_product(rows, row, table, scores)
        if loss.kind == SOFTMAX:
            squares += _softmax_steps(loss, row, norms[row], duals[row], scores, steps)
        else:
            squares += _hinge_steps(loss, row, norms[row], duals[row], scores, steps)
        for j in range(loss.outputs):
            duals[row, j] += steps[j]
            intercepts[j] += constant * steps[j]
        add_outer(rows, row, steps, table)
    return squares


@vector_loop
def _hinge_steps(
    loss: Loss, row: int, norm: float, duals: np.ndarray, scores: np.ndarray, steps: np.ndarray
) -> float:
    truth, squares = loss.truth[row], 0.0
    own, other = 0.5 / loss.costs[row], 0.5 / loss.other_costs[row]
    for j in range(len(duals)):
        sign, give = (1.0, own) if j == truth else (-1.0, other)
        step = (sign - scores[j] - give * duals[j]) / (norm + give)
        step = sign * max(sign * step, -sign * duals[j])
        steps[j] = step
        squares += (step * (norm + give)) ** 2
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
        current, held = scores[j] / total, (j == loss.truth[row]) - duals[j] / cost
        stiffness = cost * norm * max(current, held)
        squares += (held - current) ** 2
        steps[j] = cost * (held - current) / (1 + stiffness)
        scores[j] = stiffness / (1 + stiffness)
        moved += steps[j]
        slack += scores[j]
    for j in range(len(duals)):
        steps[j] -= scores[j] * moved / slack
    return squares

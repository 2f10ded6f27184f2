"""Dual coordinate descent for L2-regularised linear models, moving all outputs at each row.

The weights are a sum of rows, each times its duals. At the optimum a row's duals are its cost
times the downhill slope of its loss; a visit moves them there, allowing for their own effect.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from sommelier.models.losses import HUBER, SOFTMAX, Loss
from sommelier.models.sparse_rows import SparseRows
from sommelier.support.parallel import pieces, thread_map

OUTPUTS_AT_ONCE = 32
_WORTH_TWO_THREADS = 1_000_000
_FREE_SHARE = 0.1  # a free intercept ends the same with a smaller constant, and sooner


@dataclass(frozen=True)
class Solution:
    weights: np.ndarray
    """Features × outputs."""
    intercepts: np.ndarray
    passes: int
    converged: bool


@dataclass(frozen=True)
class Descent:
    """The intercept is the weight of a constant feature, `unit`, or for SOFTMAX and HUBER free."""

    unit: float
    tol: float
    max_passes: int
    seed: int

    def solve_in_groups(self, matrix: sparse.csr_matrix, loss: Loss) -> Solution:
        """Solve outputs that do not depend on each other, a group of them on each thread."""
        weights = np.empty((matrix.shape[1], loss.outputs), np.float32)

        def solve(group: slice) -> tuple[np.ndarray, int, bool]:
            part = self.solve(matrix, loss.of_outputs(group))
            weights[:, group] = part.weights
            return part.intercepts, part.passes, part.converged

        half = -(-loss.outputs // 2) if matrix.nnz > _WORTH_TWO_THREADS else loss.outputs
        parts = thread_map(solve, pieces(loss.outputs, min(half, OUTPUTS_AT_ONCE)))
        intercepts, passes, converged = zip(*parts, strict=True)
        return Solution(weights, np.concatenate(intercepts), max(passes), all(converged))

    def solve(self, matrix: sparse.csr_matrix, loss: Loss) -> Solution:
        """Stops when the rows' root mean square distance from their optimum is under `tol`."""
        from sommelier.models.descent_steps import visit

        table = np.zeros((matrix.shape[1], loss.outputs), np.float32)
        duals = np.zeros((matrix.shape[0], loss.outputs), np.float32)
        intercepts, scratch = np.zeros(loss.outputs), np.zeros((2, loss.outputs), np.float32)
        free = loss.kind in (SOFTMAX, HUBER)
        rows, constant = SparseRows.of(matrix), self.unit**2 * (_FREE_SHARE if free else 1)
        norms = row_norms(matrix, squared=True).astype(np.float64) + constant
        # Long and heavily weighted rows settle slowly, so they are visited more often.
        stiffness = loss.costs * norms
        visits = np.maximum(np.rint(stiffness / stiffness.mean()), 1).astype(int)
        order, random = np.repeat(np.arange(len(visits)), visits), np.random.default_rng(self.seed)
        for passes in range(1, self.max_passes + 1):
            random.shuffle(order)
            squares = visit(rows, order, norms, constant, loss, duals, table, intercepts, scratch)
            if free:
                # The method of multipliers: an intercept is free once its duals sum to zero.
                excess = duals.sum(axis=0, dtype=np.float64)
                intercepts += constant * excess
                squares += len(order) * np.square(constant * excess).sum()
            if squares <= self.tol**2 * len(order):
                return Solution(table, intercepts, passes, True)
        return Solution(table, intercepts, self.max_passes, False)

"""One binary machine for each pair of classes, all drawing on one set of support vectors."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import sparse

from sommelier.models.svm.crew import Crew
from sommelier.models.svm.gram import gram_of
from sommelier.models.svm.kernel import Kernel, KernelColumns, panels
from sommelier.models.svm.rows import Matrix, Rows, SparseRows
from sommelier.models.svm.solver import BinarySolver
from sommelier.support import progress
from sommelier.support.parallel import thread_map

_BATCH_ROWS = 1024


@dataclass(frozen=True)
class OneVsOne:
    """Pairs run (0, 1), (0, 2) ... (1, 2) ..., and a positive decision favours the first class."""

    kernel: Kernel
    support: np.ndarray
    vectors: Rows
    coefficients: SparseRows
    intercepts: np.ndarray

    @classmethod
    def train(
        cls, kernel: Kernel, X: Matrix, labels: np.ndarray, costs: np.ndarray, tolerance: float
    ) -> "OneVsOne":
        """`labels` count from 0, and `costs` holds each class's C."""
        order = np.argsort(labels, kind="stable")
        classes = np.split(np.arange(len(order)), np.cumsum(np.bincount(labels))[:-1])
        pairs = list(combinations(range(len(costs)), 2))
        work = {(a, b): len(classes[a]) * len(classes[b]) for a, b in pairs}
        largest_first = sorted(pairs, key=work.__getitem__, reverse=True)

        def solve(pair: tuple[int, int]) -> tuple[np.ndarray, np.ndarray, float]:
            a, b = pair
            members = np.concatenate([classes[a], classes[b]])
            signed = np.repeat([costs[a], -costs[b]], [len(classes[a]), len(classes[b])])
            coef, intercept = BinarySolver(
                gram, members, signed, tolerance, crew, lambda share: advance(share * work[pair])
            ).solve()
            return order[members[coef != 0]], coef[coef != 0], intercept

        with progress.task("Training the SVM", sum(work.values())) as advance:
            gram, crew = gram_of(kernel, kernel.layout.arrange(X[order])), Crew()
            solved = dict(zip(largest_first, crew.map(solve, largest_first), strict=True))

        used, coefs, intercepts = zip(*(solved[pair] for pair in pairs), strict=True)
        starts = np.cumsum([0, *map(len, used)])
        support, positions = np.unique(np.concatenate(used), return_inverse=True)
        by_pair = sparse.csc_array(
            (np.concatenate(coefs), positions, starts), shape=(len(support), len(pairs))
        )
        vectors = kernel.layout.arrange(X[support])
        return cls(kernel, support, vectors, SparseRows.of(by_pair.tocsr()), np.array(intercepts))

    def decide(self, X: Matrix, summarise: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Every pair's decision on each row, put through `summarise` a batch of rows at a time."""
        rows = self.kernel.layout.arrange(X).comparable_with(self.vectors)
        vectors = self.vectors.comparable_with(rows)

        def decide_batch(batch: np.ndarray) -> np.ndarray:
            columns = KernelColumns(self.kernel, rows, batch)
            sums = columns.weighted_by(vectors, self.coefficients, len(self.intercepts))
            advance(len(batch))
            return summarise(sums + self.intercepts)

        with progress.task("Applying the SVM", len(rows)) as advance:
            return np.concatenate(
                thread_map(decide_batch, panels(np.arange(len(rows)), _BATCH_ROWS))
            )


def tally(first: np.ndarray, second: np.ndarray, classes: int) -> np.ndarray:
    """Each row's total by class, given what every pair awards its first and its second class."""
    totals = np.zeros((len(first), classes))
    start = 0
    for label in range(classes - 1):
        against_later = slice(start, start + classes - 1 - label)
        totals[:, label] += first[:, against_later].sum(axis=1)
        totals[:, label + 1 :] += second[:, against_later]
        start = against_later.stop
    return totals

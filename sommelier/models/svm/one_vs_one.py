"""One binary machine for each pair of classes, all drawing on one set of support vectors."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations, combinations_with_replacement

import numpy as np

from sommelier.features.blocks import Matrix
from sommelier.models.compiled import compiled
from sommelier.models.sparse_rows import SparseRows
from sommelier.models.svm import smo, solver
from sommelier.models.svm.gram import gram_of
from sommelier.models.svm.kernel import Kernel, KernelColumns, chunks
from sommelier.models.svm.pool import PairPool
from sommelier.models.svm.rows import ArrangedRows
from sommelier.support import progress
from sommelier.support.parallel import thread_map

_FINEST_TOLERANCE = 1e-12
_BATCH_ROWS = 1024
_BATCH_DECISIONS = 2**22


@dataclass(frozen=True)
class OneVsOne:
    """Pairs run (0, 1), (0, 2) ... (1, 2) ..., and a positive decision favours the first class."""

    kernel: Kernel
    support: np.ndarray
    vectors: ArrangedRows
    coefficients: SparseRows
    """Support vectors × pairs."""
    intercepts: np.ndarray

    @classmethod
    def train(
        cls, kernel: Kernel, X: Matrix, labels: np.ndarray, costs: np.ndarray, tolerance: float
    ) -> "OneVsOne":
        """`labels` count from 0, and `costs` holds each class's C."""
        coef, intercepts = _train_pairs(kernel, X, labels, costs, max(tolerance, _FINEST_TOLERANCE))
        pairs, pair_of = np.triu_indices(len(costs), 1), np.zeros(intercepts.shape, np.uint32)
        pair_of[pairs] = pair_of.T[pairs] = np.arange(len(pairs[0]))
        used = coef != 0
        support = np.flatnonzero(used.any(axis=1))
        starts = np.r_[0, used.sum(axis=1)[support].cumsum()]
        coefficients = SparseRows(starts, pair_of[labels][used], coef[used])
        return cls(
            kernel, support, kernel.layout.arrange(X[support]), coefficients, intercepts[pairs]
        )

    def decide(self, X: Matrix, summarise: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """What `summarise` makes of the decisions, pairs × rows, a batch of rows at a time."""
        rows = self.kernel.layout.arrange(X).comparable_with(self.vectors)
        vectors, pairs = self.vectors.comparable_with(rows), len(self.intercepts)

        def decide_batch(batch: np.ndarray) -> np.ndarray:
            columns = KernelColumns(self.kernel, rows, batch)
            decisions = columns.weighted_by(vectors, self.coefficients, pairs)
            decisions += self.intercepts[:, None]
            advance(len(batch))
            return summarise(decisions)

        size = min(max(_BATCH_DECISIONS // pairs // 8 * 8, 8), _BATCH_ROWS)
        with progress.task("Applying the SVM", len(rows)) as advance:
            return np.concatenate(thread_map(decide_batch, chunks(np.arange(len(rows)), size)))


def _train_pairs(
    kernel: Kernel, X: Matrix, labels: np.ndarray, costs: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's coefficient against each other class, and the intercepts, classes × classes."""
    order, sizes = np.argsort(labels, kind="stable"), np.bincount(labels)
    members_of = np.split(np.arange(len(order)), sizes.cumsum()[:-1])
    coef, intercepts = np.zeros((len(order), len(sizes))), np.zeros((len(sizes), len(sizes)))
    # Pairs of small classes take microseconds, so one compiled call trains a whole tile of them.
    small = sizes <= solver.SOLVED_WHOLE // 6
    group_of = sizes[small].cumsum() // (solver.SOLVED_WHOLE // 3)
    groups = [np.flatnonzero(small)[group_of == each] for each in np.unique(group_of)]
    tasks = list(combinations_with_replacement(groups, 2)) + [
        (np.array([a]), np.array([b]))
        for a, b in combinations(range(len(sizes)), 2)
        if not (small[a] and small[b])
    ]

    def work(task: tuple[np.ndarray, np.ndarray]) -> int:
        return int(sizes[task[0]].sum() * sizes[task[1]].sum())

    def train(task: tuple[np.ndarray, np.ndarray]) -> None:
        pool.check()
        classes = np.union1d(*task)
        members = np.concatenate([members_of[each] for each in classes])
        rows = order[members]
        if small[classes].all():
            block = gram.block(members)
            _train_tile(block, rows, labels[rows], *task, costs, tolerance, coef, intercepts)
            advance(work(task))
            return
        signed, whole = np.repeat(costs[classes] * [1, -1], sizes[classes]), work(task)
        others = np.repeat(classes[::-1], sizes[classes])
        coef[rows, others], intercepts[tuple(classes)] = solver.BinarySolver(
            gram, members, signed, tolerance, pool, lambda share: advance(share * whole)
        ).solve()

    with progress.task("Training the SVM", sum(map(work, tasks))) as advance:
        gram, pool = gram_of(kernel, kernel.layout.arrange(X[order])), PairPool()
        pool.map(train, sorted(tasks, key=work, reverse=True))
    return coef, intercepts


@compiled(allocates=True)
def _train_tile(
    gram: np.ndarray,
    rows: np.ndarray,
    labels: np.ndarray,
    firsts: np.ndarray,
    seconds: np.ndarray,
    costs: np.ndarray,
    tolerance: float,
    coef: np.ndarray,
    intercepts: np.ndarray,
) -> None:
    """Train each of the classes `firsts` against each later one of `seconds`, on their `rows`."""
    members, signed = np.empty(len(rows), np.int64), np.empty(len(rows))
    for a in firsts:
        for b in seconds:
            if a >= b:
                continue
            size = 0
            for t in range(len(rows)):
                if labels[t] == a or labels[t] == b:
                    members[size], signed[size] = t, costs[a] if labels[t] == a else -costs[b]
                    size += 1
            found, intercepts[a, b] = smo.solve_pair(gram, members[:size], signed[:size], tolerance)
            for s in range(size):
                coef[rows[members[s]], b if signed[s] > 0 else a] = found[s]


@compiled(allocates=True)
def tally(decisions: np.ndarray, classes: int, zero_is_first: bool) -> np.ndarray:
    """Three arrays of classes × rows: the votes, the summed margins and the worst margin."""
    totals = np.zeros((3, classes, decisions.shape[1]))
    votes, margins, worst = totals[0], totals[1], totals[2]
    worst[:], pair = np.inf, 0
    for a in range(classes):
        for b in range(a + 1, classes):
            for row in range(decisions.shape[1]):
                margin = decisions[pair, row]
                won = (margin > 0) | (zero_is_first & (margin == 0))
                votes[a, row] += won
                votes[b, row] += not won
                margins[a, row] += margin
                margins[b, row] -= margin
                worst[a, row] = min(worst[a, row], margin)
                worst[b, row] = min(worst[b, row], -margin)
            pair += 1
    return totals

"""One binary machine for each pair of classes, all drawing on one set of support vectors."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations, combinations_with_replacement

import numpy as np

from sommelier.features.blocks import Matrix
from sommelier.models.compiled import compiled
from sommelier.models.sparse_rows import SparseRows
from sommelier.models.svm import series, smo, solver
from sommelier.models.svm.gram import KEPT_ROWS, Gram
from sommelier.models.svm.kernel import Kernel, KernelColumns, chunks
from sommelier.models.svm.pool import PairPool
from sommelier.models.svm.rows import ArrangedRows
from sommelier.support import progress
from sommelier.support.parallel import thread_map

_FINEST_TOLERANCE = 1e-12
SMALL_CLASS = 256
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
        order = np.argsort(labels, kind="stable")
        rows, labels = kernel.layout.arrange(X[order]), labels[order]
        coef, intercepts = _train_pairs(kernel, rows, labels, costs, tolerance)
        pairs, pair_of = np.triu_indices(len(costs), 1), np.zeros(intercepts.shape, np.uint32)
        pair_of[pairs] = pair_of.T[pairs] = np.arange(len(pairs[0]))
        used = coef != 0
        support = np.flatnonzero(used.any(axis=1))
        starts = np.r_[0, used.sum(axis=1)[support].cumsum()]
        coefficients = SparseRows(starts, pair_of[labels][used], coef[used])
        return cls(kernel, order[support], rows.take(support), coefficients, intercepts[pairs])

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
    kernel: Kernel, rows: ArrangedRows, labels: np.ndarray, costs: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's coefficient against each other class, and the intercepts, classes × classes.

    The rows are sorted by class.
    """
    sizes, tolerance = np.bincount(labels), max(tolerance, _FINEST_TOLERANCE)
    members_of = np.split(np.arange(len(rows)), sizes.cumsum()[:-1])
    coef, intercepts = np.zeros((len(rows), len(sizes))), np.zeros((len(sizes), len(sizes)))
    gram, decisions = Gram(kernel, rows, pool := PairPool()), np.broadcast_to(0.0, coef.shape)
    tasks = _tasks(sizes)

    def problem(classes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rows of two classes, each one's rival class, and its C, negated in the second."""
        members = np.concatenate([members_of[each] for each in classes])
        signed = np.repeat(costs[classes] * [1, -1], sizes[classes])
        return members, np.repeat(classes[::-1], sizes[classes]), signed

    def start(task: _Task) -> None:
        members, rivals, signed = problem(task.classes)
        coef[members, rivals] = solver.rough_start(gram, members, signed)

    def train(task: _Task) -> None:
        pool.check()
        classes = task.classes
        if sizes[classes].max() <= SMALL_CLASS:
            members = np.concatenate([members_of[each] for each in classes])
            block = gram.block(members)
            tile = block, members, labels[members], task.firsts, task.seconds
            _train_tile(*tile, costs, tolerance, coef, intercepts)
            advance(task.work)
            return
        members, rivals, signed = problem(classes)
        dual = smo.start(signed)
        dual.coef[:] = coef[members, rivals]
        dual.residual[:] -= decisions[members, rivals]
        binary = solver.BinarySolver(gram, tolerance, lambda done: advance(done * task.work))
        binary.solve(dual, members)
        coef[members, rivals], intercepts[tuple(classes)] = dual.coef, smo.intercept(dual)

    large = [task for task in tasks if task.rows > KEPT_ROWS]
    if large and series.is_close(kernel, rows):
        with progress.task("Finding a start for the SVM"):
            pool.map(start, large)
            decisions = gram.decisions(coef, members_of)
    with progress.task("Training the SVM", sum(task.work for task in tasks)) as advance:
        pool.map(train, tasks)
    return coef, intercepts


class _Task:
    """Each of the classes `firsts` against each later one of `seconds`."""

    def __init__(self, firsts: np.ndarray, seconds: np.ndarray, sizes: np.ndarray) -> None:
        self.firsts, self.seconds, self.classes = firsts, seconds, np.union1d(firsts, seconds)
        self.rows = int(sizes[self.classes].sum())
        self.work = int(sizes[firsts].sum() * sizes[seconds].sum())


def _tasks(sizes: np.ndarray) -> list[_Task]:
    """Largest first. Pairs of small classes take microseconds, so a task is a tile of them."""
    small = sizes <= SMALL_CLASS
    group_of = sizes[small].cumsum() // (2 * SMALL_CLASS)
    groups = [np.flatnonzero(small)[group_of == each] for each in np.unique(group_of)]
    tasks = [_Task(*two, sizes) for two in combinations_with_replacement(groups, 2)] + [
        _Task(np.array([a]), np.array([b]), sizes)
        for a, b in combinations(range(len(sizes)), 2)
        if not (small[a] and small[b])
    ]
    return sorted(tasks, key=lambda task: task.work, reverse=True)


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
    """Train a task of small classes, on their `rows`."""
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
            dual = smo.solve_pair(gram, members[:size], signed[:size], tolerance)
            intercepts[a, b] = smo.intercept(dual)
            for s in range(size):
                coef[rows[members[s]], b if signed[s] > 0 else a] = dual.coef[s]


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

"""One binary machine for each pair of classes, all drawing on one set of support vectors."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations, combinations_with_replacement

import numpy as np

from sommelier.features.blocks import Matrix
from sommelier.models.sparse_rows import SparseRows
from sommelier.models.svm import smo
from sommelier.models.svm.kernel import LANES, Kernel, KernelColumns
from sommelier.models.svm.pool import PairPool
from sommelier.models.svm.rows import SplitRows
from sommelier.models.svm.solver import BinarySolver, Gram
from sommelier.support import progress
from sommelier.support.compiled import compiled
from sommelier.support.parallel import pieces, thread_map

_FINEST_TOLERANCE = 1e-12
SMALL_CLASS = 256
_BATCH_ROWS = 1024
_BATCH_DECISIONS = 2**22


@dataclass(frozen=True)
class OneVsOne:
    """Pairs run (0, 1), (0, 2) ... (1, 2) ..., and a positive decision favours the first class."""

    kernel: Kernel
    support: np.ndarray
    vectors: SplitRows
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
        vectors = kernel.layout.arrange(X[order[support]])
        return cls(kernel, order[support], vectors, coefficients, intercepts[pairs])

    def decide(self, X: Matrix, summarise: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """What `summarise` makes of the decisions, pairs × rows, a batch of rows at a time."""
        rows = self.kernel.layout.arrange(X).with_values_like(self.vectors)
        vectors, pairs = self.vectors.with_values_like(rows), len(self.intercepts)

        def decide_batch(batch: slice) -> np.ndarray:
            columns = KernelColumns(self.kernel, rows, np.arange(batch.start, batch.stop))
            decisions = columns.weighted_by(vectors, self.coefficients, pairs)
            decisions += self.intercepts[:, None]
            advance(columns.size)
            return summarise(decisions)

        size = min(max(_BATCH_DECISIONS // pairs // 8 * 8, 8), _BATCH_ROWS)
        with progress.task("Applying the SVM", X.shape[0]) as advance:
            return np.concatenate(thread_map(decide_batch, pieces(X.shape[0], size)))


def _train_pairs(
    kernel: Kernel, rows: SplitRows, labels: np.ndarray, costs: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's coefficient against each other class, and the intercepts, classes × classes.

    The rows are sorted by class.
    """
    sizes, tolerance = np.bincount(labels), max(tolerance, _FINEST_TOLERANCE)
    members_of = np.split(np.arange(len(labels)), sizes.cumsum()[:-1])
    coef, intercepts = np.zeros((len(labels), len(sizes))), np.zeros((len(sizes), len(sizes)))
    gram, tasks = Gram(kernel, rows, pool := PairPool()), _tasks(sizes)

    def train(task: _Task) -> None:
        pool.check()
        classes = task.classes
        members = np.concatenate([members_of[each] for each in classes])
        if sizes[classes].max() <= SMALL_CLASS:
            tile = gram.block(members), members, labels[members], task.firsts, task.seconds
            _train_tile(*tile, costs, tolerance, coef, intercepts)
            advance(task.work)
            return
        solver = BinarySolver(gram, tolerance, lambda done: advance(done * task.work))
        dual = solver.solve(members, np.repeat(costs[classes] * [1, -1], sizes[classes]))
        coef[members, np.repeat(classes[::-1], sizes[classes])] = dual.coef
        intercepts[tuple(classes)] = smo.intercept(dual)

    with progress.task("Training the SVM", sum(task.work for task in tasks)) as advance:
        pool.map(train, tasks)
    return coef, intercepts


class _Task:
    """Each of the classes `firsts` against each later one of `seconds`."""

    def __init__(self, firsts: np.ndarray, seconds: np.ndarray, sizes: np.ndarray) -> None:
        self.firsts, self.seconds, self.classes = firsts, seconds, np.union1d(firsts, seconds)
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


@compiled()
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
    """Train a task of small classes on their `rows`, whose kernel is `gram`."""
    for a in firsts:
        for b in seconds[seconds > a]:
            members = np.flatnonzero((labels == a) | (labels == b))
            block = np.zeros((len(members), -(-len(members) // LANES) * LANES), np.float32)
            for s, line in enumerate(members):
                for t in range(len(members)):
                    block[s, t] = gram[line, np.uint64(members[t])]
            dual = smo.start(np.where(labels[members] == a, costs[a], -costs[b]))
            smo.solve(dual, block, tolerance)
            intercepts[a, b] = smo.intercept(dual)
            for s, member in enumerate(members):
                coef[rows[member], a + b - labels[member]] = dual.coef[s]


@compiled()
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

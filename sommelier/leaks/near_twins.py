"""Near-twins: edited copies of a text, with a prefix, a signature, or another word or number."""

from itertools import takewhile
from operator import eq
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csgraph

from sommelier.leaks.hashing import SHINGLE, closest
from sommelier.support.parallel import thread_map

_SHORTEST = 20
_STOCK_SENTENCE = 55  # unrelated texts often share a passage of up to this many letters
_BARS = np.linspace(0.1, 1.02, 47)


def near_pairs(
    keys: list[np.ndarray],
    marks: np.ndarray,
    lengths: np.ndarray,
    known: int = 0,
    texts: Any = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Near-twins as (later, earlier) rows, and the share of their 5-grams that each pair shares.

    Near-twins share most of their 5-grams, by their signatures in `marks`, or one long passage.
    Without the folded `texts`, a passage shows only if it is all of the shorter text. Only rows
    that agree in one of the `keys` are compared; with `known`, only later ones with that many.
    """

    def search(column: np.ndarray) -> np.ndarray:
        return closest(np.where(lengths < _SHORTEST, 0, column), marks, known)

    later, earlier, agreeing = np.hstack(thread_map(search, keys))
    shared = 2 * agreeing / (marks.shape[1] + agreeing)
    mean = (lengths[later] + lengths[earlier]) / 2
    size, shorter = mean - (SHINGLE - 1), np.minimum(lengths[later], lengths[earlier])
    # Short texts have much in common by chance, and so have very long ones.
    near = shared >= np.minimum(0.6 + 10 / size + size / 80_000, 0.95)
    passage = np.maximum(mean / 4 + 25, shorter.clip(max=_STOCK_SENTENCE)) / mean
    if texts is None:
        near |= shared >= np.maximum(0.93 * (shorter - (SHINGLE - 1)) / size, 0.9 * passage)
    else:
        likely = np.flatnonzero(~near & (shared >= 0.8 * passage))
        likely = likely[~pd.Index(later[likely] * len(marks) + earlier[likely]).duplicated()]
        ones, others = (texts.take(rows[likely]).to_pylist() for rows in (later, earlier))
        near[likely] = list(map(_share_passage, ones, others, passage[likely].tolist()))
    return np.stack([later, earlier])[:, near], shared[near]


def _share_passage(one: str, other: str, share: float) -> bool:
    """Whether a passage is in both, whose length is that share of their mean length."""
    size = int(share * (len(one) + len(other)) / 2)
    for at in range(0, len(one) - size // 2 + 1, size // 2):  # it would hold one of these halves
        if (there := other.find(one[at : at + size // 2])) >= 0:
            sides = (one[:at][::-1], other[:there][::-1]), (one[at:], other[there:])
            if sum(sum(takewhile(bool, map(eq, *side))) for side in sides) >= size:
                return True
    return False


def families(pairs: np.ndarray, shared: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A code for each row, shared by those that a chain of near-twins connects.

    A form or a footer can chain rows that are no copies of each other. A chain that grows too
    large loses its weakest links, until what is left of it could be held out.
    """
    for bar in _BARS:
        codes = components(len(labels), pairs)
        overgrown = _overgrown(codes, labels)[pairs[0]]
        if not overgrown.any():
            break
        kept = ~overgrown | (shared >= bar)
        pairs, shared = pairs[:, kept], shared[kept]
    return components(len(labels), pairs)


def _overgrown(codes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Mark the rows of chains that hold most of a class, or are large and have mixed labels."""
    sizes = np.bincount(codes)[codes]
    rows = np.flatnonzero(sizes > 10)
    alike = pd.Series(rows).groupby([codes[rows], labels[rows]]).transform("size")
    swallows = alike > np.maximum(np.bincount(labels)[labels[rows]] / 2, 10)
    mixed = alike.groupby(codes[rows]).transform("max") < 0.9 * sizes[rows]
    large = sizes[rows] > np.clip(len(codes) / 10, 20, 50)
    return np.isin(codes, codes[rows[swallows | (mixed & large)]])


def components(count: int, pairs: np.ndarray) -> np.ndarray:
    """A code for each of `count` rows, shared by those that a chain of pairs connects."""
    graph = coo_array((np.ones(pairs.shape[1], dtype=bool), tuple(pairs)), shape=(count, count))
    return csgraph.connected_components(graph, directed=False)[1].astype(np.intp)


def equal_pairs(keys: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Each of `rows`, paired with the first of them that has its key."""
    _, first, codes = np.unique(keys[rows], return_index=True, return_inverse=True)
    return np.stack([rows, rows[first[codes]]])


def joined(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """A code for each row, shared by the rows that either array of codes puts together."""
    rows = np.arange(len(one))
    return components(len(rows), np.hstack([equal_pairs(one, rows), equal_pairs(other, rows)]))

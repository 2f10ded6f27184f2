"""Sparse matrices of counts, and their TF-IDF weights."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, vstack
from sklearn.utils.sparsefuncs_fast import inplace_csr_row_normalize_l2

from sommelier.errors import SommelierError
from sommelier.support.parallel import thread_map
from sommelier.text.corpus import UNKNOWN, Sequences

BATCH_TOKENS = 100_000


def count_ids(texts: Sequences, width: int) -> csr_matrix:
    """How often each row holds each number below `width`. UNKNOWN is not counted."""
    ids, offsets = texts
    rows = len(offsets) - 1
    # One sort of the cells' positions in the matrix orders every row at once.
    kind = np.int32 if (rows + 1) * width < 2**31 else np.int64
    row_starts: NDArray[np.integer] = np.arange(rows + 1, dtype=kind)
    row_starts *= width
    cells = row_starts[:-1].repeat(offsets[1:] - offsets[:-1])
    cells += ids
    cells = cells[ids != UNKNOWN]
    cells.sort()
    changes = np.empty(len(cells) + 1, bool)
    changes[0] = changes[-1] = True
    np.not_equal(cells[1:], cells[:-1], out=changes[1:-1])
    runs = changes.nonzero()[0]
    cells = cells[runs[:-1]]
    indptr = cells.searchsorted(row_starts).astype(np.int32)
    cells -= row_starts[:-1].repeat(indptr[1:] - indptr[:-1])
    counts = (runs[1:] - runs[:-1]).astype(np.float32)
    return csr_matrix((counts, cells.astype(np.int32, copy=False), indptr), shape=(rows, width))


def in_batches(
    function: Callable[[Sequences], csr_matrix], texts: Sequences, size: int
) -> csr_matrix:
    """The stacked matrices of batches of about `size` items, made on threads."""
    if len(texts.ids) <= size:
        return function(texts)
    return vstack(thread_map(function, batches(texts, size)), format="csr")


def batches(texts: Sequences, size: int) -> list[Sequences]:
    """Whole rows, about `size` items at a time: few enough to stay in the processor's cache."""
    cuts = texts.offsets.searchsorted(np.arange(size, len(texts.ids), size)).tolist()
    return [texts.part(slice(*rows)) for rows in pairwise([0, *sorted({*cuts, texts.rows})])]


def text_frequency(counts: csr_matrix) -> NDArray[np.int64]:
    """In how many texts each column occurs."""
    return occurrences(counts.indices, counts.shape[1])


def occurrences(ids: NDArray[np.integer], width: int) -> NDArray[np.int64]:
    """`np.bincount`, which would copy all the numbers to make them 64 bits wide."""
    counts = np.zeros(width, np.int64)
    np.add.at(counts, ids, 1)
    return counts


def inverse_frequency(frequency: NDArray[np.int64], texts: int) -> NDArray[np.float32]:
    return (np.log((texts + 1) / (frequency + 1)) + 1).astype(np.float32)


def weigh(counts: csr_matrix, idf: NDArray[np.float32], sublinear: bool) -> csr_matrix:
    """Turn counts into TF-IDF rows of unit length, in place."""
    if sublinear:
        np.log(counts.data, out=counts.data)
        counts.data += 1
    counts.data *= idf[counts.indices]
    inplace_csr_row_normalize_l2(counts)
    return counts


def too_rare(what: str, min_df: int, option: str) -> SommelierError:
    return SommelierError(
        f"No {what} occurs in at least {min_df} of the training texts. "
        f"Lower features.{option}.min_df, or use more texts."
    )

"""Products with a dense kernel through the first terms of its power series.

The RBF kernel is a factor for each of the two rows times exp(t), where t is 2 gamma times their dot
product. With 1 + t + t²/2 for exp(t), a sum over many rows needs only their first two moments.
"""

import numpy as np

from sommelier.models.svm.kernel import Kernel
from sommelier.models.svm.rows import ArrangedRows
from sommelier.support.parallel import pieces

# The next term, t³/6, is then below what libsvm loses by keeping its kernel in float32.
_LARGEST_POWER = (6 * 2.0**-24) ** (1 / 3)
_TYPICAL_POWER = 0.9  # beyond which the start that it finds saves nothing
_MOST_COLUMNS = 200
_PIECE_ROWS = 1024


def is_exact(kernel: Kernel, rows: ArrangedRows) -> bool:
    if len(rows.sparse.values):
        return False
    return kernel.linear or 4 * kernel.gamma * float(rows.half_norms.max()) <= _LARGEST_POWER


def is_close(kernel: Kernel, rows: ArrangedRows) -> bool:
    """Whether the series, though not exact, is good and cheap enough to find a starting point."""
    if len(rows.sparse.values) or rows.dense.shape[1] > _MOST_COLUMNS or is_exact(kernel, rows):
        return False
    sample = rows.dense[:: len(rows) // 500 + 1].astype(float)
    return bool(2 * kernel.gamma * np.einsum("ik,jk", sample, sample).std() <= _TYPICAL_POWER)


def times(
    kernel: Kernel, rows: ArrangedRows, which: np.ndarray, members: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """K[which, members] @ weights, for about the cost of one member for each dense column."""
    theirs, parts = rows.dense[members], pieces(len(which), _PIECE_ROWS)
    if kernel.linear:
        first = weights @ theirs
        return np.concatenate([rows.dense[which[part]] @ first for part in parts])
    rate = 2 * kernel.gamma
    scaled = weights * np.exp(-rate * rows.half_norms[members].astype(float))
    first = (rate * scaled @ theirs).astype(theirs.dtype)
    second = (theirs.T * (rate**2 / 2 * scaled).astype(theirs.dtype)) @ theirs
    sums = np.full(len(which), scaled.sum())
    for part in parts:
        own = rows.dense[which[part]]
        sums[part] += np.einsum("ij,ij->i", own, own @ second + first)
    return np.exp(-rate * rows.half_norms[which].astype(float)) * sums - weights.sum()

"""Whether a column gives the label away by itself."""

import numpy as np
import pandas as pd

_MOST_ERROR = 0.2
_LEAST_ROWS = 5


def gives_away(cells: pd.Series, y: np.ndarray) -> bool:
    """Whether the cells alone nearly predict `y`: classes, numbers, or a 0/1 column for each label.

    Each row is predicted by its neighbour in the order of the cells. That is too good if it leaves
    under a fifth of the error of a random row: on the whole, or for a label that 5% of rows have.
    """
    if y.dtype.kind == "f":
        ranks = pd.Series(y).rank().to_numpy()
        error = np.abs(ranks - ranks[_neighbours(cells, 50)]).mean()
        chance = np.abs(np.diff(np.random.RandomState(0).permutation(ranks))).mean()
        return len(y) >= 4 * _LEAST_ROWS and error < _MOST_ERROR * chance
    if y.ndim == 1:
        y = pd.get_dummies(y).to_numpy()
    shares = y.mean(axis=0)
    errors = (y != y[_neighbours(cells, 10 * y.shape[1])]).mean(axis=0)
    chance = 2 * shares * (1 - shares)
    common = np.minimum(shares, 1 - shares) >= max(0.05, _LEAST_ROWS / len(y))
    is_one_given = (errors < _MOST_ERROR * chance)[common].any()
    return is_one_given or errors.sum() < _MOST_ERROR * chance.sum()


def _neighbours(cells: pd.Series, bins: int) -> np.ndarray:
    """For each row, the next in the order of the cells if they tie, or else the one before.

    Numbers and dates count only by their quantile, and tied rows come in a random order.
    """
    ranks = cells.rank(method="min").fillna(-len(cells)).to_numpy()
    if cells.dtype.kind in "fM":
        ranks = ranks * bins // len(cells)
    order = np.lexsort([np.random.RandomState(0).permutation(len(cells)), ranks])
    before, after = np.roll(order, 1), np.roll(order, -1)
    return np.where(ranks[after] == ranks[order], after, before)[np.argsort(order)]

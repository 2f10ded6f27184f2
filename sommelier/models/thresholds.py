"""Where to cut a predicted number into ordered classes, for the best macro F1."""

import numpy as np
from scipy import special

_PLACES = 400
_BLUR = 0.3


def best_thresholds(predicted: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """One rising threshold between each class and the next, exact on a grid of places.

    Each prediction is blurred by a share of the spread within classes, so that a rare class's
    threshold follows the trend of its rows and not the luck of one.
    """
    sizes = np.bincount(ranks)
    means = np.bincount(ranks, predicted) / sizes
    blur = max(_BLUR * np.std(predicted - means[ranks]), 1e-3 * np.std(predicted), 1e-9)
    places = np.linspace(predicted.min() - 4 * blur, predicted.max() + 4 * blur, _PLACES)
    cells = np.rint((predicted - places[0]) / (places[1] - places[0])).astype(int)
    counts = np.zeros((len(sizes), _PLACES))
    np.add.at(counts, (ranks, cells), 1)
    below = counts @ special.ndtr((places - places[:, None]) / blur)
    below[:, 0], below[:, -1] = 0, sizes
    all_below = below.sum(axis=0)

    # A class's F1 depends only on its own two thresholds, so the best chain is a best path.
    best, came_from = np.where(np.arange(_PLACES) == 0, 0.0, -np.inf), []
    backwards = np.tri(_PLACES, k=-1, dtype=bool)
    for own, size in zip(below, sizes, strict=True):
        f1 = 2 * (own - own[:, None]) / (np.abs(all_below - all_below[:, None]) + size)
        totals = np.where(backwards, -np.inf, best[:, None] + f1)
        came_from.append(totals.argmax(axis=0))
        best = totals.max(axis=0)
    path = [_PLACES - 1]
    for step in came_from[:0:-1]:
        path.append(step[path[-1]])
    return places[path[:0:-1]]


def class_ranks(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each class's place, by the mean of its rows' values."""
    return np.argsort(np.argsort(np.bincount(labels, values) / np.bincount(labels)))


def band_edges(thresholds: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """The lower ends of the classes' bands, and their upper ends."""
    cuts = np.r_[-np.inf, thresholds, np.inf]
    return np.array([cuts[ranks], cuts[ranks + 1]])


def band_depths(numbers: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """How far inside each class's band each of a column of numbers lies."""
    return np.minimum(numbers - edges[0], edges[1] - numbers)

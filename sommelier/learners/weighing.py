"""Which candidates a blend takes, and with what weights, from their out-of-fold scores."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize

from sommelier.tasks import Task

LEAST_SHARE = 0.04
_LEAST_WEIGHT = 0.1
_MOST_CELLS = 400_000
_SHRINKAGE = 4.0


@dataclass(frozen=True)
class Weights:
    weights: np.ndarray
    """One for each candidate; 0 for those left out."""
    shares: np.ndarray
    """Of the blend's spread."""
    offsets: np.ndarray
    loss: float
    """Summed over the rows, before the offsets for the ranking metric."""


def weigh(task: Task, y: np.ndarray, candidates: list[np.ndarray]) -> Weights:
    """Weights of at least 0 for the task's loss, then the offsets for its ranking metric."""
    scores = task.centred(np.array(candidates, np.float32))
    means = scores.mean(axis=1)
    scores -= means[:, None]
    spreads = scores.std(axis=(1, 2), dtype=float).clip(1e-9)
    scores /= spreads[:, None, None]
    origin, unit = (0.0, 1.0) if task.has_classes else (np.median(y), y.std() or 1.0)

    some = np.random.RandomState(0).permutation(len(y))[: _MOST_CELLS // scores.shape[2]]
    standard = np.zeros(len(scores))
    kept = np.arange(len(scores))
    while True:
        found, offsets = _fit(task, y[some], scores[kept][:, some], origin, unit)
        helpful = found >= LEAST_SHARE * found.sum()
        if helpful.all():
            break
        kept = kept[helpful]
    # Where nothing is learnt, guesses still beat a constant answer on a macro score.
    standard[kept] = found if found.sum() > _LEAST_WEIGHT else _LEAST_WEIGHT / len(kept)

    weights = unit * standard / spreads
    if not task.has_classes:  # a few rows cannot justify stretching the candidates' numbers
        weights *= min((1 + len(y) / 50) / weights.sum(), 1)
    offsets = origin + unit * offsets - weights @ means
    blended = sum(weight * own for weight, own in zip(weights, candidates, strict=True)) + offsets
    offsets += task.best_offsets(y, blended)
    return Weights(weights, standard / standard.sum(), offsets, task.loss(y, blended)[0] * len(y))


def _fit(
    task: Task, y: np.ndarray, scores: np.ndarray, origin: float, unit: float
) -> tuple[np.ndarray, np.ndarray]:
    """Fit weights and offsets. A penalty evens out weights that few rows cannot tell apart."""
    count, rows, columns = scores.shape
    flat = scores.reshape(count, -1)

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        weights, offsets = parameters[:count], parameters[count:]
        blended = (weights.astype(np.float32) @ flat).reshape(rows, columns) + offsets
        value, gradient = task.loss(y, origin + unit * blended)
        uneven = weights - weights.mean()
        penalty = (_SHRINKAGE * uneven @ uneven + offsets @ offsets / 20) / rows
        slopes = np.r_[flat @ gradient.ravel().astype(np.float32), gradient.sum(axis=0)] * unit
        return value + penalty, slopes + np.r_[2 * _SHRINKAGE * uneven, offsets / 10] / rows

    start = np.r_[np.full(count, 1 / count), np.zeros(columns)]
    bounds = [(0, None)] * count + [(None, None)] * columns
    found = optimize.minimize(loss, start, jac=True, bounds=bounds, tol=1e-6).x
    return found[:count], found[count:]

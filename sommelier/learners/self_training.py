"""A linear classifier from few labelled rows, many unlabelled ones and the names of the classes.

Each class has a prototype: at first its name, and then also the mean of the rows that seem to be
its own. A logistic regression on the labelled rows learns what the prototypes get wrong, so the
labels count for more as they grow in number.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg, optimize, sparse, special
from sklearn.preprocessing import normalize

from sommelier.support.parallel import pieces, thread_map

UNLABELLED = -1
NEIGHBOURS = 10
ROUNDS = 2
SHARPNESS = 3
"""Multiplies the scores before they become the unlabelled rows' guessed labels."""
WHITENING = 500
"""Prototypes discount the directions that hold more than 1 / WHITENING of the variance."""
GUESSED_ROWS = 30
COST = 50
"""The logistic regression's C."""
MOST_FITTED = 3_000
"""Further labelled rows shape only the prototypes."""


@dataclass(frozen=True)
class Weights:
    """A column for each class."""

    of_vectors: np.ndarray
    of_ngrams: np.ndarray
    intercept: np.ndarray


class SelfTraining:
    """Holds all that the labels do not change, so that folds share it.

    Args:
        vectors: Each row's embeddings, centred.
        ngrams: Each row's sparse features. With `vectors`, they have a summed variance of 1.
        meaning: A weight for each column of `vectors`, for comparing texts by what they mean.
        names: Each class's name, as weights that turn a row of `vectors` into a cosine.
    """

    def __init__(
        self, vectors: np.ndarray, ngrams: sparse.csr_matrix, meaning: np.ndarray, names: np.ndarray
    ) -> None:
        self.vectors, self.ngrams, self.names = vectors, ngrams, names.T
        covariance = vectors.T @ vectors * (WHITENING / len(vectors))
        self.whitening = linalg.cho_factor(covariance + np.eye(len(covariance), dtype=np.float32))
        self.neighbours = _neighbours(vectors[:, meaning > 0] * meaning[meaning > 0])

    def fit(self, labels: np.ndarray) -> Weights:
        """`labels` holds each row's class by its position, or `UNLABELLED`."""
        classes = self.names.shape[1]
        if not len(missing := np.setdiff1d(np.arange(classes), labels)):
            trust = _trust(self.vectors[labels >= 0] @ self.names, labels[labels >= 0])
            return self._fit(labels, trust, smoothing=0.4)
        # A class with no labelled row gets the rows that the names alone are surest of. Such rows
        # cannot tell how far to trust the names.
        by_names = self._fit(np.full_like(labels, UNLABELLED), trust=4, smoothing=0.8)
        sureness, labels = special.log_softmax(self.scores(by_names), axis=1), labels.copy()
        count = np.clip(np.count_nonzero(labels == UNLABELLED) // (4 * classes), 1, GUESSED_ROWS)
        for each in missing:
            order = np.argsort(-sureness[:, each], kind="stable")
            labels[order[labels[order] == UNLABELLED][:count]] = each
        return self._fit(labels, trust=8, smoothing=0.4)

    def scores(self, weights: Weights) -> np.ndarray:
        scores = self.vectors @ weights.of_vectors + self.ngrams @ weights.of_ngrams
        return scores + weights.intercept

    def _fit(self, labels: np.ndarray, trust: float, smoothing: float) -> Weights:
        """`trust` is the weight of the names, and `smoothing` that of a row's neighbours."""
        known = np.flatnonzero(labels != UNLABELLED)
        true = np.eye(self.names.shape[1], dtype=np.float32)[labels[known]]
        # Taking the first few of each class keeps the rare ones whole.
        rank = (true.cumsum(axis=0) * true).sum(axis=1)
        some = np.argsort(rank, kind="stable")[:MOST_FITTED]
        correction = _Correction(self.vectors[known[some]], self.ngrams[known[some]], true[some])
        named = self.names * trust
        nothing = np.zeros((self.ngrams.shape[1], true.shape[1]), np.float32)
        prior = Weights(named, nothing, np.zeros(true.shape[1], np.float32))
        for _ in range(ROUNDS):
            own = shares = special.softmax(SHARPNESS * self.scores(correction.of(prior)), axis=1)
            own[known] = true
            for _ in range(4):
                shares = (1 - smoothing) * own + smoothing * (self.neighbours @ shares)
                shares[known] = true
            # Linear discriminant analysis, scaled so that a mean row is 2 above the centre.
            sizes = shares.sum(axis=0) + 2
            means = self.vectors.T @ (shares / sizes)
            whitened = linalg.cho_solve(self.whitening, means)
            halves = (means * whitened).sum(axis=0) / 2
            scale = 2 / max(halves.mean(), 1e-9)
            intercept = 0.2 * np.log(sizes) - scale * halves  # more lets big classes take over
            prior = replace(prior, of_vectors=named + scale * whitened, intercept=intercept)
        return correction.of(prior)


class _Correction:
    """Logistic regression with balanced classes, penalised for leaving the weights it is given."""

    def __init__(self, vectors: np.ndarray, ngrams: sparse.csr_matrix, true: np.ndarray) -> None:
        self.vectors, self.ngrams, self.true = vectors, ngrams, true
        products = vectors @ vectors.T + (ngrams @ ngrams.T).toarray()
        self.means = products.sum(axis=0) / max(len(true), 1)
        centred = products - self.means - self.means[:, None] + self.means.sum() / max(len(true), 1)
        self.kernel = centred + 1 / true.shape[1]  # the constant gives it an intercept
        self.costs = COST * len(true) / true.shape[1] / (true @ true.sum(axis=0))[:, None]

    def of(self, prior: Weights) -> Weights:
        """Solved by Nesterov's method, for each row's coefficient."""
        if not len(self.true):
            return prior
        offsets = self.vectors @ prior.of_vectors + prior.intercept
        curvature = 1 + float(np.linalg.norm(self.kernel * np.sqrt(self.costs * self.costs.T))) / 2
        momentum = 1 - 2 / (curvature**0.5 + 1)
        found = ahead = np.zeros_like(self.true)
        for _ in range(int(3 * curvature**0.5) + 5):
            errors = special.softmax(self.kernel @ ahead + offsets, axis=1) - self.true
            last, found = found, ahead - (ahead + self.costs * errors) / curvature
            ahead = found + momentum * (found - last)
        centred = found - found.mean(axis=0)
        intercept = prior.intercept + found.sum(axis=0) / found.shape[1] - self.means @ centred
        of_vectors = prior.of_vectors + self.vectors.T @ centred
        return Weights(of_vectors, self.ngrams.T @ centred, intercept)


def _trust(cosines: np.ndarray, labels: np.ndarray) -> float:
    """The weight of the names: half of what would best predict the labelled rows from them alone.

    So names that are mere codes get little. A prior steadies it.
    """

    def loss(weight: float) -> float:
        logs = special.log_softmax(weight * cosines, axis=1)
        return (weight - 8) ** 2 / 50 - logs[np.arange(len(labels)), labels].sum()

    return float(optimize.minimize_scalar(loss, bounds=(0, 40)).x / 2)


def _neighbours(vectors: np.ndarray) -> sparse.csr_matrix:
    """A matrix that averages each row's nearest rows by cosine, and those that it is nearest to."""
    unit, count = normalize(vectors), min(NEIGHBOURS + 1, len(vectors))

    def nearest(rows: slice) -> np.ndarray:
        return np.argpartition(-(unit[rows] @ unit.T), count - 1)[:, :count].flatten()

    near = np.concatenate(thread_map(nearest, pieces(len(unit), 512)))
    rows = np.arange(len(unit)).repeat(count)
    graph = sparse.csr_matrix((rows != near, (rows, near)), (len(unit), len(unit)), np.float32)
    return normalize(graph + graph.T, "l1")

"""The fixed recipe of `model=auto` where labels are too few for cross-validation to choose by."""

import re
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from sommelier.features.blocks import spread
from sommelier.features.embeddings import Embeddings
from sommelier.learners.base import Fit, Inputs, Learner, Targets
from sommelier.learners.extraction import Extraction
from sommelier.learners.pipeline import pooled
from sommelier.learners.self_training import UNLABELLED, SelfTraining
from sommelier.prediction.predictors import SelfTrained
from sommelier.support import progress, stopwatch
from sommelier.support.parallel import thread_map
from sommelier.tasks import Predictions
from sommelier.tasks.outcomes import positions

MOST_UNLABELLED = 20_000
NGRAM_SHARE = 0.3


def texts_to_learn_from(inputs: Inputs, targets: Targets, seed: int) -> list[str]:
    """The labelled texts, then the unlabelled ones or a sample of them."""
    others = targets.unlabelled.texts if targets.unlabelled else []
    some = np.sort(np.random.default_rng(seed).permutation(len(others))[:MOST_UNLABELLED])
    return [*inputs.texts, *(others[row] for row in some)]


@dataclass(frozen=True)
class FewLabels(Learner):
    """Self-training on embeddings and on any sparse features that `extraction` also has."""

    extraction: Extraction
    folds: int = 0
    """For the out-of-fold scores that calibrate it. With 0 there are none."""
    seed: int = 0

    def fit(self, inputs: Inputs, targets: Targets) -> Fit:
        task = targets.task.learnt_from(np.array([*targets.y, *targets.descriptions]))
        names = [_in_words(name, targets.descriptions.get(name, "")) for name in task.classes]
        texts = texts_to_learn_from(inputs, targets, self.seed)
        features, blocks = self.extraction.fit(Inputs(texts + names), targets)
        steps = features.extractors.items()
        encoders = {
            n: step.estimator for n, step in steps if isinstance(step.estimator, Embeddings)
        }
        others = [name for name in blocks if name not in encoders]

        # Each block gets its share of the variance. Inner layers count as a second encoder.
        counts = {name: 1 + (each.layers == "inner") for name, each in encoders.items()}
        shares = {n: (1 - NGRAM_SHARE) * c / sum(counts.values()) for n, c in counts.items()}
        shares |= {name: NGRAM_SHARE / len(others) for name in others}
        scales = {n: (share / (spread(blocks[n]) or 1)) ** 0.5 for n, share in shares.items()}
        vectors = np.hstack([blocks[name] * scales[name] for name in encoders])
        vectors -= (centre := vectors.mean(axis=0))
        empty = sparse.csr_matrix((len(vectors), 0), dtype=np.float32)
        ngrams = sparse.hstack([empty, *(blocks[name] * scales[name] for name in others)], "csr")
        meaning, prototypes = _meaning(vectors, list(encoders.values()), len(names))

        labels = np.full(len(vectors), UNLABELLED)
        labels[: len(inputs)] = positions(targets.y, task.classes)
        enough = self.folds and len(inputs) >= max(2 * len(names), self.folds)
        folds = targets.folds(self.folds, self.seed) if enough else []
        with stopwatch.stage("fit"), progress.task("Learning from the unlabelled rows"):
            training = SelfTraining(vectors, ngrams, meaning, prototypes)
            rows = np.arange(len(labels))
            hidden = [np.where(np.isin(rows, fold.test), UNLABELLED, labels) for fold in folds]
            final, *each = thread_map(training.fit, [labels, *hidden])

        made = [
            Predictions(task, training.scores(weights)[fold.test])
            for fold, weights in zip(folds, each, strict=True)
        ]
        held = pooled(task, folds, made) if folds else None
        ends = np.cumsum([blocks[name].shape[1] for name in shares])[:-1]
        parts = np.split(np.vstack([final.of_vectors, final.of_ngrams]), ends)
        weights = {name: part * scales[name] for name, part in zip(shares, parts, strict=True)}
        predictor = SelfTrained(
            task, features, weights, final.intercept - centre @ final.of_vectors
        )
        summary = (
            f"Learnt by the recipe for few labels, from {len(inputs):,} labelled rows, "
            f"{len(texts) - len(inputs):,} unlabelled ones and the names of the classes."
        )
        return Fit(predictor, held, held, summary=summary)


def _in_words(name: str, description: str) -> str:
    words = re.sub(r"_+|(?<=[a-z])(?=[A-Z])", " ", name)
    return f"{words}: {description}" if description else words


def _meaning(
    vectors: np.ndarray, encoders: list[Embeddings], classes: int
) -> tuple[np.ndarray, np.ndarray]:
    """Column weights that give each encoder's top layers an equal say, and the names' weights.

    The names are the last rows. They are centred on their own mean, since names resemble each
    other more than they resemble any text.
    """
    meaning = np.zeros(vectors.shape[1], np.float32)
    names, start = np.zeros_like(vectors[-classes:]), 0
    for each in encoders:
        top = slice(start, start + each.top_columns)
        meaning[top] = (spread(vectors[:, top]) or 1) ** -0.5
        names[:, top] = normalize(vectors[-classes:, top] - vectors[-classes:, top].mean(axis=0))
        start += each.encoder_.dimensions
    return meaning, names * meaning / len(encoders)

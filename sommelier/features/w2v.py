"""Word2Vec vectors, learnt from the training texts."""

import numpy as np
from numpy.typing import NDArray

from sommelier.features.word_vectors import WordVectors
from sommelier.support.constraints import COUNT
from sommelier.text.corpus import Sequences


class Word2Vec(WordVectors):
    """Skip-gram vectors with negative sampling, learnt from the training texts.

    Parameters
    ----------
    output : "clusters" gives 0 or 1 for each k-means cluster of words; "mean" the mean vector.
    clusters : The number of clusters.
    dimensions : The length of a vector.
    window : Context words on each side.
    epochs : Passes over the training texts.
    min_count : How often a word must occur in the training texts.
    tokens : "content" takes only the words that the tokeniser tagged as content words, or "all".
    min_tagged : How often the training texts must have a word tagged as a content word.
    random_state : The seed.
    """

    _option = "w2v"
    _parameter_constraints = WordVectors._parameter_constraints | {
        "dimensions": COUNT,
        "window": COUNT,
        "epochs": COUNT,
    }

    def __init__(
        self,
        *,
        output: str = "clusters",
        clusters: int = 100,
        dimensions: int = 200,
        window: int = 8,
        epochs: int = 5,
        min_count: int = 2,
        tokens: str = "content",
        min_tagged: int = 1,
        random_state: int | None = None,
    ) -> None:
        self.output = output
        self.clusters = clusters
        self.dimensions = dimensions
        self.window = window
        self.epochs = epochs
        self.min_count = min_count
        self.tokens = tokens
        self.min_tagged = min_tagged
        self.random_state = random_state

    def _vectors(self, words: list[str], texts: Sequences) -> NDArray[np.float32]:
        from sommelier.features.skip_gram import train

        return train(texts, self.dimensions, self.window, self.epochs, self.random_state)

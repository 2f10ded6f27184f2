"""Pretrained word vectors."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sommelier.errors import SommelierError
from sommelier.features.glove_download import default_vectors
from sommelier.features.vector_file import check_vectors, read_vectors
from sommelier.features.word_vectors import WordVectors
from sommelier.text.corpus import Sequences


class Glove(WordVectors):
    """Vectors from a GloVe or word2vec file; without a path, from GloVe 6B 200d.

    Parameters
    ----------
    path : A text or binary file, plain, .gz or .zip. None downloads GloVe 6B 200d once.
    output : "clusters" gives 0 or 1 for each k-means cluster of words; "mean" the mean vector.
    clusters : The number of clusters.
    min_count : How often a word must occur in the training texts.
    tokens : "content" takes only the words that the tokeniser tagged as content words, or "all".
    min_tagged : How often the training texts must have a word tagged as a content word.
    random_state : The seed.
    """

    _option = "glove"
    _parameter_constraints = WordVectors._parameter_constraints | {"path": [None, str, Path]}

    def __init__(
        self,
        *,
        path: str | Path | None = None,
        output: str = "clusters",
        clusters: int = 100,
        min_count: int = 1,
        tokens: str = "content",
        min_tagged: int = 1,
        random_state: int | None = None,
    ) -> None:
        self.path = path
        self.output = output
        self.clusters = clusters
        self.min_count = min_count
        self.tokens = tokens
        self.min_tagged = min_tagged
        self.random_state = random_state

    def check(self) -> None:
        if self.path is not None:
            check_vectors(Path(self.path).expanduser())

    def _vectors(self, words: list[str], texts: Sequences) -> NDArray[np.float32]:
        path = default_vectors() if self.path is None else Path(self.path).expanduser()
        vectors = read_vectors(path, words)
        if not vectors.any():
            raise SommelierError(
                f"{path} has none of the {len(words):,} words of the training texts. "
                "Set features.glove.path to vectors for their language, in lower case."
            )
        return vectors

"""Word2Vec vectors, learnt from the training texts."""

import numpy as np
from numpy.typing import NDArray

from sommelier.features.word_vectors import WordVectors
from sommelier.support.constraints import COUNT, setting, with_settings
from sommelier.text.corpus import Sequences


@with_settings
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
    tokens, min_tagged : Which tokens count, as in `WordExtractor`.
    random_state : The seed.
    """

    _option = "w2v"
    dimensions: int = setting(200, COUNT)
    window: int = setting(8, COUNT)
    epochs: int = setting(5, COUNT)
    min_count: int = setting(2, COUNT)

    def _vectors(self, words: list[str], texts: Sequences) -> NDArray[np.float32]:
        from sommelier.features.skip_gram import train

        return train(texts, self.dimensions, self.window, self.epochs, self.random_state)

"""TF-IDF of words and word pairs."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.preprocessing import normalize

from sommelier.features.bow import WordCounter
from sommelier.features.vocabulary import text_frequency


class Tfidf(WordCounter):
    """The values of scikit-learn's TfidfVectorizer."""

    _option = "tfidf"
    _parameter_constraints = WordCounter._parameter_constraints | {"sublinear": ["boolean"]}

    def __init__(
        self,
        *,
        ngrams: tuple[int, int] = (1, 2),
        min_df: int = 2,
        sublinear: bool = True,
        tokens: str = "content",
        min_tagged: int = 1,
        split_words: bool = False,
    ) -> None:
        self.ngrams = ngrams
        self.min_df = min_df
        self.sublinear = sublinear
        self.tokens = tokens
        self.min_tagged = min_tagged
        self.split_words = split_words

    def _fit_transform(self, texts: list[str]) -> csr_matrix:
        counts = super()._fit_transform(texts)
        self.idf_ = inverse_frequency(text_frequency(counts), len(texts))
        return weigh(counts, self.idf_, self.sublinear)

    def _transform(self, texts: list[str]) -> csr_matrix:
        return weigh(self._count(texts), self.idf_, self.sublinear)


def inverse_frequency(frequency: NDArray[np.int64], texts: int) -> NDArray[np.float32]:
    return (np.log((texts + 1) / (frequency + 1)) + 1).astype(np.float32)


def weigh(counts: csr_matrix, idf: NDArray[np.float32], sublinear: bool) -> csr_matrix:
    """Turn counts into rows of unit length, in place."""
    if sublinear:
        np.log(counts.data, out=counts.data)
        counts.data += 1
    counts.data *= idf[counts.indices]
    return normalize(counts, copy=False) if counts.nnz else counts

"""TF-IDF of character n-grams, which needs no tokeniser and so serves any language."""

from collections import defaultdict
from itertools import count

import numpy as np
from scipy.sparse import csr_matrix, vstack
from sklearn.feature_extraction.text import CountVectorizer

from sommelier.errors import SommelierError
from sommelier.features.base import Extractor
from sommelier.features.ngrams import check_range
from sommelier.features.tfidf import inverse_frequency, weigh
from sommelier.features.vocabulary import Sequences, text_frequency, too_rare
from sommelier.support.constraints import COUNT, Constraints
from sommelier.support.parallel import pieces, thread_map

PIECE = 1000


class CharNGrams(Extractor):
    """The values of TfidfVectorizer(analyzer="char_wb"), cutting each distinct word up once."""

    _parameter_constraints: Constraints = {
        "ngrams": [tuple, list],
        "min_df": COUNT,
        "sublinear": ["boolean"],
    }

    def __init__(
        self, *, ngrams: tuple[int, int] = (1, 4), min_df: int = 2, sublinear: bool = True
    ) -> None:
        self.ngrams = ngrams
        self.min_df = min_df
        self.sublinear = sublinear

    def check(self) -> None:
        check_range(self.ngrams, "chars")

    def _fit_transform(self, texts: list[str]) -> csr_matrix:
        words, word_counts = _count_words(texts)
        if not words:
            raise SommelierError("The training texts are all blank. Check the text column.")
        cutter = self._cutter()
        grams = cutter.fit_transform(words)
        frequency = np.zeros(grams.shape[1], np.int64)
        for rows in pieces(len(texts), PIECE):
            frequency += text_frequency(word_counts[rows] @ grams)
        kept = frequency >= self.min_df
        if not kept.any():
            raise too_rare("run of characters", self.min_df, "chars")
        names = cutter.get_feature_names_out()[kept]
        self.columns_ = {name: column for column, name in enumerate(names)}
        self.idf_ = inverse_frequency(frequency[kept], len(texts))
        return self._weighed(word_counts, grams[:, kept])

    def _transform(self, texts: list[str]) -> csr_matrix:
        words, word_counts = _count_words(texts)
        if not words:
            return csr_matrix((len(texts), len(self.columns_)), dtype=np.float32)
        cutter = self._cutter()
        cutter.vocabulary_ = self.columns_
        return self._weighed(word_counts, cutter.transform(words))

    def _names(self) -> list[str]:
        return list(self.columns_)

    def _cutter(self) -> CountVectorizer:
        return CountVectorizer(
            analyzer="char_wb", ngram_range=tuple(self.ngrams), lowercase=False, dtype=np.float32
        )

    def _weighed(self, word_counts: csr_matrix, grams: csr_matrix) -> csr_matrix:
        def piece(rows: slice) -> csr_matrix:
            counts = (word_counts[rows] @ grams).tocsc().tocsr()  # the quickest way to sort
            return weigh(counts, self.idf_, self.sublinear)

        return vstack(thread_map(piece, pieces(word_counts.shape[0], PIECE)), format="csr")


def _count_words(texts: list[str]) -> tuple[list[str], csr_matrix]:
    """The distinct runs between spaces, and how often each text holds them."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    ids: list[int] = []
    offsets = [0]
    for text in texts:
        ids.extend(map(numbers.__getitem__, text.lower().split()))
        offsets.append(len(ids))
    return list(numbers), Sequences(np.array(ids, np.int32), np.array(offsets)).counts(len(numbers))

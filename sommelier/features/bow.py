"""Bag of words."""

from typing import ClassVar

from scipy.sparse import csr_matrix

from sommelier.features.counts import text_frequency, too_rare
from sommelier.features.ngrams import NGrams, check_range
from sommelier.features.vocabulary import Vocabulary, WordExtractor, as_corpus
from sommelier.support.constraints import COUNT, SWITCH, setting, with_settings


@with_settings
class WordCounter(WordExtractor):
    """Counts of words and of runs of words, which a subclass may go on to weigh."""

    _option: ClassVar[str]
    ngrams: tuple[int, int] = setting((1, 1), [tuple, list])
    min_df: int = setting(2, COUNT)
    split_words: bool = setting(False, SWITCH)

    def check(self) -> None:
        check_range(self.ngrams, self._option)

    def _fit_transform(self, texts: list[str]) -> csr_matrix:
        corpus = as_corpus(texts)
        self.vocabulary_ = Vocabulary(self.tokens, self.min_tagged, self.split_words).fit(corpus)
        self.vocabulary_.keep(text_frequency(self.vocabulary_.count(corpus)) >= self.min_df)
        encoded = self.vocabulary_.encode(corpus)
        self.ngrams_ = NGrams(self.ngrams, self.min_df, len(self.vocabulary_)).fit(encoded)
        counts = self.ngrams_.count(encoded)
        if not counts.shape[1]:
            raise too_rare("word" if self.ngrams[0] == 1 else "n-gram", self.min_df, self._option)
        return counts

    def _transform(self, texts: list[str]) -> csr_matrix:
        return self.ngrams_.count(self.vocabulary_.encode(as_corpus(texts)))

    def _names(self) -> list[str]:
        return self.ngrams_.names(self.vocabulary_.words)


@with_settings
class BagOfWords(WordCounter):
    """How often each word occurs, as scikit-learn's CountVectorizer counts it.

    Parameters
    ----------
    ngrams : The shortest and longest runs of words.
    min_df : How many training texts must hold an n-gram.
    binary : Give 0 or 1 in place of the count.
    tokens, min_tagged : Which tokens count, as in `WordExtractor`.
    split_words : Split tokens again at hyphens and other punctuation.
    """

    _option = "bow"
    binary: bool = setting(False, SWITCH)

    def _fit_transform(self, texts: list[str]) -> csr_matrix:
        return self._clipped(super()._fit_transform(texts))

    def _transform(self, texts: list[str]) -> csr_matrix:
        return self._clipped(super()._transform(texts))

    def _clipped(self, counts: csr_matrix) -> csr_matrix:
        if self.binary:
            counts.data.fill(1)
        return counts

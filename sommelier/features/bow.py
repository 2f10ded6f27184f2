"""Bag of words."""

from scipy.sparse import csr_matrix

from sommelier.features.base import Extractor
from sommelier.features.counts import in_enough_texts, too_rare
from sommelier.features.ngrams import NGrams, check_range
from sommelier.features.vocabulary import TOKEN_CONSTRAINTS, Vocabulary, as_corpus
from sommelier.support.constraints import COUNT, Constraints


class WordCounter(Extractor):
    """Counts of words and of runs of words, which a subclass may go on to weigh."""

    _option: str
    _parameter_constraints: Constraints = TOKEN_CONSTRAINTS | {
        "ngrams": [tuple, list],
        "min_df": COUNT,
        "split_words": ["boolean"],
    }
    ngrams: tuple[int, int]
    min_df: int
    tokens: str
    min_tagged: int
    split_words: bool

    def check(self) -> None:
        check_range(self.ngrams, self._option)

    def _fit_transform(self, texts: list[str]) -> csr_matrix:
        corpus = as_corpus(texts)
        self.vocabulary_ = Vocabulary(self.tokens, self.min_tagged, self.split_words).fit(corpus)
        encoded = self.vocabulary_.encode(corpus)
        self.vocabulary_.keep(in_enough_texts(encoded, len(self.vocabulary_), self.min_df))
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


class BagOfWords(WordCounter):
    """How often each word occurs, as scikit-learn's CountVectorizer counts it.

    Parameters
    ----------
    ngrams : The shortest and longest runs of words.
    min_df : How many training texts must hold an n-gram.
    binary : Give 0 or 1 in place of the count.
    tokens : "content" takes only the words that the tokeniser tagged as content words, or "all".
    min_tagged : How often the training texts must have a word tagged as a content word.
    split_words : Split tokens again at hyphens and other punctuation.
    """

    _option = "bow"
    _parameter_constraints = WordCounter._parameter_constraints | {"binary": ["boolean"]}

    def __init__(
        self,
        *,
        ngrams: tuple[int, int] = (1, 1),
        min_df: int = 2,
        binary: bool = False,
        tokens: str = "content",
        min_tagged: int = 1,
        split_words: bool = False,
    ) -> None:
        self.ngrams = ngrams
        self.min_df = min_df
        self.binary = binary
        self.tokens = tokens
        self.min_tagged = min_tagged
        self.split_words = split_words

    def _fit_transform(self, texts: list[str]) -> csr_matrix:
        return self._clipped(super()._fit_transform(texts))

    def _transform(self, texts: list[str]) -> csr_matrix:
        return self._clipped(super()._transform(texts))

    def _clipped(self, counts: csr_matrix) -> csr_matrix:
        if self.binary:
            counts.data.fill(1)
        return counts

"""Bag of words."""

from scipy.sparse import csr_matrix

from sommelier.features.base import Extractor
from sommelier.features.ngrams import NGrams, check_range
from sommelier.features.vocabulary import TOKEN_CONSTRAINTS, Vocabulary, as_corpus, too_rare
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
        self.ngrams_ = NGrams(self.ngrams, self.min_df, len(self.vocabulary_))
        counts = self._count(corpus)
        if not counts.shape[1]:
            raise too_rare("word" if self.ngrams[0] == 1 else "n-gram", self.min_df, self._option)
        return counts

    def _count(self, texts: list[str]) -> csr_matrix:
        return self.ngrams_.count(self.vocabulary_.encode(as_corpus(texts)))

    def _names(self) -> list[str]:
        return self.ngrams_.names(self.vocabulary_.words)


class BagOfWords(WordCounter):
    """How often each word occurs, as scikit-learn's CountVectorizer counts it."""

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

    def _count(self, texts: list[str]) -> csr_matrix:
        counts = super()._count(texts)
        if self.binary:
            counts.data.fill(1)
        return counts

    def _transform(self, texts: list[str]) -> csr_matrix:
        return self._count(texts)

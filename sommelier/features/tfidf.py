"""TF-IDF of words and word pairs."""

from scipy.sparse import csr_matrix

from sommelier.features.bow import WordCounter
from sommelier.features.counts import inverse_frequency, text_frequency, weigh


class Tfidf(WordCounter):
    """TF-IDF of word n-grams, with the values of scikit-learn's TfidfVectorizer.

    Parameters
    ----------
    ngrams : The shortest and longest runs of words.
    min_df : How many training texts must hold an n-gram.
    sublinear : Use 1 + log(count) in place of the count.
    tokens : "content" takes only the words that the tokeniser tagged as content words, or "all".
    min_tagged : How often the training texts must have a word tagged as a content word.
    split_words : Split tokens again at hyphens and other punctuation.
    """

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
        return weigh(super()._transform(texts), self.idf_, self.sublinear)

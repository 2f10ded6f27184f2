"""TF-IDF of words and word pairs."""

from scipy.sparse import csr_matrix

from sommelier.features.bow import WordCounter
from sommelier.features.counts import inverse_frequency, text_frequency, weigh
from sommelier.support.constraints import SWITCH, setting, with_settings


@with_settings
class Tfidf(WordCounter):
    """TF-IDF of word n-grams, with the values of scikit-learn's TfidfVectorizer.

    Parameters
    ----------
    ngrams : The shortest and longest runs of words.
    min_df : How many training texts must hold an n-gram.
    sublinear : Use 1 + log(count) in place of the count.
    tokens, min_tagged : Which tokens count, as in `WordExtractor`.
    split_words : Split tokens again at hyphens and other punctuation.
    """

    _option = "tfidf"
    ngrams: tuple[int, int] = setting((1, 2), [tuple, list])
    sublinear: bool = setting(True, SWITCH)

    def _fit_transform(self, texts: list[str]) -> csr_matrix:
        counts = super()._fit_transform(texts)
        self.idf_ = inverse_frequency(text_frequency(counts), len(texts))
        return weigh(counts, self.idf_, self.sublinear)

    def _transform(self, texts: list[str]) -> csr_matrix:
        return weigh(super()._transform(texts), self.idf_, self.sublinear)

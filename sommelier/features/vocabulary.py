"""Which tokens an extractor takes, numbered in a way that depends on the fitted texts alone."""

import re
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from sommelier.errors import SommelierError
from sommelier.features.base import Extractor
from sommelier.features.counts import count_ids, occurrences
from sommelier.support.constraints import COUNT, one_of, setting, with_settings
from sommelier.text.corpus import UNKNOWN, Corpus, Sequences
from sommelier.text.words import Words

_PART = re.compile(r"\w\w+")


@with_settings
class WordExtractor(Extractor):
    """An extractor that reads tokens.

    Parameters
    ----------
    tokens : "content" takes only the words that the tokeniser tagged as content words, or "all".
    min_tagged : How often the training texts must have a word tagged as a content word.
    """

    tokens: str = setting("content", one_of("all", "content"))
    min_tagged: int = setting(1, COUNT)


class Vocabulary:
    """The words of the fitted texts, in alphabetical order.

    With `tokens="content"`, words tagged as content words fewer than `min_tagged` times are skipped
    wherever they stand. `split` breaks words at punctuation and keeps parts of two letters or more.
    """

    def __init__(self, tokens: str, min_tagged: int, split: bool = False) -> None:
        self.min_tagged = min_tagged if tokens == "content" else 0
        self.split = split
        self.skipped: dict[str, None] = {}  # a set, but one that always pickles the same way
        self.numbers: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def words(self) -> list[str]:
        return list(self.numbers)

    def fit(self, corpus: Corpus) -> Self:
        counts = occurrences(corpus.ids, len(corpus.words))
        used = counts > 0
        if not used.any():
            raise SommelierError(
                "The training texts hold no words. Check the text column, or use features=chars."
            )
        untagged = occurrences(corpus.ids[~corpus.content], len(used))
        tagged = counts - untagged >= self.min_tagged
        self.skipped = dict.fromkeys(sorted(corpus.words[used & ~tagged]))
        self._number({part for word in corpus.words[used] for part in self._parts(word)})
        if not self.numbers:
            raise SommelierError(
                "No word of the training texts is left. In the extractor's settings, lower "
                "min_tagged or set tokens=all."
            )
        return self

    def keep(self, kept: NDArray[np.bool_]) -> None:
        """Forget the other words."""
        self._number({word for word, keep in zip(self.numbers, kept, strict=True) if keep})

    def encode(self, corpus: Corpus) -> Sequences:
        """Each text as the numbers of its words, with UNKNOWN for those outside the vocabulary."""
        words = corpus.words.tolist()
        if self.split or self.skipped:
            table = Sequences.looked_up(map(self._parts, words), self.numbers)
            return Sequences(corpus.ids, corpus.offsets).expand(table)
        numbers = np.array([self.numbers.get(word, UNKNOWN) for word in words], np.int32)
        return Sequences(numbers[corpus.ids], corpus.offsets)

    def count(self, corpus: Corpus) -> csr_matrix:
        return count_ids(self.encode(corpus), len(self))

    def _parts(self, word: str) -> list[str]:
        if word in self.skipped:
            return []
        return _PART.findall(word) if self.split else [word]

    def _number(self, words: set[str]) -> None:
        self.numbers = {word: number for number, word in enumerate(sorted(words))}


def as_corpus(texts: list[str]) -> Corpus:
    return texts if isinstance(texts, Corpus) else Words().transform(texts)

"""Which tokens an extractor takes, numbered in a way that depends on the fitted texts alone."""

import re
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from sommelier.errors import SommelierError
from sommelier.support.constraints import COUNT, Constraints, one_of
from sommelier.text.corpus import Corpus

GAP = -1
TOKEN_CONSTRAINTS: Constraints = {
    "tokens": one_of("all", "content"),
    "min_tagged": COUNT,
}
_PART = re.compile(r"\w\w+")


@dataclass(frozen=True)
class Sequences:
    """Text `i` is `ids[offsets[i]:offsets[i + 1]]`. An unknown item is a GAP."""

    ids: NDArray[np.integer]
    offsets: NDArray[np.integer]

    def without_gaps(self) -> "Sequences":
        gaps = np.flatnonzero(self.ids == GAP)
        return Sequences(np.delete(self.ids, gaps), self.offsets - gaps.searchsorted(self.offsets))

    def renumbered(self, numbers: NDArray[np.integer]) -> "Sequences":
        return Sequences(np.append(numbers, GAP).astype(np.int32)[self.ids], self.offsets)

    def counts(self, columns: int) -> csr_matrix:
        known = self.without_gaps()
        matrix = csr_matrix(
            (np.ones(len(known.ids), np.float32), known.ids, known.offsets),
            shape=(len(self.offsets) - 1, columns),
        )
        matrix.sum_duplicates()
        return matrix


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
        used = _used_words(corpus)
        if not used.any():
            raise SommelierError(
                "The training texts hold no words. Check the text column, or use features=chars."
            )
        tagged = np.bincount(corpus.ids[corpus.content], minlength=len(used)) >= self.min_tagged
        self.skipped = dict.fromkeys(sorted(corpus.words[used & ~tagged]))
        self._number({part for word in corpus.words[used] for part in self._parts(word)})
        if not self.numbers:
            raise SommelierError(
                "No word of the training texts is left. In the extractor's settings, lower "
                "min_tagged or set tokens=all."
            )
        return self

    def keep(self, kept: NDArray[np.bool_]) -> None:
        """Forget the other words, which become gaps."""
        self._number({word for word, keep in zip(self.numbers, kept, strict=True) if keep})

    def encode(self, corpus: Corpus) -> Sequences:
        used = _used_words(corpus)
        parts = [self._parts(word) for word in corpus.words[used]]
        numbers = np.array([self.numbers.get(part, GAP) for part in chain(*parts)], np.int32)
        sizes = np.zeros(len(used), np.int64)
        sizes[used] = [len(word) for word in parts]
        # Row w of this table lists the parts of word w, so picking rows spells the texts out.
        table = csr_matrix(
            (numbers, np.zeros_like(numbers), np.append(0, sizes.cumsum())), shape=(len(used), 1)
        )
        spelled = table[corpus.ids]
        return Sequences(spelled.data, spelled.indptr[corpus.offsets])

    def count(self, corpus: Corpus) -> csr_matrix:
        return self.encode(corpus).counts(len(self))

    def _parts(self, word: str) -> list[str]:
        if word in self.skipped:
            return []
        return _PART.findall(word) if self.split else [word]

    def _number(self, words: set[str]) -> None:
        self.numbers = {word: number for number, word in enumerate(sorted(words))}


def as_corpus(texts: list[str]) -> Corpus:
    if isinstance(texts, Corpus):
        return texts
    from sommelier.text.words import Words

    return Words().transform(texts)


def text_frequency(counts: csr_matrix) -> NDArray[np.int64]:
    """In how many texts each column occurs."""
    return np.bincount(counts.indices, minlength=counts.shape[1])


def too_rare(what: str, min_df: int, option: str) -> SommelierError:
    return SommelierError(
        f"No {what} occurs in at least {min_df} of the training texts. "
        f"Lower features.{option}.min_df, or use more texts."
    )


def _used_words(corpus: Corpus) -> NDArray[np.bool_]:
    used = np.zeros(len(corpus.words), dtype=bool)
    used[corpus.ids] = True
    return used

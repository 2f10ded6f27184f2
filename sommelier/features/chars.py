"""TF-IDF of character n-grams, which needs no tokeniser and so serves any language."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from itertools import chain, compress, count, repeat

import numpy as np
from scipy.sparse import csr_matrix, vstack

from sommelier.errors import SommelierError
from sommelier.features.base import Extractor
from sommelier.features.counts import (
    batches,
    count_ids,
    in_batches,
    inverse_frequency,
    occurrences,
    too_rare,
    weigh,
)
from sommelier.features.ngrams import check_range
from sommelier.support.constraints import COUNT, Constraints
from sommelier.support.parallel import thread_map
from sommelier.text.corpus import UNKNOWN, Sequences, tokenize, unchanged

BATCH_WORDS = 10_000
LONG_WORD = 64


class CharNGrams(Extractor):
    """TF-IDF of character n-grams in words, as in TfidfVectorizer(analyzer="char_wb").

    Parameters
    ----------
    ngrams : The shortest and longest runs of characters.
    min_df : How many training texts must hold an n-gram.
    sublinear : Use 1 + log(count) in place of the count.
    """

    takes_tokens = False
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
        words, spelled = tokenize(texts, str.split, unchanged)
        if not words:
            raise SommelierError("The training texts are all blank. Check the text column.")
        names, grams = self._frequent(words, occurrences(spelled.ids, len(words)))
        counts = thread_map(
            lambda batch: count_ids(batch.expand(grams), len(names)), batches(spelled, BATCH_WORDS)
        )
        frequency = np.zeros(len(names), np.int64)
        for batch in counts:
            np.add.at(frequency, batch.indices, 1)
        kept = np.flatnonzero(frequency >= self.min_df)
        if not len(kept):
            raise too_rare("run of characters", self.min_df, "chars")
        self.columns_ = {names[at]: column for column, at in enumerate(kept.tolist())}
        self.idf_ = inverse_frequency(frequency[kept], len(texts))

        def finish(at: int) -> None:  # in place, so that the counts are let go batch by batch
            counts[at] = weigh(counts[at][:, kept], self.idf_, self.sublinear)

        thread_map(finish, range(len(counts)))
        return vstack(counts, format="csr")

    def _transform(self, texts: list[str]) -> csr_matrix:
        words, spelled = tokenize(texts, str.split, unchanged)
        grams = self._cut(words, lambda found: map(self.columns_.get, found, repeat(UNKNOWN)))

        def weighed(batch: Sequences) -> csr_matrix:
            return weigh(count_ids(batch.expand(grams), len(self.idf_)), self.idf_, self.sublinear)

        return in_batches(weighed, spelled, BATCH_WORDS)

    def _names(self) -> list[str]:
        return list(self.columns_)

    def _frequent(self, words: list[str], uses: np.ndarray) -> tuple[list[str], Sequences]:
        """The sorted n-grams that occur `min_df` times, and each word's as positions among them."""
        numbers: dict[str, int] = defaultdict(count().__next__)
        ids, offsets = self._cut(words, lambda found: map(numbers.__getitem__, found))
        totals = np.bincount(ids, uses.repeat(np.diff(offsets)))
        names = sorted(compress(numbers, totals >= self.min_df))
        positions = np.full(len(numbers), UNKNOWN, np.int32)
        positions[[numbers[name] for name in names]] = range(len(names))
        return names, Sequences(positions[ids], offsets).known()

    def _cut(self, words: list[str], number: Callable[[Iterable[str]], Iterable[int]]) -> Sequences:
        """A row for each word, with the numbers of its n-grams. A space pads it at both ends."""
        offsets = [0]

        def grams(word: str) -> Iterable[str]:
            padded = f" {word.lower()} "
            cuts = (_word_cuts if len(padded) < LONG_WORD else _cuts)(len(padded), *self.ngrams)
            offsets.append(offsets[-1] + len(cuts))
            return map(padded.__getitem__, cuts)

        ids = np.fromiter(number(chain.from_iterable(map(grams, words))), np.int32)
        return Sequences(ids, np.array(offsets))


def _cuts(length: int, shortest: int, longest: int) -> list[slice]:
    """The n-grams of a word of this length. One shorter than `shortest` counts once, whole."""
    if length < shortest:
        return [slice(length)]
    sizes = range(shortest, min(longest, length) + 1)
    return [slice(start, start + size) for size in sizes for start in range(length - size + 1)]


_word_cuts = cache(_cuts)  # not for scripts without spaces, where a "word" can be of any length

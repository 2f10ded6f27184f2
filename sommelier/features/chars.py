"""TF-IDF of character n-grams, which needs no tokeniser and so serves any language."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from itertools import chain, compress, count, repeat
from threading import Lock

import numpy as np
from scipy.sparse import csr_matrix

from sommelier.errors import SommelierError
from sommelier.features.base import Extractor
from sommelier.features.counts import (
    batches,
    count_ids,
    in_batches,
    inverse_frequency,
    too_rare,
    weigh,
)
from sommelier.features.ngrams import check_range
from sommelier.support.constraints import COUNT, Constraints
from sommelier.support.parallel import thread_map
from sommelier.text.corpus import UNKNOWN, Sequences, split_at_spaces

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
        words, spelled = split_at_spaces(texts)
        numbers: dict[str, int] = defaultdict(count().__next__)
        grams = self._cut(words, lambda found: map(numbers.__getitem__, found))
        if not numbers:
            raise SommelierError("The training texts are all blank. Check the text column.")
        frequency = np.zeros(len(numbers), np.int64)
        lock = Lock()

        def tally(batch: Sequences) -> None:
            present = count_ids(batch.expand(grams), len(numbers)).indices
            with lock:
                np.add.at(frequency, present, 1)

        thread_map(tally, batches(spelled, BATCH_WORDS))
        names = sorted(compress(numbers, frequency >= self.min_df))
        if not names:
            raise too_rare("run of characters", self.min_df, "chars")
        kept = [numbers[name] for name in names]
        self.columns_ = dict(zip(names, count()))
        self.idf_ = inverse_frequency(frequency[kept], len(texts))
        columns = np.full(len(numbers), UNKNOWN, np.int32)
        columns[kept] = range(len(kept))
        return self._weighed(spelled, Sequences(columns[grams.ids], grams.offsets))

    def _transform(self, texts: list[str]) -> csr_matrix:
        words, spelled = split_at_spaces(texts)
        grams = self._cut(words, lambda found: map(self.columns_.get, found, repeat(UNKNOWN)))
        return self._weighed(spelled, grams)

    def _names(self) -> list[str]:
        return list(self.columns_)

    def _cut(self, words: list[str], number: Callable[[Iterable[str]], Iterable[int]]) -> Sequences:
        """A row for each word, with the numbers of its n-grams. A space pads it at both ends."""
        shortest, longest = self.ngrams
        offsets = [0]

        def grams(word: str) -> Iterable[str]:
            padded = f" {word.lower()} " if word else ""
            cuts = (_word_cuts if len(padded) < LONG_WORD else _cuts)(
                len(padded), shortest, longest
            )
            offsets.append(offsets[-1] + len(cuts))
            return map(padded.__getitem__, cuts)

        ids = np.fromiter(number(chain.from_iterable(map(grams, words))), np.int32)
        return Sequences(ids, np.array(offsets))

    def _weighed(self, spelled: Sequences, grams: Sequences) -> csr_matrix:
        def weighed(batch: Sequences) -> csr_matrix:
            return weigh(count_ids(batch.expand(grams), len(self.idf_)), self.idf_, self.sublinear)

        return in_batches(weighed, spelled, BATCH_WORDS)


def _cuts(length: int, shortest: int, longest: int) -> list[slice]:
    """The n-grams of a word of this length. One shorter than `shortest` counts once, whole."""
    if length < shortest:
        return [slice(length)] if length else []
    sizes = range(shortest, min(longest, length) + 1)
    return [slice(start, start + size) for size in sizes for start in range(length - size + 1)]


_word_cuts = cache(_cuts)  # not for scripts without spaces, where a "word" can be of any length

"""TF-IDF of character n-grams, which needs no tokeniser and so serves any language."""

from collections.abc import Iterable
from functools import cache
from itertools import compress, count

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
from sommelier.support.constraints import COUNT, SWITCH, setting, with_settings
from sommelier.support.parallel import thread_map
from sommelier.text.corpus import Sequences, number_strings, tokenize

BATCH_WORDS = 10_000
LONG_WORD = 64


@with_settings
class CharNGrams(Extractor):
    """TF-IDF of character n-grams in words, as in TfidfVectorizer(analyzer="char_wb").

    Parameters
    ----------
    ngrams : The shortest and longest runs of characters.
    min_df : How many training texts must hold an n-gram.
    sublinear : Use 1 + log(count) in place of the count.
    """

    takes_tokens = False
    ngrams: tuple[int, int] = setting((1, 4), [tuple, list])
    min_df: int = setting(2, COUNT)
    sublinear: bool = setting(True, SWITCH)

    def check(self) -> None:
        check_range(self.ngrams, "chars")

    def _fit_transform(self, texts: list[str]) -> csr_matrix:
        words, spelled = tokenize(texts, str.split)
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
        words, spelled = tokenize(texts, str.split)
        grams = Sequences.looked_up(map(self._grams, words), self.columns_)

        def weighed(batch: Sequences) -> csr_matrix:
            return weigh(count_ids(batch.expand(grams), len(self.idf_)), self.idf_, self.sublinear)

        return in_batches(weighed, spelled, BATCH_WORDS)

    def _names(self) -> list[str]:
        return list(self.columns_)

    def _frequent(self, words: list[str], uses: np.ndarray) -> tuple[list[str], Sequences]:
        """The sorted n-grams that occur `min_df` times, and each word's as positions among them."""
        seen, (ids, offsets) = number_strings(map(self._grams, words))
        totals = np.bincount(ids, uses.repeat(np.diff(offsets)))
        names = sorted(compress(seen, totals >= self.min_df))
        positions = Sequences.looked_up([seen], dict(zip(names, count()))).ids
        return names, Sequences(positions[ids], offsets).known()

    def _grams(self, word: str) -> Iterable[str]:
        """A space pads the word at both ends."""
        padded = f" {word.lower()} "
        cuts = (_word_cuts if len(padded) < LONG_WORD else _cuts)(len(padded), *self.ngrams)
        return map(padded.__getitem__, cuts)


def _cuts(length: int, shortest: int, longest: int) -> list[slice]:
    """The n-grams of a word of this length. One shorter than `shortest` counts once, whole."""
    if length < shortest:
        return [slice(length)]
    sizes = range(shortest, min(longest, length) + 1)
    return [slice(start, start + size) for size in sizes for start in range(length - size + 1)]


_word_cuts = cache(_cuts)  # not for scripts without spaces, where a "word" can be of any length

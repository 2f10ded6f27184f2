"""Counting runs of words from their numbers, without building a string for each."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from sommelier.errors import SommelierError
from sommelier.features.counts import BATCH_TOKENS, batches, count_ids, in_batches, text_frequency
from sommelier.support.parallel import thread_map
from sommelier.text.corpus import UNKNOWN, Sequences

LONGEST = 10
_FEW_KEYS = 10_000

Finder = Callable[[NDArray[np.integer]], NDArray[np.integer]]
"""Gives the position of each key among some known ones, or UNKNOWN."""


def check_range(ngrams: Sequence[int], option: str) -> None:
    whole = len(ngrams) == 2 and all(isinstance(length, int) for length in ngrams)
    if not (whole and 1 <= ngrams[0] <= ngrams[1] <= LONGEST):
        raise SommelierError(
            f"features.{option}.ngrams is {list(ngrams)}. Set it to the shortest and the longest "
            f"length, from 1 to {LONGEST}, such as [1,2]."
        )


class NGrams:
    """Columns for the n-grams in at least `min_df` texts: shortest first, then alphabetical.

    `keys[n - 1]` holds the sorted keys of the n-grams. A key is the position of the first n - 1
    words among the keys before, times `words`, plus the number of the last word.
    """

    def __init__(self, lengths: Sequence[int], min_df: int, words: int) -> None:
        self.shortest, self.longest = lengths
        self.min_df = min_df
        self.words = words
        self.keys: list[NDArray[np.int64]] = []

    def fit(self, texts: Sequences) -> Self:
        """Choose the n-grams. Every word counts as common enough."""

        def tally(finders: list[Finder], batch: Sequences) -> tuple[np.ndarray, np.ndarray]:
            """The next length's keys, and how many of these texts hold each."""
            codes, seen = pd.factorize(self._keys(batch, self._levels(finders, batch)[-1]))
            frequency = text_frequency(count_ids(Sequences(codes, batch.offsets), len(seen)))
            return seen[seen >= 0], frequency[seen >= 0]

        self.keys = [np.arange(self.words)]
        while len(self.keys) < self.longest:
            tallies = thread_map(partial(tally, self._finders(texts)), batches(texts, BATCH_TOKENS))
            keys, frequencies = zip(*tallies, strict=True)
            codes, seen = pd.factorize(np.concatenate(keys), size_hint=1024)
            common = np.bincount(codes, np.concatenate(frequencies)) >= self.min_df
            self.keys.append(np.sort(seen[common]))
        return self

    def count(self, texts: Sequences) -> csr_matrix:
        return in_batches(partial(self._count, self._finders(texts)), texts, BATCH_TOKENS)

    def names(self, words: list[str]) -> list[str]:
        levels = [[words[key] for key in self.keys[0]]]
        for keys in self.keys[1:]:
            pairs = (divmod(key, self.words) for key in keys.tolist())
            levels.append([f"{levels[-1][head]} {words[last]}" for head, last in pairs])
        return [name for level in levels[self.shortest - 1 :] for name in level]

    def _keys(self, texts: Sequences, shorter: NDArray[np.integer]) -> NDArray[np.int64]:
        """The key of the n-gram that ends at each token; negative where a part is unknown."""
        keys = np.empty(len(shorter) + 1, np.int64)
        keys[1:] = shorter
        keys[texts.offsets] = UNKNOWN
        keys = keys[:-1]
        keys *= self.words
        keys += texts.ids
        keys[texts.ids == UNKNOWN] = UNKNOWN
        return keys

    def _finders(self, texts: Sequences) -> list[Finder]:
        """One for each length. A hash table pays for itself only over many tokens."""
        many = len(texts.ids) > _FEW_KEYS
        finders = [_hashed(known) if many else partial(_searched, known) for known in self.keys]
        return [np.asarray, *finders[1:]] if len(self.keys[0]) == self.words else finders

    def _levels(self, finders: list[Finder], texts: Sequences) -> list[NDArray[np.integer]]:
        """For each length, the position among its keys of the n-gram that ends at each token."""
        levels = [finders[0](texts.ids)]
        for find in finders[1:]:
            levels.append(find(self._keys(texts, levels[-1])))
        return levels

    def _count(self, finders: list[Finder], texts: Sequences) -> csr_matrix:
        levels = self._levels(finders, texts)[self.shortest - 1 :]
        columns = np.empty((len(texts.ids), len(levels)), np.int32)
        width = 0
        for at, positions in enumerate(levels):
            columns[:, at] = positions + width * (positions != UNKNOWN) if width else positions
            width += len(self.keys[self.shortest - 1 + at])
        return count_ids(Sequences(columns.ravel(), texts.offsets * len(levels)), width)


def _hashed(known: NDArray[np.int64]) -> Finder:
    index = pd.Index(known)
    index.get_indexer([UNKNOWN])  # builds the table before threads share it
    return lambda keys: index.get_indexer(keys.astype(np.int64, copy=False))


def _searched(known: NDArray[np.int64], keys: NDArray[np.integer]) -> NDArray[np.integer]:
    if not len(known):
        return np.full(len(keys), UNKNOWN)
    positions = known.searchsorted(keys)
    positions[known.take(positions, mode="clip") != keys] = UNKNOWN
    return positions

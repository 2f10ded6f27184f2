"""Counting runs of words from their numbers, without building a string for each."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, hstack

from sommelier.errors import SommelierError
from sommelier.features.vocabulary import GAP, Sequences, text_frequency

LONGEST = 10


def check_range(ngrams: Sequence[int], option: str) -> None:
    whole = len(ngrams) == 2 and all(isinstance(length, int) for length in ngrams)
    if not (whole and 1 <= ngrams[0] <= ngrams[1] <= LONGEST):
        raise SommelierError(
            f"features.{option}.ngrams is {list(ngrams)}. Set it to the shortest and the longest "
            f"length, from 1 to {LONGEST}, such as [1,2]."
        )


class NGrams:
    """Columns for the n-grams in at least `min_df` texts: shortest first, then alphabetical.

    An n-gram's key is the number of its first n - 1 words, times `words`, plus its last word.
    """

    def __init__(self, lengths: Sequence[int], min_df: int, words: int) -> None:
        self.shortest, self.longest = lengths
        self.min_df = min_df
        self.words = words
        self.keys: list[NDArray[np.int64]] = []

    def count(self, texts: Sequences) -> csr_matrix:
        """Count the n-grams. The first call also chooses them."""
        blocks = []
        grams = texts
        for length in range(1, self.longest + 1):
            if length == 1:
                seen = np.arange(self.words)
            else:
                grams, seen = self._extended(grams, texts)
            counts = grams.counts(len(seen))
            if len(self.keys) < length:
                self.keys.append(seen[text_frequency(counts) >= self.min_df])
            columns = _positions(seen, self.keys[length - 1])
            if length >= self.shortest:
                blocks.append(_moved(counts, columns, len(self.keys[length - 1])))
            if length < self.longest:
                grams = grams.renumbered(columns)
        return hstack(blocks, format="csr")

    def names(self, words: list[str]) -> list[str]:
        levels = [[words[key] for key in self.keys[0]]]
        for keys in self.keys[1:]:
            pairs = (divmod(key, self.words) for key in keys.tolist())
            levels.append([f"{levels[-1][head]} {words[last]}" for head, last in pairs])
        return [name for level in levels[self.shortest - 1 :] for name in level]

    def _extended(self, grams: Sequences, texts: Sequences) -> tuple[Sequences, NDArray[np.int64]]:
        """The n-grams one word longer that end at each position, and their sorted keys."""
        heads = np.append(np.int32(GAP), grams.ids)
        heads[texts.offsets] = GAP
        known = (heads[:-1] != GAP) & (texts.ids != GAP)
        keys = heads[:-1][known].astype(np.int64) * self.words + texts.ids[known]
        ids = np.full(len(known), GAP, np.int32)
        ids[known], seen = pd.factorize(keys, sort=True, size_hint=1024)
        return Sequences(ids, texts.offsets), seen


def _positions(keys: NDArray[np.int64], known: NDArray[np.int64]) -> NDArray[np.int32]:
    positions = known.searchsorted(keys)
    return np.where(np.append(known, GAP)[positions] == keys, positions, GAP).astype(np.int32)


def _moved(counts: csr_matrix, columns: NDArray[np.int32], width: int) -> csr_matrix:
    kept = counts[:, columns != GAP]
    indices = columns[columns != GAP][kept.indices]
    return csr_matrix((kept.data, indices, kept.indptr), shape=(counts.shape[0], width))

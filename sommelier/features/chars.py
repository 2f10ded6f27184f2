"""TF-IDF of character n-grams, which needs no tokeniser and so serves any language."""

from itertools import count, repeat

import numpy as np
import pandas as pd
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
        names, grams = self._cut(words)
        # Only n-grams that occur often enough can be in enough texts.
        uses = occurrences(spelled.ids, len(words)).repeat(np.diff(grams.offsets))
        frequent = np.flatnonzero(np.bincount(grams.ids, uses) >= self.min_df).tolist()
        frequent.sort(key=names.__getitem__)
        columns = np.full(len(names), UNKNOWN, np.int32)
        columns[frequent] = range(len(frequent))
        grams = Sequences(columns[grams.ids], grams.offsets).known()
        counts = thread_map(
            lambda batch: count_ids(batch.expand(grams), len(frequent)),
            batches(spelled, BATCH_WORDS),
        )
        frequency = np.zeros(len(frequent), np.int64)
        for batch in counts:
            np.add.at(frequency, batch.indices, 1)
        kept = np.flatnonzero(frequency >= self.min_df)
        if not len(kept):
            raise too_rare("run of characters", self.min_df, "chars")
        self.columns_ = dict(zip((names[frequent[at]] for at in kept.tolist()), count()))
        self.idf_ = inverse_frequency(frequency[kept], len(texts))

        def finish(at: int) -> None:
            counts[at] = weigh(counts[at][:, kept], self.idf_, self.sublinear)

        thread_map(finish, range(len(counts)))
        return vstack(counts, format="csr")

    def _transform(self, texts: list[str]) -> csr_matrix:
        words, spelled = tokenize(texts, str.split, unchanged)
        names, (ids, offsets) = self._cut(words)
        columns = np.fromiter(map(self.columns_.get, names, repeat(UNKNOWN)), np.int32, len(names))
        grams = Sequences(columns[ids], offsets)

        def weighed(batch: Sequences) -> csr_matrix:
            return weigh(count_ids(batch.expand(grams), len(self.idf_)), self.idf_, self.sublinear)

        return in_batches(weighed, spelled, BATCH_WORDS)

    def _names(self) -> list[str]:
        return list(self.columns_)

    def _cut(self, words: list[str]) -> tuple[list[str], Sequences]:
        """The words' distinct n-grams, and a row for each word with the numbers of its own.

        A space pads a word at both ends. If it is then too short for any, it counts once, whole.
        """
        shortest, longest = self.ngrams
        padded = [f" {word.lower()} " for word in words]
        text = "".join(padded)
        signs = np.frombuffer(text.encode("utf-32-le"), np.int32)
        lengths = np.fromiter(map(len, padded), np.int64, len(padded))
        offsets = np.append(0, lengths.cumsum())
        starts = np.arange(len(signs))
        room = offsets[1:].repeat(lengths) - starts
        names: list[str] = []
        ids = np.full((len(signs), longest - shortest + 1), UNKNOWN, np.int32)
        codes = np.zeros(len(signs), np.int64)
        for size in range(1, longest + 1):
            # An n-gram is known by the number of its beginning and by its last sign.
            fits = room[starts] >= size
            starts = starts[fits]
            codes, distinct = pd.factorize((codes[fits] << 21) + signs[starts + (size - 1)])
            if size >= shortest:
                ids[starts, size - shortest] = codes + len(names)
                places = np.empty(len(distinct), np.int64)
                places[codes] = starts
                names += [text[place : place + size] for place in places.tolist()]
        short: dict[str, int] = {}
        for word in np.flatnonzero(lengths < shortest).tolist():
            ids[offsets[word], 0] = short.setdefault(padded[word], len(names) + len(short))
        return [*names, *short], Sequences(ids.ravel(), offsets * ids.shape[1]).known()

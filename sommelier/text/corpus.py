"""Texts together with their tokens, so that every extractor shares one tokenising pass."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray


class Corpus(list[str]):
    """A list of texts, which any scikit-learn transformer accepts, that also carries tokens.

    Text `i` has the tokens `words[ids[offsets[i]:offsets[i + 1]]]`. `words` is sorted and may hold
    words that no text here uses, so an extractor learns from `ids`, never from `words` alone.
    `content` marks the tokens tagged as content words; without a tagger, that is all of them.
    """

    def __init__(
        self,
        texts: Iterable[str],
        words: Sequence[str],
        ids: NDArray[np.int32],
        offsets: NDArray[np.int64],
        content: NDArray[np.bool_] | None = None,
    ) -> None:
        super().__init__(texts)
        self.words = np.asarray(words, dtype=object)
        self.ids = ids
        self.offsets = offsets
        self.content = np.ones(len(ids), dtype=bool) if content is None else content

    def take(self, rows: NDArray[np.integer]) -> "Corpus":
        lengths = np.diff(self.offsets)[rows]
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        tokens = np.repeat(self.offsets[rows] - offsets[:-1], lengths) + np.arange(offsets[-1])
        texts = [self[row] for row in rows.tolist()]
        return Corpus(texts, list(self.words), self.ids[tokens], offsets, self.content[tokens])

    def tokens(self) -> list[list[str]]:
        flat = self.words[self.ids].tolist()
        return [flat[a:b] for a, b in zip(self.offsets[:-1], self.offsets[1:], strict=True)]

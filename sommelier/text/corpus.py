"""Texts as numbered tokens, so that work on a word is done once however often it occurs."""

from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, count, repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from sommelier.support.parallel import pieces, thread_map
from sommelier.text.packed import FEW_TEXTS, Packed

UNKNOWN = -1
_BATCH = 5_000


class Sequences(NamedTuple):
    """Rows of numbers of any length: row `i` is `ids[offsets[i]:offsets[i + 1]]`."""

    ids: NDArray[np.integer]
    offsets: NDArray[np.integer]

    @classmethod
    def numbered(cls, rows: Sequence[Sequence[str]], numbers: dict[str, int]) -> "Sequences":
        """Each string's number, or UNKNOWN if it has none."""
        ids = [numbers.get(string, UNKNOWN) for row in rows for string in row]
        offsets = list(accumulate(map(len, rows), initial=0))
        return cls(np.array(ids, np.int32), np.array(offsets, np.int64))

    @property
    def rows(self) -> int:
        return len(self.offsets) - 1

    def part(self, rows: slice) -> "Sequences":
        offsets = self.offsets[rows.start : rows.stop + 1]
        return Sequences(self.ids[offsets[0] : offsets[-1]], offsets - offsets[0])

    def take(self, rows: NDArray[np.integer]) -> "Sequences":
        starts = self.offsets[rows]
        lengths = self.offsets[1:][rows] - starts
        offsets = np.zeros(len(rows) + 1, np.int64)
        lengths.cumsum(out=offsets[1:])
        positions = (starts - offsets[:-1]).repeat(lengths)
        positions += np.arange(len(positions))
        return Sequences(self.ids[positions], offsets)

    def expand(self, table: "Sequences") -> "Sequences":
        """Put row `n` of the table wherever the number `n` stands."""
        ids, offsets = table.take(self.ids)
        return Sequences(ids, offsets[self.offsets])

    def known(self) -> "Sequences":
        """The rows without their UNKNOWN items."""
        known = self.ids != UNKNOWN
        gaps = (~known).nonzero()[0]
        return Sequences(self.ids[known], self.offsets - gaps.searchsorted(self.offsets))


class Corpus(list[str]):
    """A list of texts, which any scikit-learn transformer accepts, that also carries tokens.

    Text `i` has the tokens `words[ids[offsets[i]:offsets[i + 1]]]`. `words` is sorted and may hold
    words that no text here uses, so an extractor learns from `ids`, never from `words` alone.
    `content` marks the tokens tagged as content words; without a tagger, that is all of them.
    """

    def __init__(
        self,
        texts: Iterable[str],
        words: Sequence[str] | NDArray[np.object_],
        ids: NDArray[np.integer],
        offsets: NDArray[np.integer],
        content: NDArray[np.bool_] | None = None,
    ) -> None:
        super().__init__(texts)
        self.words = np.asarray(words, dtype=object)
        self.ids = ids
        self.offsets = offsets
        self.content = np.ones(len(ids), dtype=bool) if content is None else content

    def take(self, rows: NDArray[np.integer]) -> "Corpus":
        # SciPy copies a matrix's rows as they stand, with no array of every token's position.
        shape = len(self), len(self.words)
        taken = csr_matrix((self.content, self.ids, self.offsets), shape)[rows]
        texts = map(self.__getitem__, rows.tolist())
        return Corpus(texts, self.words, taken.indices, taken.indptr.astype(np.int64), taken.data)

    def tokens(self) -> list[list[str]]:
        flat = self.words[self.ids].tolist()
        return [flat[a:b] for a, b in zip(self.offsets[:-1], self.offsets[1:], strict=True)]


Spellings = Callable[[list[str]], dict[str, str]]
"""From distinct tokens to those that are kept, each with the word that it counts as."""


def number_tokens(rows: Iterable[list[str]], spellings: Spellings) -> tuple[list[str], Sequences]:
    """The words that the tokens count as, in sorted order, and the rows as positions among them."""
    tokens, offsets = [], [0]
    for row in rows:
        tokens += row
        offsets.append(len(tokens))
    spelled = spellings(list(set(tokens)))
    words = sorted(set(spelled.values()))
    numbers = dict(zip(spelled, map(dict(zip(words, count())).get, spelled.values()), strict=True))
    ids = np.fromiter(map(numbers.get, tokens, repeat(UNKNOWN)), np.int32, len(tokens))
    return words, Sequences(ids, np.array(offsets, np.int64)).known()


def tokenize(
    texts: Sequence[str], split: Callable[[str], list[str]], spellings: Spellings
) -> tuple[list[str], Sequences]:
    """`number_tokens` of each text's tokens, none of which may span or depend on white space."""
    if len(texts) < FEW_TEXTS:
        return number_tokens(map(split, map(_encodable, texts)), spellings)
    chunks, batches = _chunks(texts)
    words, table = number_tokens(map(split, chunks), spellings)
    batches = thread_map(lambda batch: batch.expand(table), batches)
    lengths = np.concatenate([[0], *(np.diff(batch.offsets) for batch in batches)])
    return words, Sequences(np.concatenate([batch.ids for batch in batches]), lengths.cumsum())


def unchanged(tokens: list[str]) -> dict[str, str]:
    return dict(zip(tokens, tokens, strict=True))


def _chunks(texts: Sequence[str]) -> tuple[list[str], list[Sequences]]:
    """Cut the texts after each space and line break: the distinct chunks, and batches of rows."""
    import pyarrow as pa

    def cut(rows: slice) -> tuple[pa.Array, NDArray[np.integer]]:
        try:
            data, starts = Packed.of(texts[rows])
        except UnicodeError:
            data, starts = Packed.of(map(_encodable, texts[rows]))
        is_start = np.empty(len(data) + 1, bool)
        np.logical_or(data == ord(" "), data == ord("\n"), out=is_start[1:])
        is_start[starts] = True
        chunks = Packed(data, is_start.nonzero()[0])
        return chunks.column().dictionary_encode(), chunks.starts.searchsorted(starts)

    encoded, offsets = zip(*thread_map(cut, pieces(len(texts), _BATCH)), strict=True)
    whole = pa.chunked_array(encoded).combine_chunks()
    ids = np.split(
        whole.indices.to_numpy(), np.cumsum([len(each) for each in encoded[:-1]], dtype=int)
    )
    return whole.dictionary.to_pylist(), list(map(Sequences, ids, offsets))


def _encodable(text: str) -> str:
    """Half a surrogate pair, which Arrow refuses, becomes "?"."""
    return text.encode(errors="replace").decode()

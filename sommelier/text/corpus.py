"""Texts as numbered tokens, so that work on a word is done once however often it occurs."""

from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, count, repeat
from typing import Any, NamedTuple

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
    places = dict(zip(words, count()))
    numbers = {token: places[word] for token, word in spelled.items()}
    ids = np.fromiter(map(numbers.get, tokens, repeat(UNKNOWN)), np.int32, len(tokens))
    return words, Sequences(ids, np.array(offsets, np.int64)).known()


def tokenize(
    texts: Sequence[str], split: Callable[[str], list[str]], spellings: Spellings, idle: str = ""
) -> tuple[list[str], Sequences]:
    """`number_tokens` of each text's tokens, none of which may span or depend on white space.

    Many texts are cut into chunks at spaces, and each distinct chunk is split once. `idle` names
    ASCII signs that change no token when they end a chunk, which makes more chunks equal.
    """
    if len(texts) < FEW_TEXTS:
        return number_tokens(map(split, map(_encodable, texts)), spellings)
    import pyarrow as pa
    import pyarrow.compute as pc

    cut = thread_map(lambda rows: _chunks(texts[rows]), pieces(len(texts), _BATCH))
    listed = pa.concat_arrays([distinct for distinct, _ in cut])
    chunks = pc.ascii_rtrim(listed, f" \n{idle}").dictionary_encode()
    words, table = number_tokens(map(split, chunks.dictionary.to_pylist()), spellings)
    # Each batch has numbered its chunks by itself, so it takes its own rows of the table.
    own = np.split(chunks.indices.to_numpy(), np.cumsum([len(distinct) for distinct, _ in cut]))
    parts = thread_map(lambda at: cut[at][1].expand(table.take(own[at])), range(len(cut)))
    cut.clear()
    lengths = np.concatenate([[0], *(np.diff(part.offsets) for part in parts)])
    return words, Sequences(np.concatenate([part.ids for part in parts]), lengths.cumsum())


def unchanged(tokens: list[str]) -> dict[str, str]:
    """The Spellings that keep every token as it is."""
    return dict(zip(tokens, tokens, strict=True))


def _chunks(texts: Sequence[str]) -> tuple[Any, Sequences]:
    """Cut the texts after each space and line break: the distinct chunks, and each text's own."""
    try:
        packed = Packed.of(texts)
    except UnicodeError:
        packed = Packed.of(map(_encodable, texts))
    chunks, offsets = packed.cut((packed.data[:-1] == ord(" ")) | (packed.data[:-1] == ord("\n")))
    encoded = chunks.column().dictionary_encode()
    return encoded.dictionary, Sequences(encoded.indices.to_numpy(), offsets)


def _encodable(text: str) -> str:
    """Half a surrogate pair, which Arrow refuses, becomes "?"."""
    return text.encode(errors="replace").decode()

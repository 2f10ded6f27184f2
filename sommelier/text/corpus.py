"""Texts as numbered tokens, so that work on a word is done once however often it occurs."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import count, repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from sommelier.support.parallel import pieces, thread_map

UNKNOWN = -1
_BATCH = 5_000


class Sequences(NamedTuple):
    """Rows of numbers of any length: row `i` is `ids[offsets[i]:offsets[i + 1]]`."""

    ids: NDArray[np.integer]
    offsets: NDArray[np.integer]

    @classmethod
    def of(cls, rows: Iterable[Iterable[int]]) -> "Sequences":
        ids, offsets = array("i"), [0]
        for row in rows:
            ids.fromlist(list(row))
            offsets.append(len(ids))
        return cls(np.frombuffer(ids, np.int32), np.array(offsets, np.int64))

    @classmethod
    def looked_up(cls, rows: Iterable[Iterable[str]], numbers: dict[str, int]) -> "Sequences":
        """Each string's number, or UNKNOWN if it has none."""
        return cls.of(map(numbers.get, row, repeat(UNKNOWN)) for row in rows)

    @property
    def rows(self) -> int:
        return len(self.offsets) - 1

    def part(self, rows: slice) -> "Sequences":
        offsets = self.offsets[rows.start : rows.stop + 1]
        return Sequences(self.ids[offsets[0] : offsets[-1]], offsets - offsets[0])

    def expand(self, table: "Sequences") -> "Sequences":
        """Put row `n` of the table wherever the number `n` stands."""
        starts = table.offsets[self.ids]
        lengths = table.offsets[1:][self.ids] - starts
        offsets = np.zeros(len(self.ids) + 1, np.int64)
        lengths.cumsum(out=offsets[1:])
        positions = (starts - offsets[:-1]).repeat(lengths)
        positions += np.arange(len(positions))
        return Sequences(table.ids[positions], offsets[self.offsets])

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


def number_strings(rows: Iterable[Iterable[str]]) -> tuple[list[str], Sequences]:
    """The distinct strings in order of appearance, and the rows as positions among them."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    numbered = Sequences.of(map(numbers.__getitem__, row) for row in rows)
    return list(numbers), numbered


def tokenize(texts: list[str], split: Callable[[str], list[str]]) -> tuple[list[str], Sequences]:
    """`number_strings` of each text's tokens, none of which may span white space."""
    if len(texts) > _BATCH:
        with suppress(ImportError, UnicodeError):  # no pyarrow, or half a surrogate pair
            return _tokenize_in_arrow(texts, split)
    chunks, rows = number_strings(map(str.split, texts))
    tokens, table = number_strings(map(split, chunks))
    return tokens, rows.expand(table)


def _tokenize_in_arrow(
    texts: list[str], split: Callable[[str], list[str]]
) -> tuple[list[str], Sequences]:
    import pyarrow as pa
    import pyarrow.compute as pc

    def cut(rows: slice) -> tuple[Any, Sequences]:
        lists = pc.ascii_split_whitespace(pa.array(texts[rows], pa.large_string()))
        chunks = lists.flatten().dictionary_encode()
        return chunks.dictionary, Sequences(chunks.indices.to_numpy(), lists.offsets.to_numpy())

    own_chunks, batches = zip(*thread_map(cut, pieces(len(texts), _BATCH)), strict=True)
    chunks = pa.concat_arrays(own_chunks).dictionary_encode()
    tokens, table = number_strings(map(split, chunks.dictionary.to_pylist()))
    numbers = np.split(chunks.indices.to_numpy(), np.cumsum(list(map(len, own_chunks))))

    def expand(at: int) -> Sequences:
        return Sequences(numbers[at][batches[at].ids], batches[at].offsets).expand(table)

    parts = thread_map(expand, range(len(batches)))
    lengths = np.concatenate([[0], *(np.diff(part.offsets) for part in parts)])
    return tokens, Sequences(np.concatenate([part.ids for part in parts]), lengths.cumsum())


def respelled(
    tokens: list[str], rows: Sequences, spellings: dict[str, str]
) -> tuple[list[str], Sequences]:
    """The sorted words that tokens count as, and the rows in those. Unlisted tokens are dropped."""
    words = sorted(set(spellings.values()))
    places = dict(zip(words, count()))
    numbers = [places[spellings[token]] if token in spellings else UNKNOWN for token in tokens]
    return words, Sequences(np.array(numbers, np.int32)[rows.ids], rows.offsets).known()

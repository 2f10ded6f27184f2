"""Texts as numbered tokens, so that work on a word is done once however often it occurs."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, chain, count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sommelier.support.parallel import pieces, thread_map

UNKNOWN = -1
FEW_TEXTS = 50
"""Below this many texts, calling Arrow's kernels costs more than it saves."""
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
        gaps = np.flatnonzero(self.ids == UNKNOWN)
        return Sequences(np.delete(self.ids, gaps), self.offsets - gaps.searchsorted(self.offsets))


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
        tokens, offsets = Sequences(np.arange(len(self.ids)), self.offsets).take(rows)
        texts = [self[row] for row in rows.tolist()]
        return Corpus(texts, self.words.tolist(), self.ids[tokens], offsets, self.content[tokens])

    def tokens(self) -> list[list[str]]:
        flat = self.words[self.ids].tolist()
        return [flat[a:b] for a, b in zip(self.offsets[:-1], self.offsets[1:], strict=True)]


def number_tokens(rows: Sequence[Sequence[str]]) -> tuple[list[str], Sequences]:
    """The distinct tokens in sorted order, and the rows as positions among them."""
    words = sorted(set(chain.from_iterable(rows)))
    return words, Sequences.numbered(rows, dict(zip(words, count())))


def tokenize(
    texts: Sequence[str], tokens_of: Callable[[str], list[str]]
) -> tuple[list[str], Sequences]:
    """`number_tokens` of each text's tokens, none of which may span or depend on white space."""
    if len(texts) < FEW_TEXTS:
        return number_tokens([tokens_of(_utf8(text).decode()) for text in texts])
    chunks, spelled = split_at_spaces(texts)
    words, table = number_tokens([tokens_of(chunk) for chunk in chunks])
    batches = thread_map(lambda rows: spelled.part(rows).expand(table), pieces(len(texts), _BATCH))
    lengths = np.concatenate([[0], *(np.diff(batch.offsets) for batch in batches)])
    return words, Sequences(np.concatenate([batch.ids for batch in batches]), lengths.cumsum())


def split_at_spaces(texts: Sequence[str]) -> tuple[list[str], Sequences]:
    """The distinct chunks between white space (some may be empty), and each text's chunks."""
    if len(texts) < FEW_TEXTS:
        rows = [_utf8(text).decode().split() for text in texts]
        numbers: dict[str, int] = defaultdict(count().__next__)
        ids = np.fromiter(map(numbers.__getitem__, chain.from_iterable(rows)), np.int32)
        return list(numbers), Sequences(ids, np.cumsum([0, *map(len, rows)]))
    import pyarrow as pa
    import pyarrow.compute as pc

    def split(batch: slice) -> tuple[pa.Array, pa.Array]:
        rows = pc.utf8_split_whitespace(pa.array(map(_utf8, texts[batch]), pa.large_string()))
        return rows.flatten().dictionary_encode(), rows.value_lengths()

    batches, lengths = zip(*thread_map(split, pieces(len(texts), _BATCH)), strict=True)
    chunks = pa.chunked_array(batches).combine_chunks()
    offsets = np.cumsum(np.concatenate([[0], *lengths]), dtype=np.int64)
    return chunks.dictionary.to_pylist(), Sequences(chunks.indices.to_numpy(), offsets)


def candidates(texts: Sequence[str], pattern: str) -> Iterable[int]:
    """The positions of at least all texts that match an RE2 pattern, found in bulk by Arrow."""
    if len(texts) < FEW_TEXTS:
        return range(len(texts))
    import pyarrow as pa
    import pyarrow.compute as pc

    try:
        found = pc.match_substring_regex(pa.array(map(_utf8, texts), pa.large_string()), pattern)
    except (pa.ArrowInvalid, UnicodeError):  # RE2 limits the size of a pattern
        return range(len(texts))
    return pc.indices_nonzero(found).to_pylist()


def _utf8(text: str) -> bytes:
    """Half a surrogate pair, which Arrow refuses, becomes "?"."""
    return text.encode(errors="replace")

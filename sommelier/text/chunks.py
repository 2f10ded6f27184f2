"""Texts as numbered chunks (runs of non-space), so that each distinct chunk is worked on once."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sommelier.support.parallel import pieces, thread_map

_BATCH = 10_000


@dataclass(frozen=True)
class Pieces:
    """Row `i` holds the strings numbered `ids[offsets[i]:offsets[i + 1]]`."""

    strings: list[str]
    ids: NDArray[np.int32]
    offsets: NDArray[np.int64]

    def replace(self, parts: Sequence[Sequence[str]]) -> "Pieces":
        """Put `parts[n]` wherever string `n` stands. The new strings are sorted."""
        strings = sorted(set(chain.from_iterable(parts)))
        numbers = {string: number for number, string in enumerate(strings)}
        numbered = [[numbers[string] for string in part] for part in parts]
        found = pa.array(numbered, pa.large_list(pa.int32())).take(self.ids)
        return Pieces(strings, np.array(found.values), found.offsets.to_numpy()[self.offsets])


def split_at_spaces(texts: Sequence[str]) -> Pieces:
    def split(batch: slice) -> tuple[pa.Array, pa.Array]:
        # Encoding here turns half a surrogate pair, which Arrow refuses, into "?".
        encoded = [text.encode(errors="replace") for text in texts[batch]]
        rows = pc.utf8_split_whitespace(pa.array(encoded, pa.large_string()))
        return rows.flatten().dictionary_encode(), rows.value_lengths()

    batches, lengths = zip(*thread_map(split, pieces(len(texts), _BATCH)), strict=True)
    chunks = pa.chunked_array(batches).combine_chunks()
    offsets = np.cumsum(np.concatenate([[0], *lengths]), dtype=np.int64)
    return Pieces(chunks.dictionary.to_pylist(), chunks.indices.to_numpy(), offsets)

"""Texts in bulk: as one Arrow array, and as the bytes and offsets inside it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

FEW_TEXTS = 50
"""Below this many texts, calling Arrow's kernels costs more than it saves."""


def as_column(texts: Any) -> Any:
    """One Arrow array of large strings. Texts that are held in one already are not copied."""
    import pyarrow as pa

    column = pa.array(texts, pa.large_string())
    if isinstance(column, pa.ChunkedArray):
        return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    return column


def replaced(column: Any, marked: Any, new: Any) -> Any:
    """An Arrow array with the `new` texts in its marked rows."""
    import pyarrow.compute as pc

    return pc.replace_with_mask(column, marked, as_column(new)) if len(new) else column


class Packed(NamedTuple):
    """Text i is the UTF-8 in `data[starts[i]:starts[i + 1]]`."""

    data: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, texts: Any) -> "Packed":
        column = as_column(texts)
        _, offsets, data = column.buffers()
        starts = np.frombuffer(offsets, np.int64)[column.offset : column.offset + len(column) + 1]
        content = np.frombuffer(data or b"", np.uint8)[starts[0] : starts[-1]]
        content.flags.writeable = False  # numba would compile once more for a writable array
        return cls(content, starts - starts[0])

    def column(self) -> Any:
        import pyarrow as pa

        buffers = pa.py_buffer(self.starts), pa.py_buffer(self.data)
        return pa.LargeStringArray.from_buffers(len(self.starts) - 1, *buffers)

    def cut(self, between: np.ndarray) -> tuple["Packed", np.ndarray]:
        """The texts in pieces, with no copy, and the number of each text's first piece.

        `between[i]` asks for a cut between the bytes i and i + 1.
        """
        is_start = np.zeros(len(self.data) + 1, bool)
        is_start[1:-1] = between
        is_start[self.starts] = True
        starts = is_start.nonzero()[0]
        return Packed(self.data, starts), starts.searchsorted(self.starts)

    def respelled(self, respell: Callable[[list[str]], Any]) -> "Packed":
        """The texts with new spellings for their runs of signs beyond ASCII.

        `respell` is given the distinct runs, each led by the sign that an accent might join.
        """
        in_run = self.data > 127
        if not in_run.any():
            return self
        in_run[:-1] |= in_run[1:]
        parts, firsts = self.cut(in_run[1:] != in_run[:-1])
        is_run = in_run[parts.starts[:-1]]
        runs = parts.column().filter(is_run).dictionary_encode()
        spellings = as_column(respell(runs.dictionary.to_pylist())).take(runs.indices)
        data, starts = Packed.of(replaced(parts.column(), is_run, spellings))
        return Packed(data, starts[firsts])

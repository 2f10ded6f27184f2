"""Texts in bulk: as one Arrow array, and as the bytes and offsets inside it."""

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

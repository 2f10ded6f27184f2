"""From rows of cells, as in a text file or a sheet, to chunks of a table."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import pandas as pd
import pyarrow as pa

from sommelier.data.tables.columns import Row, column_names, extent, is_blank
from sommelier.data.tables.options import Request
from sommelier.errors import SommelierError

Item = TypeVar("Item")

CHUNK_ROWS = 10_000
CHUNK_CHARS = 16_000_000


@dataclass(frozen=True)
class Chunk:
    text: pd.DataFrame
    typed: pd.DataFrame | None = None
    point_is_decimal: bool = True  # whether 1.234 can be taken at face value


def text_frame(names: Sequence[str], columns: Iterable[Sequence[str]]) -> pd.DataFrame:
    arrays = [pa.array(column, pa.large_string()) for column in columns]
    return pa.table(arrays, names=names).to_pandas(use_threads=False)


def batches(sized: Iterable[tuple[Item, int]], request: Request) -> Iterator[list[Item]]:
    """Group items, given with their sizes in characters. Yields at least one batch."""
    limit = request.chunk_rows or CHUNK_ROWS
    batch: list[Item] = []
    chars = 0
    for item, size in sized:
        if len(batch) == limit or chars > CHUNK_CHARS:
            yield batch
            batch, chars = [], 0
        batch.append(item)
        chars += size
    yield batch


def row_frames(
    rows: Iterable[tuple[int, Row]], header: Row, request: Request
) -> Iterator[pd.DataFrame]:
    """The rows below the header, each given with its line number, as frames."""
    names = column_names(header, request)
    for batch in batches(_fitted(rows, header, request), request):
        yield text_frame(names, zip(*batch, strict=True) if batch else [()] * len(names))


def _fitted(
    rows: Iterable[tuple[int, Row]], header: Row, request: Request
) -> Iterator[tuple[tuple[str, ...], int]]:
    width, named = len(header), extent(header)
    blank = short = repeated = 0
    for line, row in rows:
        if is_blank(row):
            blank += 1
        elif row == header and request.header and named > 1:
            repeated += 1
        else:
            if len(row) != width:
                if extent(row) > width:
                    raise _too_many_cells(line, row, width, request)
                short += len(row) < named
                row = (row + [""] * width)[:width]
            # The garbage collector stops visiting a tuple of strings, but never a list.
            yield tuple(row), sum(map(len, row))
    request.count(blank, "blank row{s}")
    request.count(repeated, "repeat{s} of the header")
    request.count(short, "row{s} with too few cells", "filled up with empty ones")


def _too_many_cells(line: int, row: Row, width: int, request: Request) -> SommelierError:
    return SommelierError(
        f"Line {line:,} of {request.name} has {extent(row)} cells, but the table has {width} "
        f'columns; "{row[extent(row) - 1][:40]}" is left over. Put double quotes around texts that '
        f"contain the delimiter, or set {request.options.prefix}delimiter if it was misjudged."
    )


def empty_file(request: Request) -> SommelierError:
    return SommelierError(f"{request.name} is empty. Give a file with at least one row.")

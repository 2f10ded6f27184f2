"""Rows of cells, as a text file or a sheet has them: their header, and the rows to skip."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from statistics import median_low
from typing import TypeVar

import pandas as pd
import pyarrow as pa

from sommelier.data.tables.options import MAX_COLUMNS, Request
from sommelier.errors import SommelierError
from sommelier.support.values import as_text

Row = Sequence[str]
Item = TypeVar("Item")

CHUNK_ROWS = 10_000
CHUNK_CHARS = 16_000_000
UNNAMED = "Unnamed: "


def fold(name: str | int) -> str:
    """A name without its letter case and stray spaces."""
    text = unicodedata.normalize("NFKC", str(name)).replace("\ufeff", "").replace("\u200b", "")
    return " ".join(text.split()).casefold()


def matching(names: Iterable[str], wanted: str | int) -> list[str]:
    alike = [name for name in names if fold(name) == fold(wanted)]
    return [str(wanted)] if str(wanted) in alike else alike


def extent(row: Row) -> int:
    """The row's length without its trailing empty cells."""
    return max((position + 1 for position, cell in enumerate(row) if cell.strip()), default=0)


def names_found(row: Row, request: Request) -> int:
    """How many of the wanted columns a table has, if this is its first row."""
    names = row if request.header else [str(position) for position in range(len(row))]
    wanted = {fold(name) for name in request.wanted}
    longest = 20 + max(map(len, wanted), default=0)
    return len(wanted.intersection(fold(name) for name in names if len(name) < longest))


def count_titles(rows: Sequence[Row], request: Request) -> int:
    """How many of a file's first non-blank rows lie above its header."""
    if not request.header:
        return 0
    found = [names_found(row, request) for row in rows]
    best = found.index(max(found))
    # One name alone may be a cell of the data, unless all above it looks like a title.
    narrow = max(1, extent(rows[best]) - 1)
    if found[best] > 1 or (found[best] and all(extent(row) <= narrow for row in rows[:best])):
        return best
    usual = median_low(map(extent, rows))
    return next(position for position, row in enumerate(rows) if 2 * extent(row) > usual)


def column_names(header: Row, file: str) -> list[str]:
    """Distinct names for the cells of a header: "a,a," gives a_1, a_2 and Unnamed: 2."""
    if len(header) > MAX_COLUMNS:
        raise SommelierError(
            f"{file} has {len(header):,} columns; the limit is {MAX_COLUMNS:,}. "
            "Save it with only the columns that you need."
        )
    names = [cell.strip() or f"{UNNAMED}{position}" for position, cell in enumerate(header)]
    totals, seen = Counter(names), Counter[str]()
    for position, name in enumerate(names):
        while totals[name] > 1 and names[position] in totals:
            seen[name] += 1
            names[position] = f"{name}_{seen[name]}"
    return names


def batches(sized: Iterable[tuple[Item, int]]) -> Iterator[list[Item]]:
    """Group items, given with their sizes in characters. Yields at least one batch."""
    batch: list[Item] = []
    chars = 0
    for item, size in sized:
        if len(batch) == CHUNK_ROWS or chars > CHUNK_CHARS:
            yield batch
            batch, chars = [], 0
        batch.append(item)
        chars += size
    yield batch


def text_frame(rows: Sequence[Row], width: int) -> pd.DataFrame:
    columns = zip(*rows, strict=True) if rows else [()] * width
    return pd.DataFrame(dict(enumerate(pd.array(pa.array(c, "string"), "str") for c in columns)))


def data_rows(frames: Iterable[pd.DataFrame], top: Row, request: Request) -> Iterator[pd.DataFrame]:
    """Name the columns after the `top` row or by position; skip blank rows and repeated headers."""
    names = column_names(top if request.header else list(map(str, range(len(top)))), request.name)
    blanks = repeats = 0
    for frame in frames:
        blank = [] if request.streaming else _rows_equal_to([""] * len(top), frame)
        repeated = _rows_equal_to(top, frame) if request.header and extent(top) > 1 else []
        blanks, repeats = blanks + len(blank), repeats + len(repeated)
        yield frame.drop(index=blank + repeated).set_axis(names, axis="columns")
    request.note_count(blanks, "blank row{s}")
    request.note_count(repeats, "repeat{s} of the header")


def _rows_equal_to(row: Row, frame: pd.DataFrame) -> list[int]:
    for position, cell in enumerate(row):
        if not frame.empty:
            cells = as_text(frame.iloc[:, position]).str.strip().str.removeprefix("\ufeff")
            frame = frame[cells == cell.strip()]
    return frame.index.tolist()

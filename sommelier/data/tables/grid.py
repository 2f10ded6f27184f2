"""Rows of cells, as a sheet or a delimited file has them: their header, and the rows to skip."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from statistics import median_low, mode
from typing import Any, NamedTuple

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from sommelier.data.tables.options import DELIMITERS, OPENING_ROWS, Request, batches
from sommelier.data.tables.table import column_names, fold, matching
from sommelier.errors import SommelierError
from sommelier.support.values import cell_text

Row = Sequence[Any]


class Top(NamedTuple):
    """How a table begins."""

    start: int  # the number of rows above it
    cells: Row  # its header, or else the positions of its columns
    found: int  # how many of the wanted columns it has
    regularity: float  # the share of its opening rows that are as wide


def extent(row: Row) -> int:
    """The row's length without its trailing empty cells."""
    return next((end for end in range(len(row), 0, -1) if str(row[end - 1]).strip()), 0)


def find_top(numbered: Iterable[tuple[int, Row]], request: Request) -> Top:
    """The header is the row that names most wanted columns, or else the first that is wide."""
    opening = list(islice((each for each in numbered if extent(each[1])), OPENING_ROWS + 1))
    if not opening:
        raise request.empty_file()
    rows, wanted = [row for _, row in opening], set(map(fold, request.wanted))
    longest = 20 + max(map(len, wanted), default=0)
    found = [len(wanted & {fold(c) for c in row if len(str(c)) < longest}) for row in rows]
    best, widths = found.index(max(found)), list(map(extent, rows))
    # One name alone may be a cell of the data, unless all above it looks like a title.
    if found[best] < (1 if max(widths[:best], default=0) < max(2, widths[best]) else 2):
        best = [2 * width > median_low(widths) for width in widths].index(True)
    start, cells = opening[best]
    if not request.header:
        best, start, cells = 0, 0, list(map(str, range(mode(map(len, rows)))))
    regularity = sum(len(row) == len(cells) for row in rows[best:]) / len(rows[best:])
    return Top(start, cells, len(wanted.intersection(map(fold, cells))), regularity)


def choose(tops: dict[str, Top], setting: str, request: Request) -> str:
    """The one sheet or delimiter that gives the likeliest table."""
    usual = request.options.usual.get(setting)
    merits = {key: (t.found, t.regularity, key == usual, key == "\t") for key, t in tops.items()}
    best = [key for key in merits if merits[key] == max(merits.values())]
    if len(best) > 1:
        names = {mark: name for name, mark in DELIMITERS.items()}
        raise SommelierError(
            f"{request.name} can be read in more than one way. Set {request.options.prefix}"
            f"{setting} to {' or '.join(names.get(key, key) for key in best)}."
        )
    request.found[setting] = best[0]
    request.counts["row{s} above the header skipped"] = tops[best[0]].start
    return best[0]


def frames(rows: Iterable[Row], top: Top, request: Request, dtype: type) -> Iterator[pd.DataFrame]:
    """The rows below the header, without its repeats. Blank rows stay only when streaming."""
    names = column_names(list(map(cell_text, top.cells)), request.name)
    header = "\t".join(map(str, top.cells)) if request.header and extent(top.cells) > 1 else None

    def kept() -> Iterator[tuple[Row, int]]:
        for row in rows:
            line = "\t".join(map(str, row))
            if not line.strip() and not request.streaming:
                request.counts["blank row{s} skipped"] += 1
            elif line.removeprefix("\ufeff") == header:
                request.counts["repeat{s} of the header skipped"] += 1
            else:
                yield row, len(line)

    return (pd.DataFrame(batch, columns=names, dtype=dtype) for batch in batches(kept()))


def read_workbook(path: Path, request: Request) -> Iterator[pd.DataFrame]:
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
            if request.options.sheet is not None:
                names = matching(book.sheet_names, request.options.sheet)
            sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    except CalamineError as error:
        raise request.unreadable(error, "Save it again as xlsx, without a password.") from error
    sheets = {n: s for n, s in sheets.items() if s.height and any(map(extent, s.iter_rows()))}
    tops = {name: find_top(enumerate(sheet.iter_rows()), request) for name, sheet in sheets.items()}
    if not tops:
        cure = f"Set {request.options.prefix}sheet to one that has rows."
        raise request.unreadable(f"Its sheets are {', '.join(book.sheet_names)}", cure)
    name = choose(tops, "sheet", request)
    if len(tops) > 1:
        request.note(f'read the sheet "{name}"')
    below = islice(sheets[name].iter_rows(), tops[name].start + request.header, None)
    for frame in frames((list(map(_whole, row)) for row in below), tops[name], request, object):
        yield frame.where(frame != "", None)


def _whole(cell: object) -> object:
    """A sheet has only floats."""
    return (
        int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53 else cell
    )

"""CSV, TSV and their kin: by the standard or, if a file breaks it, with quotes as plain text."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from sommelier.data.tables import grid
from sommelier.data.tables.decoding import open_text
from sommelier.data.tables.options import DELIMITERS, ONE_COLUMN, Request
from sommelier.data.tables.table import column_names
from sommelier.errors import SommelierError

_LONE_RETURN = "\ufdd0"  # a noncharacter, which stands in while a line is parsed


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    padded: bool = False  # a space follows each delimiter
    plain_quotes: str = ""  # where quotes are text: "everywhere", or in "faulty lines"
    fill: bool = False  # short rows are filled up


def read_delimited(path: Path, request: Request) -> Iterator[pd.DataFrame]:
    csv.field_size_limit(max(csv.field_size_limit(), 2**26))
    dialect, top = _find_dialect(path, request)
    if not request.streaming and (frame := _read_flawless(path, dialect, top, request)) is not None:
        return iter([frame])
    rows = _fitted_rows(path, _repaired(path, dialect, top, request), top, request)
    return grid.frames(rows, top, request, str)


def _find_dialect(path: Path, request: Request) -> tuple[Dialect, grid.Top]:
    with open_text(path, request) as file:  # Excel names the delimiter in a first line, sep=;
        declared = re.fullmatch(r'"?sep=(.)"?[,;\s]*', file.readline(20), re.IGNORECASE)

    def top_with(dialect: Dialect) -> grid.Top:
        top = grid.find_top(_rows(path, dialect, request, bool(declared), strict=False), request)
        return top._replace(start=max(top.start, int(bool(declared))))

    if given := request.options.delimiter or (declared and declared[1]):
        tops = {given: top_with(Dialect(given))}
    else:
        single = top_with(Dialect(ONE_COLUMN))
        tops = {ONE_COLUMN: single._replace(regularity=0)}
        for mark in [*DELIMITERS.values(), request.options.usual.get("delimiter") or ","]:
            top = top_with(Dialect(mark))
            is_plain = mark == "\t" or (request.header and top.start == single.start)
            if top.cells[1:] and (is_plain or top.found > single.found or top.regularity >= 0.9):
                tops[mark] = top
    top = tops[mark := grid.choose(tops, "delimiter", request)]
    if mark == " " and not request.header:  # a label, a space, the text
        last = max([1, *(int(name) for name in request.wanted if name.isdecimal())])
        return Dialect(mark), top._replace(cells=list(map(str, range(last + 1))))
    if top.cells[1:] and all(cell.startswith(" ") for cell in top.cells[1:]):
        return Dialect(mark, padded=True), top_with(Dialect(mark, padded=True))
    return Dialect(mark), top


def _read_flawless(
    path: Path, dialect: Dialect, top: grid.Top, request: Request
) -> pd.DataFrame | None:
    """The usual file, by pyarrow, which is fast but would let faults pass: those give None."""
    mark, is_utf8 = dialect.delimiter, request.found["encoding"] in ("utf-8", "utf-8-sig")
    if top.start or dialect.padded or not mark.isascii() or not is_utf8:
        return None
    data = path.read_bytes().removeprefix("\ufeff".encode())
    inside = rf"[^{re.escape(mark)}\r\n]"
    cell = rf'(?<!{inside})"[^"]*+(?:""[^"]*+)*+"(?!{inside})'
    standard = rf'[^"]*+(?:(?:{cell}|(?<={inside})")[^"]*+)*+'.encode()
    if not re.fullmatch(standard, data) or (b"\r" in data and re.search(rb"\r(?!\n)", data)):
        return None
    names = column_names(top.cells, request.name)
    with suppress(pa.ArrowInvalid):
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=2**24),
            pyarrow.csv.ParseOptions(
                delimiter=mark, newlines_in_values=True, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
        frame = table.slice(int(request.header)).to_pandas(use_threads=False)
        # A blank row, or a repeat of the header, would show in every column.
        signs = zip(names, (["", c.strip(), f"\ufeff{c.strip()}"] for c in top.cells), strict=True)
        if not all(frame[name].str.strip().isin(cells).any() for name, cells in signs):
            return frame
    return None


def _repaired(path: Path, dialect: Dialect, top: grid.Top, request: Request) -> Dialect:
    """The first way of reading that fits every row; else the one whose error is worth telling."""
    places = ["faulty lines", "everywhere"][:: -1 if dialect.delimiter.isspace() else 1]
    for trial in (replace(dialect, plain_quotes=place) for place in ("", *places)):
        with suppress(SommelierError):
            # A header in quotes shows that they count.
            if not request.header or next(_rows(path, trial, request, top.start))[1] == top.cells:
                deque(_fitted_rows(path, trial, top, replace(request, counts=Counter())), maxlen=0)
                if trial.plain_quotes and trial.delimiter != " ":
                    request.note("stray quotes were read as text")
                return trial
    return replace(dialect, fill=True)


def _fitted_rows(
    path: Path, dialect: Dialect, top: grid.Top, request: Request
) -> Iterator[grid.Row]:
    """The rows below the header, each as wide as the table."""
    width = len(top.cells)
    for above, row in islice(_rows(path, dialect, request, top.start), request.header, None):
        if len(row) < 2 <= width and not grid.extent(row):
            request.counts["blank line{s} skipped"] += 1
            continue
        if len(row) != width:
            if dialect.delimiter == " " and dialect.plain_quotes:  # the text is the line's rest
                row = [*row[: width - 1], " ".join(row[width - 1 :])]
            cells = grid.extent(row)
            is_short = cells > 0 and len(row) < grid.extent(top.cells)
            if cells > width or (is_short and not dialect.fill):
                raise SommelierError(
                    f"Line {above + 1:,} of {request.name} has {cells} cells, not {width}; "
                    f'"{row[cells - 1][:40]}" is left over. Put double quotes around texts '
                    f"that contain the delimiter, or set {request.options.prefix}delimiter."
                )
            request.counts["row{s} with too few cells filled up with empty ones"] += is_short
            row = [*row, *[""] * width][:width]
        yield row


def _rows(
    path: Path, dialect: Dialect, request: Request, start: int, strict: bool = True
) -> Iterator[tuple[int, list[str]]]:
    """Each row with the number of lines above it."""
    with open_text(path, request, newline="") as file:
        is_unix = not file.readline().endswith(("\r", "\r\n"))
    with open_text(path, request, newline="\n" if is_unix else "") as file:
        lines: Iterator[str] = islice(file, start, None)
        if is_unix:  # then a lone \r is text, which pandas writes without quotes
            lines = (re.sub("\r(?!\n)", _LONE_RETURN, s) if "\r" in s else s for s in lines)
        last = ""
        reader = csv.reader(
            (last := text for text in lines),
            delimiter=dialect.delimiter,
            quoting=csv.QUOTE_NONE if dialect.plain_quotes == "everywhere" else csv.QUOTE_MINIMAL,
            skipinitialspace=dialect.padded,
            strict=strict,
        )
        while True:
            above = start + reader.line_num
            try:
                row = next(reader, None)
            except csv.Error as error:
                if not dialect.plain_quotes or start + reader.line_num > above + 1:
                    raise SommelierError(
                        f"Line {above + 1:,} of {request.name} has a stray quote. Put the text in "
                        'double quotes, and double each quote inside it ("").'
                    ) from error
                cells = last.rstrip("\r\n").split(dialect.delimiter)
                row = [re.sub(r'^"([^"]*)"$', r"\1", cell) for cell in cells]
            if row is None:
                return
            yield above, [cell.replace(_LONE_RETURN, "\r") for cell in row]

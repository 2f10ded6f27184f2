"""CSV, TSV and their kin.

A file is read by the CSV standard. Only if it breaks the standard, or its rows then do not fit,
are quotes read as plain text: all of them, as in the many TSV files that have no quoting, or
those of the lines at fault.
"""

import csv
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from statistics import mode

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from sommelier.data.tables import grid
from sommelier.data.tables.decoding import open_text
from sommelier.data.tables.files import table_suffix
from sommelier.data.tables.options import DELIMITERS, OPENING_ROWS, Request
from sommelier.errors import SommelierError

_ONE_COLUMN = "\x1f"  # a delimiter that texts do not contain
_LONE_RETURN = "\ufdd0"  # a noncharacter, which stands in while a line is parsed
_REGULAR = 0.9  # the share of rows that must be equally wide for a delimiter to be believed


class MisfitError(SommelierError):
    """A line does not fit the way in which its file is being read."""


@dataclass(frozen=True)
class Shape:
    """How the top of a file reads with one delimiter."""

    delimiter: str
    start: int  # the number of lines above the table
    titles: int = 0
    blanks: int = 0
    top: grid.Row = ()  # the header, or an empty row of the table's width
    regularity: float = 0  # the share of rows that are as wide
    padded: bool = False  # a space follows each delimiter
    quoted: bool = True  # or else quotes are plain text
    mend: bool = False  # quotes are plain text in each line that breaks the standard
    fill: bool = False  # short rows are filled up


def read_delimited(path: Path, request: Request) -> Iterator[pd.DataFrame]:
    csv.field_size_limit(max(csv.field_size_limit(), 2**26))
    shape = _find_shape(path, request)
    request.found["delimiter"] = shape.delimiter.strip(_ONE_COLUMN) or None
    request.note_count(shape.titles, "row{s} above the header")
    request.note_count(shape.blanks, "blank line{s} at the top")
    if not request.streaming and (frame := _read_flawless(path, shape, request)) is not None:
        return grid.data_rows([frame], shape.top, request)
    rows = _fitted_rows(path, _fitting_shape(path, shape, request), request)
    batches = grid.batches((row, sum(map(len, row))) for row in rows)
    frames = (grid.text_frame(batch, len(shape.top)) for batch in batches)
    return grid.data_rows(frames, shape.top, request)


def _read_flawless(path: Path, shape: Shape, request: Request) -> pd.DataFrame | None:
    """The usual file, by pyarrow. That is fast but lenient, so the quotes are checked first."""
    is_plain = shape.quoted and not shape.start and not shape.padded and shape.delimiter.isascii()
    if not is_plain or request.found["encoding"] not in ("utf-8", "utf-8-sig"):
        return None
    data = path.read_bytes().removeprefix("\ufeff".encode())
    inside = rf"[^{re.escape(shape.delimiter)}\r\n]"
    cell = rf'(?<!{inside})"[^"]*+(?:""[^"]*+)*+"(?!{inside})'
    standard = rf'[^"]*+(?:(?:{cell}|(?<={inside})")[^"]*+)*+'.encode()
    if not re.fullmatch(standard, data) or (b"\r" in data and re.search(rb"\r(?!\n)", data)):
        return None
    names = [str(position) for position in range(len(shape.top))]
    with suppress(pa.ArrowInvalid):
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=2**30),
            pyarrow.csv.ParseOptions(
                delimiter=shape.delimiter, newlines_in_values=True, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
        return table.slice(int(request.header)).to_pandas(use_threads=False)
    return None


def _parsed_rows(
    path: Path, shape: Shape, request: Request, strict: bool
) -> Iterator[tuple[int, list[str]]]:
    """Each row from the shape's start, with the number of the line on which it begins."""
    with open_text(path, request, newline="") as file:
        first = file.readline()
    # Where lines end in \n alone, a \r is text, which pandas writes without quotes.
    unix = first.endswith("\n") and not first.endswith("\r\n")
    with open_text(path, request, newline="\n" if unix else "") as file:
        lines: Iterator[str] = islice(file, shape.start, None)
        if unix:
            lines = (re.sub("\r(?!\n)", _LONE_RETURN, s) if "\r" in s else s for s in lines)
        last = ""
        reader = csv.reader(
            (last := text for text in lines),
            delimiter=shape.delimiter,
            quoting=csv.QUOTE_MINIMAL if shape.quoted else csv.QUOTE_NONE,
            skipinitialspace=shape.padded,
            strict=strict,
        )
        while True:
            line = shape.start + reader.line_num + 1
            try:
                row = next(reader, None)
            except csv.Error as error:
                if not shape.mend or shape.start + reader.line_num > line:
                    raise MisfitError(
                        f"Line {line:,} of {request.name} has a stray quote, so it is unclear "
                        "where its cells end. Put the text in double quotes, and double each quote "
                        'inside it ("").'
                    ) from error
                cells = last.rstrip("\r\n").split(shape.delimiter)
                row = [re.sub(r'^"([^"]*)"$', r"\1", cell) for cell in cells]
            if row is None:
                return
            if _LONE_RETURN in "".join(row):
                row = [cell.replace(_LONE_RETURN, "\r") for cell in row]
            yield line, row


def _fitted_rows(path: Path, shape: Shape, request: Request) -> Iterator[grid.Row]:
    """The rows below the header, each as wide as the table."""
    width, named = len(shape.top), grid.extent(shape.top) or len(shape.top)
    empty = short = 0
    for line, row in islice(_parsed_rows(path, shape, request, True), request.header, None):
        if len(row) != width:
            if shape.delimiter == " " and not shape.quoted:  # the text is the rest of the line
                row = [*row[: width - 1], " ".join(row[width - 1 :])]
            cells = grid.extent(row)
            if not cells and len(row) < 2 <= width:
                empty += 1
                continue
            is_short = cells > 0 and len(row) < named
            if cells > width or (is_short and not shape.fill):
                raise MisfitError(
                    f"Line {line:,} of {request.name} has {cells} cells, but the table has {width} "
                    f'columns; "{row[cells - 1][:40]}" is left over. Put double quotes around '
                    f"texts that contain the delimiter, or set {request.options.prefix}delimiter."
                )
            short += is_short
            row = (row + [""] * width)[:width]
        yield tuple(row)  # the garbage collector stops visiting a tuple of strings, never a list
    request.note_count(empty, "blank line{s}")
    request.note_count(short, "row{s} with too few cells", "filled up with empty ones")


def _fitting_shape(path: Path, shape: Shape, request: Request) -> Shape:
    """The first way of reading that fits every row; else the one whose error is worth telling."""
    repairs = [replace(shape, mend=True), replace(shape, quoted=False)]
    for trial in (shape, *(reversed(repairs) if shape.delimiter == "\t" else repairs)):
        with suppress(MisfitError):
            top = next(_parsed_rows(path, trial, request, True))[1]
            if top == shape.top or not request.header:  # a header in quotes shows that they count
                deque(_fitted_rows(path, trial, replace(request, notes=[])), maxlen=0)
                if trial != shape:
                    request.notes.append(f"{request.name}: stray quotes were read as text.")
                return trial
    return replace(shape, fill=True)


def _find_shape(path: Path, request: Request) -> Shape:
    with open_text(path, request) as file:  # Excel names the delimiter in a first line, sep=;
        declared = re.fullmatch(r'"?sep=(.)"?[,;\s]*', file.readline(20), re.IGNORECASE)
    if delimiter := request.options.delimiter or (declared and declared[1]):
        return _measure(path, Shape(delimiter, int(bool(declared))), request)
    usual = request.options.usual.get("delimiter")
    marks = dict.fromkeys(filter(None, [_ONE_COLUMN, *DELIMITERS.values(), usual]))
    single, *shapes = (_measure(path, Shape(mark, 0), request) for mark in marks)

    def found(shape: Shape) -> int:
        return grid.names_found(shape.top, request)

    def is_credible(shape: Shape) -> bool:
        if len(shape.top) == 1 or found(shape) < found(single):
            return False
        is_named = shape.delimiter == "\t" and table_suffix(request.name) == ".tsv"
        has_header = request.header and not shape.titles
        return (
            shape.regularity >= _REGULAR or found(shape) > found(single) or is_named or has_header
        )

    def merit(shape: Shape) -> tuple[int, float, bool, bool]:
        return found(shape), shape.regularity, shape.delimiter == usual, shape.delimiter == "\t"

    best, *others = sorted(filter(is_credible, shapes), key=merit, reverse=True) or [single]
    tied = [best.delimiter, *(other.delimiter for other in others if merit(other) == merit(best))]
    if len(tied) > 1:
        names = " or ".join(name for name, mark in DELIMITERS.items() if mark in tied)
        raise SommelierError(
            f"From line {best.start + 1:,} on, {request.name} splits into columns in more than "
            f"one way. Set {request.options.prefix}delimiter to {names}."
        )
    return best


def _measure(path: Path, shape: Shape, request: Request) -> Shape:
    """Complete a shape from the file's opening rows."""
    numbered = (each for each in _parsed_rows(path, shape, request, False) if grid.extent(each[1]))
    opening = list(islice(numbered, OPENING_ROWS + 1))
    if not opening:
        raise request.empty_file()
    titles = grid.count_titles([row for _, row in opening], request)
    (line, top), rows = opening[titles], [row for _, row in opening[titles:]]
    width = len(top) if request.header else mode(map(len, rows))
    shape = replace(shape, regularity=sum(len(row) == width for row in rows) / len(rows))
    if not request.header:
        has_spaces = any(" " in cell for row in rows for cell in row)
        if shape.delimiter == " " and not (has_spaces and shape.regularity == 1):  # label, text
            last = max([1, *(int(name) for name in request.wanted if name.isdecimal())])
            return replace(shape, top=[""] * (last + 1), regularity=_REGULAR, quoted=False)
        return replace(shape, top=[""] * width)
    if not shape.padded and width > 1 and all(cell.startswith(" ") for cell in top[1:]):
        return _measure(path, replace(shape, padded=True), request)
    blanks = line - 1 - shape.start - titles
    return replace(shape, start=line - 1, titles=titles, blanks=blanks, top=top)

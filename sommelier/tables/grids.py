"""Rows of cells under a header: workbooks, and CSV, TSV and their kin.

CSV is read by the standard or, if a file breaks it, with quotes as plain text.
"""

import csv
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from statistics import median_low, mode
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from sommelier.errors import SommelierError
from sommelier.support.values import as_text, cell_text
from sommelier.tables.decoding import open_text
from sommelier.tables.options import DELIMITERS, ONE_COLUMN, OPENING_ROWS, File, batches
from sommelier.tables.table import fold, matching

Row = Sequence[Any]
Rows = Iterator[tuple[int, Row]]  # each with the number of lines above it
Frames = Iterable[pd.DataFrame]
Dialect = dict[str, Any]  # the arguments of csv.reader

_LONE_RETURN = "\ufdd0"  # a noncharacter, which stands in while a line is parsed
_STRAY_QUOTE = 'has a stray quote. Put the text in double quotes, and double those in it ("").'


class Header(NamedTuple):
    start: int  # the number of lines above it
    cells: list[str]  # in a file without a header, the positions of the columns
    found: int  # how many of the wanted columns it names
    regularity: float  # the share of the rows below it that are as wide


def read_workbook(file: File) -> Iterator[pd.DataFrame]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with file.path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
            if file.options.sheet is not None:
                names = matching(book.sheet_names, file.options.sheet)
            sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    except CalamineError as error:
        raise file.error(f"is no readable workbook ({error}). Save it again as xlsx.") from error
    sheets = {n: s for n, s in sheets.items() if s.height and any(map(_extent, s.iter_rows()))}
    if not sheets:
        listed = ", ".join(book.sheet_names)
        raise file.error(f"has the sheets {listed}. Set {{prefix}}sheet to one that has rows.")
    headers = {n: _find_header(enumerate(s.iter_rows()), file) for n, s in sheets.items()}
    header = headers[name := _choose(headers, "sheet", file)]
    if len(sheets) > 1:
        file.note(f'read the sheet "{name}"')
    rows = islice(sheets[name].iter_rows(), header.start + file.header, None)
    for batch in batches(list(map(_sheet_value, row)) for row in rows):
        yield _without_filler(pd.DataFrame(batch, columns=header.cells, dtype=object), file)


def _sheet_value(cell: Any) -> Any:
    """A sheet has floats for whole numbers, and "" for nothing."""
    is_whole = isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53
    return int(cell) if is_whole else None if cell == "" else cell


def read_delimited(file: File) -> Iterator[pd.DataFrame]:
    csv.field_size_limit(max(csv.field_size_limit(), 2**26))
    dialect, header = _find_dialect(file)
    frames = _read_flawless(file, dialect, header) or _read_mended(file, dialect, header)
    return (_without_filler(frame, file) for frame in frames)


def _find_dialect(file: File) -> tuple[Dialect, Header]:
    with open_text(file) as stream:  # Excel names the delimiter in a first line, sep=;
        declared = re.fullmatch(r'"?sep=(.)"?[,;\s]*', stream.readline(20), re.IGNORECASE)

    def header_with(mark: str, padded: bool = False) -> Header:
        header = _find_header(_rows(file, {"delimiter": mark, "skipinitialspace": padded}), file)
        return header._replace(start=max(header.start, int(bool(declared))))

    if given := file.options.delimiter or (declared and declared[1]):
        headers = {given: header_with(given)}
    else:
        marks = [*DELIMITERS.values(), file.options.usual.get("delimiter") or ","]
        headers = {mark: header for mark in marks if (header := header_with(mark)).cells[1:]}
        # A mark that reveals no wanted column must split nine rows in ten alike.
        headers[ONE_COLUMN] = header_with(ONE_COLUMN)._replace(regularity=0.899)
    header = headers[mark := _choose(headers, "delimiter", file)]
    if mark == " " and not file.header:  # a label, a space, the text
        last = max([1, *(int(name) for name in file.wanted if name.isdecimal())])
        header = header._replace(cells=list(map(str, range(last + 1))))
    padded = len(header.cells) > 1 and all(cell.startswith(" ") for cell in header.cells[1:])
    dialect = {"delimiter": mark, "skipinitialspace": padded, "strict": True}
    return dialect, header_with(mark, padded) if padded else header


def _read_flawless(file: File, dialect: Dialect, header: Header) -> Frames | None:
    """The usual file, by pyarrow, which is several times faster than the csv module."""
    mark, is_utf8 = dialect["delimiter"], file.found["encoding"] in ("utf-8", "utf-8-sig")
    is_usual = is_utf8 and mark.isascii() and not header.start and not dialect["skipinitialspace"]

    def frames() -> Iterator[pd.DataFrame]:
        read = arrow_csv.ReadOptions(block_size=2**22, column_names=header.cells)
        read.skip_rows_after_names = int(file.header)
        parse = arrow_csv.ParseOptions(delimiter=mark, newlines_in_values=True)
        parse.ignore_empty_lines = file.streaming and len(header.cells) > 1
        types = arrow_csv.ConvertOptions(column_types=dict.fromkeys(header.cells, "large_string"))
        with pa.OSFile(str(file.path)) as stream:
            for batch in arrow_csv.open_csv(stream, read, parse, types):
                yield batch.to_pandas(use_threads=False)

    with suppress(pa.ArrowInvalid):
        if is_usual and _is_standard(file, mark):
            if not file.streaming:
                return list(frames())
            if sum(map(len, frames())):  # a dry run, so that no fault comes halfway through
                return frames()
    return None


def _is_standard(file: File, mark: str) -> bool:
    """Whether quotes enclose whole cells and no return stands alone. pyarrow checks neither."""
    inside, rest = rf"[^{re.escape(mark)}\r\n]", b""
    quoted = rf'(?<!{inside})"[^"]*+(?:""[^"]*+)*+"(?!{inside})'
    standard = re.compile(rf'[^"]*+(?:(?:{quoted}|(?<={inside})")[^"]*+)*+'.encode())
    with file.path.open("rb") as stream:
        while data := rest + stream.read(2**20).removeprefix(BOM_UTF8) + stream.readline():
            rest = standard.sub(b"", data, count=1)  # a quoted cell that the block's end has cut
            if rest == data or (b"\r" in data and re.search(rb"\r(?!\n)", data)):
                return False
    return True


def _read_mended(file: File, dialect: Dialect, header: Header) -> Frames:
    """Any other file, by the csv module, which knows the line of each fault."""
    plain = dialect | {"quoting": csv.QUOTE_NONE}
    is_broken = not _fits(file, dialect, header)
    if is_broken and _fits(file, plain, header) and not _is_quoted(_body(file, plain, header)):
        dialect = plain
        if dialect["delimiter"] != " ":
            file.note("quotes were read as plain text")
    for batch in batches(_fitted(_body(file, dialect, header), len(header.cells), file)):
        yield pd.DataFrame(batch, columns=header.cells, dtype=str)


def _rows(file: File, dialect: Dialect, start: int = 0) -> Rows:
    with open_text(file, newline="") as stream:
        is_unix = not stream.readline().endswith(("\r", "\r\n"))
    with open_text(file, newline="\n" if is_unix else "") as stream:
        lines: Iterator[str] = islice(stream, start, None)
        if is_unix:  # then a lone \r is text, which pandas writes without quotes
            lines = (re.sub("\r(?!\n)", _LONE_RETURN, s) if "\r" in s else s for s in lines)
        reader, above = csv.reader(lines, **dialect), start
        try:
            for row in reader:
                yield above, [cell.replace(_LONE_RETURN, "\r") for cell in row]
                above = start + reader.line_num
        except csv.Error as error:
            raise file.error(_STRAY_QUOTE, above + 1) from error


def _body(file: File, dialect: Dialect, header: Header) -> Rows:
    rows, last = _rows(file, dialect, header.start), len(header.cells) - 1
    if file.header and next(rows)[1] != header.cells:  # a header in quotes shows that they count
        raise file.error(_STRAY_QUOTE, header.start + 1)
    if dialect["delimiter"] == " " and "quoting" in dialect:  # the text is the rest of the line
        return ((above, [*row[:last], " ".join(row[last:])]) for above, row in rows)
    return rows


def _fits(file: File, dialect: Dialect, header: Header) -> bool:
    with suppress(SommelierError):
        rows = _body(file, dialect, header)
        return all(len(row) == len(header.cells) or not _extent(row) for _, row in rows)
    return False


def _is_quoted(rows: Rows) -> bool:
    """Whether most rows have several cells in quotes, which would else end up in the labels."""
    opening = [row for _, row in islice(rows, OPENING_ROWS) if _extent(row)]
    enclosed = [sum(cell[:1] == cell[1:][-1:] == '"' for cell in row) for row in opening]
    return 2 * sum(count > 1 for count in enclosed) > len(opening)


def _fitted(rows: Rows, width: int, file: File) -> Iterator[Row]:
    for above, row in rows:
        if len(row) == width:
            yield row
        elif (cells := _extent(row)) > width:
            cure = "Put quotes around texts that contain the delimiter, or set {prefix}delimiter."
            raise file.error(f"has {cells} cells, not {width}. {cure}", above + 1)
        elif cells or width == 1 or not file.streaming:  # a blank line in a table needs no label
            file.counts["short row{s} filled up with empty cells"] += cells > 0 and len(row) < width
            yield [*row, *[""] * width][:width]


def _extent(row: Row) -> int:
    """The row's length without its trailing empty cells."""
    return next((end for end in range(len(row), 0, -1) if str(row[end - 1]).strip()), 0)


def _find_header(numbered: Rows, file: File) -> Header:
    """The row that names most wanted columns, or else the first that is wider than a title."""
    opening = list(islice((each for each in numbered if _extent(each[1])), OPENING_ROWS + 1))
    if not opening:
        raise file.error("is empty. Give a file with at least one row.")
    rows, wanted = [row for _, row in opening], set(map(fold, file.wanted))
    found, widths = [len(wanted & set(map(fold, row))) for row in rows], list(map(_extent, rows))
    best = found.index(max(found))
    # One name alone may be a cell of the data, unless all above it looks like a title.
    if found[best] < (1 if max(widths[:best], default=0) < max(2, widths[best]) else 2):
        best = [2 * width > median_low(widths) for width in widths].index(True)
    start, top = opening[best]
    if not file.header:
        best, start, top = 0, 0, range(mode(map(len, rows)))
    regularity = sum(len(row) == len(top) for row in rows[best:]) / len(rows[best:])
    return Header(start, list(map(cell_text, top)), len(wanted & set(map(fold, top))), regularity)


def _choose(headers: dict[str, Header], setting: str, file: File) -> str:
    """The one sheet or delimiter that gives the likeliest table."""
    usual = file.options.usual.get(setting)
    merits = {key: (h.found, h.regularity, key == usual, key == "\t") for key, h in headers.items()}
    best = [key for key in merits if merits[key] == max(merits.values())]
    if len(best) > 1:
        names = {mark: name for name, mark in DELIMITERS.items()}
        either = " or ".join(names.get(key, key) for key in best)
        raise file.error(f"can be read in more than one way. Set {{prefix}}{setting} to {either}.")
    file.found[setting] = best[0]
    file.counts["row{s} above the header skipped"] = headers[best[0]].start
    return best[0]


def _without_filler(frame: pd.DataFrame, file: File) -> pd.DataFrame:
    """Drop repeats of the header, and blank rows unless each row is to get a label."""
    fillers = {} if file.streaming else {"blank row{s} skipped": [""] * frame.shape[1]}
    if file.header and _extent(list(frame)) > 1:
        fillers["repeat{s} of the header skipped"] = list(frame)
    for remark, filler in fillers.items():
        rows = frame.index
        for (_, cells), cell in zip(frame.items(), filler, strict=True):
            rows = rows[as_text(cells[rows]).str.lstrip("\ufeff").str.strip() == cell.strip()]
            if rows.empty:
                break
        else:
            frame = frame.drop(rows)
        file.counts[remark] += len(rows)
    return frame

"""Rows of cells under a header: workbooks, and CSV, TSV and their kin."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from statistics import median_low, mode
from typing import Any, NamedTuple

import pandas as pd

from sommelier.errors import SommelierError
from sommelier.support.lookup import fold, matching
from sommelier.support.values import cell_text
from sommelier.tables.decoding import open_text
from sommelier.tables.options import DELIMITERS, ONE_COLUMN, OPENING_ROWS, File, batches

Row = Sequence[Any]
Rows = Iterator[tuple[int, Row]]  # each with the number of lines above it

_ESCAPE = "\ufdd0"  # a noncharacter, so in no text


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
    rows = islice(enumerate(sheets[name].iter_rows()), header.start, None)
    for batch in batches(list(map(_sheet_value, row)) for row in _body(rows, header, file)):
        yield pd.DataFrame(batch, columns=header.cells, dtype=object)


def _sheet_value(cell: Any) -> Any:
    """A sheet has floats for whole numbers, and "" for nothing."""
    is_whole = isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53
    return int(cell) if is_whole else None if cell == "" else cell


def read_delimited(file: File) -> Iterator[pd.DataFrame]:
    csv.field_size_limit(max(csv.field_size_limit(), 2**26))
    mark, header = _find_delimiter(file)
    if padded := len(header.cells) > 1 and all(cell.startswith(" ") for cell in header.cells[1:]):
        header = _find_header(_rows(file, mark, skipinitialspace=True), file)
    rows = _rows(file, mark, header.start, skipinitialspace=padded, strict=True)
    if _has_stray_quotes(file, mark, header):
        rows = _split_lines(file, mark, header)
        if mark != " ":
            file.note("quotes were read as plain text")
    for batch in batches(_body(rows, header, file), "".join):
        yield pd.DataFrame(batch, columns=header.cells, dtype=str)


def _find_delimiter(file: File) -> tuple[str, Header]:
    with open_text(file) as stream:  # Excel names the delimiter in a first line, sep=;
        declared = re.fullmatch(r'"?sep=(.)"?[,;\s]*', stream.readline(20), re.IGNORECASE)

    def header_with(mark: str) -> Header:
        header = _find_header(_rows(file, mark), file)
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
    return mark, header


def _rows(file: File, mark: str, start: int = 0, **dialect: Any) -> Rows:
    """The rows by the CSV standard."""
    with open_text(file, newline="") as stream:
        is_unix = not stream.readline().endswith(("\r", "\r\n"))
    with open_text(file, newline="\n" if is_unix else "") as stream:
        lines: Iterator[str] = islice(stream, start, None)
        if is_unix:  # then a lone \r is text, which pandas writes without quotes
            lines = (re.sub("\r(?=.)", _ESCAPE + "\r", s) if "\r" in s else s for s in lines)
        reader, above = csv.reader(lines, delimiter=mark, escapechar=_ESCAPE, **dialect), start
        try:
            for row in reader:
                yield above, row
                above = start + reader.line_num
        except csv.Error as error:
            cure = 'Put the text in double quotes, and double those in it ("").'
            if reader.dialect.strict:  # or else this is a trial of a delimiter
                raise file.error(f"has a stray quote. {cure}", above + 1) from error


def _split_lines(file: File, mark: str, header: Header) -> Rows:
    """One row for each line, with quotes as plain text."""
    most = len(header.cells) - 1 if mark == " " else -1  # the text is the rest of the line
    with open_text(file) as stream:
        for above, line in islice(enumerate(stream), header.start, None):
            yield above, line.removesuffix("\n").split(mark, most)


def _has_stray_quotes(file: File, mark: str, header: Header) -> bool:
    """Whether each line is a whole row, and the standard would fail on those rows or join them."""
    width, lines, quoted = len(header.cells), 0, 0
    for _, row in _split_lines(file, mark, header):
        if len(row) != width and _extent(row):
            return False
        lines += len(row) == width
        quoted += f'"{mark}"' in mark.join(row)
    if 2 * quoted > lines:  # the file does quote its cells
        return False
    try:
        rows = sum(len(row) == width for _, row in _rows(file, mark, header.start, strict=True))
    except SommelierError:
        return True
    # Only tabs are too rare in texts for a line or two of one to look like rows by chance.
    return width > 1 and lines - rows > (0 if mark in "\t " else 2)


def _body(rows: Rows, header: Header, file: File) -> Iterator[Row]:
    """The rows of data, as wide as the header. Blank ones stay only if each is to be labelled."""
    names, width = list(map(fold, header.cells)), len(header.cells)
    filler = ("", header.cells[-1].strip())  # how a blank row and a repeated header end
    for above, row in islice(rows, int(file.header), None):
        if len(row) == width and str(row[-1]).strip() not in filler:
            yield row
        elif (cells := _extent(row)) > width:
            cure = "Put quotes around texts that contain the delimiter, or set {prefix}delimiter."
            raise file.error(f"has {cells} cells, not {width}. {cure}", above + 1)
        elif not cells and not file.streaming:
            file.counts["blank row{s} skipped"] += 1
        elif file.header and cells > 1 and all(map(str.__eq__, names, map(fold, row))):
            file.counts["repeat{s} of the header skipped"] += 1
        elif cells or width <= max(len(row), 1):
            file.counts["short row{s} filled up with empty cells"] += 0 < cells <= len(row) < width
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

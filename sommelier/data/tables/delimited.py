"""CSV, TSV and their kin."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import mode

from sommelier.data.tables.columns import OPENING_ROWS, Row, find_header, is_blank, names_found
from sommelier.data.tables.decoding import find_encoding, read_lines
from sommelier.data.tables.grid import Chunk, empty_file, row_frames
from sommelier.data.tables.options import Request
from sommelier.data.tables.quoting import Splitter
from sommelier.data.tables.unpacking import table_suffix
from sommelier.errors import SommelierError

Lines = Callable[[], Iterator[str]]

_DELIMITERS = {",": "comma", "\t": "tab", ";": "semicolon", "|": "pipe"}
_ONE_COLUMN = "\x1f"  # a delimiter that texts do not contain
_REGULAR = 0.9  # the share of rows that must be equally wide for a delimiter to be believed


@dataclass(frozen=True)
class _Layout:
    """How the top of a file reads with one delimiter."""

    delimiter: str
    titles: int
    rows: list[tuple[int, Row]]  # from the header, or the first row, down
    width: int
    found: int  # how many of the wanted names the header has

    @property
    def regularity(self) -> float:
        return sum(len(row) == self.width for _, row in self.rows) / len(self.rows)


def read_delimited(path: Path, request: Request) -> Iterator[Chunk]:
    lines = partial(read_lines, path, find_encoding(path, request), request)
    layout = _find_layout(lines, request)
    start, top = layout.rows[0]
    request.count(layout.titles, "row{s} above the header")
    request.count(start - 1 - layout.titles - bool(_declared(lines)), "blank line{s} at the top")
    splitter = Splitter(
        layout.delimiter,
        padded=len(top) > 1 and all(cell.startswith(" ") for cell in top[1:]),
        width=layout.width,
        familiar=_familiar_values(layout),
    )
    if layout.delimiter == "\t" and _quotes_are_text(islice(lines(), start - 1, None), splitter):
        rows: Iterator[tuple[int, Row]] = enumerate(
            map(splitter.plain, islice(lines(), start - 1, None)), start
        )
    else:
        rows = _resolved(splitter, islice(lines(), start - 1, None), start, request)
    header = next(rows)[1] if request.header else [""] * layout.width
    for frame in row_frames(rows, header, request):
        yield Chunk(frame, point_is_decimal=layout.delimiter in (",", _ONE_COLUMN))
    request.count(splitter.strays, "line{s} with stray quotes", "read with the quotes as text")


def _resolved(
    splitter: Splitter, lines: Iterable[str], start: int, request: Request
) -> Iterator[tuple[int, Row]]:
    for row in splitter.rows(lines, start):
        if splitter.unresolved:
            raise SommelierError(
                f"Line {splitter.unresolved:,} of {request.name} has a stray quote, so it is "
                "unclear where its cells end. Put the text in double quotes, and double each "
                'quote inside it ("").'
            )
        yield row


def _declared(lines: Lines) -> str | None:
    """The delimiter named in Excel's first line, sep=;"""
    match = re.fullmatch(r'"?sep=(.)"?[,;\s]*', next(lines(), ""), re.IGNORECASE)
    return match[1] if match else None


def _find_layout(lines: Lines, request: Request) -> _Layout:
    if delimiter := request.options.delimiter or _declared(lines):
        return _layout(lines, delimiter, request)
    layouts = [_layout(lines, delimiter, request) for delimiter in _DELIMITERS]
    single = _layout(lines, _ONE_COLUMN, request)
    several_wanted = len(set(request.wanted)) > 1 or set(request.wanted) - {"0"} != set()
    tsv = table_suffix(request.name) == ".tsv"

    def is_credible(layout: _Layout) -> bool:
        if layout.width == 1 or layout.found < single.found:
            return False
        if layout.regularity >= _REGULAR or (tsv and layout.delimiter == "\t"):
            return True
        return bool(layout.found or not layout.titles) if request.header else several_wanted

    def merit(layout: _Layout) -> tuple[int, float, bool]:
        return layout.found, layout.regularity, layout.delimiter == "\t"

    best, *others = sorted(filter(is_credible, layouts), key=merit, reverse=True) or [single]
    if others and merit(others[0]) == merit(best):
        first, second = (_DELIMITERS[layout.delimiter] for layout in (best, others[0]))
        raise SommelierError(
            f"From line {best.rows[0][0]:,} on, {request.name} splits as well at each {first} as "
            f"at each {second}. Set {request.options.prefix}delimiter to {first} or {second}."
        )
    return best


def _layout(lines: Lines, delimiter: str, request: Request) -> _Layout:
    skipped = int(bool(_declared(lines)))
    numbered = Splitter(delimiter).rows(islice(lines(), skipped, None), skipped + 1)
    rows = list(islice((row for row in numbered if not is_blank(row[1])), OPENING_ROWS))
    if not rows:
        raise empty_file(request)
    titles = find_header([row for _, row in rows], request)
    rows = rows[titles:]
    if not request.header:
        return _Layout(delimiter, titles, rows, mode(len(row) for _, row in rows), 0)
    header = rows[0][1]
    found = names_found([cell.strip(' "') for cell in header], request)
    return _Layout(delimiter, titles, rows, len(header), found)


def _familiar_values(layout: _Layout) -> list[set[str]]:
    rows = [row for _, row in layout.rows if len(row) == layout.width > 1]
    return [set(filter(str.strip, column)) for column in zip(*rows, strict=True)]


def _quotes_are_text(lines: Iterable[str], splitter: Splitter) -> bool:
    """Many programs write TSV with no quoting. Then each line is a row, and some quote is bare."""
    bare = False
    for line in lines:
        cells = splitter.plain(line)
        if len(cells) != splitter.width and line.strip():
            return False
        if not bare and '"' in line:
            bare = any('"' in cell and not re.fullmatch(r'"([^"]|"")*+"', cell) for cell in cells)
    return bare

"""From a file's bytes to its text."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import chardet

from sommelier.data.tables.options import MAX_LINE_CHARS, Request
from sommelier.errors import SommelierError

_READ = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
# Other scripts' code pages, which would otherwise pass for Windows-1252.
_REFUSED = ["cp1251", "cp1253", "cp1255", "cp1256", "cp874", "cp932", "cp949", "gb18030"]
_BLOCK_BYTES = 2**15


def find_encoding(path: Path, request: Request) -> str:
    if request.options.encoding:
        return request.options.encoding
    encoding = chardet.detect(
        _sample(path),
        max_bytes=3 * _BLOCK_BYTES,
        include_encodings=_READ + _REFUSED,
        no_match_encoding=None,
        compat_names=False,
    )["encoding"]
    if encoding is None or encoding not in _READ:
        raise _undecodable(request, "UTF-8, UTF-16 or Windows-1252")
    if encoding == "cp1252":
        request.notes.append(
            f"{request.name}: read as Windows-1252. "
            f"If it is in another encoding, set {request.options.prefix}encoding."
        )
    return encoding


def _sample(path: Path) -> bytes:
    """The blocks around the first byte that is not ASCII, however far into the file it is."""
    with path.open("rb") as file:
        before, block = b"", file.read(_BLOCK_BYTES)
        while block.isascii() and (following := file.read(_BLOCK_BYTES)):
            before, block = block, following
        return before + block + file.read(3 * _BLOCK_BYTES)


@contextmanager
def open_text(path: Path, encoding: str, request: Request) -> Iterator[TextIO]:
    """Open after any byte-order mark, with every kind of line end read as a line feed."""
    try:
        with path.open(encoding=encoding) as file:
            if file.read(1) != "\ufeff":
                file.seek(0)
            yield file
    except UnicodeError as error:
        raise _undecodable(request, encoding) from error


def read_lines(path: Path, encoding: str, request: Request) -> Iterator[str]:
    with open_text(path, encoding, request) as file:
        while line := file.readline(MAX_LINE_CHARS):
            if len(line) == MAX_LINE_CHARS:
                raise SommelierError(
                    f"{request.name} has a line of {MAX_LINE_CHARS:,} characters or more, which "
                    "is the limit. Check that it is a table with one row on each line."
                )
            yield line


def _undecodable(request: Request, encoding: str) -> SommelierError:
    return SommelierError(
        f"{request.name} is not {encoding} text throughout. {request.options.encoding_cure} "
        "Or save it again as UTF-8 CSV, JSON, Parquet or xlsx."
    )

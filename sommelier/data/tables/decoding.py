"""From a file's bytes to its text."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import charset_normalizer

from sommelier.data.tables.options import MAX_LINE_CHARS, Request
from sommelier.errors import SommelierError

# Left to choose among all code pages, the detector reads Western files as Central European.
_NARROW = ["utf_8", "utf_16", "cp1252"]
_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_MAX_CHAOS = 0.5  # Cyrillic or Chinese read as Windows-1252 scores above 1, French about 0.1
_SAMPLE_BYTES = 2**16


def find_encoding(path: Path, request: Request) -> str:
    if request.options.encoding:
        return request.options.encoding
    sample = _sample(path)
    candidates = _WIDE if sample.count(0) > len(sample) / 5 else _NARROW
    matches = charset_normalizer.from_bytes(sample, cp_isolation=candidates, threshold=math.inf)
    # Valid UTF-8 is UTF-8, however odd its text looks to the detector.
    match = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    if match is None or (match.encoding == "cp1252" and match.chaos > _MAX_CHAOS):
        raise _undecodable(request, "UTF-8, UTF-16 or Windows-1252")
    if match.encoding == "cp1252":
        request.notes.append(
            f"{request.name}: read as Windows-1252. "
            f"If it is in another encoding, set {request.options.prefix}encoding."
        )
    return match.encoding


def _sample(path: Path) -> bytes:
    """The first block that is more than ASCII, ending on a whole character."""
    with path.open("rb") as file:
        first = block = file.read(_SAMPLE_BYTES)
        while block and block.isascii():
            block = file.read(_SAMPLE_BYTES)
        sample = bytearray(block or first)
        while sample[-1:] >= b"\x80" and (more := file.read(2)):
            sample += more
    return bytes(sample)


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

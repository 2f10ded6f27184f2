"""From a file's bytes to its text."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice, takewhile
from typing import BinaryIO, TextIO

import chardet

from sommelier.tables.options import File

_UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_WINDOWS = [f"cp{page}" for page in (874, 932, 949, *range(1250, 1259))] + ["big5hkscs", "gb18030"]
_LEAD = 300  # bytes
_CURE = "Set {prefix}encoding to its own (cp1252 for Western Windows), or save it again as UTF-8."


def find_encoding(stream: BinaryIO, file: File) -> str:
    """The user's, or else chardet's pick among Unicode and the code pages that Windows saves."""
    if file.options.encoding:
        return file.options.encoding
    # ASCII is the same in every code page: chardet needs only a little of it, for the language.
    lead = sum(map(len, takewhile(_is_ascii, stream)))
    stream.seek(max(lead - _LEAD, 0))
    others = (line for line in stream if not _is_ascii(line))
    sample = stream.read(min(lead, _LEAD)) + b"".join(islice(others, 50))
    usual = file.options.usual.get("encoding")
    candidates = _UNICODE + ([usual] if usual in _WINDOWS else _WINDOWS)
    guess = chardet.detect(sample, include_encodings=candidates, compat_names=False)
    if not (encoding := guess["encoding"]) or (guess["confidence"] < 0.03 and encoding != usual):
        raise file.error(f"has an unclear encoding. {_CURE}")
    if encoding in _WINDOWS:
        file.note(f"read as {encoding}. If that is wrong, set {file.options.prefix}encoding")
    return "utf-8" if encoding == "ascii" else encoding


def _is_ascii(line: bytes) -> bool:
    return line.isascii() and 0 not in line


@contextmanager
def open_text(file: File, newline: str | None = None) -> Iterator[TextIO]:
    """Open after any byte-order mark. Bytes that do not decode are refused with their line."""
    if "encoding" not in file.found:
        with file.path.open("rb") as raw:
            file.found["encoding"] = find_encoding(raw, file)
    encoding = file.found["encoding"]
    try:
        with file.path.open(encoding=encoding, newline=newline) as stream:
            if stream.read(1) != "\ufeff":
                stream.seek(0)
            yield stream
    except UnicodeError as error:
        with file.path.open(encoding=encoding, errors="replace") as stream:
            lines = enumerate(stream if isinstance(error, UnicodeDecodeError) else [], 1)
            line = next((number for number, text in lines if "\ufffd" in text), 1)
        raise file.error(f"is not {encoding} text. {_CURE}", line) from error

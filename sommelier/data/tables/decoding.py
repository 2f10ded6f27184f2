"""From a file's bytes to its text. chardet names the encoding; the checks here only refuse."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

import chardet

from sommelier.data.tables.options import Request
from sommelier.errors import SommelierError

_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_WINDOWS = [f"cp{page}" for page in (874, 932, 949, *range(1250, 1259))] + ["big5hkscs", "gb18030"]
_LEAST_CONFIDENCE = 0.025  # a sentence earns about .1 from chardet, and a lone accent .01
_CLEAR_LEAD = 1.3


def find_encoding(file: BinaryIO, request: Request) -> str:
    if request.options.encoding:
        return request.options.encoding
    # chardet reads only the start of what it is given, and ASCII is the same in every code page.
    data = next((line for line in file if not line.isascii() or 0 in line), b"")
    data += file.read(chardet.DEFAULT_MAX_BYTES)
    usual = request.options.usual.get("encoding")
    candidates = _UNICODE + ([usual] if usual in _WINDOWS else _WINDOWS)
    guess = chardet.detect(
        data, include_encodings=candidates, no_match_encoding=None, compat_names=False
    )
    encoding = guess["encoding"]
    if encoding in _UNICODE:
        return str(encoding)
    file.seek(0)
    if sum(_utf8_excess(line) for line in file if not line.isascii()) >= 0:
        return "utf-8"  # so that the first stray byte is refused with its line
    is_unsure = guess["confidence"] < _LEAST_CONFIDENCE and encoding != usual
    if encoding is None or is_unsure or _is_contested(data, encoding):
        raise _refusal(f"The encoding of {request.name} is unclear.", request)
    request.note(f"read as {encoding}. If that is wrong, set {request.options.prefix}encoding")
    return encoding


def _utf8_excess(line: bytes) -> int:
    """How many more of a line's accents are UTF-8 than are not."""
    text = line.decode(errors="replace")
    return len(text) - len(text.encode("ascii", "ignore")) - 2 * text.count("\ufffd")


def _is_contested(data: bytes, encoding: str) -> bool:
    """Whether the lines with accents suggest another reading, which English lines drown out."""
    accented = b"\n".join(line for line in data.splitlines() if not line.isascii())
    guesses = chardet.detect_all(
        accented, ignore_threshold=True, include_encodings=_WINDOWS, compat_names=False
    )
    scores = {guess["encoding"] or encoding: guess["confidence"] for guess in guesses}
    read = accented.decode(encoding, "replace")
    doubt = max(_CLEAR_LEAD * scores.get(encoding, 0), _LEAST_CONFIDENCE)
    return any(s > doubt and accented.decode(e, "replace") != read for e, s in scores.items())


@contextmanager
def open_text(path: Path, request: Request, newline: str | None = None) -> Iterator[TextIO]:
    """Open after any byte-order mark. Bytes that do not decode are refused with their line."""
    if "encoding" not in request.found:
        with path.open("rb") as raw:
            request.found["encoding"] = find_encoding(raw, request)
    encoding = request.found["encoding"]
    try:
        with path.open(encoding=encoding, newline=newline) as file:
            if file.read(1) != "\ufeff":
                file.seek(0)
            yield file
    except UnicodeError as error:
        with path.open(encoding=encoding, errors="replace") as file:
            lines = enumerate(file if isinstance(error, UnicodeDecodeError) else [], 1)
            line = next((number for number, text in lines if "\ufffd" in text), 1)
        problem = f"Line {line:,} of {request.name} is not {encoding} text."
        raise _refusal(problem, request) from error


def _refusal(problem: str, request: Request) -> SommelierError:
    return SommelierError(
        f"{problem} Set {request.options.prefix}encoding to the one that it was saved in "
        "(cp1252 for Western Windows), or save it again as UTF-8."
    )

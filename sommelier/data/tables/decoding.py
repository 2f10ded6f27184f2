"""From a file's bytes to its text."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TextIO

import chardet

from sommelier.data.tables.options import Request
from sommelier.errors import SommelierError

_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_WINDOWS = [
    *(f"cp{page}" for page in range(1250, 1259)),
    "cp874",
    "cp932",
    "cp949",
    "big5hkscs",
    "gb18030",
]
_WESTERN_PRIOR = 1.25  # the commonest code page wins a near tie, as between £ and Ł
_LEAST_CONFIDENCE = 0.025  # a sentence earns about .1 from chardet, and a lone accent .01


def find_encoding(lines: Iterable[bytes], request: Request) -> str:
    """The encoding that the user named, or else chardet's, unless that would garble the text."""
    if request.options.encoding:
        return request.options.encoding
    # ASCII lines say nothing of the encoding, and would drown those that do.
    telling = b"".join(islice((line for line in lines if not line.isascii() or 0 in line), 2000))
    usual = request.options.usual.get("encoding")
    guesses = chardet.detect_all(
        telling,
        ignore_threshold=True,
        include_encodings=_UNICODE + ([usual] if usual in _WINDOWS else _WINDOWS),
        no_match_encoding=None,
        compat_names=False,
    )
    scores = {guess["encoding"]: guess["confidence"] for guess in guesses}
    encoding = max(scores, key=lambda name: scores[name] * _WESTERN_PRIOR ** (name == "cp1252"))
    if encoding in _UNICODE:
        return str(encoding)
    as_utf8 = telling.decode(errors="replace")
    if sum(not character.isascii() for character in as_utf8) >= 2 * as_utf8.count("\ufffd") > 0:
        return "utf-8"  # but for stray bytes, at the first of which the reading stops
    if encoding is None or (scores[encoding] < _LEAST_CONFIDENCE and encoding != usual):
        raise _refusal(f"The encoding of {request.name} is unclear.", request)
    request.notes.append(
        f"{request.name}: read as {encoding}. "
        f"If it is in another encoding, set {request.options.prefix}encoding."
    )
    return encoding


@contextmanager
def open_text(path: Path, request: Request, newline: str | None = None) -> Iterator[TextIO]:
    """Open after any byte-order mark. Bytes that do not decode are refused with their line."""
    if "encoding" not in request.found:
        with path.open("rb") as lines:
            request.found["encoding"] = find_encoding(lines, request)
    encoding = request.found["encoding"]
    try:
        with path.open(encoding=encoding, newline=newline) as file:
            if file.read(1) != "\ufeff":
                file.seek(0)
            yield file
    except UnicodeDecodeError as error:
        with path.open(encoding=encoding, errors="replace") as file:
            line = next((number for number, text in enumerate(file, 1) if "\ufffd" in text), 1)
        problem = f"Line {line:,} of {request.name} is not {encoding} text."
        raise _refusal(problem, request) from error
    except UnicodeError as error:
        raise _refusal(f"{request.name} is not {encoding} text.", request) from error


def _refusal(problem: str, request: Request) -> SommelierError:
    return SommelierError(
        f"{problem} Set {request.options.prefix}encoding to the one that it was saved in "
        "(cp1252 for Western Windows), or save it again as UTF-8."
    )

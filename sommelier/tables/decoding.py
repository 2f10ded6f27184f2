"""From a file's bytes to its text. chardet names the encoding; the checks here only refuse."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice, takewhile
from typing import BinaryIO, TextIO

import chardet

from sommelier.tables.options import File

_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_WINDOWS = [f"cp{page}" for page in (874, 932, 949, *range(1250, 1259))] + ["big5hkscs", "gb18030"]
_NOISE = 0.03  # a sentence earns a confidence of about .1 from chardet, and a lone accent .01
_CONTEXT = 512  # bytes before the first accent, which tell the language
_TURKISH = re.compile("[ğĞşŞıİ]".encode("cp1254"))  # other Latin code pages have letters there too
_CURE = "Set {prefix}encoding to its own (cp1252 for Western Windows), or save it again as UTF-8."


def find_encoding(stream: BinaryIO, file: File) -> str:
    if file.options.encoding:
        return file.options.encoding
    # chardet reads only the start of what it is given, and ASCII is the same in every code page.
    lead = sum(map(len, takewhile(lambda line: line.isascii() and 0 not in line, stream)))
    stream.seek(lead - _CONTEXT if lead > _CONTEXT else 0)
    data = stream.read(chardet.DEFAULT_MAX_BYTES)
    usual = file.options.usual.get("encoding")
    candidates = _UNICODE + ([usual] if usual in _WINDOWS else _WINDOWS)
    guess = chardet.detect(data, include_encodings=candidates, compat_names=False)
    if (encoding := guess["encoding"]) in _UNICODE:
        return str(encoding)
    stream.seek(0)
    every_word = (word for line in stream for word in re.split(rb"[\s,;]+", line))
    words = list(islice((word for word in every_word if not word.isascii()), 100_000))
    if 2 * sum(word.decode(errors="ignore").encode() == word for word in words) >= len(words):
        return "utf-8"  # which refuses the first stray byte with its line
    is_weak = guess["confidence"] < _NOISE and encoding != usual
    if not encoding or is_weak or _is_contested(encoding, set(words), encoding == usual):
        raise file.error(f"has an unclear encoding. {_CURE}")
    file.note(f"read as {encoding}. If that is wrong, set {file.options.prefix}encoding")
    return encoding


def _is_contested(encoding: str, words: set[bytes], is_usual: bool) -> bool:
    """Whether the accented words, which English text drowns out, favour another code page."""
    data = b" ".join(sorted(words))
    guesses = chardet.detect_all(
        data, ignore_threshold=True, include_encodings=_WINDOWS, compat_names=False
    )
    scores = {guess["encoding"] or encoding: guess["confidence"] for guess in guesses}
    noise = _NOISE if is_usual or len(words) > 20 else 0  # a few words must leave no doubt
    text, doubt = data.decode(encoding, "replace"), max(2 * scores.get(encoding, 0), noise)
    if encoding in ("cp1250", "cp1252", "cp1257") and not noise and _TURKISH.search(data):
        return True
    return any(s > doubt and data.decode(other, "replace") != text for other, s in scores.items())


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

"""Reading word vectors: GloVe's text format and word2vec's text and binary ones.

gensim's reader parses and keeps every vector. This one parses only those of the words asked for,
which takes a fraction of the time and memory.
"""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from sommelier.errors import SommelierError
from sommelier.support import progress
from sommelier.text.spelling import lower_case

Records = Iterator[tuple[str, NDArray[np.float32]]]

BLOCK = 1 << 20
_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?(\d+)[ \t]+(\d+)[ \t]*(?:\r\n?|\n)")
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x19]")
_WORD = re.compile(r" *([^ \t\n]*)")


def check_vectors(path: Path) -> None:
    """Refuse a file that does not even begin as word vectors."""
    with _records(path, lambda word: False) as records:
        next(records)


def read_vectors(path: Path, words: list[str]) -> NDArray[np.float32]:
    """A row for each word, of zeros if the file lacks it.

    A word takes the first entry spelled as it is, or else the first that differs only in case.
    """
    exact: dict[str, NDArray[np.float32]] = {}
    alike: dict[str, NDArray[np.float32]] = {}
    forms = set(map(lower_case, words))
    with (
        progress.task(f"Reading {path.name}"),
        _records(path, lambda word: lower_case(word) in forms) as records,
    ):
        for word, vector in records:
            exact.setdefault(word, vector)
            alike.setdefault(lower_case(word), vector)
    zeros = np.zeros_like(vector)
    return np.array([exact.get(word, alike.get(lower_case(word), zeros)) for word in words])


@contextmanager
def _records(path: Path, wanted: Callable[[str], bool]) -> Iterator[Records]:
    """Iterate over (word, vector): the file's first word, and then the wanted ones."""
    try:
        with ExitStack() as stack:
            file = _open(path, stack)
            start = file.read(4096)
            header = _HEADER.match(start)
            file.seek(header.end() if header else 0)
            shape = (int(header[1]), int(header[2])) if header else None
            if shape and 0 in shape:
                raise ValueError("it holds no vectors")
            if shape and _CONTROL_BYTE.search(start):
                yield _binary(file, *shape, wanted)
            else:
                text = stack.enter_context(io.TextIOWrapper(file, encoding="utf-8-sig"))
                yield _text(text, shape, wanted)
    except (OSError, EOFError, ValueError, zlib.error, zipfile.BadZipFile) as error:
        reason = "it is not UTF-8 text" if isinstance(error, UnicodeError) else str(error)
        raise SommelierError(
            f"Cannot read word vectors from {path}: {getattr(error, 'strerror', None) or reason}. "
            "Set features.glove.path to a whole GloVe or word2vec file, plain, .gz or .zip."
        ) from error


def _open(path: Path, stack: ExitStack) -> IO[bytes]:
    suffix = path.suffix.lower()
    if suffix != ".zip":
        opener: Callable[..., Any] = gzip.open if suffix == ".gz" else open
        return stack.enter_context(opener(path, "rb"))
    archive = stack.enter_context(zipfile.ZipFile(path))
    names = [n for n in archive.namelist() if not (n.endswith("/") or n.startswith("__MACOSX/"))]
    if len(names) != 1:
        raise ValueError(f"it holds {len(names)} files ({', '.join(names[:8])}), so unzip one")
    return stack.enter_context(archive.open(names[0]))


def _text(file: IO[str], shape: tuple[int, int] | None, wanted: Callable[[str], bool]) -> Records:
    size = shape[1] if shape else 0
    entries, last = 0, (0, "")
    for number, line in enumerate(file, 2 if shape else 1):
        if line.isspace():
            continue
        entries, last = entries + 1, (number, line)
        size = size or len(_fields(line)) - 1
        if entries == 1 or wanted(_WORD.match(line)[1]):  # type: ignore[index]
            yield _parse(number, line, size)
    if not entries:
        raise ValueError("it holds no vectors")
    _parse(*last, size)  # a download that broke off ends in the middle of a line
    if shape and entries != shape[0]:
        raise ValueError(f"its first line promises {shape[0]:,} words, but it has {entries:,}")


def _fields(line: str) -> list[str]:
    return list(filter(None, line.rstrip("\n").replace("\t", " ").split(" ")))


def _parse(number: int, line: str, size: int) -> tuple[str, NDArray[np.float32]]:
    fields = _fields(line)
    word, values = fields[:-size], fields[-size:]
    # Some GloVe files have a few entries with spaces in them, such as ". . .".
    too_many_numbers = len(word) > 1 and _numbers(word[-1:]) is not None
    if word and not too_many_numbers and (vector := _numbers(values)) is not None:
        return " ".join(word), vector
    expected = f"{size} numbers" if size else "numbers"
    raise ValueError(f"line {number:,} is not a word and {expected}: {line.strip()[:60]!r}")


def _numbers(fields: list[str]) -> NDArray[np.float32] | None:
    try:
        with np.errstate(over="ignore"):
            values = np.array(fields, np.float32)
    except ValueError:
        return None
    return values if np.isfinite(values).all() else None


def _binary(file: IO[bytes], count: int, size: int, wanted: Callable[[str], bool]) -> Records:
    block, at = b"", 0
    for entry in range(count):
        while (space := block.find(b" ", at)) < 0 or len(block) <= space + 4 * size:
            more = file.read(BLOCK) if len(block) - at < BLOCK else b""
            if not more:
                raise ValueError(f"it breaks off after {entry:,} of its {count:,} words")
            block, at = block[at:] + more, 0
        # The original tool cuts long words in the middle of a character.
        word = block[at:space].lstrip(b"\n").decode(errors="replace")
        at = space + 1 + 4 * size
        if entry == 0 or wanted(word):
            vector = np.frombuffer(block, "<f4", size, space + 1)
            if not np.isfinite(vector).all():
                raise ValueError(f"the vector of {word!r} is damaged")
            yield word, vector.copy()  # a view would keep the whole block alive
    if (block[at:] + file.read(BLOCK)).strip():
        raise ValueError(f"it goes on after the {count:,} words that its first line promises")

"""Texts that await a label, as chunks of a table, wherever they come from."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from sommelier.data.tables.columns import UNNAMED, MissingColumnError
from sommelier.data.tables.grid import text_frame
from sommelier.data.tables.options import ReadOptions
from sommelier.data.tables.reading import iter_lines, iter_tables
from sommelier.data.tables.table import Table

_TEXT = "text"


@dataclass(frozen=True)
class Unlabelled:
    chunks: Iterator[Table]
    text_columns: Sequence[str | int] = (_TEXT,)
    is_table: bool = False  # or else bare texts


def from_texts(texts: Sequence[str]) -> Unlabelled:
    valid = [text.encode(errors="replace").decode() for text in texts]
    return Unlabelled(iter([Table(text_frame([_TEXT], [valid]), "the arguments")]))


def from_lines(path: Path, options: ReadOptions) -> Unlabelled:
    return Unlabelled(iter_lines(path, _TEXT, options=options))


def from_table(
    path: Path,
    columns: Sequence[str | int],
    setting: str,
    *,
    header: bool,
    options: ReadOptions,
    or_only_column: bool,
) -> Unlabelled:
    """With `or_only_column`, a table of one column serves whatever that column is called."""
    chunks = iter_tables(path, {setting: columns}, header=header, options=options)
    try:
        first = next(chunks)
    except MissingColumnError as missing:
        if not or_only_column:
            raise
        chunks = iter_tables(path, {}, header=header, options=options)
        first = next(chunks)
        columns = [name for name in first.frame.columns if not name.startswith(UNNAMED)]
        if len(columns) != 1:
            raise missing from None
    return Unlabelled(chain([first], chunks), columns, is_table=True)


@contextmanager
def spooled(stream: BinaryIO, name: str) -> Iterator[Path]:
    """A pipe's content as a file, since finding a file's encoding and layout reads it twice."""
    with TemporaryDirectory(prefix="sommelier-") as folder:
        path = Path(folder) / name
        with path.open("wb") as file:
            shutil.copyfileobj(stream, file)
        yield path

"""What a caller asks of the reader, and the limits on what it reads."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sommelier.errors import SommelierError
from sommelier.support.notation import Notation

MAX_UNPACKED_BYTES = 4 * 2**30
MAX_PACKING_RATIO = 200  # text packs about 4 to 1
SMALL_UNPACKED_BYTES = 256 * 2**20  # below this, any ratio is accepted
MAX_CELL_CHARS = 1_000_000
MAX_COLUMNS = 20_000
CHUNK_ROWS, CHUNK_CHARS = 20_000, 16_000_000
OPENING_ROWS = 200  # how far down a file its header is sought

DELIMITERS = {"comma": ",", "tab": "\t", "semicolon": ";", "pipe": "|"}
ONE_COLUMN = "\x1f"  # the delimiter of a file that has none
_MARKS = DELIMITERS | {"\\t": "\t", "space": " ", "point": "."}


@dataclass(kw_only=True)
class ReadOptions(Notation):
    """The cures for files that can be read in more than one way."""

    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | int | None = None

    def __post_init__(self) -> None:
        self.delimiter = _MARKS.get(self.delimiter or "", self.delimiter)
        self.decimal = _MARKS.get(self.decimal or "", self.decimal)
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise self._invalid("delimiter", f"{', '.join(DELIMITERS)}, space or one character")
        if self.decimal not in (None, ".", ","):
            raise self._invalid("decimal", "point or comma")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise self._invalid("encoding", "one like cp1252") from None

    def _invalid(self, name: str, valid: str) -> SommelierError:
        value = getattr(self, name)
        return SommelierError(f'"{value}" is no valid {name}. Set {self.prefix}{name} to {valid}.')


@dataclass
class File:
    """A file that is being read: what is asked of it, and what has come to light in it."""

    path: Path
    name: str  # for messages
    wanted: list[str]  # columns, by which the header and the delimiter are recognised
    header: bool
    options: ReadOptions
    streaming: bool = False  # for labelling: in bounded memory, with every column and row kept
    notes: list[str] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)  # notes, whose {s} marks the plural
    found: dict[str, Any] = field(default_factory=dict)  # the encoding, delimiter and sheet

    def note(self, remark: str) -> None:
        self.notes.append(f"{self.name}: {remark}.")

    def error(self, problem: str, line: int = 0) -> SommelierError:
        """A {prefix} in `problem` stands before the name of a setting."""
        place = f"Line {line:,} of {self.name}" if line else self.name
        return SommelierError(f"{place} {problem.replace('{prefix}', self.options.prefix)}")


def batches(rows: Iterable[Any], text: Callable[[Any], str] = str) -> Iterator[list[Any]]:
    """Group rows into chunks of bounded size. Yields at least one."""
    batch: list[Any] = []
    chars = 0
    for row in rows:
        if len(batch) == CHUNK_ROWS or chars > CHUNK_CHARS:
            yield batch
            batch, chars = [], 0
        batch.append(row)
        chars += len(text(row))
    yield batch

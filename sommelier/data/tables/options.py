"""What a caller asks of the reader, and the limits on what it reads."""

import codecs
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from sommelier.errors import SommelierError

MAX_UNPACKED_BYTES = 4 * 2**30
MAX_PACKING_RATIO = 200  # text packs about 4 to 1
SMALL_UNPACKED_BYTES = 256 * 2**20  # below this, any ratio is accepted
MAX_CELL_CHARS = 1_000_000
MAX_COLUMNS = 20_000
CHUNK_ROWS, CHUNK_CHARS = 10_000, 16_000_000
OPENING_ROWS = 200  # how far down a file its header is sought

DELIMITERS = {"comma": ",", "tab": "\t", "semicolon": ";", "pipe": "|"}
ONE_COLUMN = "\x1f"  # the delimiter of a file that has none
_MARKS = DELIMITERS | {"\\t": "\t", "space": " ", "point": "."}


@dataclass(frozen=True)
class ReadOptions:
    """The cures for files that can be read in more than one way."""

    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | int | None = None
    decimal: str | None = None
    day_first: bool | None = None
    prefix: str = "data."  # how messages spell these settings: "--" for flags
    usual: dict[str, Any] = field(default_factory=dict)  # a similar file's, to settle doubts

    def __post_init__(self) -> None:
        for name in ("delimiter", "decimal"):
            object.__setattr__(self, name, _MARKS.get(getattr(self, name), getattr(self, name)))
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise SommelierError(
                f'"{self.delimiter}" cannot separate columns. '
                f"Set {self.prefix}delimiter to {', '.join(DELIMITERS)}, space or one character."
            )
        if self.decimal not in (None, ".", ","):
            raise SommelierError(
                f'"{self.decimal}" is no decimal mark. Set {self.prefix}decimal to point or comma.'
            )
        try:
            "".encode(codecs.lookup(self.encoding or "utf-8").name)
        except LookupError:
            raise SommelierError(
                f'Unknown encoding "{self.encoding}". Set {self.prefix}encoding to one like cp1252.'
            ) from None

    def switch(self, name: str, on: bool) -> str:
        """A yes-or-no setting as the user types it: data.header=false, or --no-header."""
        if self.prefix == "--":
            return f"--{'' if on else 'no-'}{name.replace('_', '-')}"
        return f"{self.prefix}{name}={str(on).lower()}"


@dataclass
class Request:
    """One reading of one file, and what came to light in it."""

    name: str  # the file's, for messages
    wanted: Sequence[str]  # columns, by which the header and the delimiter are recognised
    header: bool
    options: ReadOptions
    streaming: bool = (
        False  # for labelling: in bounded memory, with every column and blank rows kept
    )
    prefer: Sequence[str] = ()  # the members to look for, in order, in a zip archive
    notes: list[str] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)  # notes, whose {s} marks the plural
    found: dict[str, Any] = field(default_factory=dict)  # the encoding, delimiter and sheet

    def note(self, remark: str) -> None:
        self.notes.append(f"{self.name}: {remark}.")

    def unreadable(self, cause: object, cure: str) -> SommelierError:
        return SommelierError(f"Cannot read {self.name}: {str(cause).rstrip('.')}. {cure}")

    def empty_file(self) -> SommelierError:
        return SommelierError(f"{self.name} is empty. Give a file with at least one row.")


def batches(sized: Iterable[tuple[Any, int]]) -> Iterator[list[Any]]:
    """Group items, given with their sizes in characters. Yields at least one batch."""
    batch: list[Any] = []
    chars = 0
    for item, size in sized:
        if len(batch) == CHUNK_ROWS or chars > CHUNK_CHARS:
            yield batch
            batch, chars = [], 0
        batch.append(item)
        chars += size
    yield batch

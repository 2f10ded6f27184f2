"""What a caller asks of the reader, and the limits on what it reads."""

import codecs
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sommelier.errors import SommelierError

MAX_UNPACKED_BYTES = 4 * 2**30
MAX_PACKING_RATIO = 200  # text packs about 4 to 1
SMALL_UNPACKED_BYTES = 256 * 2**20  # below this, any ratio is accepted
MAX_CELL_CHARS = 1_000_000
MAX_LINE_CHARS = 20_000_000
MAX_COLUMNS = 20_000

_MARKS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "point": "."}


@dataclass(frozen=True)
class ReadOptions:
    """The cures for files that can be read in more than one way."""

    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | int | None = None
    decimal: str | None = None
    prefix: str = "data."  # how messages spell these settings: "--" for flags

    def __post_init__(self) -> None:
        for name in ("delimiter", "decimal"):
            mark = getattr(self, name)
            object.__setattr__(self, name, _MARKS.get(mark, mark))
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise SommelierError(
                f'"{self.delimiter}" cannot separate columns. '
                f"Set {self.prefix}delimiter to comma, semicolon, tab, pipe or one character."
            )
        if self.decimal not in (None, ".", ","):
            raise SommelierError(
                f'"{self.decimal}" is no decimal mark. Set {self.prefix}decimal to point or comma.'
            )
        try:
            "".encode(codecs.lookup(self.encoding or "utf-8").name)
        except LookupError:
            raise SommelierError(
                f'Unknown encoding "{self.encoding}". {self.encoding_cure}'
            ) from None

    @property
    def encoding_cure(self) -> str:
        return f"Set {self.prefix}encoding to the file's, such as cp1252, cp1251 or shift_jis."

    @property
    def no_header(self) -> str:
        return "--no-header" if self.prefix == "--" else f"{self.prefix}header=false"


@dataclass(frozen=True)
class Request:
    """One reading of one file."""

    name: str  # the file's, for messages
    columns: Mapping[str, Sequence[str | int]]
    header: bool
    options: ReadOptions
    chunk_rows: int | None  # None when the caller wants the whole table at once
    notes: list[str] = field(default_factory=list)

    @property
    def wanted(self) -> list[str]:
        return [str(column) for columns in self.columns.values() for column in columns]

    def count(self, amount: int, what: str, outcome: str = "skipped") -> None:
        """Note how many `what` were met. Its {s} marks the plural."""
        if amount:
            what = what.format(s="" if amount == 1 else "s")
            self.notes.append(f"{self.name}: {amount:,} {what} {outcome}.")

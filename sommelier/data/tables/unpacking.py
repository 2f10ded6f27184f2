"""From a file that may be compressed to a plain one that can be read more than once."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from sommelier.data.tables.options import (
    MAX_PACKING_RATIO,
    MAX_UNPACKED_BYTES,
    SMALL_UNPACKED_BYTES,
)
from sommelier.errors import SommelierError

_ZIP = b"PK\x03\x04"
_COMPRESSORS: dict[bytes, Callable[[Path], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_PACKED_SUFFIXES = (".gz", ".bz2", ".xz", ".zip")
_TABLE_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".xls")
_WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_DAMAGE = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def table_suffix(name: str) -> str:
    """The extension under any compression: ".csv" for "Reviews.CSV.gz"."""
    path = PurePosixPath(name.lower())
    return (path.with_suffix("") if path.suffix in _PACKED_SUFFIXES else path).suffix


def first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(512)


@contextmanager
def unpacked(path: Path, prefer: Sequence[str] = ()) -> Iterator[tuple[Path, str]]:
    """Yield a plain file with the table in `path`, and the name that the table goes by."""
    if not path.is_file():
        problem = "is not a file" if path.exists() else "does not exist"
        raise SommelierError(f"{path.absolute()} {problem}. Give the path of a table's file.")
    with ExitStack() as stack:
        try:
            stream, name = _packed_stream(path, prefer, stack)
            plain = path
            if stream is not None:
                plain = Path(stack.enter_context(TemporaryDirectory(prefix="sommelier-"))) / "table"
                with stream, plain.open("wb") as file:
                    while block := stream.read(2**20):
                        file.write(block)
                        _check_size(file.tell(), path)
            if first_bytes(plain).startswith(_ZIP):
                with zipfile.ZipFile(plain) as workbook:
                    _check_size(sum(member.file_size for member in workbook.infolist()), path)
        except _DAMAGE as error:
            raise SommelierError(
                f"Cannot read {path.name}: {error}. Check that the file is whole and readable."
            ) from error
        yield plain, name


def _packed_stream(path: Path, prefer: Sequence[str], stack: ExitStack) -> tuple[Any, str]:
    start = first_bytes(path)
    for signature, opener in _COMPRESSORS.items():
        if re.match(signature, start):
            return opener(path), path.name
    if start.startswith(_ZIP):
        archive = stack.enter_context(zipfile.ZipFile(path))
        if _WORKBOOK_MEMBERS.isdisjoint(archive.namelist()):
            member = _table_member(archive, prefer, path.name)
            _check_size(member.file_size, path)
            return archive.open(member.filename), PurePosixPath(member.filename).name
    return None, path.name


def _table_member(archive: zipfile.ZipFile, prefer: Sequence[str], name: str) -> zipfile.ZipInfo:
    files = [
        member
        for member in archive.infolist()
        if not member.is_dir()
        and not member.filename.startswith("__MACOSX/")
        and not PurePosixPath(member.filename).name.startswith(".")
    ]
    for preferred in prefer:
        for member in files:
            if PurePosixPath(member.filename).name == preferred:
                return member
    tables = [file for file in files if table_suffix(file.filename) in _TABLE_SUFFIXES] or files
    if len(tables) != 1:
        listed = ", ".join(member.filename for member in tables[:20]) or "none"
        raise SommelierError(
            f"{name} holds {len(tables)} files ({listed}), not one table. "
            "Unpack it and give the path of the file to read."
        )
    return tables[0]


def _check_size(size: int, packed: Path) -> None:
    plausible = max(SMALL_UNPACKED_BYTES, MAX_PACKING_RATIO * packed.stat().st_size)
    limit = min(MAX_UNPACKED_BYTES, plausible)
    if size > limit:
        raise SommelierError(
            f"{packed.name} unpacks to more than {limit // 2**20:,} MiB, the limit for a file of "
            "its size. If it is a real table, save it as plain CSV or split it."
        )

"""From a path, a folder or a glob to files, and from a packed file to a plain one."""

import glob
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO

import xopen

from sommelier.data.tables import options
from sommelier.errors import SommelierError, first_few

ZIP = b"PK\x03\x04"
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".arrow", ".xlsx", ".xls", *JSON_SUFFIXES)
_PACKED = {"gz": rb"\x1f\x8b", "bz2": rb"BZh\d1AY&SY", "xz": rb"\xfd7zXZ", "zst": rb"\x28\xb5/\xfd"}
_WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
# Hidden files, Office's locks, and what Hugging Face and Spark write beside their shards.
_NOT_DATA = re.compile(
    r"/$|(^|/)(\.|~\$|__MACOSX|_SUCCESS|README|LICENSE|Thumbs\.db|desktop\.ini"
    r"|cache-\w+\.arrow|(dataset_infos?|dataset_dict|state)\.json$)"
)
_SPLIT = re.compile(r"(?<![a-z])(train|test|dev|val)(?:ing|id|idation)?(?![a-z])")


def table_suffix(name: str) -> str:
    """The extension under any compression: ".csv" for "Reviews.CSV.gz"."""
    return PurePosixPath(re.sub(r"\.(gz|bz2|xz|zstd?|zip)$", "", name.lower())).suffix


def first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(512)


def files_of(path: Path) -> dict[str, Path]:
    """The data files that a path stands for, in order, by their names below its folder."""
    if path.is_file():
        return {path.name: path}
    root = next(folder for folder in (path, *path.parents) if folder.is_dir())
    pattern = "**" if root == path else str(path.relative_to(root))
    names = sorted(glob.glob(pattern, root_dir=root, recursive=True))  # noqa: PTH207
    files = {Path(name).as_posix(): root / name for name in names if (root / name).is_file()}
    files = {name: file for name, file in files.items() if not _NOT_DATA.search(name)}
    tables = {name: file for name, file in files.items() if table_suffix(name) in TABLE_SUFFIXES}
    nested = {name: file for name, file in files.items() if "/" in name and name not in tables}
    texts = [name for name in nested if table_suffix(name) == ".txt"]
    return tables if len(tables) > len(texts) else nested or files


def check_one_split(path: Path) -> None:
    """Refuse to pool a data set's training and test files."""
    names = files_of(path)
    places = {name.rpartition("/")[0] if name.endswith(".txt") else name for name in names}
    splits = {found[-1] for place in places if (found := _SPLIT.findall(place.lower()))}
    if "train" in splits and len(splits) > 1:
        raise SommelierError(
            f"{path} holds several splits: {first_few(sorted(places))}. Name one split's folder "
            "or files, such as 'data.path=data/train*' 'data.test_path=data/test*'."
        )


@contextmanager
def unpacked(path: Path, request: options.Request) -> Iterator[tuple[Path, str]]:
    """Yield a plain file with the table in `path`, and the name that the table goes by."""
    with TemporaryDirectory(prefix="sommelier-") as folder:
        try:
            stream, name = _open_packed(path, request)
            plain = Path(folder, "table") if stream else path
            if stream:
                with stream, plain.open("wb") as file:
                    while block := stream.read(2**18):
                        file.write(block)
                        check_size(file.tell(), path, packed=True)
            if first_bytes(plain).startswith(ZIP):
                with zipfile.ZipFile(plain) as workbook:
                    check_size(sum(part.file_size for part in workbook.filelist), path, packed=True)
        except SommelierError:
            raise
        except Exception as error:  # each decompressor has error classes of its own
            raise request.unreadable(error, f"Check that {path} is whole and readable.") from error
        yield plain, name


def _open_packed(path: Path, request: options.Request) -> tuple[IO[bytes] | None, str]:
    start = first_bytes(path)
    for kind, signature in _PACKED.items():
        if re.match(signature, start):
            return xopen.xopen(path, "rb", threads=0, format=kind), path.name
    if not start.startswith(ZIP):
        return None, path.name
    with zipfile.ZipFile(path) as archive:
        files = [name for name in archive.namelist() if not _NOT_DATA.search(name)]
        if not _WORKBOOK_MEMBERS.isdisjoint(files):
            return None, path.name
        preferred = [name for best in request.prefer for name in files if Path(name).name == best]
        tables = preferred[:1] or [f for f in files if table_suffix(f) in TABLE_SUFFIXES] or files
        if len(tables) != 1:
            raise SommelierError(
                f"{path.name} holds {len(tables)} files ({first_few(tables, 20) or 'none'}), not "
                "one table. Unpack it and give the path of the file or folder to read."
            )
        check_size(archive.getinfo(tables[0]).file_size, path, packed=True)
        return archive.open(tables[0]), Path(tables[0]).name


def check_size(size: int, path: Path, packed: bool = False) -> None:
    limit = options.MAX_UNPACKED_BYTES
    if packed:
        plausible = options.MAX_PACKING_RATIO * path.stat().st_size
        limit = min(limit, max(options.SMALL_UNPACKED_BYTES, plausible))
    if size > limit:
        raise SommelierError(
            f"{path.name} holds more than {limit // 2**20:,} MiB, the limit for such a file. "
            "Save a sample of its rows as plain CSV."
        )

"""From a path, a folder or a glob to files, and from a packed file to a plain one."""

import glob
import re
import zipfile
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import IO

from xopen import xopen

from sommelier.errors import SommelierError, first_few
from sommelier.tables import options

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".arrow", ".xlsx", ".xls", *JSON_SUFFIXES)
ZIP = b"PK\x03\x04"
_COMPRESSED = re.compile(rb"\x1f\x8b|BZh\d1AY&SY|\xfd7zXZ|\x28\xb5/\xfd")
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


def readable_name(name: str) -> str:
    """A file's name, without the digest that ends that of a DataFrame's file in the cache."""
    return re.sub(r"\.\w{16}\.frame$", "", name)


def first_bytes(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(512)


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


def require_files(path: Path, cure: str) -> list[Path]:
    """The data files that a path stands for. Refuses a path that has none."""
    if not (files := list(files_of(path).values())):
        problem = "holds no data files" if path.is_dir() else "does not exist"
        raise SommelierError(f"{path.absolute()} {problem}. {cure}")
    return files


def check_one_split(path: Path) -> None:
    """Refuse to pool a data set's training and test files."""
    places = {name.rpartition("/")[0] if name.endswith(".txt") else name for name in files_of(path)}
    splits = {found[-1] for place in places if (found := _SPLIT.findall(place.lower()))}
    if "train" in splits and len(splits) > 1:
        raise SommelierError(
            f"{path} holds several splits: {first_few(sorted(places))}. Name one split's folder "
            "or files, such as 'data.path=data/train*' 'data.test_path=data/test*'."
        )


def unpack(path: Path, target: Path, prefer: Sequence[str]) -> tuple[Path, str]:
    """The plain file, which is `target` if `path` is packed, and the name that it goes by."""
    packed, name = _open_packed(path, prefer)
    if packed:
        with packed, target.open("wb") as stream:
            while block := packed.read(2**18):
                stream.write(block)
                check_size(stream.tell(), path, packed=True)
    if first_bytes(plain := target if packed else path).startswith(ZIP):
        with zipfile.ZipFile(plain) as workbook:
            check_size(sum(part.file_size for part in workbook.filelist), path, packed=True)
    return plain, readable_name(name)


def _open_packed(path: Path, prefer: Sequence[str]) -> tuple[IO[bytes] | None, str]:
    if _COMPRESSED.match(start := first_bytes(path)):
        return xopen(path, "rb", threads=0), path.name
    if not start.startswith(ZIP):
        return None, path.name
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not _NOT_DATA.search(name)]
        if _WORKBOOK_MEMBERS.intersection(names):
            return None, path.name
        preferred = [name for best in prefer for name in names if Path(name).name == best]
        tables = preferred[:1] or [n for n in names if table_suffix(n) in TABLE_SUFFIXES] or names
        if len(tables) != 1:
            listed = first_few(tables, 20) or "nothing"
            raise SommelierError(f"{path.name} holds {listed}. Unpack it, and give what to read.")
        return archive.open(tables[0]), Path(tables[0]).name


def check_size(size: int, path: Path, packed: bool = False) -> None:
    plausible = options.MAX_PACKING_RATIO * path.stat().st_size if packed else size
    limit = min(options.MAX_UNPACKED_BYTES, max(options.SMALL_UNPACKED_BYTES, plausible))
    if size > limit:
        raise SommelierError(
            f"{path.name} holds more than {limit // 2**20:,} MiB, the limit for such a file. "
            "Save a sample of its rows as plain CSV."
        )

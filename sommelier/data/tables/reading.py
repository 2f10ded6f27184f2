"""Reading a file, a folder or a glob of any format, whole or in chunks."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from sommelier.data.tables import files, grid
from sommelier.data.tables.columnar import ARROW_STREAM, read_columnar
from sommelier.data.tables.decoding import find_encoding, open_text
from sommelier.data.tables.delimited import read_delimited
from sommelier.data.tables.options import MAX_UNPACKED_BYTES, ReadOptions, Request
from sommelier.data.tables.records import read_json
from sommelier.data.tables.table import Table
from sommelier.data.tables.workbooks import read_workbook
from sommelier.errors import SommelierError

Reader = Callable[[Path, Request], Iterator[pd.DataFrame]]

FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__([^\s,;]\S*)")
_DEFAULTS = ReadOptions()


def read_table(
    path: Path,
    wanted: Sequence[str | int] = (),
    *,
    header: bool = True,
    options: ReadOptions = _DEFAULTS,
    prefer: Sequence[str] = (),
) -> Table:
    """Read all rows.

    `wanted` are columns by which to know the header, the delimiter and the sheet.
    `prefer` names the members to look for, in order, if the file is a zip archive.
    """
    request = Request(path.name, list(map(str, wanted)), header, options, streaming=False)
    chunks, size = [], 0
    for chunk in _chunks(path, request, prefer):
        chunks.append(chunk)
        size += chunk.cells.memory_usage().sum()
        _check_size(size, path.name)
    return replace(chunks[0], cells=pd.concat([c.cells for c in chunks], ignore_index=True))


def iter_tables(
    path: Path,
    wanted: Sequence[str | int] = (),
    *,
    header: bool = True,
    options: ReadOptions = _DEFAULTS,
    lines: bool = False,
) -> Iterator[Table]:
    """One or more chunks, blank rows included. Their shared notes are complete at the end.

    With `lines`, the one column, "text", holds each line of the file.
    """
    request = Request(path.name, list(map(str, wanted)), header, options, streaming=True)
    rows, names = 0, None
    for chunk in _chunks(path, request, read=_read_lines if lines else None):
        names = names or list(chunk.cells)
        if set(chunk.cells) != set(names):
            raise SommelierError(
                f"The files of {path} differ in their columns. Give one at a time."
            )
        for start in range(0, len(chunk.cells) or 1, grid.CHUNK_ROWS):
            cells = chunk.cells[names].iloc[start : start + grid.CHUNK_ROWS]
            yield replace(chunk, cells=cells.set_axis(range(rows, rows + len(cells))))
            rows += len(cells)


def _chunks(
    path: Path, request: Request, prefer: Sequence[str] = (), read: Reader | None = None
) -> Iterator[Table]:
    shards = files.files_of(path)
    if not shards:
        raise SommelierError(f"There is no data file at {path.absolute()}. Check the path.")
    if not request.streaming:
        files.check_one_split(list(shards), path)
    are_texts = all(files.table_suffix(name) not in files.TABLE_SUFFIXES for name in shards)
    if are_texts and (path.is_dir() or all("/" in name for name in shards)):
        for frame in _read_documents(shards, request):
            yield Table(frame, path.name, request.notes, request.options)
        return
    for shard in shards.values():
        with files.unpacked(shard, prefer) as (plain, name):
            own = replace(request, name=name, found={})
            reader = read or _choose_reader(plain, own)
            if not own.streaming and reader is not read_columnar:
                _check_size(plain.stat().st_size, name)
            for frame in reader(plain, own):
                shown = name if shard == path else path.name
                yield Table(frame, shown, own.notes, own.options, own.found)


def _choose_reader(path: Path, request: Request) -> Reader:
    start, suffix = files.first_bytes(path), files.table_suffix(request.name)
    if start.startswith((b"PAR1\x15", b"ARROW1\0", ARROW_STREAM)):
        return read_columnar
    if start.startswith((files.ZIP, b"\xd0\xcf\x11\xe0")):
        return read_workbook
    if start[257:262] == b"ustar" and b"\0" in start:
        raise SommelierError(f"{request.name} is a tar archive. Unpack it, and give what it holds.")
    if suffix in (".parquet", ".arrow"):
        return read_columnar
    with open_text(path, request) as file:
        opening = file.read(2**12).lstrip()
    if suffix in files.JSON_SUFFIXES or re.match(r'[\s\[]*\{\s*"', opening):
        return read_json
    by_position = request.options.delimiter or any(map(str.isdecimal, request.wanted))
    if FASTTEXT_LABEL.search(opening.partition("\n")[0]) and not by_position:
        return _read_fasttext
    return read_delimited


def _read_lines(path: Path, request: Request) -> Iterator[pd.DataFrame]:
    with open_text(path, request) as file:
        for batch in grid.batches((line.removesuffix("\n"), len(line)) for line in file):
            yield pd.DataFrame({"text": batch}, dtype="str")


def _read_fasttext(path: Path, request: Request) -> Iterator[pd.DataFrame]:
    for frame in _read_lines(path, request):
        lines = frame["text"].astype(object)
        texts = lines.str.replace(FASTTEXT_LABEL, "", regex=True).str.strip()
        yield pd.DataFrame({"label": lines.map(FASTTEXT_LABEL.findall), "text": texts})


def _read_documents(documents: dict[str, Path], request: Request) -> Iterator[pd.DataFrame]:
    """One text in each file, labelled with the name of its folder."""

    # One short text cannot tell its code page, so all that are not Unicode are asked together.
    legacy = [path for path in documents.values() if not _is_unicode(path.read_bytes())]
    encodings = dict.fromkeys(legacy, find_encoding(map(Path.read_bytes, legacy), request))

    def sized_rows() -> Iterator[tuple[grid.Row, int]]:
        for name, path in documents.items():
            found = {"encoding": encodings[path]} if path in encodings else {}
            with open_text(path, replace(request, name=name, found=found)) as file:
                text = file.read()
            yield (name, text, name.split("/")[0] if "/" in name else ""), len(text)

    for batch in grid.batches(sized_rows()):
        yield grid.text_frame(batch, 3).set_axis(["file", "text", "label"], axis="columns")


def _is_unicode(data: bytes) -> bool:
    return 0 in data or data.decode(errors="ignore").encode() == data


def _check_size(size: int, name: str) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise SommelierError(
            f"{name} holds more than {MAX_UNPACKED_BYTES // 2**30} GiB, which is the limit. "
            "Save a sample of its rows, or fewer columns."
        )

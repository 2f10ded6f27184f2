"""Reading a file, a folder or a glob of any format, whole or in chunks."""

import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from sommelier.data.tables import files
from sommelier.data.tables.columnar import ARROW_STREAM, read_columnar
from sommelier.data.tables.decoding import find_encoding, open_text
from sommelier.data.tables.delimited import read_delimited
from sommelier.data.tables.grid import Row, read_workbook
from sommelier.data.tables.options import ReadOptions, Request, batches
from sommelier.data.tables.records import read_json
from sommelier.data.tables.table import Column, Table
from sommelier.errors import SommelierError

Reader = Callable[[Path, Request], Iterator[pd.DataFrame]]

FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__([^\s,;]\S*)")
_DEFAULTS = ReadOptions()


def read_table(
    path: Path,
    wanted: Sequence[Column] = (),
    *,
    header: bool = True,
    options: ReadOptions = _DEFAULTS,
    prefer: Sequence[str] = (),
) -> Table:
    """All rows. The header, the delimiter and the sheet are known by the `wanted` columns."""
    files.check_one_split(path)
    request = Request(path.name, list(map(str, wanted)), header, options, prefer=prefer)
    chunks, size = [], 0
    for chunk in _chunks(path, request):
        chunks.append(chunk)
        size += chunk.cells.memory_usage().sum()
        files.check_size(size, path)
    return replace(chunks[0], cells=pd.concat([c.cells for c in chunks], ignore_index=True))


def iter_tables(
    path: Path,
    wanted: Sequence[Column] = (),
    *,
    header: bool = True,
    options: ReadOptions = _DEFAULTS,
    reader: Reader | None = None,
) -> Iterator[Table]:
    """One or more chunks, blank rows included. Their shared notes are complete at the end."""
    request = Request(path.name, list(map(str, wanted)), header, options, streaming=True)
    rows, names = 0, None
    for chunk in _chunks(path, request, reader):
        names = names or list(chunk.cells)
        if set(chunk.cells) != set(names):
            raise SommelierError(f"The files of {path} differ in columns. Give one at a time.")
        index = range(rows, rows + len(chunk.cells))
        yield replace(chunk, cells=chunk.cells[names].set_axis(index))
        rows = index.stop


def _chunks(path: Path, request: Request, reader: Reader | None = None) -> Iterator[Table]:
    if not (shards := files.files_of(path)):
        raise SommelierError(f"There is no data file at {path.absolute()}. Check the path.")
    are_texts = all(files.table_suffix(name) not in files.TABLE_SUFFIXES for name in shards)
    if are_texts and (path.is_dir() or all("/" in name for name in shards)):
        for batch in batches(_documents(shards, request)):
            frame = pd.DataFrame(batch, columns=["file", "text", "label"], dtype=str)
            yield Table(frame, path.name, request.notes, request.options)
        return
    for shard in shards.values():
        with files.unpacked(shard, request) as (plain, name):
            own = replace(request, name=name, counts=Counter(), found={})
            for frame in (reader or _choose_reader(plain, own))(plain, own):
                shown = name if shard == path else path.name
                yield Table(frame, shown, own.notes, own.options, own.found)
            for what, count in (+own.counts).items():
                own.note(f"{count:,} {what.format(s='' if count == 1 else 's')}")


def _choose_reader(path: Path, request: Request) -> Reader:
    start, suffix = files.first_bytes(path), files.table_suffix(request.name)
    if start.startswith((b"PAR1\x15", b"ARROW1\0", ARROW_STREAM)) or suffix == ".parquet":
        return read_columnar
    if not request.streaming:
        files.check_size(path.stat().st_size, Path(request.name))
    if start.startswith((files.ZIP, b"\xd0\xcf\x11\xe0")):
        return read_workbook
    if start[257:262] == b"ustar" and b"\0" in start:
        raise SommelierError(f"{request.name} is a tar archive. Unpack it, and give what it holds.")
    with open_text(path, request) as file:
        opening = file.read(2**12).lstrip()
    if suffix in files.JSON_SUFFIXES or re.match(r'[\s\[]*\{\s*"', opening):
        return read_json
    by_position = request.options.delimiter or any(map(str.isdecimal, request.wanted))
    if FASTTEXT_LABEL.search(opening.partition("\n")[0]) and not by_position:
        return _read_fasttext
    return read_delimited


def read_lines(path: Path, request: Request) -> Iterator[pd.DataFrame]:
    with open_text(path, request) as file:
        for batch in batches((line.removesuffix("\n"), len(line)) for line in file):
            yield pd.DataFrame({"text": batch}, dtype=str)


def _read_fasttext(path: Path, request: Request) -> Iterator[pd.DataFrame]:
    for frame in read_lines(path, request):
        lines = frame["text"].astype(object)
        texts = lines.str.replace(FASTTEXT_LABEL, "", regex=True).str.strip()
        yield pd.DataFrame({"label": lines.map(FASTTEXT_LABEL.findall), "text": texts})


def _documents(paths: dict[str, Path], request: Request) -> Iterator[tuple[Row, int]]:
    """One text in each file, labelled with the name of its folder."""
    # One short text cannot tell its code page, so all that are not Unicode are asked together.
    contents = ((name, path.read_bytes()) for name, path in paths.items())
    legacy = {n: b for n, b in contents if 0 not in b and b.decode(errors="ignore").encode() != b}
    code_page = find_encoding(io.BytesIO(b"\n".join(legacy.values())), request)
    for name, path in paths.items():
        found = {"encoding": code_page} if name in legacy else {}
        with open_text(path, replace(request, name=name, found=found)) as file:
            text = file.read()
        yield (name, text, name.split("/")[0] if "/" in name else ""), len(text)

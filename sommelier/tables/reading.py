"""Reading a file, a folder or a glob of any format, whole or in chunks."""

import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from sommelier.errors import SommelierError
from sommelier.tables import files, grids, records
from sommelier.tables.decoding import find_encoding, open_text
from sommelier.tables.options import File, ReadOptions, batches
from sommelier.tables.table import Column, Table, column_names

Reader = Callable[[File], Iterator[pd.DataFrame]]


def read_table(
    path: Path,
    wanted: Sequence[Column] = (),
    header: bool = True,
    options: ReadOptions | None = None,
    prefer: Sequence[str] = (),
) -> Table:
    """All rows. `wanted` columns mark the header; `prefer` names the members to seek in a zip."""
    files.check_one_split(path)
    file = File(path, path.name, list(map(str, wanted)), header, options or ReadOptions())
    parts, size = [], 0
    for chunk in _chunks(file, _read_any, prefer):
        parts.append(chunk.cells)
        files.check_size(size := size + chunk.cells.memory_usage().sum(), path)
    return replace(chunk, cells=pd.concat(parts, ignore_index=True))


def iter_tables(
    path: Path,
    wanted: Sequence[Column] = (),
    header: bool = True,
    options: ReadOptions | None = None,
    reader: Reader | None = None,
) -> Iterator[Table]:
    """One or more chunks, blank rows included. Their shared notes are complete at the end."""
    file = File(path, path.name, list(map(str, wanted)), header, options or ReadOptions(), True)
    rows, names = range(0), None
    for chunk in _chunks(file, reader or _read_any):
        if set(names := names or list(chunk.cells)) != set(chunk.cells):
            raise SommelierError(f"The files of {path} differ in columns. Give one at a time.")
        rows = range(rows.stop, rows.stop + len(chunk.cells))
        yield replace(chunk, cells=chunk.cells[names].set_axis(rows))


def _chunks(whole: File, read: Reader, prefer: Sequence[str] = ()) -> Iterator[Table]:
    if not (shards := files.files_of(whole.path)):
        raise whole.error("holds no data. Check the path.")
    are_texts = all(files.table_suffix(name) not in files.TABLE_SUFFIXES for name in shards)
    if are_texts and (whole.path.is_dir() or all("/" in name for name in shards)):
        for batch in batches(_documents(shards, whole)):
            yield Table(pd.DataFrame(batch, dtype=str), whole.name, whole.notes, whole.options)
        return
    for shard in shards.values():
        with TemporaryDirectory(prefix="sommelier-") as folder:
            try:
                plain, name = files.unpack(shard, Path(folder, "table"), prefer)
            except SommelierError:
                raise
            except Exception as error:  # each decompressor has error classes of its own
                raise SommelierError(f"Cannot read {shard} ({error}). Is it whole?") from error
            file = replace(whole, path=plain, name=name, counts=Counter(), found={})
            for frame in read(file):
                if not len(frame.columns):
                    raise file.error("is empty. Give a file with at least one row.")
                frame.columns = pd.Index(column_names(list(frame), name))
                shown = name if shard == whole.path else whole.name
                yield Table(frame, shown, file.notes, file.options, file.found)
        for what, count in (+file.counts).items():
            file.note(f"{count:,} {what.format(s='' if count == 1 else 's')}")


def _read_any(file: File) -> Iterator[pd.DataFrame]:
    start, suffix = files.first_bytes(file.path), files.table_suffix(file.name)
    if start.startswith((b"PAR1\x15", b"ARROW1\0", b"\xff\xff\xff\xff")) or suffix == ".parquet":
        return records.read_columnar(file)
    if not file.streaming:
        files.check_size(file.path.stat().st_size, Path(file.name))
    if start.startswith((files.ZIP, b"\xd0\xcf\x11\xe0")):
        return grids.read_workbook(file)
    if start[257:262] == b"ustar" and b"\0" in start:
        raise file.error("is a tar archive. Unpack it, and give what it holds.")
    with open_text(file) as stream:
        opening = stream.read(2**12).lstrip()
    if suffix == ".arff" or re.match(r"(?i)(%.*\s+)*@relation\s", opening):
        raise file.error("is in Weka's ARFF format, which is not read. Save it as CSV.")
    if suffix in files.JSON_SUFFIXES or re.match(r'[\s\[]*\{\s*"', opening):
        return records.read_json(file)
    by_position = file.options.delimiter or any(map(str.isdecimal, file.wanted))
    if records.FASTTEXT_LABEL.search(opening.partition("\n")[0]) and not by_position:
        return records.read_fasttext(file)
    return grids.read_delimited(file)


def _documents(paths: dict[str, Path], whole: File) -> Iterator[dict[str, str]]:
    """One text in each file, labelled with the name of its folder."""
    # One short text cannot tell its code page, so all that are not Unicode are asked together.
    contents = ((name, path.read_bytes()) for name, path in paths.items())
    legacy = {n: b for n, b in contents if 0 not in b and b.decode(errors="ignore").encode() != b}
    code_page = find_encoding(io.BytesIO(b"\n".join(legacy.values())), whole)
    for name, path in paths.items():
        found = {"encoding": code_page} if name in legacy else {}
        label = name.split("/")[0] if "/" in name else ""
        with open_text(replace(whole, path=path, name=name, found=found)) as stream:
            yield {"file": name, "text": stream.read(), "label": label}

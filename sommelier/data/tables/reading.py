"""Reading a table of any format, whole or in chunks."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from sommelier.data.tables.decoding import find_encoding, read_lines
from sommelier.data.tables.delimited import read_delimited
from sommelier.data.tables.grid import CHUNK_ROWS, Chunk, batches, text_frame
from sommelier.data.tables.json_records import read_json
from sommelier.data.tables.options import MAX_CELL_CHARS, MAX_UNPACKED_BYTES, ReadOptions, Request
from sommelier.data.tables.parquet import read_parquet
from sommelier.data.tables.table import Table
from sommelier.data.tables.unpacking import first_bytes, table_suffix, unpacked
from sommelier.data.tables.workbooks import read_workbook
from sommelier.errors import SommelierError

Reader = Callable[[Path, Request], Iterator[Chunk]]

_DEFAULTS = ReadOptions()


def read_table(
    path: Path,
    columns: Mapping[str, Sequence[str | int]],
    *,
    header: bool = True,
    options: ReadOptions = _DEFAULTS,
    prefer: Sequence[str] = (),
) -> Table:
    """Read all of a file.

    `columns` maps each setting's name to the columns that it asks for, which must be there.
    `prefer` names the members to look for, in order, if the file is a zip archive.
    """
    with unpacked(path, prefer) as (plain, name):
        if plain.stat().st_size > MAX_UNPACKED_BYTES:
            raise SommelierError(
                f"{name} is larger than {MAX_UNPACKED_BYTES // 2**30} GiB, which is the limit. "
                "Save a sample of its rows, or fewer columns."
            )
        request = Request(name, columns, header, options, chunk_rows=None)
        tables = list(_tables(_reader(plain, name), plain, request))
    frame = pd.concat([table.frame for table in tables], ignore_index=True)
    return replace(tables[0], frame=frame)


def iter_tables(
    path: Path,
    columns: Mapping[str, Sequence[str | int]],
    *,
    header: bool = True,
    options: ReadOptions = _DEFAULTS,
    prefer: Sequence[str] = (),
    chunk_rows: int = CHUNK_ROWS,
) -> Iterator[Table]:
    """`read_table` in one or more chunks. They share one list of notes, complete at the end."""
    with unpacked(path, prefer) as (plain, name):
        request = Request(name, columns, header, options, chunk_rows)
        yield from _tables(_reader(plain, name), plain, request)


def iter_lines(path: Path, column: str, *, options: ReadOptions = _DEFAULTS) -> Iterator[Table]:
    """Chunks of a table whose one column holds each line of a text file, blank or not."""

    def read(plain: Path, request: Request) -> Iterator[Chunk]:
        lines = read_lines(plain, find_encoding(plain, request), request)
        for batch in batches(((line.removesuffix("\n"), len(line)) for line in lines), request):
            yield Chunk(text_frame([column], [batch]))

    with unpacked(path) as (plain, name):
        yield from _tables(read, plain, Request(name, {}, False, options, CHUNK_ROWS))


def _reader(path: Path, name: str) -> Reader:
    start = first_bytes(path)
    if start.startswith(b"PAR1\x15"):
        return read_parquet
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_workbook
    if start[257:262] == b"ustar" and b"\0" in start:
        raise SommelierError(f"{name} is a tar archive. Unpack it and give the table's path.")
    if table_suffix(name) in (".json", ".jsonl", ".ndjson") or re.match(rb'[\s\[]*\{\s*"', start):
        return read_json
    return read_parquet if table_suffix(name) == ".parquet" else read_delimited


def _tables(read: Reader, path: Path, request: Request) -> Iterator[Table]:
    rows = 0
    for chunk in read(path, request):
        index = pd.RangeIndex(rows, rows + len(chunk.text))
        rows = index.stop
        table = Table(
            chunk.text.set_axis(index),
            request.name,
            request.notes,
            request.options,
            chunk.point_is_decimal,
            None if chunk.typed is None else chunk.typed.set_axis(index),
        )
        for setting, columns in request.columns.items():
            for column in columns:
                table.column(column, setting)
        _check_lengths(table)
        yield table


def _check_lengths(table: Table) -> None:
    for name, cells in table.frame.items():
        lengths = cells.str.len()
        if lengths.max() > MAX_CELL_CHARS:
            raise SommelierError(
                f'Data row {lengths.idxmax() + 1:,} of {table.name}, column "{name}", has '
                f"{lengths.max():,} characters; the limit is {MAX_CELL_CHARS:,}. "
                "Shorten that text or split it."
            )

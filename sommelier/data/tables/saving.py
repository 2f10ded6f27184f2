"""Saving a stream of chunks in the format that a file's extension names."""

import gzip
import json
import math
import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from sommelier.data.tables.cells import cell_text
from sommelier.data.tables.table import Table
from sommelier.data.tables.unpacking import table_suffix
from sommelier.data.tables.writing import write_csv
from sommelier.errors import SommelierError

_TEXT_FORMATS = (".csv", ".tsv", ".json", ".jsonl")
_OUTPUT_SUFFIXES = (*_TEXT_FORMATS, ".parquet", *(f"{suffix}.gz" for suffix in _TEXT_FORMATS))


def check_output(path: Path, setting: str) -> None:
    """Refuse a path that `save_tables` cannot write, before any work is done."""
    if not path.name.lower().endswith(_OUTPUT_SUFFIXES):
        raise SommelierError(
            f"Cannot write a file named {path.name}. Give {setting} a name that ends in "
            f"{', '.join(_TEXT_FORMATS)} (each with or without .gz) or .parquet."
        )
    if path.is_dir() or not path.parent.is_dir():
        raise SommelierError(
            f"Cannot write {path}. Give {setting} a file's name in a folder that exists."
        )


def save_tables(tables: Iterable[Table], path: Path, *, header: bool = True) -> None:
    """Write one or more chunks. `path` changes only once all of them are written."""
    suffix = table_suffix(path.name)
    opener: Callable[..., Any] = open
    if path.suffix.lower() == ".gz":
        opener = partial(gzip.open, compresslevel=3)
    target = path.resolve()
    unfinished = target.with_name(f".sommelier-{os.getpid()}.partial")
    try:
        if suffix == ".parquet":
            _write_parquet(tables, unfinished)
        else:
            with opener(unfinished, "wt", encoding="utf-8", errors="replace", newline="") as file:
                write_tables(tables, file, suffix, header=header)
        unfinished.replace(target)
    except OSError as error:
        raise SommelierError(
            f"Cannot write {path}: {error.strerror or error}. "
            "Close it if it is open in another program, or choose another place."
        ) from error
    finally:
        unfinished.unlink(missing_ok=True)


def write_tables(tables: Iterable[Table], file: TextIO, suffix: str, *, header: bool) -> None:
    if suffix == ".jsonl":
        file.writelines(f"{record}\n" for record in _json_records(tables))
    elif suffix == ".json":
        file.write("[")
        for position, record in enumerate(_json_records(tables)):
            file.write(f"{',' if position else ''}\n{record}")
        file.write("\n]\n")
    else:
        delimiter = "\t" if suffix == ".tsv" else ","
        for position, table in enumerate(tables):
            write_csv(table.frame, file, header=header and not position, delimiter=delimiter)


def _json_records(tables: Iterable[Table]) -> Iterator[str]:
    encode = json.JSONEncoder(ensure_ascii=False, default=cell_text).encode
    for table in tables:
        frame = table.frame if table.typed is None else table.typed
        names = list(frame.columns)
        columns = (map(_json_value, column.tolist()) for _, column in frame.items())
        for row in zip(*columns, strict=True):
            yield encode(dict(zip(names, row, strict=True)))


def _json_value(value: object) -> object:
    missing = value is pd.NA or (isinstance(value, float) and not math.isfinite(value))
    return None if missing else value


def _write_parquet(tables: Iterable[Table], path: Path) -> None:
    parts = map(_arrow_table, tables)
    first = next(parts)
    with pq.ParquetWriter(path, first.schema) as writer:
        for part in chain([first], parts):
            writer.write_table(part)


def _arrow_table(table: Table) -> pa.Table:
    """Columns keep their types, except JSON's, whose type may change from record to record."""
    typed = table.frame if table.typed is None else table.typed
    return pa.table(
        {
            name: pa.array(table.frame[name] if column.dtype == object else column)
            for name, column in typed.items()
        }
    )

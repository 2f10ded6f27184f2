"""Writing tables in the format that a file's extension names, safe to open in a spreadsheet."""

import gzip
import json
import math
import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import compute

from sommelier.errors import SommelierError
from sommelier.support.outputs import atomic_output
from sommelier.support.values import as_text, cell_text, python_values
from sommelier.tables.files import table_suffix
from sommelier.tables.table import Table

_OUTPUT_NAME = re.compile(r"\.(?:(?:csv|tsv|jsonl?)(?:\.gz)?|parquet|xlsx)$", re.IGNORECASE)
_SHEET_ROWS, _SHEET_CELL_CHARS = 2**20, 2**15 - 1
# What a workbook must spell as _x000D_, and text that would be mistaken for such a spelling.
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
# After a sign or an @, a formula needs a call, a link or nothing but cells and arithmetic.
_FORMULA = (
    r"(?s)[\t\r]*(?:=|[-+@](?:.*(?:[(|\[]|![\w$])|(?:[-+*/^&%<>=:.\s\d]|\$?[A-Za-z]{1,3}\$?\d)+$))"
)
_FORMULA_STARTS = tuple("=+-@\t\r")
_SIGNS_OR_NUMBER = r"[+-]+|[+-](?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?%?"


def write_csv(frame: pd.DataFrame, target: Path | TextIO) -> None:
    """Write UTF-8 without the index. Text that would run as a formula gets a leading apostrophe."""
    if isinstance(target, Path):
        with target.open("w", encoding="utf-8", newline="") as file:
            write_csv(frame, file)
    else:
        for part in (pd.DataFrame([frame.columns]), frame):
            _write_delimited(part, target, ",", inert=True)


def _write_delimited(frame: pd.DataFrame, file: TextIO, delimiter: str, inert: bool) -> int:
    """Not by the csv module, which leaves a lone \\r unquoted, so that it would start a row."""
    columns, changed = [], 0
    for _, cells in frame.items():
        text = cells.astype("str").fillna("")
        if inert and text.str.startswith(_FORMULA_STARTS).any():
            risky = text.str.match(_FORMULA) & ~text.str.fullmatch(_SIGNS_OR_NUMBER)
            text, changed = text.mask(risky, "'" + text), changed + int(risky.sum())
        if (special := text.str.contains(f'["\r\n{delimiter}]')).any():
            text = text.mask(special, '"' + text.str.replace('"', '""') + '"')
        columns.append(pa.array(text, pa.large_string()))
    lines = compute.binary_join_element_wise(*columns, pa.scalar(delimiter, pa.large_string()))
    file.writelines((line or '""') + "\n" for line in lines.to_pylist())
    return changed


def check_output(path: Path, setting: str) -> None:
    """Refuse a path that `save_tables` cannot write, before any work is done."""
    if not _OUTPUT_NAME.search(path.name):
        raise SommelierError(
            f"Cannot write a file named {path.name}. Give {setting} a name that ends in "
            ".csv, .tsv, .json, .jsonl (each with or without .gz), .parquet or .xlsx."
        )
    if path.is_dir() or not path.parent.is_dir():
        raise SommelierError(
            f"Cannot write {path}. Give {setting} a file's name in a folder that exists."
        )


def save_tables(tables: Iterable[Table], path: Path, *, header: bool = True) -> list[str]:
    """Write one or more chunks, and give notes for the user. `path` changes only at the end."""
    suffix, changed = table_suffix(path.name), 0
    with atomic_output(path) as unfinished:
        if suffix == ".parquet":
            _write_parquet(tables, unfinished)
        elif suffix == ".xlsx":
            _write_workbook(tables, unfinished, header)
        else:
            opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
            encoding = "utf-8-sig" if path.suffix.lower() == ".csv" else "utf-8"  # for Excel
            with opener(unfinished, "wt", encoding=encoding, errors="replace", newline="") as file:
                changed = write_tables(tables, file, suffix, header=header, inert=True)
    note = f"Cells that a spreadsheet would run as formulas got a leading apostrophe: {changed:,}."
    return [note] if changed else []


def write_tables(
    tables: Iterable[Table], file: TextIO, suffix: str, *, header: bool, inert: bool = False
) -> int:
    """Write chunks as text. With `inert`, escape formulas in CSV and TSV, and count them."""
    if suffix in (".csv", ".tsv"):
        frames = (table.frame for table in tables)
        first, mark = next(frames), "\t" if suffix == ".tsv" else ","
        top = [pd.DataFrame([first.columns])] if header else []
        return sum(_write_delimited(f, file, mark, inert) for f in chain(top, [first], frames))
    encode = json.JSONEncoder(ensure_ascii=False, default=cell_text).encode
    records = (encode(record) for table in tables for record in _records(table))
    if suffix == ".jsonl":
        file.writelines(f"{record}\n" for record in records)
    else:
        items = (f"{',' if place else ''}\n{record}" for place, record in enumerate(records))
        file.writelines(chain(["["], items, ["\n]\n"]))
    return 0


def _records(table: Table) -> Iterator[dict[str, Any]]:
    """The rows with their own types, and None for what JSON and workbooks cannot hold."""
    names = list(table.cells)
    for row in zip(*(python_values(cells) for _, cells in table.cells.items()), strict=True):
        lost = (v is pd.NA or (isinstance(v, float) and not math.isfinite(v)) for v in row)
        yield {name: None if no else v for name, v, no in zip(names, row, lost, strict=True)}


def _write_parquet(tables: Iterable[Table], path: Path) -> None:
    # Columns keep their types, except those whose type may change from row to row.
    parts = (
        pa.table({n: pa.array(as_text(c) if c.dtype == object else c) for n, c in t.cells.items()})
        for t in tables
    )
    first = next(parts)
    with pq.ParquetWriter(path, first.schema) as writer:
        for part in chain([first], parts):
            writer.write_table(part.cast(first.schema))


def _write_workbook(tables: Iterable[Table], path: Path, header: bool) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import TIME_TYPES

    def cell(value: Any) -> Any:
        is_number = isinstance(value, float) or (isinstance(value, int) and abs(value) < 10**15)
        is_time = isinstance(value, TIME_TYPES) and not getattr(value, "tzinfo", None)
        if value is None or is_number or is_time:
            return value
        text = _NOT_IN_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", cell_text(value))
        if len(text) > _SHEET_CELL_CHARS:
            raise too_much
        typed = WriteOnlyCell(sheet, text)
        typed.data_type = "s"  # never a formula
        return typed

    too_much = SommelierError(
        f"A sheet holds {_SHEET_ROWS:,} rows and {_SHEET_CELL_CHARS:,} characters in a cell, and "
        "this table has more. Write it as .csv or .parquet."
    )
    workbook = Workbook(write_only=True)
    with closing(workbook.create_sheet()) as sheet:
        for position, table in enumerate(tables):
            if len(table.cells) and table.cells.index[-1] + header >= _SHEET_ROWS:
                raise too_much
            top = [list(table.cells)] if header and not position else []
            for row in chain(top, map(dict.values, _records(table))):
                sheet.append(list(map(cell, row)))
    workbook.save(path)

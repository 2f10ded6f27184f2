"""Parquet and Arrow, with the class names that Hugging Face keeps in their metadata."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from sommelier.data.tables import grid
from sommelier.data.tables.files import first_bytes
from sommelier.data.tables.options import Request
from sommelier.errors import SommelierError

ARROW_STREAM = b"\xff\xff\xff\xff"


def read_columnar(path: Path, request: Request) -> Iterator[pd.DataFrame]:
    try:
        with pa.OSFile(str(path)) as file:
            if first_bytes(path).startswith(ARROW_STREAM):
                batches = pa.ipc.open_stream(file)
                schema = batches.schema
            elif first_bytes(path).startswith(b"ARROW1"):
                whole = pa.ipc.open_file(file)
                schema, batches = (
                    whole.schema,
                    map(whole.get_batch, range(whole.num_record_batches)),
                )
            else:
                parquet = pyarrow.parquet.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
                schema = parquet.schema_arrow
                batches = parquet.iter_batches(grid.CHUNK_ROWS // 4, use_threads=False)
            is_empty = True
            for batch in batches:
                is_empty = False
                yield _frame(pa.table(batch), schema, request)
            if is_empty:
                yield _frame(schema.empty_table(), schema, request)
    except (pa.ArrowException, OSError) as error:
        raise SommelierError(
            f"Cannot read {request.name}: {error} Check that it is a whole Parquet or Arrow file."
        ) from error


def _frame(table: pa.Table, schema: pa.Schema, request: Request) -> pd.DataFrame:
    described = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
    features = described.get("info", {}).get("features") or {}
    wanted = [name.split(".")[0] for name in request.wanted]
    columns = {}
    for name, column in zip(grid.column_names(schema.names, request.name), table, strict=True):
        feature = features.get(name)
        is_media = re.search(r"binary(?!\w*:)", str(column.type))
        if is_media and not request.streaming and not grid.matching(wanted, name):
            continue
        if classes := _class_names(feature):
            kind = pa.list_(pa.string()) if pa.types.is_nested(column.type) else pa.string()
            column = pa.array([_named(code, classes) for code in column.to_pylist()], kind)
        columns[name] = pd.arrays.ArrowExtensionArray(column)
    return pd.DataFrame(columns)


def _class_names(feature: Any) -> dict[int, str]:
    """The names of a ClassLabel, or of a list of them, by their codes."""
    inner = feature[0] if isinstance(feature, list) else (feature or {}).get("feature", feature)
    is_label = isinstance(inner, dict) and inner.get("_type") == "ClassLabel"
    return dict(enumerate(inner.get("names") or [])) if is_label else {}


def _named(code: Any, classes: dict[int, str]) -> Any:
    if isinstance(code, list):
        return [_named(each, classes) for each in code]
    return None if code in (None, -1) else classes.get(code, str(code))

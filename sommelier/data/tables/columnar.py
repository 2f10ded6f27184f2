"""Parquet and Arrow, with the class names that Hugging Face keeps in their metadata."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from sommelier.data.tables.files import first_bytes
from sommelier.data.tables.options import CHUNK_ROWS, Request
from sommelier.data.tables.table import column_names, matching

ARROW_STREAM = b"\xff\xff\xff\xff"


def read_columnar(path: Path, request: Request) -> Iterator[pd.DataFrame]:
    try:
        with pa.OSFile(str(path)) as file:
            if (start := first_bytes(path)[:4]) == b"PAR1":
                parquet = pq.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
                schema, batches = parquet.schema_arrow, parquet.iter_batches(CHUNK_ROWS // 4)
            elif start == ARROW_STREAM:
                batches = pa.ipc.open_stream(file)
                schema = batches.schema
            else:
                arrow = pa.ipc.open_file(file)
                batches = map(arrow.get_batch, range(arrow.num_record_batches))
                schema = arrow.schema
            for batch in chain([next(batches, schema.empty_table())], batches):
                for row in range(0, len(batch) or 1, CHUNK_ROWS):
                    yield _frame(batch.slice(row, CHUNK_ROWS).columns, schema, request)
    except (pa.ArrowException, OSError) as error:
        raise request.unreadable(error, "Check that it is whole Parquet or Arrow.") from error


def _frame(columns: list[pa.Array], schema: pa.Schema, request: Request) -> pd.DataFrame:
    described = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
    features = described.get("info", {}).get("features") or {}
    wanted, cells = [name.split(".")[0] for name in request.wanted], {}
    for name, column in zip(column_names(schema.names, request.name), columns, strict=True):
        if classes := _class_names(features.get(name)):
            kind = pa.list_(pa.string()) if pa.types.is_nested(column.type) else pa.string()
            column = pa.array([_named(code, classes) for code in column.to_pylist()], kind)
        is_media = re.search(r"binary(?!\w*:)", str(column.type))
        if request.streaming or not is_media or matching(wanted, name):
            cells[name] = pd.arrays.ArrowExtensionArray(column)
    return pd.DataFrame(cells)


def _class_names(feature: Any) -> dict[int, str]:
    """The names of a ClassLabel, or of a list of them, by their codes."""
    inner = feature[0] if isinstance(feature, list) else (feature or {}).get("feature", feature)
    is_label = isinstance(inner, dict) and inner.get("_type") == "ClassLabel"
    return dict(enumerate(inner.get("names") or [])) if is_label else {}


def _named(code: Any, classes: dict[int, str]) -> Any:
    if isinstance(code, list):
        return [_named(each, classes) for each in code]
    return None if code in (None, -1) else classes.get(code, str(code))

"""Parquet files."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from sommelier.data.tables.cells import cell_text
from sommelier.data.tables.columns import column_names
from sommelier.data.tables.grid import CHUNK_ROWS, Chunk, text_frame
from sommelier.data.tables.options import MAX_UNPACKED_BYTES, Request
from sommelier.errors import SommelierError


def read_parquet(path: Path, request: Request) -> Iterator[Chunk]:
    try:
        with pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
            names = column_names(file.schema_arrow.names, request)
            batches = file.iter_batches(request.chunk_rows or CHUNK_ROWS, use_threads=False)
            size = 0
            for batch in batches if file.metadata.num_rows else [file.read()]:
                size += batch.nbytes
                if size > MAX_UNPACKED_BYTES and not request.chunk_rows:
                    raise SommelierError(
                        f"{request.name} unpacks to more than {MAX_UNPACKED_BYTES // 2**30} GiB, "
                        "which is the limit. Save a sample of its rows, or fewer columns."
                    )
                chunk = Chunk(text_frame(names, map(_texts, batch.columns)))
                if request.chunk_rows:
                    typed = pa.table(batch.columns, names=names)
                    chunk = replace(chunk, typed=typed.to_pandas(types_mapper=pd.ArrowDtype))
                yield chunk
    except (pa.ArrowException, OSError) as error:
        raise SommelierError(
            f"Cannot read {request.name} as Parquet: {error} Check that the file is whole."
        ) from error


def _texts(column: pa.Array) -> list[str]:
    if column.type == pa.float32():  # by way of text, or 0.1 would read 0.10000000149011612
        column = column.cast(pa.string()).cast(pa.float64())
    return [cell_text(value) for value in column.to_pylist()]

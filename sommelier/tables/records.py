"""The formats that need no search for a header: lines of text, JSON, Parquet and Arrow."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from sommelier.tables.decoding import open_text
from sommelier.tables.files import first_bytes
from sommelier.tables.options import CHUNK_ROWS, File, batches
from sommelier.tables.table import matching

FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__([^\s,;]\S*)")
_BLOCK_CHARS = 2**20
_GAP = re.compile(r"[\s,]*")


def read_lines(file: File) -> Iterator[pd.DataFrame]:
    with open_text(file) as stream:
        for batch in batches(line.removesuffix("\n") for line in stream):
            yield pd.DataFrame({"text": batch}, dtype=str)


def read_fasttext(file: File) -> Iterator[pd.DataFrame]:
    for frame in read_lines(file):
        lines = frame["text"].astype(object)
        texts = lines.str.replace(FASTTEXT_LABEL, "", regex=True).str.strip()
        yield pd.DataFrame({"label": lines.map(FASTTEXT_LABEL.findall), "text": texts})


def read_json(file: File) -> Iterator[pd.DataFrame]:
    # Any record may bring a new key, and all chunks of a stream need the same columns.
    keys = list({key: None for row in _records(file) for key in row}) if file.streaming else None
    return (pd.DataFrame(batch, columns=keys, dtype=object) for batch in batches(_records(file)))


def _records(file: File) -> Iterator[dict[str, Any]]:
    values = _json_values(file)
    opening = list(islice(values, 2))
    for row in _rows_within(opening[0], file) if len(opening) == 1 else chain(opening, values):
        cells = enumerate(row if isinstance(row, list) else [row])
        yield row if isinstance(row, dict) else {str(place): cell for place, cell in cells}


def _json_values(file: File) -> Iterator[Any]:
    """A list's records, or values that follow one another, without holding the whole file."""
    decode = json.JSONDecoder(strict=False).raw_decode
    with open_text(file) as stream:
        text, lines_before = stream.read(_BLOCK_CHARS), 0
        in_list = re.match(r"\s*\[(?=\s*\{)", text)
        position = in_list.end() if in_list else 0
        while True:
            start = _GAP.match(text, position).end()  # type: ignore[union-attr]
            try:
                value, position = decode(text, start)
                yield value
            except (ValueError, RecursionError) as error:
                if more := stream.read(max(_BLOCK_CHARS, len(text) - start)):
                    lines_before += text.count("\n", 0, start)
                    text, position = text[start:] + more, 0
                elif text[start:].strip() == ("]" if in_list else ""):
                    return
                else:
                    line = lines_before + text.count("\n", 0, getattr(error, "pos", start)) + 1
                    cause = getattr(error, "msg", error)
                    raise file.error(f"is not JSON ({cause}). Correct it.", line) from error


def _rows_within(value: Any, file: File) -> list[Any]:
    """The rows of a file that is one value: pandas' layouts, a list under some key, or itself."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    if isinstance(value.get("columns"), list) and _all_are(list, value.get("data")):
        return [dict(zip(map(str, value["columns"]), row, strict=False)) for row in value["data"]]
    parts = list(value.values())
    has_wanted = any(matching(value, name.split(".")[0]) for name in file.wanted)
    is_numbered = _all_are(dict, parts) and all(key.isdigit() for part in parts for key in part)
    lists = [rows for rows in (parts, *parts) if _all_are(dict, rows)]
    if len(lists) == 1 and not has_wanted and not is_numbered:
        return lists[0]
    are_lists = _all_are(list, parts) and not lists and len(set(map(len, parts))) == 1
    are_columns = _all_are(dict, parts) and any(matching(value, name) for name in file.wanted)
    if are_lists or are_columns or is_numbered:
        return pd.DataFrame(value, dtype=object).to_dict("records")
    return [value]


def _all_are(kind: type, items: Any) -> bool:
    return isinstance(items, list) and bool(items) and all(isinstance(item, kind) for item in items)


def read_columnar(file: File) -> Iterator[pd.DataFrame]:
    try:
        with pa.OSFile(str(file.path)) as stream:
            if (start := first_bytes(file.path)[:4]) == b"PAR1":
                parquet = pq.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
                schema, parts = parquet.schema_arrow, parquet.iter_batches(CHUNK_ROWS // 4)
            elif start == b"ARRO":
                arrow = pa.ipc.open_file(stream)
                schema, parts = arrow.schema, map(arrow.get_batch, range(arrow.num_record_batches))
            else:
                schema = (parts := pa.ipc.open_stream(stream)).schema
            for part in chain([next(parts, schema.empty_table())], parts):
                for row in range(0, len(part) or 1, CHUNK_ROWS):
                    yield pd.DataFrame(dict(_columns(part.slice(row, CHUNK_ROWS), schema, file)))
    except (pa.ArrowException, OSError) as error:
        raise file.error(f"is not whole Parquet or Arrow ({error}). Save it again.") from error


def _columns(part: pa.RecordBatch, schema: pa.Schema, file: File) -> Iterator[tuple[str, Any]]:
    """Yield each column, with Hugging Face's class names. Training skips images and sound."""
    described = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
    features = described.get("info", {}).get("features") or {}
    wanted = [name.split(".")[0] for name in file.wanted]
    for name, column in zip(schema.names, part.columns, strict=True):
        is_media = re.search(r"binary(?!\w*:)", str(column.type))
        if "ClassLabel" in json.dumps(feature := features.get(name)):
            yield name, pd.Series([_named(v, feature) for v in column.to_pylist()], dtype=object)
        elif file.streaming or not is_media or matching(wanted, name):
            yield name, pd.arrays.ArrowExtensionArray(column)


def _named(value: Any, feature: Any) -> Any:
    """A value of any nesting, with each code of a ClassLabel as its name, and -1 as None."""
    feature = feature[0] if isinstance(feature, list) else feature
    if "_type" in feature and "feature" in feature:
        return _named(value, feature["feature"])
    if isinstance(value, list):
        return [_named(item, feature) for item in value]
    if isinstance(value, dict):
        return {key: _named(item, feature.get(key, {})) for key, item in value.items()}
    if value is None or not (names := feature.get("names")):
        return value
    return None if value < 0 else names[value] if value < len(names) else str(value)

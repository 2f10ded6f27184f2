"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd

from sommelier.data.tables import grid
from sommelier.data.tables.decoding import open_text
from sommelier.data.tables.options import Request
from sommelier.errors import SommelierError

_BLOCK_CHARS = 2**20
_GAP = re.compile(r"[\s,]*")
_DECODER = json.JSONDecoder(strict=False)


def read_json(path: Path, request: Request) -> Iterator[pd.DataFrame]:
    # Any record may bring a new key, so streaming takes one pass for the keys and one for the rows.
    kept = [] if request.streaming else list(_records(path, request))
    keys = list({key: None for record, _ in kept or _records(path, request) for key in record})
    if not keys:
        raise request.empty_file()
    names = dict(zip(keys, grid.column_names(keys, request.name), strict=True))
    for batch in grid.batches(kept or _records(path, request)):
        columns = {name: [record.get(key) for record in batch] for key, name in names.items()}
        yield pd.DataFrame(columns, dtype=object)


def _records(path: Path, request: Request) -> Iterator[tuple[dict[str, Any], int]]:
    """Each record with its size in characters."""
    values = _values(path, request)
    opening = list(islice(values, 2))
    if len(opening) == 1 and (rows := _rows_within(opening[0][0], request)) is not None:
        opening = [(row, opening[0][1] // len(rows)) for row in rows]
    for value, size in chain(opening, values):
        if not isinstance(value, dict):
            cells = value if isinstance(value, list) else [value]
            value = {str(position): cell for position, cell in enumerate(cells)}
        yield value, size


def _values(path: Path, request: Request) -> Iterator[tuple[Any, int]]:
    """A list's records, or values that follow one another, without holding the whole file."""
    with open_text(path, request) as file:
        text, lines_before = file.read(_BLOCK_CHARS), 0
        in_list = re.match(r"\s*\[(?=\s*\{)", text)
        position = in_list.end() if in_list else 0
        while True:
            start = _GAP.match(text, position).end()  # type: ignore[union-attr]
            try:
                value, position = _DECODER.raw_decode(text, start)
            except (ValueError, RecursionError) as error:
                if more := file.read(max(_BLOCK_CHARS, len(text) - start)):
                    lines_before += text.count("\n", 0, start)
                    text, position = text[start:] + more, 0
                    continue
                if text[start:].strip() == ("]" if in_list else ""):
                    return
                line = lines_before + text.count("\n", 0, getattr(error, "pos", start)) + 1
                raise SommelierError(
                    f"Line {line:,} of {request.name} cannot be read as JSON: "
                    f"{getattr(error, 'msg', error)}. Correct it, or export the file again."
                ) from error
            yield value, position - start


def _rows_within(value: Any, request: Request) -> list[Any] | None:
    """The rows of a file that is one value: pandas' layouts, or a list under some key."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else None
    if isinstance(value.get("columns"), list) and _all_are(list, value.get("data")):
        return [dict(zip(map(str, value["columns"]), row, strict=False)) for row in value["data"]]
    parts = list(value.values())
    has_wanted = any(grid.matching(value, name) for name in request.wanted)
    is_numbered = _all_are(dict, parts) and all(key.isdigit() for part in parts for key in part)
    paths = [name.split(".")[0] for name in request.wanted if "." in name]
    if not is_numbered and any(name in value for name in paths):  # a lone nested record
        return None
    if _all_are(dict, parts):
        if not has_wanted and not is_numbered:
            return parts
        index = dict.fromkeys(chain.from_iterable(parts))
        return [{name: column.get(row) for name, column in value.items()} for row in index]
    lists = [part for part in parts if _all_are(dict, part)]
    if len(lists) == 1 and not has_wanted:
        return lists[0]
    if not lists and _all_are(list, parts) and len(set(map(len, parts))) == 1:
        return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
    return None


def _all_are(kind: type, items: Any) -> bool:
    return isinstance(items, list) and bool(items) and all(isinstance(item, kind) for item in items)

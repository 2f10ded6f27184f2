"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd

from sommelier.data.tables.decoding import open_text
from sommelier.data.tables.options import Request, batches
from sommelier.data.tables.table import column_names, matching

_BLOCK_CHARS = 2**20
_GAP = re.compile(r"[\s,]*")
_DECODER = json.JSONDecoder(strict=False)


def read_json(path: Path, request: Request) -> Iterator[pd.DataFrame]:
    # Any record may bring a new key, so streaming takes one pass for the keys and one for the rows.
    kept = [] if request.streaming else list(_records(path, request))
    if not (keys := list({key: None for row, _ in kept or _records(path, request) for key in row})):
        raise request.empty_file()
    names = column_names(keys, request.name)
    for batch in batches(kept or _records(path, request)):
        yield pd.DataFrame([list(map(row.get, keys)) for row in batch], None, names, object)


def _records(path: Path, request: Request) -> Iterator[tuple[dict[str, Any], int]]:
    """Each record with its size in characters."""
    values = _values(path, request)
    opening = list(islice(values, 2))
    if len(opening) == 1:
        opening = [(row, 0) for row in _rows_within(opening[0][0], request)]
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
                problem = f"Line {line:,} is not JSON ({getattr(error, 'msg', error)})"
                raise request.unreadable(problem, "Correct it, or export it again.") from error
            yield value, position - start


def _rows_within(value: Any, request: Request) -> list[Any]:
    """The rows of a file that is one value: pandas' layouts, a list under some key, or itself."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    if isinstance(value.get("columns"), list) and _all_are(list, value.get("data")):
        return [dict(zip(map(str, value["columns"]), row, strict=False)) for row in value["data"]]
    parts = list(value.values())
    has_wanted = any(matching(value, name.split(".")[0]) for name in request.wanted)
    is_numbered = _all_are(dict, parts) and all(key.isdigit() for part in parts for key in part)
    is_nested = any("." in name for name in request.wanted)
    lists = [rows for rows in (parts, *parts) if _all_are(dict, rows)]
    if not has_wanted and not is_numbered and len(lists) == 1:
        return lists[0]
    are_lists = _all_are(list, parts) and len(set(map(len, parts))) == 1 and not lists
    if are_lists or is_numbered or (_all_are(dict, parts) and has_wanted and not is_nested):
        return pd.DataFrame(value, dtype=object).to_dict("records")
    return [value]


def _all_are(kind: type, items: Any) -> bool:
    return isinstance(items, list) and bool(items) and all(isinstance(item, kind) for item in items)

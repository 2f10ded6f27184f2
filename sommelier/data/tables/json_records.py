"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

from sommelier.data.tables.cells import cell_text
from sommelier.data.tables.columns import column_names, fold
from sommelier.data.tables.decoding import find_encoding, open_text
from sommelier.data.tables.grid import Chunk, batches, empty_file, text_frame
from sommelier.data.tables.options import MAX_LINE_CHARS, Request
from sommelier.data.tables.unpacking import table_suffix
from sommelier.errors import SommelierError

Record = dict[str, Any]

_BLOCK_CHARS = 2**20
_BETWEEN_VALUES = re.compile(r"[\s,]*")
_HALF_EMOJI = re.compile("[\ud800-\udfff]")
_DECODER = json.JSONDecoder(strict=False)


def read_json(path: Path, request: Request) -> Iterator[Chunk]:
    encoding = find_encoding(path, request)
    # Any record may bring a new key, so streaming takes one pass for the keys and one for the rows.
    kept = [] if request.chunk_rows else list(_records(path, encoding, request))

    def records() -> Iterator[tuple[Record, int]]:
        return iter(kept) if kept else _records(path, encoding, request)

    keys = list(dict.fromkeys(chain.from_iterable(record for record, _ in records())))
    if not keys:
        raise empty_file(request)
    names = column_names(keys, request)
    for batch in batches(records(), request):
        columns = [[record.get(key) for record in batch] for key in keys]
        texts = [[cell_text(value) for value in column] for column in columns]
        try:
            frame = text_frame(names, texts)
        except UnicodeEncodeError:
            whole = [[_HALF_EMOJI.sub("\ufffd", text) for text in column] for column in texts]
            frame = text_frame(names, whole)
        typed = dict(zip(names, columns, strict=True))
        yield Chunk(frame, pd.DataFrame(typed, dtype=object) if request.chunk_rows else None)


def _records(path: Path, encoding: str, request: Request) -> Iterator[tuple[Record, int]]:
    """Each record with its size in characters."""
    with open_text(path, encoding, request) as file:
        values = _values(file, request)
        opening = list(islice(values, 2))
        if len(opening) == 1 and (rows := _rows_within(opening[0][0], request)) is not None:
            opening = [(row, opening[0][1] // len(rows)) for row in rows]
        for value, size in chain(opening, values):
            if isinstance(value, list):
                value = {str(position): cell for position, cell in enumerate(value)}
            yield (value if isinstance(value, dict) else {"0": value}), size


def _values(file: TextIO, request: Request) -> Iterator[tuple[Any, int]]:
    """The items of a list, or values that follow one another, without holding the whole file."""
    text, position, lines_before = file.read(_BLOCK_CHARS), 0, 0
    lines_of_lists = table_suffix(request.name) != ".json" and re.match(r"\s*\[.*\]\s*\n\[", text)
    opened = None if lines_of_lists else re.match(r"\s*\[", text)
    in_list, position = (True, opened.end()) if opened else (False, 0)
    more = file.read(_BLOCK_CHARS)
    while True:
        position = _BETWEEN_VALUES.match(text, position).end()  # type: ignore[union-attr]
        if in_list and text.startswith("]", position):
            in_list, position = False, position + 1
            continue
        if position == len(text) and not more and not in_list:
            return
        try:
            value, end = _DECODER.raw_decode(text, position)
        except json.JSONDecodeError as error:
            cut_short = error.pos > len(text) - 20 or error.msg.startswith("Unterminated")
            if not (more and cut_short):
                raise _invalid(error.msg, lines_before + error.lineno, request) from error
        except (RecursionError, ValueError) as error:
            line = lines_before + text.count("\n", 0, position) + 1
            raise _invalid("A value is too deep or too long", line, request) from error
        else:
            if end < len(text) - 20 or not more:  # or else a number may go on in the next block
                yield value, end - position
                position = end
                continue
        if in_list and len(text) - position > MAX_LINE_CHARS:
            line = lines_before + text.count("\n", 0, position) + 1
            raise _invalid(f"A record is over {MAX_LINE_CHARS:,} characters", line, request)
        lines_before += text.count("\n", 0, position)
        text, position = text[position:] + more, 0
        more = file.read(max(_BLOCK_CHARS, len(text)))


def _invalid(problem: str, line: int, request: Request) -> SommelierError:
    return SommelierError(
        f"Line {line:,} of {request.name} cannot be read as JSON: {problem}. "
        "Correct that line, or export the file again."
    )


def _rows_within(value: Any, request: Request) -> list[Any] | None:
    """The rows of a file that is one object: pandas' layouts, or a list under some key."""
    if not isinstance(value, dict) or not value:
        return None
    if isinstance(value.get("columns"), list) and _all_are(list, value.get("data")):
        return [dict(zip(map(str, value["columns"]), row, strict=False)) for row in value["data"]]
    parts = list(value.values())
    wanted_here = not {fold(key) for key in value}.isdisjoint(map(fold, request.wanted))
    if _all_are(dict, parts):
        if not wanted_here and not all(key.isdigit() for part in parts for key in part):
            return parts
        index = dict.fromkeys(chain.from_iterable(parts))
        return [{name: column.get(row) for name, column in value.items()} for row in index]
    lists = [part for part in parts if _all_are(dict, part)]
    if len(lists) == 1 and not wanted_here:
        return lists[0]
    if not lists and _all_are(list, parts) and len(set(map(len, parts))) == 1:
        return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
    return None


def _all_are(kind: type, items: Any) -> bool:
    return isinstance(items, list) and bool(items) and all(isinstance(item, kind) for item in items)

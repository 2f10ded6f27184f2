"""How a training file was laid out, so that a file like it is read without any settings."""

import re
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

from sommelier.errors import SommelierError
from sommelier.support.values import plain_type
from sommelier.tables.files import TABLE_SUFFIXES, table_suffix
from sommelier.tables.options import OPENING_ROWS, ReadOptions
from sommelier.tables.reading import iter_tables, read_table
from sommelier.tables.records import FASTTEXT_LABEL, read_lines
from sommelier.tables.table import UNNAMED, Column, Table, matching

Layout = dict[str, Any]  # always has "text_columns"; the models of format 1 have nothing else


@dataclass(frozen=True)
class Opened:
    chunks: Iterator[Table]
    text_columns: Sequence[Column] = ("text",)
    header: bool = True
    is_table: bool = False  # or else bare texts


def describe(table: Table, text: list[Column], labels: list[Column], header: bool) -> Layout:
    options = {name: table.found.get(name) for name in ("encoding", "delimiter", "sheet")}
    options |= {"decimal": table.options.decimal, "day_first": table.options.day_first}
    options["shown"] = table.options.usual.get("shown", {})
    layout = {"text_columns": text, "label_columns": labels, "header": header, "options": options}
    for name in matching(table.cells, labels[0]):
        layout["label_type"] = plain_type(table.cells[name])
    if not header:  # with no names to go by, a like file is known by what it holds
        layout["free_text"] = table.free_text()
        layout["labels"] = table.column(labels[0], "data.label").unique().tolist()[:1000]
    return layout


def open_lines(path: Path, options: ReadOptions) -> Opened:
    return Opened(iter_tables(path, options=options, reader=read_lines))


def open_like(
    layout: Layout,
    path: Path,
    options: ReadOptions,
    text: Sequence[Column] | None = None,
    header: bool | None = None,
    labels: Sequence[Column] = (),
) -> Opened:
    """Open a file in chunks, or whole if it has `labels`. What the user gave beats the layout."""
    columns, usual = text or layout["text_columns"], deepcopy(layout.get("options", {}))
    had_header = layout.get("header", isinstance(columns[0], str))
    has_header = (had_header or not str(columns[0]).isdecimal()) if header is None else header
    # Any text splits at its spaces, so that delimiter is only for files shown to be alike.
    space = usual.pop("delimiter") if usual.get("delimiter") == " " else None
    options, suffix = replace(options, usual=usual), table_suffix(path.name)
    may_be_lines = suffix == ".txt" or (space and suffix not in TABLE_SUFFIXES)
    if may_be_lines and not options.delimiter and not path.is_dir():
        lines = next(open_lines(path, options).chunks).cells["text"].head(OPENING_ROWS)
        if _are_rows([line for line in lines if line.strip()], layout, has_header):
            options = replace(options, delimiter=space)
        elif not text and not labels:
            return open_lines(path, options)
    if labels:
        chunks = iter([read_table(path, [*columns, *labels], has_header, options)])
    else:
        chunks = iter_tables(path, columns, has_header, options)
    first = next(chunks)
    if header is None and not has_header and matching(first.cells[:1].to_numpy().ravel(), "text"):
        return open_like(layout, path, options, text, True, labels)
    columns = text or _text_columns(first, layout, has_header)
    for name in columns:
        first.column(name, "--text")
    return Opened(chain([first], chunks), columns, has_header or "0" not in first.cells, True)


def _are_rows(lines: list[str], layout: Layout, header: bool) -> bool:
    """Whether a text file's first lines are rows, as in training, rather than bare texts."""
    delimiter = layout.get("options", {}).get("delimiter") or "\t"
    if not lines or FASTTEXT_LABEL.search(lines[0]):
        return bool(lines)
    if header:
        rows = [re.split(rf'"? *[,;|\t{re.escape(delimiter)}] *"?', s.strip('"')) for s in lines]
        top = next((row for row in rows if len(row) > 1), [])
        return all(matching(top, name) for name in layout["text_columns"])
    rows = [line.split(delimiter) for line in lines]
    if delimiter == "\t" or "labels" not in layout:
        return all(len(row) > 1 for row in rows)
    place = int(layout["label_columns"][0])
    return 2 * sum(place < len(row) and row[place] in layout["labels"] for row in rows) > len(rows)


def _text_columns(table: Table, layout: Layout, header: bool) -> Sequence[Column]:
    """The text columns that the model learned from, or else the only one, or the one named text."""
    trained = layout["text_columns"]
    named = [str(name) for name in table.cells if not str(name).startswith(UNNAMED)]
    if not all(map(table.has, trained)):
        if len(named) != 1:
            return ["text"] if len(trained) == 1 and table.has("text") else trained
        if header and named != ["text"]:
            hint = "If it is a text, add --no-header."
            table.notes.append(f"The first row was taken for the header. {hint}")
        return named
    wordiest = table.free_text() if "free_text" in layout and not header else None
    if wordiest not in (None, layout.get("free_text"), *map(str, trained)):
        raise SommelierError(
            f"The model learned from column {trained[0]} of a file without a header, but "
            f"{table.name} seems to have its text in column {wordiest}. Say which with --text."
        )
    return trained

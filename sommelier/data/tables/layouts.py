"""How a training file was laid out, so that a file like it is read without any settings."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

from sommelier.data.tables.files import TABLE_SUFFIXES, table_suffix
from sommelier.data.tables.options import DELIMITERS, OPENING_ROWS, ReadOptions
from sommelier.data.tables.reading import FASTTEXT_LABEL, iter_tables, read_lines, read_table
from sommelier.data.tables.table import UNNAMED, Column, Table, matching
from sommelier.errors import SommelierError

Layout = dict[str, Any]
"""Always has "text_columns". The models of format 1 have nothing else."""


@dataclass(frozen=True)
class Opened:
    chunks: Iterator[Table]
    text_columns: Sequence[Column] = ("text",)
    header: bool = True
    is_table: bool = False  # or else bare texts


def describe(table: Table, text: list[Column], labels: list[Column], header: bool) -> Layout:
    options = {name: table.found.get(name) for name in ("encoding", "delimiter", "sheet")}
    options |= {"decimal": table.options.decimal, "day_first": table.options.day_first}
    layout = {"text_columns": text, "label_columns": labels, "header": header, "options": options}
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
    columns, usual = text or layout["text_columns"], dict(layout.get("options", {}))
    had_header = layout.get("header", not all(isinstance(name, int) for name in columns))
    has_header = had_header or not all(str(name).isdecimal() for name in columns)
    has_header = has_header if header is None else header
    # Any text splits at its spaces, so that delimiter is for files shown to be alike.
    delimiter = usual.pop("delimiter") if usual.get("delimiter") == " " else usual.get("delimiter")
    options, suffix = replace(options, usual=usual), table_suffix(path.name)
    may_be_lines = suffix == ".txt" or (delimiter == " " and suffix not in TABLE_SUFFIXES)
    if may_be_lines and not options.delimiter and not path.is_dir():
        lines = next(open_lines(path, options).chunks).cells["text"].head(OPENING_ROWS)
        if _is_table([line for line in lines if line.strip()], layout, delimiter, has_header):
            options = replace(options, delimiter=" ") if delimiter == " " else options
        elif not text and not labels:
            return open_lines(path, options)

    def read(columns: Sequence[Column], header: bool) -> tuple[Table, Iterator[Table]]:
        if labels:
            return read_table(path, [*columns, *labels], header=header, options=options), iter(())
        chunks = iter_tables(path, columns, header=header, options=options)
        return next(chunks), chunks

    first, rest = read(columns, has_header)
    if header is None and not has_header and _starts_with_header(first):
        (first, rest), has_header = read(["text"], True), True
    if not text:
        columns = _text_columns(first, layout, has_header)
    for name in columns:
        first.column(name, "--text")
    return Opened(chain([first], rest), columns, has_header or "0" not in first.cells, True)


def _is_table(lines: list[str], layout: Layout, delimiter: str | None, header: bool) -> bool:
    """Whether a text file's first lines are rows, as in training, rather than bare texts."""
    if not lines or FASTTEXT_LABEL.search(lines[0]):
        return bool(lines)
    if not header:
        rows, place = [line.split(delimiter or "\t") for line in lines], layout.get("label_columns")
        if delimiter in ("\t", None) or not place:
            return all(len(row) > 1 for row in rows)
        found = [row[int(place[0])] for row in rows if len(row) > int(place[0])]
        return 2 * sum(label in layout.get("labels", ()) for label in found) > len(rows)
    for mark in {*DELIMITERS.values(), delimiter or ","}:
        split = [re.split(f'"? *{re.escape(mark)} *"?', line.strip('"')) for line in lines]
        rows = [row for row in split if len(row) > 1]
        is_named = rows and all(matching(rows[0], name) for name in layout["text_columns"])
        if is_named and 2 * len(rows) > len(lines) > 1:
            return True
    return False


def _starts_with_header(table: Table) -> bool:
    top = [str(cell) for cell in table.cells.head(1).to_numpy().ravel()]
    return bool(matching(top, "text")) or top == list(table.cells)


def _text_columns(table: Table, layout: Layout, header: bool) -> Sequence[Column]:
    """Those that the model learned from, or else the only column, or the one named text."""
    trained = layout["text_columns"]
    named = [str(name) for name in table.cells if not str(name).startswith(UNNAMED)]
    if not all(map(table.has, trained)):
        if len(named) == 1 and header and named != ["text"]:
            hint = "If it is a text, add --no-header."
            table.notes.append(f"The first row was taken for the header. {hint}")
        if len(named) == 1:
            return named
        return ["text"] if len(trained) == 1 and table.has("text") else trained
    if "free_text" in layout and not header:
        wordiest = table.free_text()
        if wordiest not in (None, layout["free_text"], *map(str, trained)):
            raise SommelierError(
                f"The model learned from column {trained[0]} of a file without a header, but "
                f"{table.name} seems to have its text in column {wordiest}. Say which with --text."
            )
    return trained

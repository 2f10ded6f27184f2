"""Naming a table's columns, and finding them again."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from statistics import median_low

from sommelier.data.tables.options import MAX_COLUMNS, ReadOptions, Request
from sommelier.errors import SommelierError

Row = list[str]

OPENING_ROWS = 200  # how far down a file its header is sought
UNNAMED = "Unnamed: "


class MissingColumnError(SommelierError):
    """The file has no column that a setting asks for."""


def fold(name: str | int) -> str:
    text = unicodedata.normalize("NFKC", str(name)).replace("\ufeff", "").replace("\u200b", "")
    return " ".join(text.split()).casefold()


def is_blank(row: Row) -> bool:
    return not any(map(str.strip, row))


def extent(row: Row) -> int:
    """The row's length without its trailing empty cells."""
    return max((position + 1 for position, cell in enumerate(row) if cell.strip()), default=0)


def names_found(row: Row, request: Request) -> int:
    return len({fold(cell) for cell in row} & {fold(name) for name in request.wanted})


def find_header(rows: Sequence[Row], request: Request) -> int:
    """The position of the first row that is not a title, among a file's first non-blank rows."""
    if not request.header:
        return 0
    found = [names_found(row, request) for row in rows]
    best = found.index(max(found))
    # One name alone may be a cell of the data, unless all above it looks like a title.
    narrow = max(1, extent(rows[best]) - 1)
    if found[best] > 1 or (found[best] and all(extent(row) <= narrow for row in rows[:best])):
        return best
    usual = median_low(map(extent, rows))
    return next(position for position, row in enumerate(rows) if 2 * extent(row) > usual)


def column_names(header: Row, request: Request) -> list[str]:
    """Distinct names for the cells of a header: "a,a," gives a_1, a_2 and Unnamed: 2."""
    if len(header) > MAX_COLUMNS:
        raise SommelierError(
            f"{request.name} has {len(header):,} columns; the limit is {MAX_COLUMNS:,}. "
            "Save it with only the columns that you need."
        )
    if not request.header:
        return [str(position) for position in range(len(header))]
    names = [cell.strip() or f"{UNNAMED}{position}" for position, cell in enumerate(header)]
    totals, seen = Counter(names), Counter[str]()
    for position, name in enumerate(names):
        while totals[name] > 1 and names[position] in totals:
            seen[name] += 1
            names[position] = f"{name}_{seen[name]}"
    return names


def matching(names: Sequence[str], wanted: str | int) -> list[str]:
    if str(wanted) in names:
        return [str(wanted)]
    return [name for name in names if fold(name) == fold(wanted)]


def find_column(
    names: Sequence[str], wanted: str | int, setting: str, file: str, options: ReadOptions
) -> str:
    matches = matching(names, wanted)
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise SommelierError(
            f'Several columns of {file} match "{wanted}": {", ".join(matches)}. '
            f"Set {setting} to one of them, spelled exactly."
        )
    shown = [name if len(name) <= 40 else name[:39] + "…" for name in names[:40]]
    listed = ", ".join(shown + ["…"] * (len(names) > len(shown)))
    cure = f"Set {setting} to one of them."
    if str(wanted).isdigit() and "0" not in names:
        cure += f" If the file has no header, add {options.no_header} to go by position."
    raise MissingColumnError(f'No column "{wanted}" in {file}. Its columns are: {listed}. {cure}')

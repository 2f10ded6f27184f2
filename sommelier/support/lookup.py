"""Finding a column by its name in any letter case, or by a dotted path into nested cells."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from sommelier.errors import SommelierError
from sommelier.support import values


def without_short_lists(cells: pd.Series) -> pd.Series:
    """The cells, with a list of one item as that item and an empty list as None."""
    if cells.dtype.kind != "O" or cells.dtype == "str":
        return cells
    items = values.python_values(cells)
    items = [next(iter(v), None) if isinstance(v, list) and len(v) < 2 else v for v in items]
    return pd.Series(items, cells.index, object, cells.name)


def fold(name: str | int) -> str:
    """A name without its letter case and stray spaces."""
    text = unicodedata.normalize("NFKC", str(name)).replace("\ufeff", "").replace("\u200b", "")
    return " ".join(text.split()).casefold()


def matching(names: Iterable[str], wanted: str | int) -> list[str]:
    alike = [name for name in names if fold(name) == fold(wanted)]
    return [str(wanted)] if str(wanted) in alike else alike


def at_path(table: pd.DataFrame, path: str, where: str) -> pd.Series | None:
    """The values at a path such as answers.0.choice, if any row has one."""
    top, *keys = path.split(".")
    for name in matching(table, top) if keys else ():
        found = []
        for row, cell in enumerate(values.python_values(table[name]), 1):
            try:
                found.append(_walk(cell, keys))
            except SommelierError as problem:
                raise SommelierError(
                    f'"{path}" in data row {row:,} of {where} {problem}. Pick one by its '
                    f"number in the path, as in {'.'.join([top, '0', *keys])}."
                ) from None
        if any(value is not None for value in found):
            return pd.Series(found, table.index, object, path)
    return None


def _walk(value: Any, keys: Sequence[str]) -> Any:
    """Follow keys. In a list, a number picks one item, and a name gathers from all of them."""
    if not keys:
        return value
    if isinstance(value := values.unpacked(value), dict):
        return _walk(value.get(keys[0]), keys[1:])
    if not isinstance(value, list):
        return None
    if keys[0].isdecimal():
        return _walk(value[int(keys[0])], keys[1:]) if int(keys[0]) < len(value) else None
    found = [each for item in value if (each := _walk(item, keys)) is not None]
    if len(lists := {str(sorted(map(str, each))) for each in found if isinstance(each, list)}) > 1:
        raise SommelierError(f"holds answers that differ: {' and '.join(sorted(lists))}")
    flat = [item for each in found for item in (each if isinstance(each, list) else [each])]
    return list({values.cell_text(item): item for item in flat}.values()) if found else None

"""Writing tables that are safe to open in a spreadsheet."""

import csv
from pathlib import Path
from typing import TextIO

import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_SIGNS_OR_NUMBER = r"(?:[+-]+|[+-](?:[0-9]+(?:[.,][0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)"


def write_csv(
    frame: pd.DataFrame, target: Path | str | TextIO, *, header: bool = True, delimiter: str = ","
) -> None:
    """Write UTF-8 without the index. Text that would run as a formula gets a leading apostrophe."""
    safe = frame.copy(deep=False)
    quoting = csv.QUOTE_MINIMAL
    for position, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            cells = _defused(frame.iloc[:, position])
            safe.isetitem(position, cells)
            # Older Pythons leave a carriage return unquoted, which would start a new row.
            if cells.str.contains("\r", regex=False).any():
                quoting = csv.QUOTE_NONNUMERIC
    safe.columns = pd.Index(_defused(pd.Series(frame.columns)))
    safe.to_csv(
        target, sep=delimiter, header=header, index=False, lineterminator="\n", quoting=quoting
    )


def _defused(cells: pd.Series) -> pd.Series:
    text = cells.astype("str")
    formula = text.str.startswith(_FORMULA_STARTS) & ~text.str.fullmatch(_SIGNS_OR_NUMBER)
    return text.mask(formula, "'" + text)

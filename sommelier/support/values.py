"""Cells of any type as text, and back, the same from every format and in prediction too."""

import ast
import datetime
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

_HALF_EMOJI = re.compile("[\ud800-\udfff]")
_ITEM = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|[-\w.]++"""
_NUMPY_ARRAY = re.compile(rf"\[\s*(?:(?:{_ITEM})\s*)*\]")


def cell_text(value: Any) -> str:
    match value:
        case str():
            return value if value.isascii() else _HALF_EMOJI.sub("\ufffd", value)
        case bool() | np.bool_():
            return str(value).lower()
        case bytes():
            return value.decode(errors="backslashreplace")
        case np.ndarray():
            return cell_text(value.tolist())
        case set() | frozenset():
            return cell_text(sorted(value, key=str))
        case list() | tuple() | dict():
            return cell_text(json.dumps(value, ensure_ascii=False, default=cell_text))
        case _ if pd.isna(value) is True:
            return ""
        case float() | np.floating():
            return str(value).removesuffix(".0")
        case datetime.datetime():
            return str(value).removesuffix(" 00:00:00")
    return str(value)


def as_pandas(data: Any) -> Any:
    """A table or column of Polars or Arrow as one of pandas. Anything else stays as it is."""
    is_arrow = hasattr(data, "__arrow_c_stream__") or hasattr(data, "__arrow_c_array__")
    if isinstance(data, pd.DataFrame | pd.Series) or not is_arrow:
        return data
    import pyarrow as pa  # an exported model does not need it otherwise

    # Through Python's values, as pandas cannot convert the string views in Polars' lists.
    if hasattr(data, "columns"):
        return pd.DataFrame(pa.table(data).to_pydict(), dtype=object)
    return pd.Series(pa.chunked_array(data).to_pylist(), dtype=object)


def plain_type(cells: pd.Series) -> str | None:
    """NumPy's name for the type of the filled cells, if all are numbers or all are booleans."""
    found = "" if cells.dtype == "str" else pd.api.types.infer_dtype(cells.dropna().tolist())
    return {"integer": "int64", "floating": "float64", "boolean": "bool"}.get(found)


def python_values(cells: pd.Series) -> list[Any]:
    if cells.dtype.kind == "f" and cells.dtype.itemsize == 4:  # or 0.1 reads 0.10000000149
        return [float(str(value)) for value in cells.to_numpy(np.float32, na_value=np.nan)]
    is_arrow = isinstance(cells.dtype, pd.ArrowDtype)
    return cells.array.__arrow_array__().to_pylist() if is_arrow else cells.tolist()


def as_text(cells: pd.Series) -> pd.Series:
    if pd.api.types.is_string_dtype(cells.dtype) and cells.dtype != object:
        return cells.astype("str").fillna("")
    return pd.Series(map(cell_text, python_values(cells)), cells.index, "str", cells.name)


def unpacked(cell: Any) -> Any:
    """The list or object that a cell spells as JSON, Python or NumPy write one; else the cell."""
    if isinstance(cell, str) and (text := cell.strip()).startswith(("[", "(", "{")):
        if _NUMPY_ARRAY.fullmatch(text):  # it has no commas
            text = f"[{', '.join(re.findall(_ITEM, text))}]"
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                if isinstance(value := parse(text), list | tuple | set | dict):
                    return value if isinstance(value, dict) else list(value)
    return cell


def join_texts(columns: Sequence[pd.Series]) -> pd.Series:
    """Each row's cells, stripped, with a line break between them. Missing cells are left out."""
    joined, *others = (column.astype("str").fillna("").str.strip() for column in columns)
    for column in others:
        joined = (joined + "\n" + column).str.strip()
    if joined.str.contains("\r").any():  # the same text, saved on another system
        joined = joined.str.replace("\r\n?", "\n", regex=True)
    return joined

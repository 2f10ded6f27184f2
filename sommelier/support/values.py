"""Cells as text, numbers, dates and lists of labels, the same from every format."""

import ast
import datetime
import json
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from sommelier.errors import SommelierError

Refuse = Callable[[pd.Series, str], None]
"""Raises if the mask marks any cell, naming the first and its problem."""

MISSING = {"", "-", "na", "n/a", "nan", "nat", "null", "none"}
MISSING |= {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?"}  # xlsx has these as empty
_CURRENCY = "(?:[A-Z]{0,2}[$¢-¥֏؋৳฿៛₠-⃀]|USD|EUR|GBP|CHF|CAD|AUD|JPY)"
_GROUPING = {".": "[, '’]", ",": "[. '’]"}  # what may part the thousands, by decimal mark
_HALF_EMOJI = re.compile("[\ud800-\udfff]")
_LIST_ITEM = r"""'(?:[^'\\\n]|\\['\\nt])*'|"(?:[^"\\\n]|\\["\\nt]|\\u[0-9a-fA-F]{4})*"|-?[0-9]++"""
_WRITTEN_LIST = re.compile(rf"\[\s*(?:(?:{_LIST_ITEM})[,\s]*)*\]")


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


def python_values(cells: pd.Series) -> list[Any]:
    if cells.dtype in (np.float32, pd.ArrowDtype(pa.float32())):  # or 0.1 reads 0.10000000149
        return [float(str(value)) for value in cells.to_numpy(np.float32, na_value=np.nan)]
    return pa.array(cells).to_pylist() if isinstance(cells.dtype, pd.ArrowDtype) else cells.tolist()


def as_text(cells: pd.Series) -> pd.Series:
    if pd.api.types.is_string_dtype(cells.dtype) and cells.dtype != object:
        return cells.astype("str").fillna("")
    return pd.Series(map(cell_text, python_values(cells)), cells.index, "str", cells.name)


def label_list(value: Any, separator: str | None) -> list[str] | None:
    """The distinct labels in a cell, or None if it is blank."""
    if isinstance(value, dict):  # spaCy's cats: a score for each label
        value = [name for name, score in value.items() if score == 1]
    elif not isinstance(value, list):
        if not (text := cell_text(value).strip()):
            return None
        if _WRITTEN_LIST.fullmatch(text):  # as pandas, NumPy or JSON write a list into a cell
            items = re.findall(_LIST_ITEM, text)
            value = [ast.literal_eval(item) if item[0] in "'\"" else item for item in items]
        else:
            value = text.split(separator) if separator else [text]
    return list(dict.fromkeys(filter(None, (cell_text(each).strip() for each in value))))


def parse_numbers(cells: pd.Series, marks: str, refuse: Refuse, cure: str) -> pd.Series:
    """Floats, by the one of the decimal `marks` that fits the whole column."""
    written = cells.drop_duplicates()
    text = written.astype("str").str.normalize("NFKC").str.replace("−", "-").str.strip()
    present = ~text.str.lower().isin(MISSING)
    text = text[present].str.replace(r"^\((.*)\)$", r"-\1", regex=True)  # an accountant's minus
    text = text.str.replace(rf"^([+-]?) *{_CURRENCY} *| *{_CURRENCY}$", r"\1", regex=True)
    read = pd.DataFrame({mark: _floats(text, mark) for mark in marks})
    fits = read.abs() < np.inf
    refuse(~fits.any(axis=1), "is not a number. Correct or empty it, or choose another column.")
    mixed = "has another decimal mark than the rows above it. Write them all alike."
    refuse(~fits.cummin().any(axis=1), mixed)
    fitting = read.loc[:, fits.all()]
    unsure = f"may have a decimal mark or a thousands separator. {cure}"
    refuse(fitting.max(axis=1) > fitting.min(axis=1), unsure)
    return cells.map(fitting.iloc[:, 0].set_axis(written[present])).astype(float)


def _floats(text: pd.Series, decimal: str) -> pd.Series:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{_GROUPING[decimal]}[0-9]{{3}})+)"
    number = rf"[+-]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][+-]?[0-9]+)?"
    digits = text.str.replace(_GROUPING[decimal], "", regex=True).str.replace(",", ".")
    return digits.where(text.str.fullmatch(number)).astype(float)


def parse_dates(cells: pd.Series, day_first: bool | None, refuse: Refuse, cure: str) -> pd.Series:
    """Times in UTC, without a zone. Days come first, or months do, in the whole column."""
    text = cells.str.strip()
    present = ~text.str.lower().isin(MISSING)
    parts = text.str.extract(r"(?<![\d./-])(\d\d?)[./-] ?(\d\d?)[./-] ?\d\d").astype(float)
    first, second = parts[0], parts[1]
    if day_first is None and not (parts > 12).any(axis=None):
        refuse(first.notna() & (first != second), f"may have its day or its month first. {cure}")
    if day_first is None:
        day_first = bool((first > 12).sum() > (second > 12).sum())
    order = "day" if day_first else "month"
    refuse((second if day_first else first) > 12, f"is no date with its {order} first. Correct it.")
    has_year = text.str.contains(r"\d{4}|\d[./-] ?\d\d?[./-] ?\d\d|\d[ -][A-Za-z]{3,}[ -]\d\d")
    is_unix = text.str.fullmatch(r"\d{9,10}(?:\.\d+)?|\d{12,13}")
    seconds = text[is_unix].astype(float).map(lambda time: time / 1000 if time > 1e11 else time)
    dates = pd.Series(pd.NaT, text.index, "datetime64[us, UTC]")
    dates[is_unix] = pd.to_datetime(seconds, unit="s", utc=True).dt.floor("us")
    for rows, swap in ((first.notna(), day_first), (first.isna() & ~is_unix, False)):
        written = text[rows & has_year]
        parsed = pd.to_datetime(written, format="mixed", dayfirst=swap, errors="coerce", utc=True)
        dates[rows & has_year] = parsed.dt.floor("us")
    refuse(present & dates.isna(), "is not a date. Write it as 2024-12-31, or empty it.")
    return dates.dt.tz_localize(None)


def parse_date(text: str, setting: str) -> pd.Timestamp:
    """One date, typed as the value of a setting."""

    def refuse(marked: pd.Series, problem: str) -> None:
        if marked.any():
            raise SommelierError(f'"{text}" in {setting} {problem}')

    cure = "Write it as 2024-12-31."
    return parse_dates(pd.Series([str(text)], dtype="str"), None, refuse, cure).iloc[0]

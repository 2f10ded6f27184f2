"""What a table's columns hold: numbers, dates, categories, or its main text."""

import re
from typing import Literal

import numpy as np
import pandas as pd

from sommelier.data.rows import Rows
from sommelier.data.sources import Column
from sommelier.errors import SommelierError

_NUMBER = r"[-−+(\s]*(?:[A-Z]{0,2}[$€£¥₹]|USD|EUR|GBP|CHF)?[-\s]*[.,]?\d[\d.,'’\s\xa0]*"
_NUMBER += r"(?:[eE][-+]?\d+)?(?:[$€£¥₹]|USD|EUR|GBP|CHF)?[)\s]*"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = (
    r"(?i)\s*(?:[a-z]{3,9},? )?(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d\d){1,2}"
    rf"|\d\d?\w*[-. ]+{_MONTH}[-., ]+\d+|{_MONTH}\.? \d\d?\w*,? [\d:]+)(?:[T ,].{{0,30}})?"
)
_MISSING = ["", "-", "na", "n/a", "#n/a", "nan", "nat", "null", "none"]
_CODE_WORDS = {"id", "code", "class", "category", "cluster", "topic", "type", "zip", "postcode"}


def kind_of(rows: Rows, name: Column, setting: str) -> Literal["numbers", "dates", "categories"]:
    """What nine in ten of the filled cells look like. Numbers with leading zeros are codes."""
    counts = rows.column(name, setting).value_counts()
    counts = counts[~counts.index.str.strip().str.lower().isin(_MISSING)]
    cells, most = counts.index.str, 0.9 * counts.sum()
    if counts[cells.fullmatch(_DATE)].sum() > most:
        return "dates"
    if counts[cells.fullmatch(_NUMBER)].sum() > most and not cells.match(r"\s*0\d").any():
        return "numbers"
    return "categories"


def typed_column(rows: Rows, name: Column, setting: str) -> pd.Series:
    """The column as floats, dates or text, with NaN or NaT where it is empty."""
    kind = kind_of(rows, name, setting)
    if kind == "categories":
        cells = rows.column(name, setting).str.strip()
        return cells.mask(cells == "")
    return rows.dates(name, setting) if kind == "dates" else rows.numbers(name, setting)


def continuous_numbers(rows: Rows, name: Column, labels: pd.Series) -> pd.Series | None:
    """A label column's numbers, if they are plainly amounts and not ratings, codes or ids."""
    distinct = labels.nunique()
    is_named_as_code = _CODE_WORDS & set(
        re.findall("[a-z]+", re.sub("I[dD]$", " id", str(name)).lower())
    )
    if distinct <= 6 or is_named_as_code or kind_of(rows, name, "data.label") != "numbers":
        return None
    try:
        numbers = rows.numbers(name, "data.label")
    except SommelierError as error:
        if distinct <= 25:
            return None
        raise SommelierError(
            f'"{name}" looks like a number to predict. {error} If it holds codes, add '
            "target.as_classes=true; if lists of labels, such as 4,27, \"target.separator=','\"."
        ) from None
    return numbers if _are_amounts(numbers.dropna()) else None


def _are_amounts(numbers: pd.Series) -> bool:
    values, counts = np.unique(numbers, return_counts=True)
    if (values % 1).any():
        mostly_distinct = len(values) > len(numbers) / 2 and (values % 0.5).any()
        return len(values) > 21 or mostly_distinct  # 0 to 10 in halves is still a rating
    if len(values) <= 25:
        return False
    span, recurring = values[-1] - values[0] + 1, np.median(counts) >= 5
    if values[0] in (-1, 0, 1) and len(values) >= 0.8 * span:  # class ids
        return False
    if len(values) == len(numbers) and numbers.is_monotonic_increasing:  # row ids
        return False
    if recurring and values[0] >= 100 and len(f"{values[0]:.0f}") == len(f"{values[-1]:.0f}"):
        return False  # codes of one width
    steps = np.diff(values)
    evenly_spaced = (steps == steps.min()).mean() > 0.5
    return bool(evenly_spaced or len(values) > 100 or (counts <= 2).mean() >= 0.1)


def main_text(rows: Rows) -> tuple[str, pd.Series] | None:
    """The table's wordiest column with few repeats, unless the run reads just that.

    It is chosen from the table alone, and test rows are chosen by it. So runs that read other
    columns are scored on the same rows. That is given up where it would cost them too many rows.
    """
    source = rows.source
    if "text" not in type(source).model_fields:
        return None
    others = [*source.label_columns, *([] if source.group is None else [source.group])]
    words = rows.tables["data"].word_counts(others)
    wordy = [name for name in words if words[name] > max(words.values()) / 10 and rows.has(name)]
    if not wordy or (len(wordy) == 1 and wordy == rows.text_columns):
        return None
    texts = {name: rows.joined([name]) for name in wordy}
    distinct = {name: texts[name].nunique() for name in wordy}
    name = max(
        (n for n in wordy if distinct[n] >= max(distinct.values()) / 3), key=words.__getitem__
    )
    own = rows.texts.nunique()
    if texts[name].equals(rows.texts) or not own / 3 <= distinct[name] <= own * 2:
        return None
    return name, texts[name]

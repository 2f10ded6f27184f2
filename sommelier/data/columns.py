"""A table's main text."""

import pandas as pd

from sommelier.data.rows import Rows
from sommelier.data.sources import Column


def typed_column(rows: Rows, name: Column, setting: str) -> pd.Series:
    return rows.typed(name, setting)


def main_text(rows: Rows) -> tuple[str, pd.Series] | None:
    """The table's wordiest column with few repeats, unless the run reads just that.

    It is chosen from the table alone, and test rows are chosen by it. So runs that read other
    columns are scored on the same rows. That is given up where it would cost them too many rows.
    """
    source = rows.source
    if source.option != "file":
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

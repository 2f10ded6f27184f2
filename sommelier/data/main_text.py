"""The column by which rows are chosen, so that runs on other columns share their test rows."""

import pandas as pd

from sommelier.data.rows import Rows


def main_text(rows: Rows) -> tuple[str, pd.Series] | None:
    """The table's wordiest column with few repeats, unless the run reads just that.

    None too where it has far more or fewer distinct texts than the run reads.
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

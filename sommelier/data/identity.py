"""What identifies rows by their content, so that runs and versions of a table share them."""

import hashlib

import numpy as np
import pandas as pd

from sommelier.data.rows import Rows
from sommelier.leaks.hashing import hashes
from sommelier.leaks.twins import Texts


def row_ids(texts: Texts, scored: np.ndarray) -> np.ndarray:
    """A hash of each masked text. Its copies are numbered apart, the `scored` ones first."""
    ids = texts.ids.copy()
    order = np.r_[scored, np.delete(np.arange(len(ids)), scored)]
    ids[order] += _copy_numbers(ids[order])
    return ids


def split_keys(texts: Texts, kept: np.ndarray, group_names: pd.Series | None) -> np.ndarray:
    """`Strata.keys`: a hash of each row's folded text, under one of its group's name, if any."""
    keys = texts.masked_twins.copy()
    keys[kept] += _copy_numbers(keys[kept]) << 32
    if group_names is None:
        return keys
    by_name = hashes(group_names.str.lower()).whole << 32
    return np.where(group_names != "", by_name | keys % 2**32, keys)


def scored_digest(texts: Texts, true: pd.Series, parts: list[np.ndarray], in_order: bool) -> str:
    """A digest of the texts and labels of each part's rows, and of their order if asked."""
    rows = np.concatenate([p if in_order else p[np.argsort(texts.ids[p])] for p in parts])
    cells = texts.masked.iloc[rows] + "\x1f" + true.iloc[rows].map(str).astype(str)
    lengths = cells.str.len().to_numpy(dtype=np.int64).tobytes()
    return hashlib.sha256(lengths + "".join(cells.tolist()).encode()).hexdigest()[:32]


def _copy_numbers(keys: np.ndarray) -> np.ndarray:
    """For each key, how many equal ones come before it."""
    return pd.Series(keys).groupby(keys, sort=False).cumcount().to_numpy()


def main_text(rows: Rows) -> tuple[str, pd.Series] | None:
    """The column by which test rows are chosen, so that runs on other columns share them.

    It is the table's wordiest column with few repeats, or None if the run reads just that.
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

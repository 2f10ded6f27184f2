"""The one text that a model is given for a row, in training and in prediction alike."""

from collections.abc import Sequence

import pandas as pd


def join_texts(columns: Sequence[pd.Series]) -> pd.Series:
    """Each row's cells, stripped, with a line break between them. Missing cells are left out."""
    joined, *others = (column.astype("str").fillna("").str.strip() for column in columns)
    for column in others:
        joined = (joined + "\n" + column).str.strip()
    if joined.str.contains("\r").any():  # the same text, saved on another system
        joined = joined.str.replace("\r\n?", "\n", regex=True)
    return joined

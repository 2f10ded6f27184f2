"""Reading the columns that features use, and refusing one that gives the label away."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sommelier.data.columns import typed_column
from sommelier.data.rows import Rows
from sommelier.data.sources import Column
from sommelier.data.targets import Labels
from sommelier.errors import SommelierError
from sommelier.tasks import LabelSets, Number

_SETTING = "features.columns.names"
_TOLERANCE = 0.02  # a copy may have a few typing errors
_LEAST_EVIDENCE = 5


def feature_columns(
    rows: Rows, names: Sequence[Column], labels: Labels, used: np.ndarray
) -> pd.DataFrame:
    columns = {str(name): typed_column(rows, name, _SETTING) for name in names}
    sources = [rows.column(name, "data.label") for name in labels.sources(rows) if names]
    for name in names:
        present = used & columns[str(name)].notna().to_numpy()
        if rows.column(name, _SETTING).name in [source.name for source in sources]:
            problem = "is the target's own source"
        elif _recodes(columns[str(name)][present], labels, sources, present):
            problem = f'is a copy or a recoding of "{labels.column}"'
        else:
            continue
        raise SommelierError(
            f'Column "{name}" {problem}, so it gives the label away. Take it out of {_SETTING}.'
        )
    return pd.DataFrame(columns, index=rows.texts.index)


def _recodes(cells: pd.Series, labels: Labels, sources: list[pd.Series], rows: np.ndarray) -> bool:
    if len(cells) < 2 * _LEAST_EVIDENCE:
        return False
    forms = [labels.codes[rows], *(source[rows] for source in sources)]
    if labels.kind is LabelSets:
        forms += list(labels.task(rows).encode(labels.true[rows]).T)
    codes = pd.factorize(cells)[0]
    for form in forms:
        other = pd.factorize(form)[0]
        if _determines(codes, other) and _determines(other, codes):
            return True
    numbers = labels.true if labels.kind is Number else labels.values
    return numbers is not None and _follows(cells, numbers[rows])


def _determines(given: np.ndarray, wanted: np.ndarray) -> bool:
    """Whether rows with one `given` code have one `wanted` code, judged on those that recur."""
    recurring = np.bincount(given)[given] > 1
    if recurring.mean() < 0.5:
        return False
    pairs = pd.DataFrame({"given": given, "wanted": wanted})[recurring]
    errors = len(pairs) - pairs.value_counts().groupby("given").max().sum()
    by_guessing = len(pairs) - pairs["wanted"].value_counts().max()
    return by_guessing >= _LEAST_EVIDENCE and errors <= _TOLERANCE * by_guessing


def _follows(cells: pd.Series, numbers: pd.Series) -> bool:
    """Whether the cells are the numbers again: in another unit, rounded, or cut into bands."""
    if min(cells.nunique(), numbers.nunique()) < 2:
        return False
    if cells.dtype.kind == "f":
        same = np.isclose(cells, numbers)[numbers != numbers.mode()[0]]
        if same.mean() >= 1 - _TOLERANCE or abs(cells.rank().corr(numbers.rank())) > 0.9999:
            return True
    if cells.nunique() > len(cells) / 2:
        return False
    # Sorted by the number, bands follow one another with no wider gaps than they have inside.
    ordered = pd.DataFrame({"band": pd.factorize(cells)[0], "number": numbers})
    ordered = ordered.drop_duplicates().sort_values("number")
    changes, gaps = np.diff(ordered["band"]) != 0, np.diff(ordered["number"])
    if changes.all() or changes.sum() != cells.nunique() - 1 or not gaps.all():
        return False
    return bool(np.median(gaps[changes]) <= gaps[~changes].max())

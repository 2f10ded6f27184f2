"""Numbers, dates and categories from a table's other columns."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import field
from decimal import Decimal
from typing import Any, Self
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, hstack, identity
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from sommelier.errors import SommelierError
from sommelier.support.constraints import COUNT, LIST, check_settings, setting, with_settings
from sommelier.support.notation import MISSING, Notation
from sommelier.support.values import as_text

_EPOCH = pd.Timestamp("1970-01-01").as_unit("s")
_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,20}(?:\.[0-9]{1,8})?")


@with_settings
class Columns(TransformerMixin, BaseEstimator):
    """Named columns of a DataFrame as non-negative features, in rows of about unit length.

    A column's type when fitting decides how it is read; later it may come in any type, or as text.
    A number is shared between the two nearest of some quantiles (a linear spline), so that a linear
    model can follow any curve, whatever the skew, and also gives its rank. A date is such a number,
    with its month, weekday and hour as categories. Categories are one-hot, whatever their case.
    A missing value has a feature of its own.

    Parameters
    ----------
    names : The columns to read.
    bins : The most intervals between a number's quantiles. Few rows get fewer.
    min_count : Categories in fewer training rows share one feature with those never seen.
    """

    takes_columns = True
    signed = False

    names: Sequence[str | int] = field(default=(), kw_only=False, metadata={"allowed": LIST})
    bins: int = setting(16, COUNT)
    min_count: int = setting(2, COUNT)

    def check(self) -> None:
        if isinstance(self.names, str) or not len(self.names):
            raise SommelierError(
                "features=columns needs a list of the columns to read, such as "
                "'features.columns.names=[price,country]'."
            )

    def fit(self, table: pd.DataFrame, y: object = None) -> Self:
        self.check()
        check_settings(self)
        self.kinds_ = [(name, _kind(_column(table, name))) for name in dict.fromkeys(self.names)]
        self.levels_: list[tuple[str, Any]] = []
        """For each variable, its name with its quantiles or with its categories' positions."""
        for name, values in self._variables(table):
            if values.dtype == float:
                self.levels_.append((name, _quantiles(values, self.bins)))
            else:
                counts = pd.Series(values[values != ""]).value_counts()
                common = sorted(counts.index[counts >= self.min_count])
                self.levels_.append((name, {value: at for at, value in enumerate(common)}))
        return self

    def transform(self, table: pd.DataFrame) -> csr_matrix:
        check_is_fitted(self)
        blocks = [
            _one_hot(values, levels) if isinstance(levels, dict) else _spline(values, levels)
            for (_, values), (_, levels) in zip(self._variables(table), self.levels_, strict=True)
        ]
        matrix = hstack(blocks, format="csr", dtype=np.float32)
        matrix.data /= math.sqrt(len(blocks))
        matrix.eliminate_zeros()
        return matrix

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        check_is_fitted(self)
        dates = {str(name) for name, kind in self.kinds_ if kind == "date"}
        names = []
        for name, levels in self.levels_:
            if isinstance(levels, dict):
                names += [*(f"{name} = {value}" for value in levels), f"{name} is rare or new"]
            else:
                shown = (
                    pd.Timestamp(at, unit="s") if name in dates else f"{at:.12g}" for at in levels
                )
                names += [*(f"{name} near {at}" for at in shown), f"{name} rank"]
            names.append(f"{name} is missing")
        return np.array(names, dtype=object)

    def _variables(self, table: pd.DataFrame) -> Iterator[tuple[str, NDArray[Any]]]:
        """Floats with NaN for a missing value, or categories with "" for one."""
        for name, kind in self.kinds_:
            column = _column(table, name)
            if kind == "number":
                yield str(name), Notation().read(column, "number").to_numpy()
            elif kind == "category":
                yield str(name), _categories(column)
            else:
                dates = Notation().read(column, "local date")
                yield str(name), (dates - _EPOCH).dt.total_seconds().to_numpy(float)
                yield f"{name} month", _categories(dates.dt.month)
                yield f"{name} weekday", _categories(dates.dt.day_name())
                yield f"{name} hour", _categories(dates.dt.hour)


def _column(table: pd.DataFrame, name: str | int) -> pd.Series:
    present = list(map(str, table.columns)) if isinstance(table, pd.DataFrame) else []
    if present.count(str(name)) != 1:
        raise SommelierError(
            f'The model reads the column "{name}". Give it a table with one column of that name; '
            f"this input has {', '.join(present) or 'no columns'}."
        )
    return table.iloc[:, present.index(str(name))].reset_index(drop=True)


def _kind(column: pd.Series) -> str:
    if pd.api.types.is_datetime64_any_dtype(column):
        return "date"
    return "number" if pd.api.types.is_any_real_numeric_dtype(column) else "category"


def _categories(column: pd.Series) -> NDArray[np.object_]:
    codes, distinct = pd.factorize(as_text(column))
    return np.array([_category(text) for text in distinct], dtype=object)[codes]


def _category(text: str) -> str:
    text = " ".join(normalize("NFKC", text).casefold().split())
    if _PLAIN_NUMBER.fullmatch(text):  # other programs read "007" as 7, or as 7.0 beside a blank
        return f"{Decimal(text).normalize():f}"
    return "" if text in MISSING else text


def _quantiles(values: NDArray[np.float64], most: int) -> NDArray[np.float64]:
    """A spline's knots: closer together in the tails, where skewed values lie far apart."""
    values = values[~np.isnan(values)]
    if not len(values):
        return np.zeros(1)
    bins = min(most, math.ceil(math.sqrt(len(values)) / 3))
    shares = (1 - np.cos(np.linspace(0, np.pi, bins + 1))) / 2
    return np.unique(np.quantile(values, shares, method="nearest"))


def _spline(values: NDArray[np.float64], knots: NDArray[np.float64]) -> csr_matrix:
    """A column for each knot, one for the rank among them, and one for a missing value."""
    missing = np.isnan(values)
    steps = np.arange(len(knots))
    position = np.interp(values, knots, steps)
    near = np.maximum(1 - np.abs(position[:, None] - steps), 0)
    known = np.column_stack([near, position / max(len(knots) - 1, 1)])
    known[missing] = 0
    return csr_matrix(np.column_stack([known, missing]))


def _one_hot(values: NDArray[np.object_], positions: dict[str, int]) -> csr_matrix:
    """A column for each category, one for any other, and one for a missing value."""
    other = len(positions)
    columns = [positions.get(value, other) if value else other + 1 for value in values]
    return identity(other + 2, format="csr")[columns]

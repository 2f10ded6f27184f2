"""Predictions beside the truth, in the form that metrics read.

A frame of predictions has the columns `true` and `predicted`. A row with one class is a label set
of size one, so classes and label sets share this code.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like
from scipy import sparse, special

SCORE_PREFIX = "score_"
OWN_COLUMNS = {"row", "id", "text", "masked", "true", "value", "group", "fold", "label"}
OWN_COLUMNS |= {"predicted", "predicted_value", "confidence", "likelier", "label_probability"}
RARE_BELOW = 20  # a class with fewer scored rows is too small to trust


class Counts(NamedTuple):
    """Numbers of rows: one for each class, or sparse matrices of classes × rows or groups."""

    hits: Any
    support: Any
    predicted: Any

    def total(self) -> "Counts":
        return Counts(*(matrix.sum(axis=1) for matrix in self))

    def by(self, units: np.ndarray) -> "Counts":
        """The counts within each unit, given each row's unit."""
        members = one_hot(units, units.max() + 1).T
        return Counts(*(sparse.csr_array(matrix @ members) for matrix in self))


@dataclass(frozen=True, eq=False)
class Outcomes:
    true: sparse.csc_array
    """Classes × rows, with a 1 where the row has the class. A number has no classes."""
    predicted: sparse.csc_array
    classes: Sequence[str] = ()
    ordered: bool = False
    rows: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The frame of predictions. Empty during a search, whose metrics need only the matrices."""

    @classmethod
    def of(
        cls, predictions: pd.DataFrame, classes: Sequence[str] = (), ordered: bool = False
    ) -> "Outcomes":
        """Labels that are not among `classes` are added at their end."""
        sides = [_flat(predictions[side]) for side in ("true", "predicted")]
        classes = list(dict.fromkeys([*classes, *sorted(pd.concat(sides).unique().tolist())]))
        true, predicted = (_indicator(side, classes, len(predictions)) for side in sides)
        return cls(true, predicted, classes, ordered, predictions)

    @cached_property
    def by_row(self) -> Counts:
        return Counts(self.true.multiply(self.predicted), self.true, self.predicted)

    @cached_property
    def counts(self) -> Counts:
        return self.by_row.total()

    @cached_property
    def confusion(self) -> np.ndarray:
        """Counts with true classes as rows and predicted ones as columns."""
        return (self.true @ self.predicted.T).toarray()

    @cached_property
    def misses(self) -> np.ndarray:
        """The size of each row's error: a number's distance, or else 1 if it is wrong at all."""
        if "true" in self.rows and self.rows["true"].dtype.kind == "f":
            return np.abs(errors(self.rows["true"], self.rows["predicted"]))
        wrong = abs(self.true - self.predicted).sum(axis=0) > 0
        return (wrong | np.asarray(pd.isna(self.rows.get("predicted", 0)))).astype(float)

    @property
    def right(self) -> np.ndarray:
        return self.misses == 0

    @property
    def present(self) -> np.ndarray:
        return self.counts.support > 0

    @property
    def rare(self) -> np.ndarray:
        return self.present & (self.counts.support < RARE_BELOW)


def errors(true: Any, predicted: Any) -> np.ndarray:
    """Predicted less true. A missing answer is as far off as the farthest true value."""
    true, predicted = np.asarray(true, float), np.asarray(predicted, float)
    farthest = np.where(true - true.min() > true.max() - true, true.min(), true.max())
    return np.where(np.isnan(predicted), farthest, predicted) - true


def scored_classes(predictions: pd.DataFrame) -> list[str]:
    """The classes that have a column of probabilities, in the columns' order."""
    columns = [name for name in predictions.columns if name.startswith(SCORE_PREFIX)]
    return [name.removeprefix(SCORE_PREFIX) for name in columns]


def renamed(predictions: pd.DataFrame, rename: Callable[[str], str]) -> pd.DataFrame:
    """The answers under other class names. Classes that get one name add up their probabilities."""

    def new(answer: Any) -> Any:
        return (
            sorted(set(map(rename, answer))) if is_list_like(answer) else answer and rename(answer)
        )

    classes = scored_classes(predictions)
    scores = predictions[[SCORE_PREFIX + name for name in classes]]
    merged = scores.T.groupby(np.array([SCORE_PREFIX + rename(name) for name in classes])).sum().T
    answers = predictions["predicted"].map(new, na_action="ignore")
    return (
        predictions.drop(columns=scores.columns).assign(predicted=answers).join(merged.clip(0, 1))
    )


def kept_name(name: object) -> str:
    """What a column of the user's is called among the predictions: the same, unless it clashes."""
    clashes = str(name) in OWN_COLUMNS or str(name).startswith(SCORE_PREFIX)
    return f"kept_{name}" if clashes else str(name)


def kept_columns(rows: pd.DataFrame) -> list[str]:
    """The columns that are the user's."""
    return [name for name in rows.columns if kept_name(name) == name]


def labels_in(*columns: pd.Series) -> list[str]:
    """The distinct labels in columns of labels, or of lists of labels."""
    return pd.concat([_flat(column) for column in columns]).unique().tolist()


def positions(labels: Any, classes: Sequence[str]) -> np.ndarray:
    """Each label's place among the classes, or -1."""
    return pd.Index(classes, dtype=object).get_indexer(np.asarray(labels, dtype=object))


def one_hot(numbers: np.ndarray, size: int) -> sparse.csc_array:
    rows = len(numbers)
    return sparse.csc_array((np.ones(rows, np.int64), numbers, np.arange(rows + 1)), (size, rows))


def group_codes(rows: pd.DataFrame) -> np.ndarray | None:
    return pd.factorize(rows["group"], use_na_sentinel=False)[0] if "group" in rows else None


def effective_count(units: np.ndarray) -> float:
    """The number of units, given each row's. Unequal units count as fewer."""
    return float(len(units) ** 2 / np.sum(np.bincount(units) ** 2))


def widen_intervals(units: np.ndarray) -> bool:
    """Whether these units, if their rows err together, could raise a variance by over 5%."""
    return bool(np.sum(np.bincount(units) ** 2) > 1.05 * len(units))


def few_groups_widening(count: Any, quantile: float) -> Any:
    """Student's correction to a margin of error: a few groups understate their own spread."""
    freedom = np.maximum(count - 1, 0.05)
    return special.stdtrit(freedom, quantile) / special.ndtri(quantile) * np.sqrt(1 + 2 / freedom)


def _flat(labels: pd.Series) -> pd.Series:
    """One entry for each label, indexed by its row's position. Blanks and numbers have none."""
    flat = labels.reset_index(drop=True).explode().dropna()
    return flat[(flat != "") & (labels.dtype.kind != "f")]


def _indicator(flat: pd.Series, classes: Sequence[str], rows: int) -> sparse.csc_array:
    codes, found = pd.factorize(flat)
    places = positions(found, classes)[codes], flat.index.to_numpy()
    marks = sparse.csc_array((np.ones(len(flat), bool), places), (len(classes), rows))
    return marks.astype(np.int64)

"""True and predicted labels as indicator matrices, and the counts that scores are made of.

A row with one class is a label set of size one, so classes and label sets share this code.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

RARE_BELOW = 20  # a class with fewer scored rows is too small to trust


def ratio(numerator: np.ndarray, denominator: np.ndarray | float) -> np.ndarray:
    """Division in which nothing out of nothing is 0."""
    return numerator / np.where(denominator == 0, 1, denominator)


def f1(true_positives: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """Errors are false positives plus false negatives."""
    return ratio(2 * true_positives, 2 * true_positives + errors)


class Counts(NamedTuple):
    """Numbers of rows: one per class, or sparse matrices of classes x units."""

    true_positives: Any
    support: Any
    predicted: Any

    @property
    def errors(self) -> Any:
        return self.support + self.predicted - 2 * self.true_positives

    @property
    def precision(self) -> np.ndarray:
        return ratio(self.true_positives, self.predicted)

    @property
    def recall(self) -> np.ndarray:
        return ratio(self.true_positives, self.support)

    @property
    def f1(self) -> np.ndarray:
        return f1(self.true_positives, self.errors)


@dataclass(frozen=True, eq=False)
class Outcomes:
    true: sparse.csc_array
    """Classes x rows, with a 1 where the row has the class."""
    predicted: sparse.csc_array
    groups: np.ndarray | None = None

    @classmethod
    def of(cls, predictions: pd.DataFrame, classes: Sequence[str]) -> "Outcomes":
        """From a table whose `true` and `predicted` hold labels, or lists of labels."""
        true, predicted = (_indicator(predictions[side], classes) for side in ("true", "predicted"))
        return cls(true, predicted, group_numbers(predictions))

    @classmethod
    def of_codes(
        cls, true: np.ndarray, predicted: np.ndarray, classes: int, groups: np.ndarray | None = None
    ) -> "Outcomes":
        """From each row's class as a position among the classes."""
        return cls(one_hot(true, classes), one_hot(predicted, classes), groups)

    @cached_property
    def _by_row(self) -> Counts:
        return Counts(self.true.multiply(self.predicted), self.true, self.predicted)

    @cached_property
    def counts(self) -> Counts:
        return Counts(*(matrix.sum(axis=1) for matrix in self._by_row))

    def counts_by(self, units: np.ndarray) -> Counts:
        """The counts within each unit, given each row's unit."""
        members = one_hot(units, units.max() + 1).T
        return Counts(*(sparse.csr_array(matrix @ members) for matrix in self._by_row))

    @property
    def one_label_each(self) -> bool:
        return all((np.diff(side.indptr) == 1).all() for side in (self.true, self.predicted))

    @cached_property
    def confusion(self) -> np.ndarray:
        """Counts with true classes as rows and predicted ones as columns."""
        return (self.true @ self.predicted.T).toarray()

    @property
    def right(self) -> np.ndarray:
        """For each row, whether its prediction is exactly right."""
        return self._by_row.errors.sum(axis=0) == 0

    @property
    def present(self) -> np.ndarray:
        return self.counts.support > 0

    @property
    def rare(self) -> np.ndarray:
        return self.present & (self.counts.support < RARE_BELOW)

    def macro(self, per_class: np.ndarray) -> float:
        return float(per_class[self.present].sum() / max(self.present.sum(), 1))


def group_numbers(predictions: pd.DataFrame) -> np.ndarray | None:
    if "group" not in predictions:
        return None
    return pd.factorize(predictions["group"], use_na_sentinel=False)[0]


def effective_count(units: np.ndarray) -> float:
    """The number of units, given each row's. Unequal units count as fewer."""
    return float(len(units) ** 2 / np.sum(np.bincount(units) ** 2))


def labels_in(*columns: pd.Series) -> list[str]:
    """The distinct labels in columns of labels, or of lists of labels."""
    return pd.concat([_flat(column) for column in columns]).unique().tolist()


def one_hot(numbers: np.ndarray, size: int) -> sparse.csc_array:
    rows = len(numbers)
    return sparse.csc_array((np.ones(rows, np.int64), numbers, np.arange(rows + 1)), (size, rows))


def class_numbers(labels: pd.Series, classes: Sequence[str]) -> np.ndarray:
    codes, found = pd.factorize(labels, use_na_sentinel=False)
    position = {label: number for number, label in enumerate(classes)}
    return np.array([position[label] for label in found.tolist()], dtype=np.intp)[codes]


def _flat(labels: pd.Series) -> pd.Series:
    """One label per entry, indexed by its row's position."""
    labels = labels.reset_index(drop=True)
    return labels.explode().dropna() if pd.api.types.is_list_like(labels.iloc[0]) else labels


def _indicator(labels: pd.Series, classes: Sequence[str]) -> sparse.csc_array:
    flat = _flat(labels)
    places = (class_numbers(flat, classes), flat.index.to_numpy())
    found = sparse.csc_array((np.ones(len(flat), bool), places), (len(classes), len(labels)))
    return found.astype(np.int64)

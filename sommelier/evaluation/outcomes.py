"""Predictions as class numbers: what every score, interval and test is computed from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

RARE_BELOW = 20  # a class with fewer scored rows is too small to trust


def ratio(numerator: np.ndarray, denominator: np.ndarray | float) -> np.ndarray:
    """Division in which nothing out of nothing is 0."""
    return numerator / np.where(denominator == 0, 1, denominator)


def f1(hits: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """A class's errors are its missed rows plus the rows wrongly given to it."""
    return ratio(2 * hits, 2 * hits + errors)


@dataclass(frozen=True, eq=False)
class Outcomes:
    true: np.ndarray
    predicted: np.ndarray
    n_classes: int
    groups: np.ndarray | None = None

    @classmethod
    def of(cls, predictions: pd.DataFrame, classes: Sequence[str]) -> "Outcomes":
        true, predicted = (_numbers(predictions[side], classes) for side in ("true", "predicted"))
        groups = None
        if "group" in predictions:
            groups = pd.factorize(predictions["group"], use_na_sentinel=False)[0]
        return cls(true, predicted, len(classes), groups)

    @cached_property
    def confusion(self) -> np.ndarray:
        """Counts with true classes as rows and predicted ones as columns."""
        size = self.n_classes
        counts = np.bincount(self.true * size + self.predicted, minlength=size * size)
        return counts.reshape(size, size)

    @cached_property
    def support(self) -> np.ndarray:
        return np.bincount(self.true, minlength=self.n_classes)

    @cached_property
    def claimed(self) -> np.ndarray:
        return np.bincount(self.predicted, minlength=self.n_classes)

    @cached_property
    def hits(self) -> np.ndarray:
        return np.bincount(self.true[self.true == self.predicted], minlength=self.n_classes)

    @property
    def errors(self) -> np.ndarray:
        return self.support + self.claimed - 2 * self.hits

    @property
    def f1(self) -> np.ndarray:
        return f1(self.hits, self.errors)

    @property
    def rare(self) -> np.ndarray:
        return (self.support > 0) & (self.support < RARE_BELOW)

    @property
    def independent_units(self) -> float:
        """The number of rows, or of groups. Unequal groups count as fewer."""
        if self.groups is None:
            return len(self.true)
        return float(len(self.groups) ** 2 / np.sum(np.bincount(self.groups) ** 2))

    def macro(self, per_class: np.ndarray) -> float:
        return float(per_class[self.support > 0].mean())

    def tallies(self, units: np.ndarray) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Hits and errors as classes x units, given each row's unit."""
        shape = (self.n_classes, units.max() + 1)
        right = self.true == self.predicted

        def count(classes: np.ndarray, rows: np.ndarray) -> sparse.csr_array:
            return sparse.csr_array((np.ones(rows.sum()), (classes[rows], units[rows])), shape)

        return count(self.true, right), count(self.true, ~right) + count(self.predicted, ~right)


def _numbers(labels: pd.Series, classes: Sequence[str]) -> np.ndarray:
    codes, found = pd.factorize(labels, use_na_sentinel=False)
    position = {label: number for number, label in enumerate(classes)}
    return np.array([position[label] for label in found.tolist()], dtype=np.intp)[codes]

"""Scaling that makes a model's settings mean the same for any features and any target."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from sommelier.features.blocks import spread


@dataclass(frozen=True)
class Centred:
    """Rows less `origin`: the mean in columns that most rows fill, and 0 in the sparse ones."""

    rows: sparse.csr_matrix
    origin: np.ndarray
    unit: float
    """The rows' typical distance from their mean, or 1 if they are all the same."""

    @classmethod
    def of(cls, rows: sparse.csr_matrix) -> "Centred":
        count, width = rows.shape
        filled = np.flatnonzero(np.bincount(rows.indices, minlength=width) > count / 2)
        origin = np.zeros(width, np.float32)
        if len(filled):
            origin[filled] = np.bincount(rows.indices, rows.data)[filled] / count
            rows = rows - sparse.csr_matrix(np.ones((count, 1), np.float32)) @ sparse.csr_matrix(
                origin
            )
        return cls(rows, origin, spread(rows) ** 0.5 or 1.0)


@dataclass(frozen=True)
class Scale:
    """Brings numbers to unit variance; through their logarithm if, like prices, they trail off."""

    logarithmic: bool
    mean: float
    deviation: float
    limits: tuple[float, float]

    @classmethod
    def of(cls, values: np.ndarray) -> "Scale":
        from scipy import stats

        skewed = values.min() > 0 and np.ptp(values) > 0 and stats.skew(values) > 1
        logarithmic = bool(skewed and abs(stats.skew(np.log(values))) < stats.skew(values) / 2)
        learnt = np.log(values) if logarithmic else values
        return cls(logarithmic, learnt.mean(), learnt.std() or 1.0, (learnt.min(), learnt.max()))

    @classmethod
    def robust(cls, values: np.ndarray) -> "Scale":
        """With a mean and deviation that the outer hundredth on either side cannot set."""
        scale = replace(cls.of(values), mean=0.0, deviation=1.0)
        learnt = scale.apply(values)
        lowest = np.quantile(learnt, 0.01, method="higher")
        inner = learnt.clip(lowest, np.quantile(learnt, 0.99, method="lower"))
        return replace(scale, mean=inner.mean(), deviation=inner.std() or learnt.std() or 1.0)

    def apply(self, values: np.ndarray) -> np.ndarray:
        return ((np.log(values) if self.logarithmic else values) - self.mean) / self.deviation

    def undo(self, standard: np.ndarray) -> np.ndarray:
        learnt = np.clip(standard * self.deviation + self.mean, *self.limits)
        return np.exp(learnt) if self.logarithmic else learnt

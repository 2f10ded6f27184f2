"""Is one macro F1 above another by more than noise? A paired jackknife.

Leaving out a row moves a score by an amount that depends only on the row's confusion cell, so a
difference's spread depends only on the joint (true, A, B) counts and needs no random draws.
"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from sommelier.evaluation.outcomes import Outcomes, f1

LEVEL = 0.05
ROUNDING = 1e-24


@dataclass(frozen=True)
class Variance:
    size: float
    freedom: float


@dataclass(frozen=True, eq=False)
class Estimate:
    """A score, or a difference of scores, with what makes it uncertain."""

    value: float
    shifts: pd.Series
    """How far leaving out each row (or group) moves the value. Their squares sum to a variance."""
    units: float
    classes: pd.Series
    """Each class's part of the value, over the root of its number of rows (or groups)."""
    repeats: tuple[Variance, ...] = ()
    """Variance between seeds or splits, beyond what the rows explain."""

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(
            self.value - other.value,
            self.shifts.sub(other.shifts, fill_value=0),
            self.units,
            self.classes.sub(other.classes, fill_value=0),
            self.repeats + other.repeats,
        )


@dataclass(frozen=True)
class Difference:
    """The interval and `p_value` are corrected for the number of pairs in the table."""

    value: float
    low: float
    high: float
    p_value: float
    p_uncorrected: float

    @property
    def significant(self) -> bool:
        return self.p_value < LEVEL


def class_score(predictions: pd.DataFrame, metric: str = "f1_macro") -> Estimate:
    # The true classes come first, so they are numbered 0, 1, 2...
    labels = pd.concat([predictions["true"], predictions["predicted"]]).unique().tolist()
    outcomes = Outcomes.of(predictions, labels)
    unit = "group" if "group" in predictions else "row"
    units, names = pd.factorize(predictions[unit], sort=True, use_na_sentinel=False)
    hits, errors = outcomes.tallies(units)
    touched = (hits + errors).tocoo()
    classes, left_out = touched.coords
    own_hits = hits[classes, left_out]
    without = f1(
        outcomes.hits[classes] - own_hits, outcomes.errors[classes] - (touched.data - own_hits)
    )
    present = outcomes.support > 0
    shifts = np.bincount(left_out, without - outcomes.f1[classes]) / present.sum()
    shifts = (shifts - shifts.mean()) * np.sqrt(1 - 1 / len(shifts))
    sizes = np.bincount(pd.unique(units * len(labels) + outcomes.true) % len(labels))
    return Estimate(
        outcomes.macro(outcomes.f1),
        pd.Series(shifts, index=names),
        outcomes.independent_units,
        pd.Series(outcomes.f1[present] / len(sizes) / np.sqrt(sizes), index=labels[: len(sizes)]),
    )


def mean_of(estimates: Sequence[Estimate]) -> Estimate:
    """The mean over seeds or splits. A row that several of them score counts as one row."""
    count = len(estimates)
    if count == 1:
        return estimates[0]
    values = np.array([estimate.value for estimate in estimates])
    shifts = _side_by_side([estimate.shifts for estimate in estimates])
    unexplained = max(0.0, values.var(ddof=1) - shifts.to_numpy().var(axis=1, ddof=1).sum())
    return Estimate(
        float(values.mean()),
        shifts.mean(axis=1),
        max(estimate.units for estimate in estimates),
        _side_by_side([estimate.classes for estimate in estimates]).mean(axis=1),
        (Variance(unexplained / count, count - 1),),
    )


def judge(difference: Estimate, contenders: int = 2) -> Difference:
    """Any pair of contenders could have ended up as best and other, so all pairs count."""
    value, pairs = difference.value, contenders * (contenders - 1) // 2
    if difference.units <= 1:
        return Difference(value, -1.0, 1.0, 1.0, 1.0)
    # The jackknife sees no spread in a class whose few rows all favour one run. Were the runs
    # equal, that lead would itself be noise, so it is added, as McNemar's test does.
    of_rows = np.sum(difference.shifts**2) + np.sum(difference.classes**2)
    parts = [Variance(of_rows, difference.units - 1), *difference.repeats]
    variance = sum(part.size for part in parts)
    if variance < ROUNDING:
        return Difference(0.0, 0.0, 0.0, 1.0, 1.0)
    freedom = variance**2 / sum(part.size**2 / part.freedom for part in parts)
    p = float(2 * special.stdtr(freedom, -abs(value) / np.sqrt(variance)))
    p = max(p, sys.float_info.min)
    margin = float(-special.stdtrit(freedom, LEVEL / 2 / pairs) * np.sqrt(variance))
    low, high = max(-1.0, value - margin), min(1.0, value + margin)
    return Difference(value, low, high, min(1.0, p * pairs), p)


def _side_by_side(columns: Sequence[pd.Series]) -> pd.DataFrame:
    return pd.concat(columns, axis=1, sort=False).fillna(0)

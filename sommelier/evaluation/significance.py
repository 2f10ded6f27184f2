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
    repeats: tuple[Variance, ...] = ()
    """Variance between seeds or splits, beyond what the rows explain."""

    def __sub__(self, other: "Estimate") -> "Estimate":
        shifts = self.shifts.sub(other.shifts, fill_value=0)
        return Estimate(self.value - other.value, shifts, self.repeats + other.repeats)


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


def macro_f1(predictions: pd.DataFrame) -> Estimate:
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
    shifts = np.bincount(left_out, without - outcomes.f1[classes]) / np.sum(outcomes.support > 0)
    shifts = (shifts - shifts.mean()) * np.sqrt(1 - 1 / len(shifts))
    return Estimate(outcomes.macro(outcomes.f1), pd.Series(shifts, index=names))


def mean_of(estimates: Sequence[Estimate]) -> Estimate:
    """The mean over seeds or splits. A row that several of them score counts as one row."""
    count = len(estimates)
    if count == 1:
        return estimates[0]
    values = np.array([estimate.value for estimate in estimates])
    table = pd.concat([estimate.shifts for estimate in estimates], axis=1, sort=False)
    shifts = np.nan_to_num(table.to_numpy())
    unexplained = max(0.0, values.var(ddof=1) - shifts.var(axis=1, ddof=1).sum())
    return Estimate(
        float(values.mean()),
        pd.Series(shifts.mean(axis=1), index=table.index),
        (Variance(unexplained / count, count - 1),),
    )


def judge(difference: Estimate, contenders: int = 2) -> Difference:
    """Any pair of contenders could have ended up as best and other, so all pairs count."""
    pairs = max(1, contenders * (contenders - 1) // 2)
    value, squares = difference.value, difference.shifts.to_numpy() ** 2
    if len(squares) < 2:
        return Difference(value, -1.0, 1.0, 1.0, 1.0)
    parts = [part for part in difference.repeats if part.size > 0]
    if squares.sum() > 0:
        # When a rare class's few rows carry the variance, it is known only as well as they allow.
        carrying = squares.sum() ** 2 / np.sum(squares**2)
        parts.append(Variance(squares.sum(), min(carrying, len(squares) - 1)))
    variance = sum(part.size for part in parts)
    if variance < 1e-24:
        # No row moves the difference: equal predictions, or opposite ones on every row.
        p = 1.0 if abs(value) < 1e-12 else 0.5 ** (len(squares) - 1)
        margin = 0.0 if p == 1 or p * pairs < LEVEL else 2.0
    else:
        freedom = variance**2 / sum(part.size**2 / part.freedom for part in parts)
        p = float(2 * special.stdtr(freedom, -abs(value) / np.sqrt(variance)))
        margin = float(-special.stdtrit(freedom, LEVEL / 2 / pairs) * np.sqrt(variance))
    p = max(p, sys.float_info.min)
    low, high = max(-1.0, value - margin), min(1.0, value + margin)
    return Difference(value, low, high, min(1.0, p * pairs), p)

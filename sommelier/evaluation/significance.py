"""Is one run's score above another's by more than noise? A paired jackknife.

How far a score moves when a row or group is left out follows from that unit's own counts, so the
test needs no random draws.
"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from sommelier.evaluation.interval import statistic_of
from sommelier.tasks import Metric
from sommelier.tasks.outcomes import effective_count

LEVEL = 0.05
ROUNDING = 1e-24
ALIKE_SPLITS = 4
"""On real data, their different test rows explain nearly all the spread between splits. That
knowledge counts as this many more splits, so that one odd split of three cannot hide a gap."""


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
    parts: pd.Series
    """Each class's part of a macro score, or else the whole value, over the root of its units."""
    largest_gap: float = 1.0
    """How far apart two runs' values can be."""
    repeats: tuple[Variance, ...] = ()
    """Variance between seeds or splits, beyond what the rows explain."""

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(
            self.value - other.value,
            self.shifts.sub(other.shifts, fill_value=0),
            self.units,
            self.parts.sub(other.parts, fill_value=0),
            self.largest_gap,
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


def estimate(predictions: pd.DataFrame, metric: Metric) -> Estimate:
    """A metric of some predictions, with each row's or group's influence on it."""
    statistic, (units, names) = statistic_of(predictions, metric), _units(predictions)
    without = statistic.left_out(units)
    shifts = pd.Series((without - without.mean()) * np.sqrt(1 - 1 / len(names)), names)
    low, high = metric.bounds
    count = effective_count(units)
    return Estimate(statistic.value, shifts, count, statistic.parts(units), high - low)


def mean_of(estimates: Sequence[Estimate], alike: int = 0) -> Estimate:
    """The mean over seeds or splits. A row that several of them score counts as one row.

    The spread that the rows do not explain is pooled with `alike` repeats that show none.
    """
    count = len(estimates)
    if count == 1:
        return estimates[0]
    values = np.array([estimate.value for estimate in estimates])
    shifts = _side_by_side([estimate.shifts for estimate in estimates])
    within = [Variance(v.size / count**2, v.freedom) for each in estimates for v in each.repeats]
    explained = shifts.to_numpy().var(axis=1, ddof=1).sum() + count * sum(v.size for v in within)
    freedom = count - 1 + alike
    unexplained = max(0.0, values.var(ddof=1) - explained) * (count - 1) / freedom
    return Estimate(
        float(values.mean()),
        shifts.mean(axis=1),
        max(estimate.units for estimate in estimates),
        _side_by_side([estimate.parts for estimate in estimates]).mean(axis=1),
        estimates[0].largest_gap,
        (*within, Variance(unexplained / count, freedom)),
    )


def judge(difference: Estimate, pairs: int = 1) -> Difference:
    """Test a difference against 0, with Bonferroni's correction for so many `pairs` of runs."""
    value, limit = difference.value, difference.largest_gap
    if difference.units <= 1:
        return Difference(value, -limit, limit, 1.0, 1.0)
    # The jackknife sees no spread in a class whose few rows all favour one run. Were the runs
    # equal, that lead would itself be noise, so it is added, as McNemar's test does.
    of_rows = np.sum(difference.shifts**2) + np.sum(difference.parts**2)
    parts = [Variance(of_rows, difference.units - 1), *difference.repeats]
    variance = sum(part.size for part in parts)
    if variance < ROUNDING:
        return Difference(0.0, 0.0, 0.0, 1.0, 1.0)
    freedom = variance**2 / sum(part.size**2 / part.freedom for part in parts)
    p = float(2 * special.stdtr(freedom, -abs(value) / np.sqrt(variance)))
    p = max(p, sys.float_info.min)
    margin = float(-special.stdtrit(freedom, LEVEL / 2 / pairs) * np.sqrt(variance))
    low, high = max(-limit, value - margin), min(limit, value + margin)
    return Difference(value, low, high, min(1.0, p * pairs), p)


def _units(predictions: pd.DataFrame) -> tuple[np.ndarray, pd.Index]:
    """Each row's unit, and the units' names, by which two runs are paired.

    A group goes by the least of its rows' names, so that it does not matter how it was numbered.
    """
    rows, names = pd.factorize(predictions["id" if "id" in predictions else "row"], sort=True)
    if "group" not in predictions:
        return rows, pd.Index(names)
    least = pd.Series(rows).groupby(predictions["group"].to_numpy(), dropna=False).transform("min")
    units, first_rows = pd.factorize(least, sort=True)
    return units, pd.Index(names)[first_rows]


def _side_by_side(columns: Sequence[pd.Series]) -> pd.DataFrame:
    return pd.concat(columns, axis=1, sort=False).fillna(0)

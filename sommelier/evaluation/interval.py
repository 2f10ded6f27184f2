"""The 95% interval of any metric. It is seeded, and allows for the rows' groups."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from sommelier.tasks.metrics import Metric, OfMeans, Share, ratio
from sommelier.tasks.outcomes import (
    Counts,
    Outcomes,
    effective_count,
    few_groups_widening,
    group_codes,
    scored_classes,
)

DRAWS = 2000
MOST_GROUPS = 1000  # more are merged at random, which is still a valid grouping
CHUNK = 250


def statistic_of(predictions: pd.DataFrame, metric: Metric) -> Share | OfMeans:
    """Raises KeyError if the frame lacks the metric's columns.

    The order of the classes is that of `attrs["classes"]`, or else of the probabilities.
    """
    order = predictions.attrs.get("classes") or scored_classes(predictions)
    if (found := metric.statistic(Outcomes.of(predictions, order, bool(order)))) is None:
        raise KeyError(f"These predictions have no {metric.title}.")
    return found


def interval(predictions: pd.DataFrame, metric: Metric) -> tuple[float, float]:
    statistic, groups = statistic_of(predictions, metric), group_codes(predictions)
    if isinstance(statistic, Share):
        return share_interval(statistic, groups)
    # Jackknife pseudo-values, centred on the metric, stand in for it as a mean over the rows.
    without = statistic.left_out(np.arange(len(predictions)))
    values = statistic.value + (len(without) - 1) * (without.mean() - without)
    low, high = np.clip(mean_interval(values, groups), *metric.bounds)
    return float(low), float(high)


def share_interval(share: Share, groups: np.ndarray | None = None) -> tuple[float, float]:
    """Dirichlet draws over the rows or groups. Always contains the score itself."""
    random, present, score = np.random.default_rng(0), share.present, share.value
    widening = 1.0 if groups is None else few_groups_widening(effective_count(groups), 0.975)
    if widening > 1e6 or not present.any():
        return 0.0, 1.0
    sizes, counts = _units(share.by_row, groups, random)
    hits, out_of = counts.hits[present], share.out_of(counts)[present]
    miss = max(share.of_predicted, 1 - share.of_predicted)

    def draw() -> tuple[np.ndarray, float]:
        """Each class's share in each draw, and their mean as it would be with no prior."""
        # A share is a ratio, so Gamma weights need no norming to act as a Dirichlet draw.
        weights = random.standard_gamma(sizes[:, None], (len(sizes), CHUNK))
        top, bottom = hits @ weights, out_of @ weights
        # The prior is half a hit and half a miss. Half a squared normal is a quick Gamma(1/2).
        more, missed = random.standard_normal((2, *top.shape)) ** 2 / 2
        return (top + more) / (bottom + more + miss * missed), float(ratio(top, bottom).mean())

    with_prior, plain = zip(*(draw() for _ in range(DRAWS // CHUNK)), strict=True)
    draws = np.hstack(with_prior)

    # The prior pulls each class towards the middle. That rescues a rare class, but the pulls of
    # many classes add up while their noise averages out, so they are added in quadrature.
    means = draws.mean(axis=1)
    pulls = means - share.per_class[present]
    squared = np.sum(pulls * np.abs(pulls))
    pull = np.sign(squared) * np.sqrt(np.abs(squared)) / len(means)

    # Draws understate a small class's spread, and F1 measured on few rows runs low.
    small_class = np.sqrt(1 + 1 / share.counts.support[present])
    shortfall = max(0.0, score - np.mean(plain))

    noise = ((draws - means[:, None]) * small_class[:, None]).mean(axis=0)
    low, high = score + pull + widening * np.quantile(noise, [0.025, 0.975]) + [0, shortfall]
    return float(np.clip(low, 0, score)), float(np.clip(high, score, 1))


def mean_interval(values: np.ndarray, groups: np.ndarray | None = None) -> tuple[float, float]:
    """The studentised bootstrap, which follows the skew of errors where Student's ends too low.

    With few rows or groups it can be too narrow itself, so the result also spans Student's.
    """
    random = np.random.default_rng(0)
    mean, ends = float(values.mean()), (float(values.min()), float(values.max()))
    units = _merged(groups, len(values), random)
    sizes, totals = np.bincount(units), np.bincount(units, values - mean)
    count = len(sizes)
    if count == 1:
        return ends
    spread = np.sqrt(np.sum(totals**2)) / len(values)
    if spread <= 1e-12 * np.abs(ends).max():
        return mean, mean

    def studentised(chosen: np.ndarray) -> np.ndarray:
        drawn, rows = totals[chosen], sizes[chosen]
        shift = drawn.sum(axis=1) / rows.sum(axis=1)
        own = np.linalg.norm(drawn - shift[:, None] * rows, axis=1) / rows.sum(axis=1)
        # A draw that misses all of a few errors has no spread. The floor gives Poisson's bound.
        return shift / np.maximum(own, spread / 5)

    draws = [
        studentised(random.integers(count, size=(CHUNK, count))) for _ in range(DRAWS // CHUNK)
    ]
    low, high = np.clip(mean - spread * np.quantile(draws, [0.975, 0.025]), *ends)
    freedom = max(effective_count(units) - 1, 1)
    margin = special.stdtrit(freedom, 0.975) * spread * np.sqrt(1 + 1 / freedom)
    return float(min(low, mean - margin)), float(max(high, mean + margin))


def _merged(groups: np.ndarray | None, rows: int, random: np.random.Generator) -> np.ndarray:
    """Each row's unit: its group or itself, in no more than MOST_GROUPS units."""
    groups = np.arange(rows) if groups is None else groups
    return (random.permutation(groups.max() + 1) % MOST_GROUPS)[groups]


def _units(
    by_row: Counts, groups: np.ndarray | None, random: np.random.Generator
) -> tuple[np.ndarray, Any]:
    """The units to reweight: each one's Dirichlet parameter, and its counts.

    Rows with equal labels and answers are one unit, so the order of the rows does not matter.
    """
    classes, rows = by_row.hits.shape
    keys = sum(random.random(classes) @ matrix for matrix in by_row)
    _, first, sizes = np.unique(keys, return_index=True, return_counts=True)
    if groups is None and len(sizes) <= MOST_GROUPS:
        return sizes, Counts(*(matrix.tocsr()[:, first] for matrix in by_row))
    counts = by_row.by(_merged(groups, rows, random))
    return np.ones(counts.hits.shape[1]), counts

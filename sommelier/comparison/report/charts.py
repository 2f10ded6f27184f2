"""The report's charts, as numbers that its templates draw."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sommelier.comparison.leaderboard import Leaderboard, Row
from sommelier.comparison.notes import number
from sommelier.comparison.run_settings import TRAINING_SIZES
from sommelier.comparison.tables import method_name
from sommelier.evaluation.scatter_plot import round_ticks

LINES_PER_CHART = 8  # as many as there are colours to tell apart


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: dict[float, str]

    @classmethod
    def over(cls, values: Sequence[float], percent: bool = False) -> "Axis":
        """An axis that spans the values and ends at round numbers."""
        ticks = round_ticks(min(values), max(values))
        shown = [round(100 * tick, 9) if percent else tick for tick in ticks]
        digits = max(len(f"{tick:.9f}".rstrip("0").partition(".")[2]) for tick in shown)
        names = [f"{tick:,.{digits}f}{'%' * percent}" for tick in shown]
        return cls(ticks[0], ticks[-1], dict(zip(ticks, names, strict=True)))

    def place(self, value: float) -> float:
        """How far along the axis the value lies, in percent."""
        return round(100 * (value - self.low) / (self.high - self.low), 2)


@dataclass(frozen=True)
class Score:
    """A score with its 95% interval."""

    value: float
    low: float
    high: float
    """Both ends are the value itself where the metric has no interval."""

    @classmethod
    def of(cls, row: Row, name: str) -> "Score":
        value = row.contender.mean(name) or 0.0
        low, high = row.contender.mean(f"{name}_low"), row.contender.mean(f"{name}_high")
        return cls(value, value if low is None else low, value if high is None else high)


@dataclass(frozen=True)
class Line:
    name: str
    points: list[tuple[float, float]]
    marks: list[tuple[float, Score, str]]
    """Points that get a dot, an interval and a label."""


@dataclass(frozen=True)
class Chart:
    lines: list[Line]
    x: Axis
    y: Axis
    x_title: str


@dataclass(frozen=True)
class Grid:
    """The best row for each pair of features and model, both ordered best first."""

    features: list[str]
    models: list[str]
    best: dict[tuple[str, str], Row]


def axis_of(scores: Sequence[Score]) -> Axis:
    return Axis.over([end for score in scores for end in (score.low, score.high)])


def grid(board: Leaderboard) -> Grid | None:
    best: dict[tuple[str, str], Row] = {}
    for row in board.rows:
        if row.rank:
            best.setdefault((row.features, row.model), row)
    features, models = (list(dict.fromkeys(names)) for names in zip(*best, strict=True))
    return Grid(features, models, best) if len(best) > 1 else None


def learning_curves(board: Leaderboard) -> list[Chart]:
    """A line for each config that ran at several sizes, on as many charts as they need."""
    by_config: dict[str, dict[int, Score]] = defaultdict(dict)
    for row in board.rows:
        if row.rank and (size := row.contender.mean("n_train")):
            settings = {k: v for k, v in row.settings.items() if k not in TRAINING_SIZES}
            name = method_name(row.features, row.model, settings)
            by_config[name].setdefault(round(size), Score.of(row, board.ranking.score_name))
    curves = {
        name: sorted(by_size.items()) for name, by_size in by_config.items() if len(by_size) > 1
    }
    if not curves:
        return []
    sizes, scores = zip(*(point for points in curves.values() for point in points), strict=True)
    low, high = math.log(min(sizes)), math.log(max(sizes))
    ticks = {high: f"{max(sizes):,}"}
    for size in sorted(sizes, reverse=True):
        if min(ticks) - math.log(size) > (high - low) / 6:
            ticks[math.log(size)] = f"{size:,}"
    lines = [
        Line(
            name,
            [(math.log(size), score.value) for size, score in points],
            [(math.log(n), s, f"{n:,} rows: {number(s.value, s.value)}") for n, s in points],
        )
        for name, points in curves.items()
    ]
    x, y, title = Axis(low, high, ticks), axis_of(scores), "training rows (logarithmic)"
    starts = range(0, len(lines), LINES_PER_CHART)
    return [Chart(lines[start : start + LINES_PER_CHART], x, y, title) for start in starts]


def precision_line(name: str, right: np.ndarray, confidence: np.ndarray) -> Line:
    """The share that is right among the surest rows. Equally sure rows are answered together."""
    order = np.argsort(-confidence, kind="stable")
    answered = np.flatnonzero(np.diff(confidence[order], append=-np.inf)) + 1
    coverage, precision = answered / len(right), np.cumsum(right[order])[answered - 1] / answered

    def reaching(shares: np.ndarray) -> list[tuple[float, float]]:
        places = np.unique(np.searchsorted(coverage, shares))
        return list(zip(coverage[places].tolist(), precision[places].tolist(), strict=True))

    marks = [
        (x, Score(y, y, y), f"{y:.1%} right of {x:.0%} answered")
        for x, y in reaching(np.arange(1, 5) / 4)
    ]
    return Line(name, reaching(np.arange(5, 101) / 100), marks)


def precision_chart(lines: list[Line]) -> Chart:
    x = Axis(0, 1, {quarter / 4: f"{quarter / 4:.0%}" for quarter in range(5)})
    y = Axis.over([1, 0.99, *(y for line in lines for _, y in line.points)], percent=True)
    return Chart(lines, x, y, "coverage: the share of rows answered")

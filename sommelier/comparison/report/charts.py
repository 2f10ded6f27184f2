"""The report's charts, as numbers that its templates draw."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sommelier.comparison.leaderboard import Leaderboard
from sommelier.comparison.ranking import Contender
from sommelier.comparison.run_settings import TRAINING_SIZES
from sommelier.evaluation.pictures import round_ticks


class Axis(NamedTuple):
    low: float
    high: float
    ticks: dict[float, str]

    def place(self, value: float) -> float:
        """How far along the axis the value lies, in percent."""
        return round(100 * (value - self.low) / (self.high - self.low), 2)


class Point(NamedTuple):
    """A value with its 95% interval. A point with a label gets a dot."""

    x: float
    value: float
    low: float
    high: float
    label: str = ""


class Chart(NamedTuple):
    lines: dict[str, list[Point]]
    x: Axis
    y: Axis


def point(contender: Contender, score: str, x: float = 0, label: str = "") -> Point:
    """Both ends are the score itself where it has no interval."""
    value, *ends = (contender.mean(score + end) for end in ("", "_low", "_high"))
    low, high = ((value or 0.0) if end is None else end for end in ends)
    return Point(x, value or 0.0, low, high, label)


def axis_over(points: Iterable[Point], percent: bool = False) -> Axis:
    """An axis that spans the points' intervals and ends at round numbers."""
    ends = [end for each in points for end in (each.low, each.value, each.high)]
    ends = list(filter(math.isfinite, ends)) or [0.0]
    ticks = round_ticks(min(ends), max(ends))
    names = [f"{100 * tick:.10g}%" if percent else f"{tick:,.10g}" for tick in ticks]
    return Axis(ticks[0], ticks[-1], dict(zip(ticks, names, strict=True)))


def learning_curves(board: Leaderboard) -> Chart | None:
    """A line for each config that ran at several sizes."""
    by_config: dict[str, dict[int, Point]] = defaultdict(dict)
    for row in board.standings.rows:
        if row.rank and (size := round((each := row.contender).mean("n_train") or 0)):
            settings = {k: v for k, v in row.settings.items() if k not in TRAINING_SIZES}
            found = point(each, board.ranking.score_name, math.log(size))
            found = found._replace(label=f"{size:,} rows: {board.ranking.number(found.value)}")
            by_config[each.method(settings)].setdefault(size, found)
    lines = {name: sorted(own.values()) for name, own in by_config.items() if len(own) > 1}
    if not (points := [each for line in lines.values() for each in line]):
        return None
    low, high = min(points).x, max(points).x
    ticks: dict[float, str] = {}
    for x in sorted((each.x for each in points), reverse=True):
        if min(ticks, default=math.inf) - x > (high - low) / 6:
            ticks[x] = f"{math.exp(x):,.0f}"
    return Chart(lines, Axis(low, high, ticks), axis_over(points))


def precision_line(right: np.ndarray, confidence: np.ndarray) -> list[Point]:
    """The share that is right among the surest rows. Equally sure rows are answered together."""
    order = np.argsort(-confidence, kind="stable")
    answered = np.flatnonzero(np.diff(confidence[order], append=-np.inf)) + 1
    coverage, precision = answered / len(right), np.cumsum(right[order])[answered - 1] / answered
    marked = np.searchsorted(coverage, np.arange(1, 5) / 4)
    return [
        Point(x, y, y, y, f"{y:.1%} right of {x:.0%} answered" if at in marked else "")
        for at in np.unique(np.searchsorted(coverage, np.arange(5, 101) / 100))
        for x, y in [(float(coverage[at]), float(precision[at]))]
    ]


def precision_chart(lines: dict[str, list[Point]]) -> Chart:
    x = Axis(0, 1, {quarter / 4: f"{quarter / 4:.0%}" for quarter in range(5)})
    points = [Point(1, 1, 0.99, 1), *(each for line in lines.values() for each in line)]
    return Chart(lines, x, axis_over(points, percent=True))

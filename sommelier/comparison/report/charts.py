"""The report's charts, as numbers that its templates draw."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sommelier.comparison.leaderboard import Leaderboard
from sommelier.comparison.run_settings import TRAINING_SIZES
from sommelier.comparison.standings import Row
from sommelier.comparison.wording import amount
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


def point(board: Leaderboard, row: Row, x: float = 0, label: str = "") -> Point:
    """A row's score, which ends the label. Without an interval, both ends are the score."""
    value = row.score or 0.0
    return Point(x, value, *(row.interval or (value, value)), label + board.ranking.number(value))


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
    names: dict[float, str] = {}
    for row in board.standings.rows:
        if row.rank and (size := round((each := row.contender).mean("n_train") or 0)):
            settings = {k: v for k, v in row.settings.items() if k not in TRAINING_SIZES}
            found = point(board, row, math.log(size), f"{size:,} rows: ")
            by_config[each.method(settings)].setdefault(size, found)
            if (per_class := each.settings.get("split.per_class", "null")) != "null":
                names[found.x] = f"{size:,} ({per_class} a class)"
    lines = {name: sorted(own.values()) for name, own in by_config.items() if len(own) > 1}
    if not (points := [each for line in lines.values() for each in line]):
        return None
    low, high = min(points).x, max(points).x
    ticks: dict[float, str] = {}
    for x in sorted((each.x for each in points), reverse=True):
        if min(ticks, default=math.inf) - x > (high - low) / 6:
            ticks[x] = names.get(x, f"{math.exp(x):,.0f}")
    return Chart(lines, Axis(low, high, ticks), axis_over(points))


def cost_chart(board: Leaderboard) -> Chart | None:
    """Each ranked row's score against its time per text, on a logarithmic axis."""
    dots: dict[str, list[Point]] = defaultdict(list)
    for row in board.standings.rows[: board.top]:
        if row.rank and (ms := row.contender.mean("ms_per_text")):
            label = f"#{row.rank} {row.contender.method(row.settings)}, {amount(ms)} ms: "
            dots[row.verdict.value].append(point(board, row, math.log10(ms), label))
    if len(points := [each for own in dots.values() for each in own]) < 2:
        return None
    low, high = min(points).x - 0.2, max(points).x + 0.2
    steps = (1, 2, 5) if high - low < 2.5 else (1,)
    times = [
        step * 10.0**power for power in range(math.floor(low), math.ceil(high)) for step in steps
    ]
    ticks = {math.log10(ms): amount(ms) for ms in times if low <= math.log10(ms) <= high}
    return Chart(dots, Axis(low, high, ticks), axis_over(points))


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

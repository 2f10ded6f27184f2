"""What the report draws from the runs' scores alone."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from sommelier.comparison.board import Leaderboard, Row

MOST_CURVES = 8
TRAIN_ROWS = "split.train_rows"


@dataclass(frozen=True)
class Scale:
    """An axis between round numbers."""

    ticks: list[float]

    @classmethod
    def over(cls, values: Sequence[float]) -> "Scale":
        low, high = min(values), max(values)
        steps = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.25, 0.5)
        step = next(step for step in steps if 4 * step >= high - low)
        first = math.floor(low / step)
        last = max(math.ceil(high / step), first + 1)
        return cls([round(number * step, 3) for number in range(first, last + 1)])

    def label(self, tick: float) -> str:
        digits = max(len(f"{each:g}".partition(".")[2]) for each in self.ticks)
        return f"{tick:.{digits}f}"

    def percent(self, value: float) -> float:
        return round(100 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 2)


@dataclass(frozen=True)
class Score:
    value: float
    low: float
    high: float

    @classmethod
    def of(cls, row: Row, part: str) -> "Score":
        name = f"{part}f1_macro"
        value = row.entry.mean(name) or 0.0
        low, high = row.entry.mean(f"{name}_low"), row.entry.mean(f"{name}_high")
        return cls(value, value if low is None else low, value if high is None else high)


@dataclass(frozen=True)
class Grid:
    """The best row for each pair of features and model, both ordered best first."""

    features: list[str]
    models: list[str]
    best: dict[tuple[str, str], Row]


@dataclass(frozen=True)
class Curve:
    row: Row
    points: list[tuple[int, Score]]

    @property
    def name(self) -> str:
        settings = [f"{k}={v}" for k, v in self.row.settings.items() if k != TRAIN_ROWS]
        return " ".join([f"{self.row.features} · {self.row.model}", *settings])


@dataclass(frozen=True)
class LearningCurves:
    curves: list[Curve]
    sizes: list[int]
    scale: Scale

    def across(self, size: int) -> float:
        """A size's place on the logarithmic axis, in percent."""
        return 100 * math.log(size / self.sizes[0]) / math.log(self.sizes[-1] / self.sizes[0])

    @property
    def labelled_sizes(self) -> list[int]:
        kept = self.sizes[-1:]
        for size in reversed(self.sizes):
            if self.across(kept[-1]) - self.across(size) > 8:
                kept.append(size)
        return kept


def scale_of(scores: Sequence[Score]) -> Scale:
    return Scale.over([end for score in scores for end in (score.low, score.high)])


def grid(board: Leaderboard) -> Grid | None:
    best: dict[tuple[str, str], Row] = {}
    for row in board.rows:
        if row.rank:
            best.setdefault((row.features, row.model), row)
    features, models = (list(dict.fromkeys(names)) for names in zip(*best, strict=True))
    return Grid(features, models, best) if len(best) > 1 else None


def learning_curves(board: Leaderboard) -> LearningCurves | None:
    by_config: dict[frozenset, dict[int, Row]] = defaultdict(dict)
    for row in board.rows:
        if row.rank and (size := row.entry.mean("n_train")):
            config = frozenset(item for item in row.entry.settings.items() if item[0] != TRAIN_ROWS)
            by_config[config].setdefault(round(size), row)
    curves = [
        Curve(rows[max(rows)], [(size, Score.of(rows[size], board.part)) for size in sorted(rows)])
        for rows in by_config.values()
        if len(rows) > 1
    ][:MOST_CURVES]
    if not curves:
        return None
    sizes, scores = zip(*(point for curve in curves for point in curve.points), strict=True)
    return LearningCurves(curves, sorted(set(sizes)), scale_of(scores))

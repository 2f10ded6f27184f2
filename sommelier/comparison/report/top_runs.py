"""The report's sections on the best few runs, made from their stored predictions."""

import base64
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from sommelier.comparison.leaderboard import Leaderboard
from sommelier.comparison.pairing import read_json
from sommelier.comparison.report import charts
from sommelier.comparison.standings import Row
from sommelier.comparison.wording import counted, number
from sommelier.evaluation import pictures
from sommelier.tasks.metrics import F1
from sommelier.tasks.outcomes import Outcomes, labels_in
from sommelier.tracking import schema

EXAMPLES = 6
TOP_RUNS = 4


@dataclass(frozen=True, eq=False)
class Side:
    """One of the top runs, with its stored predictions."""

    row: Row
    predictions: pd.DataFrame
    outcomes: Outcomes

    @cached_property
    def f1(self) -> np.ndarray:
        return F1.statistic(self.outcomes).per_class

    def confusions(self) -> list[tuple[int, int, int, float]]:
        """Each cell that has rows, fullest first: true class, predicted class, rows and shade."""
        counts = self.outcomes.confusion
        shades = pictures.confusion_shades(counts)
        cells = [(t, p, counts[t, p], shades[t, p]) for t, p in np.argwhere(counts).tolist()]
        return sorted(cells, key=lambda cell: -cell[2])


@dataclass(frozen=True, eq=False)
class TopRuns:
    """Up to TOP_RUNS runs that were scored on the same rows. The page calls two A and B."""

    runs: list[Side]
    """Best first, but a baseline that the user chose comes second."""
    classes: list[str]
    ordered: bool

    def class_order(self) -> list[int]:
        """The classes that have rows: in their own order, or with the largest differences first."""
        first, second = self.runs[0].f1, self.runs[:2][-1].f1
        order = np.arange(len(first)) if self.ordered else np.lexsort([first, -abs(first - second)])
        return order[self.runs[0].outcomes.present[order]].tolist()

    def scatter_picture(self, side: Side) -> str:
        both = pd.concat([each.predictions["predicted"] for each in self.runs[:2]]).dropna()
        png = pictures.scatter_picture(side.predictions, "", both.tolist())
        return "data:image/png;base64," + base64.b64encode(png).decode()

    def precision_chart(self) -> charts.Chart | None:
        lines = {}
        for side in self.runs:
            each, sure = side.row.contender, side.predictions.get("confidence")
            if sure is not None and sure.nunique() > 1:
                line = charts.precision_line(side.outcomes.right, sure.fillna(-1).to_numpy(float))
                lines[each.method(side.row.settings)] = line
        return charts.precision_chart(lines) if lines else None

    def quotes(self) -> dict[str, list[list[str]]]:
        """Examples by their heading: the text, the label, and each side's prediction."""
        a, b = self.runs[0], self.runs[:2][-1]
        shown = a.predictions[["text", "true", "predicted"]].assign(b=b.predictions["predicted"])
        first, second = pd.Series(a.outcomes.misses), pd.Series(b.outcomes.misses)
        found = {}
        for name, lead in (("A", second - first), ("B", first - second)):
            lead = lead[lead > 0].sample(frac=1, random_state=0)
            title = f"Only {name} is right" if self.classes else f"{name} is closer"
            found[f"{title}: {counted(len(lead), 'row')}"] = lead.nlargest(EXAMPLES).index
        wrong = a.predictions.get("confidence", first)[(first > 0) & (second > 0)]
        title = f"{'Wrong' if a is b else 'Both are wrong'}: {counted(len(wrong), 'row')}"
        title, wrong = (title, wrong) if self.classes else ("The largest misses", first)
        found[title] = wrong.nlargest(EXAMPLES).index
        examples = {title: shown.loc[rows].map(_text) for title, rows in found.items() if len(rows)}
        return {title: rows.to_numpy().tolist() for title, rows in examples.items()}


def top_runs(board: Leaderboard) -> TopRuns | None:
    """None if no run's predictions can be read."""
    pairing, reference = board.standings.pairing, board.standings.reference
    if not pairing or not reference:
        return None
    rows = [row for row in board.standings.rows if row.rank and row.difference]
    rows.insert(int(bool(rows) and rows[0].rank == 1), reference)
    split, found = next(iter(pairing.rows)), {}
    for row in rows[:TOP_RUNS]:
        if seeds := pairing.sample(row.contender, texts=True).frames.get(split):
            found[row] = seeds[0]
    shared = min((frame.index for frame in found.values()), key=len)  # a baseline may have fewer
    frames = {row: frame.loc[shared].reset_index(drop=True) for row, frame in found.items()}
    stored, classes = read_json(pairing.source.run, schema.CLASSES), []
    if board.ranking.kind.has_classes:
        seen = labels_in(*(f[side] for f in frames.values() for side in ("true", "predicted")))
        classes = list(dict.fromkeys([*stored.get("classes", []), *sorted(seen)]))
    top = [Side(row, frame, Outcomes.of(frame, classes)) for row, frame in frames.items()]
    return TopRuns(top, classes, stored.get("ordered", False))


def _text(value: object) -> str:
    if isinstance(value, float):
        return number(value, value).removesuffix(".000")
    if isinstance(value, np.ndarray | list | tuple):
        return ", ".join(sorted(value)) or "(none)"
    return str(value)

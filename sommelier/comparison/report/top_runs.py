"""The report's sections on the best few runs, made from their stored predictions."""

import base64
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from sommelier.comparison.leaderboard import Leaderboard, Row
from sommelier.comparison.notes import counted, number
from sommelier.comparison.pairing import UnreadablePredictions, aligned, read_json, read_predictions
from sommelier.comparison.report import charts
from sommelier.comparison.tables import method_name
from sommelier.evaluation import confusion_plot
from sommelier.evaluation.scatter_plot import scatter_picture
from sommelier.tasks import Classes, Number
from sommelier.tasks.metrics import F1
from sommelier.tasks.outcomes import Outcomes, labels_in
from sommelier.tracking import schema

EXAMPLES = 6
CONFUSIONS = 8
TOP_RUNS = 4
FEW_CLASSES = 12


@dataclass(frozen=True, eq=False)
class RunDetail:
    """One of the top runs, with its stored predictions."""

    row: Row
    predictions: pd.DataFrame
    classes: list[str]

    @cached_property
    def outcomes(self) -> Outcomes:
        return Outcomes.of(self.predictions, self.classes)

    @cached_property
    def f1(self) -> np.ndarray:
        return F1.statistic(self.outcomes).per_class

    @property
    def misses(self) -> pd.Series:
        return (self.predictions["predicted"] - self.predictions["true"]).abs()

    @property
    def commonest_mistakes(self) -> list[tuple[str, str, int]]:
        counts = self.outcomes.confusion
        cells = [(t, p) for t, p in np.argwhere(counts).tolist() if t != p]
        cells.sort(key=lambda cell: -counts[cell])
        return [(self.classes[t], self.classes[p], counts[t, p]) for t, p in cells[:CONFUSIONS]]

    def confusion_picture(self) -> "Picture":
        zoom = 2 if len(self.classes) <= 3 * FEW_CLASSES else 1
        png = confusion_plot.confusion_picture(self.outcomes.confusion, self.classes, zoom=zoom)
        return Picture(png, zoom)


@dataclass(frozen=True)
class Picture:
    """A PNG to embed in the page, drawn at `zoom` times the size at which it is shown."""

    png: bytes
    zoom: int

    @property
    def data_uri(self) -> str:
        return "data:image/png;base64," + base64.b64encode(self.png).decode()

    @property
    def width(self) -> int:
        return int.from_bytes(self.png[16:20]) // self.zoom  # from the PNG's header


@dataclass(frozen=True, eq=False)
class TopRuns:
    """Up to TOP_RUNS runs that were scored on the same rows. The page calls two A and B."""

    runs: list[RunDetail]
    """Best first, but a baseline that the user chose comes second."""
    is_regression: bool
    is_single_label: bool
    ordered: bool

    @property
    def compared(self) -> list[RunDetail]:
        """The one or two runs that are set side by side."""
        return self.runs[:2]

    @property
    def classes(self) -> list[str]:
        return self.runs[0].classes

    @property
    def gaps(self) -> list[float]:
        """Each class's F1 in the first run, less that in the second."""
        first, second = (side.f1 for side in (self.compared[0], self.compared[-1]))
        return (first - second).tolist()

    @property
    def class_order(self) -> list[int]:
        outcomes, gaps = self.runs[0].outcomes, self.gaps
        present = np.flatnonzero(outcomes.present).tolist()
        if self.ordered:
            return present
        return sorted(present, key=lambda place: (-abs(gaps[place]), self.runs[0].f1[place]))

    @property
    def numbered_classes(self) -> list[tuple[int, str]]:
        """The classes that the confusion matrix cannot name, for want of a font or of room."""
        pairs = zip(self.classes, confusion_plot.shown_labels(self.classes), strict=True)
        return [
            (n, name) for n, (name, shown) in enumerate(pairs, 1) if name.split() != shown.split()
        ]

    def scatter_picture(self, side: RunDetail) -> Picture:
        true, predicted = (side.predictions[name].to_numpy() for name in ("true", "predicted"))
        both = pd.concat([each.predictions["predicted"] for each in self.compared])
        return Picture(scatter_picture(true, predicted, covering=[both.min(), both.max()]), 1)

    def precision_chart(self) -> charts.Chart | None:
        lines = [
            charts.precision_line(
                method_name(side.row.features, side.row.model, side.row.settings),
                side.outcomes.right,
                sure.fillna(-1).to_numpy(float),
            )
            for side in self.runs
            if (sure := side.predictions.get("confidence")) is not None and sure.nunique() > 1
        ]
        return charts.precision_chart(lines) if lines else None

    def quotes(self) -> dict[str, list[list[str]]]:
        """Examples by their heading: the text, the truth, and each side's prediction."""
        found = self._misses() if self.is_regression else self._mistakes()
        columns = [self.runs[0].predictions[name] for name in ("text", "true")]
        columns += [side.predictions["predicted"] for side in self.compared]
        return {
            title: [[_text(column[row]) for column in columns] for row in rows[:EXAMPLES]]
            for title, rows in found.items()
            if len(rows)
        }

    def _misses(self) -> dict[str, pd.Index]:
        first = self.runs[0].misses
        found = {"The largest misses": first.nlargest(EXAMPLES).index}
        for second in self.compared[1:]:
            lead = second.misses - first
            for name, own in (("A", lead), ("B", -lead)):
                title = f"{name} is closer: {counted((own > 0).sum(), 'row')}"
                found[title] = own[own > 0].nlargest(EXAMPLES).index
        return found

    def _mistakes(self) -> dict[str, pd.Index]:
        """Where one run is right, rows come at random; where none is, the surest come first."""
        rows = self.runs[0].predictions.sample(frac=1, random_state=0)
        surest = rows.index
        if "confidence" in rows:
            surest = rows.sort_values("confidence", ascending=False, kind="stable").index
        a, b = self.compared[0].outcomes, self.compared[-1].outcomes
        wrong = surest[(~a.right & ~b.right)[surest]]
        if a is b:
            return {f"Wrong: {counted(len(wrong), 'row')}": wrong}
        differ = ~Outcomes(a.predicted, b.predicted).right[wrong]
        found = {}
        for name, only in (("A", a.right & ~b.right), ("B", b.right & ~a.right)):
            title = f"Only {name} is right: {counted(only.sum(), 'row')}"
            found[title] = rows.index[only[rows.index]]
        title = f"Both are wrong: {counted(len(wrong), 'row')}"
        title += f", {(~differ).sum():,} of them with the same answer"
        return found | {title: wrong[differ.argsort(kind="stable")]}


def top_runs(board: Leaderboard) -> TopRuns | None:
    """None if no run's predictions can be read."""
    reference, part = board.reference, board.part
    if not reference:
        return None
    rows = [row for row in board.rows if row.difference or row is reference]
    if reference is not rows[0]:
        rows.remove(reference)
        rows.insert(1, reference)
    splits = [row.contender.splits(part) for row in rows]
    split = next(each for each in splits[0] if each in splits[:2][-1])
    runs = [(row, own[split][0]) for row, own in zip(rows, splits, strict=True) if split in own]
    frames: dict[Row, pd.DataFrame] = {}
    for row, run in runs[:TOP_RUNS]:
        with suppress(UnreadablePredictions):
            frame = read_predictions(run, part, texts=not frames)
            frames[row] = aligned(frame, next(iter(frames.values()), frame))
    if not frames:
        return None
    kind, stored = board.ranking.kind, read_json(runs[0][1], schema.CLASSES)
    classes = []
    if kind is not Number:
        seen = labels_in(*(f[side] for f in frames.values() for side in ("true", "predicted")))
        classes = list(dict.fromkeys([*stored.get("classes", []), *sorted(seen)]))
    top = [RunDetail(row, frame, classes) for row, frame in frames.items()]
    return TopRuns(top, kind is Number, kind is Classes, stored.get("ordered", False))


def _text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value.is_integer() else number(value, value)
    if isinstance(value, np.ndarray):
        return ", ".join(sorted(value)) or "(none)"
    return str(value)

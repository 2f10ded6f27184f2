"""What the report reads from the stored artifacts of the top two runs."""

import json
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from sommelier.comparison.board import Leaderboard, Row
from sommelier.comparison.pairing import UnreadablePredictions, read_predictions
from sommelier.evaluation.outcomes import Outcomes
from sommelier.tracking import schema
from sommelier.tracking.stored_run import StoredRun

EXAMPLES = 6
CONFUSIONS = 8


@dataclass(frozen=True, eq=False)
class Side:
    row: Row
    predictions: pd.DataFrame
    outcomes: Outcomes

    @property
    def right(self) -> np.ndarray:
        return self.outcomes.right

    @property
    def cells(self) -> list[tuple[int, int, int]]:
        """True class, predicted class and count of every cell that is not empty."""
        confusion = self.outcomes.confusion
        return [(t, p, int(confusion[t, p])) for t, p in np.argwhere(confusion).tolist()]

    @property
    def commonest_mistakes(self) -> list[tuple[int, int, int]]:
        mistakes = [cell for cell in self.cells if cell[0] != cell[1]]
        return sorted(mistakes, key=lambda cell: -cell[2])[:CONFUSIONS]


@dataclass(frozen=True)
class Disagreement:
    count: int
    examples: list[tuple[str, str, str, str]]
    """Text, true label, and the two predictions."""


@dataclass(frozen=True, eq=False)
class CloseLook:
    classes: list[str]
    ordered: bool
    sides: list[Side]
    """The best row, then the next one on the same rows, if there is one."""

    @property
    def gaps(self) -> list[float]:
        return (self.sides[0].outcomes.counts.f1 - self.sides[-1].outcomes.counts.f1).tolist()

    @property
    def class_order(self) -> list[int]:
        present = np.flatnonzero(self.sides[0].outcomes.counts.support).tolist()
        gaps = self.gaps
        return present if self.ordered else sorted(present, key=lambda number: -abs(gaps[number]))

    def disagreements(self) -> list[Disagreement]:
        """Rows where only the first is right, only the second, and neither."""
        first, second = self.sides
        differ = first.predictions["predicted"] != second.predictions["predicted"]
        table = first.predictions[["text", "true", "predicted"]].assign(
            other=second.predictions["predicted"]
        )
        found = []
        for kind in (first.right, second.right, ~first.right & ~second.right):
            rows = table[differ & kind]
            sample = rows.sample(min(EXAMPLES, len(rows)), random_state=0)
            found.append(Disagreement(len(rows), list(sample.itertuples(index=False, name=None))))
        return found


def close_look(board: Leaderboard) -> CloseLook | None:
    best = board.rows[0]
    splits = best.entry.splits(board.part)
    chosen = [(best, best.entry.run)]
    for row in islice((row for row in board.rows if row.difference), 1):
        theirs = row.entry.splits(board.part)
        shared = next(split for split in splits if split in theirs)
        chosen = [(best, splits[shared][0]), (row, theirs[shared][0])]
    try:
        frames = [
            read_predictions(run, board.part, ["row", "text", "true", "predicted"])
            .sort_values("row")
            .reset_index(drop=True)
            for _, run in chosen
        ]
    except UnreadablePredictions:
        return None
    stored = read_json(chosen[0][1], schema.CLASSES) or {}
    seen = {label for frame in frames for side in ("true", "predicted") for label in frame[side]}
    classes = list(dict.fromkeys([*stored.get("classes", []), *sorted(seen)]))
    sides = [
        Side(row, frame, Outcomes.of(frame, classes))
        for (row, _), frame in zip(chosen, frames, strict=True)
    ]
    return CloseLook(classes, stored.get("ordered", False), sides)


def read_json(run: StoredRun, name: str) -> Any:
    try:
        return json.loads(run.artifact(name).read_bytes())
    except (OSError, ValueError):
        return None

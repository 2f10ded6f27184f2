"""The rows of one run: labelled, masked and split."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sommelier.data.splits import Fold, Positions, Strata
from sommelier.errors import first_few
from sommelier.leaks.audit import Check
from sommelier.leaks.seen import SeenTexts
from sommelier.tasks import Task
from sommelier.text.mask import Mask


@dataclass(frozen=True)
class Dataset:
    rows: pd.DataFrame
    """Every row read: its `row` in the file, an `id` by content, `text`, `masked` (empty where
    the row is not needed) and `true`. Ordered labels add `value`; rows that are not independent
    of each other share a `group`."""
    folds: list[Fold]
    whole: Fold
    """What the saved model trains on: under cross-validation, all rows. Otherwise the fold's
    training rows, and its held-out rows of any class that those lack."""
    strata: Strata
    set_aside: Positions
    """The dropped copies of texts that came with more than one label. They are masked too."""
    times: pd.Series | None
    task: Task
    columns: pd.DataFrame
    """The other columns that features read, aligned with `rows`."""
    is_one_file: bool
    mask: Mask
    layout: dict[str, Any]
    counts: pd.DataFrame
    dropped: pd.DataFrame
    notes: list[str]
    rules_off: list[str]
    audit: list[Check]
    signatures: SeenTexts
    texts_digest: str
    test_digest: str
    validation_digest: str | None

    def seen(self, rows: Positions) -> SeenTexts:
        return self.signatures.take(rows)

    def summary(self) -> str:
        """The rows kept at each step, for people."""
        lines = [f"  {note}" for note in self.notes]
        for step, kept, dropped in self.counts.itertuples(index=False):
            what = f"after dropping {dropped:,}: {step}" if dropped else "read"
            lines.append(f"{kept:>11,} rows {what}")
        fold, count = self.folds[0], len(self.folds)
        parts = {"training": fold.train, "validation": fold.validation, "test": fold.test}
        sizes = ", ".join(f"{len(rows):,} {name}" for name, rows in parts.items() if len(rows))
        split = f"{count} folds" if count > 1 else f"{sizes} rows"
        number, what = self.task.summary.split(" ", 1)
        lines.append(f"{number:>11} {what}; {split}")
        tested = self.rows["true"].iloc[np.concatenate([fold.test for fold in self.folds])]
        trained = self.rows["true"].iloc[self.whole.train]
        for labels, problem in (
            (trained, "No training rows, so never predicted"),
            (tested, "No test rows, so not in the test scores"),
        ):
            present = self.task.of(labels).classes
            if missing := [name for name in self.task.classes if name not in present]:
                lines.append(f"{problem}: {first_few(missing)}.")
        return "\n".join([*lines, *filter(None, (check.warning for check in self.audit))])

"""The rows of one run: labelled, masked and split."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sommelier.data.splits import Fold, Positions, Strata
from sommelier.data.twins import SeenTexts
from sommelier.errors import first_few
from sommelier.tasks import Classes, LabelSets, Task
from sommelier.text.mask import Mask


@dataclass(frozen=True)
class Check:
    name: str
    description: str
    count: int
    of: int

    @property
    def share(self) -> str:
        return f"{self.count:,} ({self.count / self.of:.0%})"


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
        if isinstance(self.task, Classes | LabelSets):
            noun = "classes" if isinstance(self.task, Classes) else "labels, any number a row"
            lines.append(f"{len(self.task.classes):>11,} {noun}; {split}")
        else:
            lines.append(f"{'1':>11} number; {split}")
        return "\n".join([*lines, *self._missing_classes(), *self._findings()])

    def _missing_classes(self) -> list[str]:
        labels, lines = self.rows["true"], []
        for parts, problem in (
            ([fold.train for fold in self.folds], "No training rows, so never predicted"),
            ([fold.test for fold in self.folds], "No test rows, so not in the test scores"),
        ):
            present = set(labels.iloc[np.concatenate(parts)].drop_duplicates().explode())
            if missing := [name for name in self.task.classes if name not in present]:
                lines.append(f"{problem}: {first_few(missing)}.")
        return lines

    def _findings(self) -> list[str]:
        leaks, lines = {check.name: check for check in self.audit}, []
        twins, numbered = leaks["test_rows_with_twin"], leaks["test_rows_with_number_twin"]
        if twins.count:
            lines.append(f"Leak audit: {twins.share} of the test rows have a twin in training.")
        if (near := leaks["test_rows_with_near_twin"]).count:
            lines.append(f"Leak audit: {near.share} of the test rows have a near-twin in training.")
        if numbered.count > numbered.of / 100:
            lines.append(
                f"Leak audit: {numbered.share} of the test rows differ from a training row only in "
                "their digits. If those are ids, mask them with 'target.mask_patterns=[\"\\d+\"]'."
            )
        stating, disputed = leaks["texts_stating_label"], leaks["twins_with_different_labels"]
        if stating.count > stating.of / 5:
            cure = "target.mask_terms or, for a column, target.mask_labels=true"
            lines.append(
                f"Leak audit: {stating.share} of the texts contain their own label. If that gives "
                f"it away, mask it with {cure if self.task.classes else 'target.mask_patterns'}."
            )
        if disputed.count > disputed.of / 100:
            lines.append(f"{disputed.share} of the distinct texts occur with different labels.")
        return lines

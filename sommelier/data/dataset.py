"""The rows of one run: labelled, masked and split."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sommelier.data.splits import Fold, Positions, Strata
from sommelier.errors import first_few
from sommelier.tasks import Task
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
    """Every row read: `id`, `row`, `text`, `masked`, `true` and, at times, `value` and `group`."""
    folds: list[Fold]
    whole: Fold
    """What the saved model trains on: under cross-validation, all rows."""
    strata: Strata
    task: Task
    columns: pd.DataFrame
    mask: Mask
    layout: dict[str, Any]
    counts: pd.DataFrame
    dropped: pd.DataFrame
    notes: list[str]
    rules_off: list[str]
    audit: list[Check]
    texts_digest: str
    test_digest: str
    validation_digest: str | None

    @property
    def classes(self) -> list[str]:
        return self.task.classes

    @property
    def ordered(self) -> bool:
        return self.task.ordered

    def labels(self, rows: Positions) -> np.ndarray:
        return self.rows["true"].iloc[rows].to_numpy(dtype=object).astype(str)  # quicker to sort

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
        lines.append(f"{len(self.classes):>11,} classes; {split}")
        return "\n".join([*lines, *self._missing_classes(), *self._findings()])

    def _missing_classes(self) -> list[str]:
        labels, lines = self.rows["true"], []
        trained = set(labels.iloc[np.concatenate([f.train for f in self.folds])].unique())
        tested = set(labels.iloc[np.concatenate([f.test for f in self.folds])].unique())
        for present, problem in (
            (trained, "No training rows, so never predicted"),
            (tested, "No test rows, so not in the test scores"),
        ):
            if missing := [name for name in self.classes if name not in present]:
                lines.append(f"{problem}: {first_few(missing)}.")
        return lines

    def _findings(self) -> list[str]:
        leaks, lines = {check.name: check for check in self.audit}, []
        twins, numbered = leaks["test_rows_with_twin"], leaks["test_rows_with_number_twin"]
        if twins.count:
            lines.append(f"Leak audit: {twins.share} of the test rows have a twin in training.")
        if numbered.count > numbered.of / 100:
            lines.append(
                f"Leak audit: {numbered.share} of the test rows differ from a training row only in "
                "their digits. If those are ids, mask them with 'target.mask_patterns=[\"\\d+\"]'."
            )
        stating, disputed = leaks["texts_stating_label"], leaks["twins_with_different_labels"]
        if stating.count > stating.of / 5:
            lines.append(
                f"Leak audit: {stating.share} of the texts contain their own label. If that gives "
                "it away, mask it with target.mask_terms or, for a column, target.mask_labels=true."
            )
        if disputed.count > disputed.of / 100:
            lines.append(f"{disputed.share} of the distinct texts occur with different labels.")
        return lines

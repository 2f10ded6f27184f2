"""The rows of one run: labelled, masked and split."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sommelier.data.splits import NO_ROWS, Fold, Positions, Strata
from sommelier.text.mask import Mask


@dataclass(frozen=True)
class Check:
    name: str
    description: str
    count: int
    of: int


@dataclass(frozen=True)
class Dataset:
    rows: pd.DataFrame
    """Every row read: `row`, `text`, `masked`, `true` and, where they apply, `value`, `group`."""
    folds: list[Fold]
    strata: Strata
    classes: list[str]
    ordered: bool
    mask: Mask
    counts: pd.DataFrame
    dropped: pd.DataFrame
    notes: list[str]
    audit: list[Check]
    """First, the test rows with a twin in training."""
    texts_digest: str
    test_digest: str
    validation_digest: str | None

    def labels(self, rows: Positions) -> np.ndarray:
        return self.rows["true"].iloc[rows].to_numpy(dtype=object).astype(str)  # quicker to sort

    @property
    def whole(self) -> Fold:
        """What the saved model trains on: under cross-validation, all rows."""
        if len(self.folds) == 1:
            return self.folds[0]
        return Fold(np.sort(np.concatenate([fold.test for fold in self.folds])), NO_ROWS, NO_ROWS)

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
        if (twins := self.audit[0]).count:
            share = f"{twins.count:,} ({twins.count / twins.of:.0%})"
            lines.append(f"Leak audit: {share} of the test rows have a twin in training.")
        return "\n".join(lines)

"""The rows of one run: labelled, masked and split."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sommelier.data.strata import Fold, Positions, Strata
from sommelier.errors import first_few
from sommelier.leaks.audit import Check
from sommelier.leaks.seen import SeenTexts
from sommelier.leaks.twins import Texts
from sommelier.tasks import Task
from sommelier.text.mask import Mask


@dataclass(frozen=True)
class Dataset:
    rows: pd.DataFrame
    """Every row read: its `row` in the file, an `id` by content, `text`, `masked` (empty where
    the row is not needed) and `true`. Ordered labels add `value`; rows that are not independent
    of each other share a `group`. The columns of `data.keep` are there too."""
    folds: list[Fold]
    whole: Fold
    """What the saved model trains on: under cross-validation, all rows. Otherwise the fold's
    training rows, and its held-out rows of any class that those lack."""
    strata: Strata
    set_aside: Positions
    """The dropped copies of texts that came with more than one label. They are masked too."""
    kept_apart: Positions
    """The rows that were dropped only for being near-twins of scored rows, or in their groups."""
    unlabelled: Positions
    """The data file's distinct rows that have no label."""
    times: pd.Series | None
    task: Task
    descriptions: dict[str, str]
    """Of the classes that `target.classes` names."""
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
    seen: SeenTexts
    texts_digest: str
    test_digest: str
    validation_digest: str | None

    @property
    def is_scored(self) -> bool:
        return len(self.folds[0].scored) > 0

    @property
    def labelled(self) -> Positions:
        """The rows of a model that holds nothing out."""
        return np.unique(np.concatenate([self.whole.train, self.whole.scored, self.kept_apart]))

    def unlabelled_texts(self, fold: Fold) -> pd.Series:
        """The masked texts, by position, that a model of this fold may read without their labels.

        None is a twin or near-twin of a scored row, in its group or, in a split by time, as late.
        """
        rows, scored = np.union1d(self.unlabelled, fold.left_out), fold.scored
        texts, groups = self._all_texts, self.strata.groups
        for codes in (texts.twins, texts.masked_twins, texts.families, groups):
            rows = rows if codes is None else rows[~np.isin(codes[rows], codes[scored])]
        if self.times is not None and len(scored):
            rows = rows[self.times.iloc[rows] < self.times.iloc[scored].min()]
        is_new = ~pd.Index(texts.masked_twins[np.r_[fold.train, rows]]).duplicated()
        masked = texts.masked.iloc[rows[is_new[len(fold.train) :]]]
        return masked[masked != ""]

    def seen_in(self, fold: Fold, with_unlabelled: bool) -> SeenTexts:
        """The texts that a model of this fold has learnt from."""
        seen = self.seen.take(fold.train)
        if with_unlabelled and len(others := self.unlabelled_texts(fold)):
            return SeenTexts.union([seen, SeenTexts.of(others)])
        return seen

    @cached_property
    def _all_texts(self) -> Texts:
        parts = [
            rows for f in (*self.folds, self.whole) for rows in (f.train, f.scored, f.left_out)
        ]
        needed = np.isin(np.arange(len(self.rows)), np.concatenate([self.unlabelled, *parts]))
        texts = Texts(self.rows["text"])
        texts.apply(self.mask, needed)
        texts.find_families(needed, np.zeros(len(needed), dtype=int))
        return texts

    def summary(self) -> str:
        """The rows kept at each step, for people."""
        lines = [f"  {note}" for note in self.notes]
        for step, kept, dropped in self.counts.itertuples(index=False):
            what = f"after dropping {dropped:,}: {step}" if dropped else "read"
            lines.append(f"{kept:>11,} rows {what}")
        fold, count = self.folds[0], len(self.folds)
        parts = {"training": fold.train, "validation": fold.validation, "test": fold.test}
        sizes = ", ".join(f"{len(rows):,} {name}" for name, rows in parts.items() if len(rows))
        split = f"{count} folds" if count > 1 else f"{sizes or 'no labelled'} rows"
        number, what = self.task.summary.split(" ", 1)
        lines.append(f"{number:>11} {what}; {split}")
        tested = self.rows["true"].iloc[np.concatenate([fold.test for fold in self.folds])]
        trained = self.rows["true"].iloc[self.whole.train]
        unless = " but by their names (experiments=best)" if self.descriptions else ""
        problems = [(trained, f"No training rows, so never predicted{unless}")]
        if len(tested):
            problems.append((tested, "No test rows, so not in the test scores"))
        for labels, problem in problems:
            present = self.task.of(labels).classes
            if missing := [name for name in self.task.classes if name not in present]:
                lines.append(f"{problem}: {first_few(missing)}.")
        return "\n".join([*lines, *filter(None, (check.warning for check in self.audit))])

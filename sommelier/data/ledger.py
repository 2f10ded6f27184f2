"""The account of which rows a run uses, and why it dropped the others."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

Marks = NDArray[np.bool_]


class Ledger:
    """Rows come in the file's order or, if there are `times`, in theirs."""

    def __init__(self, total: int, times: pd.Series | None = None) -> None:
        self._order = np.arange(total) if times is None else times.to_numpy().argsort(kind="stable")
        self._reasons, self._step = ["read"], np.zeros(total, dtype=int)
        self.kept = np.ones(total, dtype=bool)
        self.kept_twin = np.arange(total)
        """For each row, the twin that was kept in its place, or itself."""

    def drop(self, rows: ArrayLike, reason: str) -> None:
        """Drop the marked rows, where they are still kept."""
        dropped = self.kept & np.asarray(rows, dtype=bool)
        self._step[dropped], self.kept[dropped] = len(self._reasons), False
        self._reasons.append(reason)

    def restore(self, rows: Marks) -> None:
        self._step[rows], self.kept[rows], self.kept_twin[rows] = 0, True, np.flatnonzero(rows)

    def marked(self, rows: NDArray[np.intp]) -> Marks:
        return np.bincount(rows, minlength=len(self.kept)) > 0

    def dropped_for(self, *reasons: str) -> Marks:
        return np.isin(self._reasons, reasons)[self._step]

    def repeats(self, keys: pd.Series, among: Marks) -> Marks:
        """Mark the kept rows whose key a kept row before it in the file has."""
        return keys[self.kept & among].duplicated().reindex(keys.index, fill_value=False).to_numpy()

    def drop_twins(self, keys: np.ndarray, labels: np.ndarray, among: Marks, reason: str) -> None:
        """Of rows with one key, keep the first with the commonest label, or the later on a tie.

        `labels` are codes, -1 for none. Twins that were dropped before still have their vote.
        """
        rows = self._order[(self.kept & among)[self.kept_twin][self._order]]
        rows = rows[pd.Index(keys[self.kept_twin[rows]]).duplicated(keep=False)]
        text = pd.factorize(keys[self.kept_twin[rows]])[0]
        alike = pd.Series(np.arange(len(rows))).groupby(text * (labels.max() + 2) + labels[rows])
        votes = np.where(labels[rows] < 0, 0, alike.transform("size"))
        ranked = np.lexsort([-alike.transform("max"), -votes, ~self.kept[rows]])
        winners = rows[ranked][np.unique(text[ranked], return_index=True)[1]]
        self.kept_twin[rows] = winners[text]
        self.drop(self.kept_twin != np.arange(len(keys)), reason)

    def outvoted(self, labels: np.ndarray) -> Marks:
        """Mark the labelled rows whose twin was kept with another label."""
        return (labels >= 0) & (labels != labels[self.kept_twin]) & self.kept[self.kept_twin]

    def disputed(self, labels: np.ndarray) -> Marks:
        """Mark the dropped, labelled copies of the texts that came with more than one label.

        A text that came just twice is not disputed: its later label is a correction.
        """
        winners = self.marked(self.kept_twin[self.outvoted(labels)])
        winners &= np.bincount(self.kept_twin, labels >= 0, len(labels)) > 2
        return winners[self.kept_twin] & (labels >= 0) & ~self.kept

    def class_sizes(self, labels: pd.Series, among: Marks) -> np.ndarray:
        """For each row, how many kept rows share its label."""
        codes = pd.factorize(labels)[0]
        return np.bincount(codes, self.kept & among)[codes]

    def counts(self) -> pd.DataFrame:
        """The rows read, and then those `kept` and `dropped` at each `step` that dropped any."""
        dropped = np.bincount(self._step, ~self.kept, len(self._reasons)).astype(int)
        kept = len(self.kept) - dropped.cumsum()
        steps = pd.DataFrame({"step": self._reasons, "kept": kept, "dropped": dropped})
        return steps[(dropped > 0) | (steps.index == 0)]

    def dropped(self, origins: pd.DataFrame) -> pd.DataFrame:
        """The dropped rows of `origins`, each with its reason."""
        return origins.assign(reason=np.array(self._reasons, object)[self._step])[~self.kept]

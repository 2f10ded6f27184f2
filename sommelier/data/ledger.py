"""The account of which rows a run uses, and why it dropped the others."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True)
class Drop:
    reason: str
    dropped: NDArray[np.intp]


class Ledger:
    """Of equal rows the first is kept: the earliest, if there are `times`."""

    def __init__(self, total: int, times: pd.Series | None = None) -> None:
        self._order = np.arange(total) if times is None else times.to_numpy().argsort(kind="stable")
        self.kept = np.ones(total, dtype=bool)
        self.steps: list[Drop] = []
        self.kept_twin = np.arange(total)
        """For each row, the twin that was kept in its place, or itself."""

    def drop(self, rows: ArrayLike, reason: str) -> None:
        """Drop the marked rows, where they are still kept."""
        dropped = np.flatnonzero(self.kept & np.asarray(rows, dtype=bool))
        if len(dropped):
            self.kept[dropped] = False
            self.steps.append(Drop(reason, dropped))

    def marked(self, rows: NDArray[np.intp]) -> NDArray[np.bool_]:
        marks = np.zeros_like(self.kept)
        marks[rows] = True
        return marks

    def dropped_for(self, *reasons: str) -> NDArray[np.bool_]:
        steps = [step.dropped for step in self.steps if step.reason in reasons]
        return self.marked(np.concatenate([self._order[:0], *steps]))

    def restore(self, rows: NDArray[np.bool_]) -> None:
        self.kept |= rows
        self.kept_twin[rows] = np.flatnonzero(rows)
        steps = (Drop(step.reason, step.dropped[~rows[step.dropped]]) for step in self.steps)
        self.steps = [step for step in steps if len(step.dropped)]

    def repeats(self, keys: ArrayLike, among: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Mark the kept rows whose key an earlier kept row has."""
        rows = self._order[(self.kept & among)[self._order]]
        repeated = np.zeros(len(self.kept), dtype=bool)
        repeated[rows] = pd.Series(np.asarray(keys)[rows]).duplicated()
        return repeated

    def drop_twins(
        self, keys: np.ndarray, labels: np.ndarray, among: NDArray[np.bool_], reason: str
    ) -> None:
        """Of rows with one key, keep the first with the commonest label, or the later on a tie.

        `labels` are codes, -1 for none. Twins that were dropped before still have their vote.
        """
        rows = self._order[(self.kept & among)[self.kept_twin][self._order]]
        text = pd.factorize(keys[self.kept_twin[rows]])[0]
        repeated = np.bincount(text)[text] > 1
        rows, text = rows[repeated], text[repeated]
        alike = pd.Series(np.arange(len(rows))).groupby(text * (labels.max() + 2) + labels[rows])
        votes = np.where(labels[rows] < 0, 0, alike.transform("size"))
        ranked = np.lexsort([-alike.transform("max"), -votes, ~self.kept[rows]])
        _, first, twins = np.unique(text[ranked], return_index=True, return_inverse=True)
        self.kept_twin[rows[ranked]] = rows[ranked][first][twins]
        self.drop(self.kept_twin != np.arange(len(keys)), reason)

    def outvoted(self, labels: np.ndarray) -> NDArray[np.bool_]:
        """Mark the labelled rows whose twin was kept with another label."""
        return (labels >= 0) & (labels != labels[self.kept_twin]) & self.kept[self.kept_twin]

    def disputed(self, labels: np.ndarray) -> NDArray[np.bool_]:
        """Mark the dropped, labelled copies of the texts that came with more than one label."""
        winners = self.marked(self.kept_twin[self.outvoted(labels)])
        return winners[self.kept_twin] & (labels >= 0) & ~self.kept

    def class_sizes(self, labels: pd.Series, among: NDArray[np.bool_]) -> NDArray[np.int64]:
        """For each row, how many kept rows share its label."""
        codes, names = pd.factorize(labels)
        return np.bincount(codes[self.kept & among], minlength=len(names))[codes]

    def counts(self) -> pd.DataFrame:
        steps = ["read", *(step.reason for step in self.steps)]
        dropped = np.array([0, *(len(step.dropped) for step in self.steps)])
        kept = len(self.kept) - dropped.cumsum()
        return pd.DataFrame({"step": steps, "kept": kept, "dropped": dropped})

    def dropped(self, origins: pd.DataFrame) -> pd.DataFrame:
        """The dropped rows of `origins`, each with its reason."""
        reasons = np.empty(len(self.kept), dtype=object)
        for step in self.steps:
            reasons[step.dropped] = step.reason
        return origins.assign(reason=reasons)[~self.kept]

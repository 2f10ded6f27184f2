"""The account of which rows a run uses, and why it dropped the others."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True)
class Step:
    reason: str
    dropped: NDArray[np.intp]
    kept: int


class Ledger:
    def __init__(self, total: int) -> None:
        self.kept = np.ones(total, dtype=bool)
        self.steps: list[Step] = []

    def drop(self, rows: ArrayLike, reason: str) -> None:
        """Drop the marked rows, where they are still kept."""
        dropped = np.flatnonzero(self.kept & np.asarray(rows, dtype=bool))
        if len(dropped):
            self.kept[dropped] = False
            self.steps.append(Step(reason, dropped, int(self.kept.sum())))

    def repeats(self, keys: ArrayLike, among: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Mark the kept rows whose key an earlier kept row has."""
        rows = np.flatnonzero(self.kept & among)
        repeated = np.zeros(len(self.kept), dtype=bool)
        repeated[rows] = pd.Series(np.asarray(keys)[rows]).duplicated()
        return repeated

    def class_sizes(self, labels: pd.Series, among: NDArray[np.bool_]) -> NDArray[np.int64]:
        """For each row, how many kept rows share its label."""
        codes, names = pd.factorize(labels)
        return np.bincount(codes[self.kept & among], minlength=len(names))[codes]

    def counts(self) -> pd.DataFrame:
        steps = [(step.reason, step.kept, len(step.dropped)) for step in self.steps]
        return pd.DataFrame(
            [("read", len(self.kept), 0), *steps], columns=["step", "kept", "dropped"]
        )

    def dropped(self, origins: pd.DataFrame) -> pd.DataFrame:
        """The dropped rows of `origins`, each with its reason."""
        reasons = np.empty(len(self.kept), dtype=object)
        for step in self.steps:
            reasons[step.dropped] = step.reason
        return origins.assign(reason=reasons)[~self.kept]

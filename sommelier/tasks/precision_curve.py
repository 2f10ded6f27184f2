"""The precision of held-out answers by their confidence, from which `--precision` abstains."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

ASSURANCE = 0.9
"""How sure it must be that the rows above a threshold have the precision asked for."""


@dataclass(frozen=True)
class PrecisionCurve:
    """How often held-out answers were right, by their confidence."""

    thresholds: np.ndarray
    """Falling. The next two count the rows with at least that confidence."""
    answered: np.ndarray
    right: np.ndarray

    @classmethod
    def of(cls, confidence: np.ndarray, right: np.ndarray) -> Self:
        order = np.argsort(-confidence, kind="stable")
        ends = np.flatnonzero(np.diff(confidence[order], append=-1))
        ends = ends[:: -1 - len(ends) // 2000][::-1]
        return cls(confidence[order][ends], ends + 1, right[order].cumsum()[ends])

    def assured(self) -> np.ndarray:
        """At each threshold, Clopper and Pearson's lower bound on the precision."""
        wrong = self.answered - self.right
        return np.nan_to_num(special.betaincinv(self.right, wrong + 1, 1 - ASSURANCE))

    def threshold(self, precision: float) -> tuple[float, float] | None:
        """The lowest confidence to answer at, and the share of rows that reach it."""
        enough = np.flatnonzero(self.assured() >= precision)
        if not len(enough):
            return None
        share = self.answered[enough[-1]] / self.answered[-1]
        return float(self.thresholds[enough[-1]]), float(share)

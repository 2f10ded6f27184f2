"""The precision of held-out answers by their confidence, from which `--precision` abstains."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import special

from sommelier.tasks.outcomes import few_groups_widening

ASSURANCE = 0.9
"""How sure it must be that the rows above a threshold have the precision asked for."""
UNFAMILIAR_SHARE = 1 / 8
"""The least sure share of the held-out rows. Most texts of no known class are as unsure."""
FAMILIAR = 0.8
"""A confidence that is never taken for such a text's, however sure the other rows are."""
_LEAST_CORRELATION = 0.05
"""Within a group. A few groups can all look alike when the next one is far noisier."""
_CLEAR_DROP = 0.05
_MOST_THRESHOLDS = 2000


@dataclass(frozen=True)
class PrecisionCurve:
    thresholds: np.ndarray
    """Falling. `answered` and `right` count the rows with at least that confidence."""
    answered: np.ndarray
    right: np.ndarray
    weights: np.ndarray
    """What one of those rows is worth as evidence: under 1 where rows of a group err together,
    and 0 for a threshold that is not tested."""
    unfamiliar_below: float
    """Below this confidence, a row is answered only if its own confidence is precise enough."""

    @classmethod
    def of(
        cls, confidence: np.ndarray, right: np.ndarray, groups: np.ndarray | None = None
    ) -> Self:
        order = np.argsort(-confidence, kind="stable")
        confidence, right = confidence[order], right[order]
        ends = np.flatnonzero(np.diff(confidence, append=-1))
        ends = ends[:: -1 - len(ends) // _MOST_THRESHOLDS][::-1]
        weights, at_best = (
            np.ones(len(ends)) if groups is None else _worth(each, groups[order])[ends]
            for each in (right, np.ones_like(right))
        )
        # Testing starts where the confidences alone promise most, so the labels have no say in it.
        promised = at_best * [confidence.cumsum()[ends], (1 - confidence).cumsum()[ends]]
        weights[: lower_bound(promised[0], promised[1], 1 - ASSURANCE).argmax()] = 0
        unfamiliar = min(float(np.quantile(confidence, UNFAMILIAR_SHARE, method="lower")), FAMILIAR)
        return cls(confidence[ends], ends + 1, right.cumsum()[ends], weights, unfamiliar)

    def assured(self, chosen_among: int = 1) -> np.ndarray:
        """The precision that each threshold vouches for.

        A threshold counts only if all those tested before it pass too, so that trying many adds no
        risk. A model that was picked by these same rows shares the risk with its rivals.
        """
        right, wrong = self.weights * [self.right, self.answered - self.right]
        bounds, tested = (
            lower_bound(right, wrong, (1 - ASSURANCE) / chosen_among),
            self.weights > 0,
        )
        bounds[tested] = np.minimum.accumulate(bounds[tested])
        return bounds

    def threshold(self, precision: float, chosen_among: int = 1) -> tuple[float, float] | None:
        """The lowest confidence to answer at, and the share of rows that reach it."""
        enough = self.thresholds[self.assured(chosen_among) >= precision]
        if not len(enough):
            return None
        least = max(enough[-1], min(precision, self.unfamiliar_below))
        return float(least), float(self.answered[self.thresholds >= least][-1] / self.answered[-1])

    def accuracy_from(self, least: float) -> float:
        """The share of right answers among the rows with at least this confidence."""
        return float(np.r_[0, (self.right / self.answered)[self.thresholds >= least]][-1])

    def is_clearly_surer(self, mean_confidence: float, rows: int) -> bool:
        """Whether the held-out rows' mean confidence is above this by a margin, beyond chance."""
        shares = np.diff(self.answered, prepend=0) / self.answered[-1]
        own = shares @ self.thresholds
        variance = shares @ (self.thresholds - own) ** 2 * (1 / rows + 1 / self.answered[-1])
        return bool(own - mean_confidence > _CLEAR_DROP + 2 * np.sqrt(variance))


def lower_bound(right: np.ndarray, wrong: np.ndarray, risk: float) -> np.ndarray:
    """Clopper and Pearson's, on the share that is right."""
    return np.nan_to_num(special.betaincinv(right, wrong + 1, risk))


def _worth(right: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The effective share of rows that err in groups, for the first row, first two and so on.

    This is Korn and Graubard's rule: the variance of independent rows over the variance between
    groups, less Student's allowance for few groups.
    """
    rows, right = np.arange(1, len(right) + 1), right.astype(float)
    by_group = pd.Series(right).groupby(groups)
    size, hits = by_group.cumcount().to_numpy(), by_group.cumsum().to_numpy() - right
    # Sums over the groups of size², size × hits and hits², as each row joins its group.
    sizes, both, squares = np.cumsum(
        [2 * size + 1, hits + right * (size + 1), right * (2 * hits + 1)], axis=1
    )
    share = right.cumsum() / rows
    between = squares - 2 * share * both + share**2 * sizes
    effect = between / (rows * share * (1 - share)).clip(1e-9)
    least = 1 + _LEAST_CORRELATION * (sizes / rows - 1)
    return 1 / effect.clip(least) / few_groups_widening(rows**2 / sizes, ASSURANCE) ** 2

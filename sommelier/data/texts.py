"""One choice of text for every row, in the forms by which rows are compared."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sommelier.data.folding import fold, text_hashes
from sommelier.data.twins import NearTwins
from sommelier.text.mask import Mask


@dataclass
class Texts:
    typed: pd.Series
    emoticons: bool
    """Whether texts with different emoticons are different."""

    def __post_init__(self) -> None:
        self.folded = fold(self.typed, self.emoticons)
        self.twins = text_hashes(self.folded)

    def apply(self, mask: Mask, needed: np.ndarray) -> None:
        """Set `masked`, which is empty where a row is not needed, and `masked_twins`."""
        self.masked = self.typed.where(needed, "")
        self._folded_masked = self.folded.where(needed, "")
        if len(mask.terms) or len(mask.patterns):
            self.masked[needed] = mask.transform(self.typed[needed].tolist())
            changed = needed & (self.masked != self.typed).to_numpy()
            self._folded_masked[changed] = fold(self.masked[changed], self.emoticons).array
        self.masked_twins = text_hashes(self._folded_masked)

    def find_near_twins(self, among: np.ndarray, strata: np.ndarray) -> None:
        self.near = NearTwins(self._folded_masked.where(among, ""), strata)

"""One choice of text for every row, in the forms by which rows are compared."""

import hashlib
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sommelier.data.folding import fold, text_hashes
from sommelier.data.twins import NearTwins, SeenTexts
from sommelier.text.mask import Mask


@dataclass
class Texts:
    """Filled in as rows are chosen: `apply` the mask, and then `find_near_twins`."""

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

    def seen(self) -> SeenTexts:
        return (
            self.near.sketch.seen(self.masked_twins)
            if self.emoticons
            else SeenTexts.of(self.masked)
        )

    def ids(self, test: np.ndarray, validation: np.ndarray) -> np.ndarray:
        """A hash of each masked text. Its copies are numbered apart, the scored ones first."""
        turn = np.full(len(self.masked), 2)
        turn[validation], turn[test] = 1, 0
        hashes = pd.Series(text_hashes(self.masked)).iloc[np.argsort(turn, kind="stable")]
        return (hashes + hashes.groupby(hashes).cumcount()).sort_index().to_numpy()

    def scored_digest(self, rows: np.ndarray, true: pd.Series) -> str:
        """Identifies scored rows by their texts and answers, in order, as format 1 did."""
        cells = self.masked.iloc[rows] + "\x1f" + true.iloc[rows].map(str).astype(str)
        sha = hashlib.sha256(cells.str.len().to_numpy(dtype=np.int64).tobytes())
        sha.update("".join(cells.tolist()).encode())
        return sha.hexdigest()[:32]

    def input_digest(self, columns: pd.DataFrame) -> str:
        """Identifies all that features are made from."""
        sha = hashlib.sha256(text_hashes(self.masked).tobytes())
        for _, cells in columns.items():
            sha.update(pd.util.hash_pandas_object(cells).to_numpy().tobytes())
        return sha.hexdigest()[:32]

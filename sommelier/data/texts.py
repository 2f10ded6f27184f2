"""One choice of text for every row, in the forms by which rows are compared."""

import hashlib

import numpy as np
import pandas as pd

from sommelier.data.folding import Hashes, fold
from sommelier.data.twins import NearTwins, SeenTexts
from sommelier.text.mask import Mask
from sommelier.text.packed import Packed


class Texts:
    """Filled in as rows are chosen: `apply` the mask once, and then `find_near_twins`.

    With `emoticons`, texts with different emoticons are different.
    """

    def __init__(self, typed: pd.Series, emoticons: bool) -> None:
        self.typed, self.emoticons = typed, emoticons
        self._folded = fold(typed, emoticons)
        self.twins, self.number_twins = Hashes.of(self._folded)

    def apply(self, mask: Mask, needed: np.ndarray) -> None:
        """Set `masked`, which is empty where a row is not needed, and `masked_twins`."""
        changes = mask.changes(self.typed, np.flatnonzero(needed))
        rows, masked = list(changes), pd.Series(changes.values(), dtype="str")
        folded = fold(masked, self.emoticons)
        self.masked = _patched(self.typed, needed, rows, masked)
        self._folded = _patched(self._folded, needed, rows, folded)
        self._hashes = Hashes.of(self.masked).whole
        self.masked_twins = np.where(needed, self.twins, self._hashes)
        self.masked_twins[rows] = Hashes.of(folded).whole

    def find_near_twins(self, among: np.ndarray, strata: np.ndarray) -> None:
        self._folded = self._folded.where(among, "")
        self.near = NearTwins(self._folded, strata)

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
        hashes = pd.Series(self._hashes).iloc[np.argsort(turn, kind="stable")]
        return (hashes + hashes.groupby(hashes).cumcount()).sort_index().to_numpy()

    def scored_digest(self, rows: np.ndarray, true: pd.Series) -> str:
        """Identifies scored rows by their texts and answers, in order, as format 1 did."""
        cells = self.masked.iloc[rows] + "\x1f" + true.iloc[rows].map(str).astype(str)
        sha = hashlib.sha256(cells.str.len().to_numpy(dtype=np.int64).tobytes())
        sha.update(Packed.of(cells).data)
        return sha.hexdigest()[:32]

    def input_digest(self, columns: pd.DataFrame) -> str:
        """Identifies all that features are made from."""
        sha = hashlib.sha256(self._hashes.tobytes())
        for _, cells in columns.items():
            sha.update(pd.util.hash_pandas_object(cells).to_numpy().tobytes())
        return sha.hexdigest()[:32]


def _patched(texts: pd.Series, needed: np.ndarray, rows: list[int], new: pd.Series) -> pd.Series:
    """The needed texts, with new ones in some rows, which rise."""
    patched, changed = texts.where(needed, ""), np.zeros(len(texts), bool)
    changed[rows] = True
    if rows:
        patched[changed] = new.array
    return patched

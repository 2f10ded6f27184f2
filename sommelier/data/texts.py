"""One choice of text for every row, in the forms by which rows are compared."""

import hashlib

import numpy as np
import pandas as pd

from sommelier.data.folding import Hashes, fold
from sommelier.data.twins import NearTwins, SeenTexts
from sommelier.text.mask import Mask
from sommelier.text.packed import Packed, as_column, replaced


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
        self._changed, masked = list(changes), pd.Series(changes.values(), dtype="str")
        self._refolded = fold(masked, self.emoticons)
        self.masked = self._patched(self.typed, masked, needed)
        self._hashes = Hashes.of(self.masked).whole
        self.masked_twins = np.where(needed, self.twins, self._hashes)
        self.masked_twins[self._changed] = Hashes.of(self._refolded).whole

    def find_near_twins(self, among: np.ndarray, strata: np.ndarray) -> None:
        self._folded = self._patched(self._folded, self._refolded, among)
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
        sha.update(Packed.of(cells).data.tobytes())
        return sha.hexdigest()[:32]

    def input_digest(self, columns: pd.DataFrame) -> str:
        """Identifies all that features are made from."""
        sha = hashlib.sha256(self._hashes.tobytes())
        for _, cells in columns.items():
            sha.update(pd.util.hash_pandas_object(cells).to_numpy().tobytes())
        return sha.hexdigest()[:32]

    def _patched(self, texts: pd.Series, new: pd.Series, kept: np.ndarray) -> pd.Series:
        """One copy of the texts: `new` where the mask changed them, and empty where not kept."""
        source = np.full(len(texts), -1)
        source[self._changed], source[~kept] = range(len(new)), len(new)
        patches = pd.concat([new, pd.Series([""])]).array[source[source >= 0]]
        return pd.Series(replaced(as_column(texts), source >= 0, patches), dtype="str")

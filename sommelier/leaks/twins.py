"""The texts of a table's rows, in the forms by which rows are compared."""

import numpy as np
import pandas as pd
from pyarrow import compute

from sommelier.leaks import near_twins
from sommelier.leaks.folding import fold, replaced
from sommelier.leaks.hashing import Hashes, as_column, hashes, signatures
from sommelier.leaks.seen import SAVED_BINS, SeenTexts
from sommelier.leaks.sign_offs import signed_copies
from sommelier.text.mask import Mask


class Texts:
    """Filled in as rows are chosen: `apply` the mask, and then `find_families`.

    `twins`, `number_twins`, `masked_twins` and `families` hold a code for each row. It is equal for
    texts that are the same once folded, the same but for digits, the same once masked, and linked
    by near-twins.
    """

    def __init__(self, typed: pd.Series) -> None:
        self.typed, self._folded = typed, fold(typed)
        self._hashes = hashes(self._folded)
        self.twins, self.number_twins = self._hashes.whole, self._hashes.without_digits

    def apply(self, mask: Mask, needed: np.ndarray) -> None:
        """Set `masked`, which is empty where a row is not needed, its `ids` and `masked_twins`."""
        changes = mask.changes(self.typed, np.flatnonzero(needed))
        changed = np.isin(np.arange(len(needed)), list(changes))
        new = as_column([changes[row] for row in sorted(changes)])
        masked = compute.if_else(needed, replaced(as_column(self.typed), changed, new), "")
        self.masked, self.ids = pd.Series(masked, dtype="str"), hashes(masked).whole
        self._folded = replaced(self._folded, changed, refolded := fold(new))
        self._hashes = Hashes(*map(np.copy, self._hashes))
        for column, values in zip(self._hashes, hashes(refolded), strict=True):
            column[changed] = values
        self.masked_twins = self._hashes.whole

    def find_families(self, among: np.ndarray, labels: np.ndarray) -> None:
        """Set `families` and `seen`, and list in `parted` the rows of chains that were cut."""
        own, rows = self._hashes, np.flatnonzero(among)
        rows = rows[np.argsort(own.whole[rows])]  # so that the file's order has no say
        marks, anchors = signatures(texts := self._folded.take(rows))
        saved = np.zeros((len(among), SAVED_BINS), np.uint8)
        saved[rows] = marks[:, :SAVED_BINS]
        signed, messages = signed_copies(self.masked.iloc[rows], own.whole[rows], labels[rows])
        templates = own.templates.copy()
        templates[rows] = np.where(templates[rows], templates[rows], messages)
        self.seen = SeenTexts(own.whole, templates, own.lengths, saved)
        keys = [*marks[:, :SAVED_BINS].view(np.uint32).T, *anchors.T]
        pairs, shared = near_twins.near_pairs(keys, marks, own.lengths[rows], texts=texts)
        numbered = near_twins.equal_pairs(own.templates[rows], np.flatnonzero(own.templates[rows]))
        certain = np.hstack([numbered, signed])
        pairs, shared = np.hstack([pairs, certain]), np.append(shared, np.ones(certain.shape[1]))
        found = near_twins.families(pairs, shared, labels[rows])
        self.families = len(rows) + np.arange(len(among))
        self.families[rows] = found
        self.parted = rows[np.unique(pairs[:, found[pairs[0]] != found[pairs[1]]])]

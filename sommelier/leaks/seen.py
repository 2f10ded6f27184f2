"""What a saved model remembers of its training texts."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

SAVED_BINS = 64


@dataclass(frozen=True, eq=False)
class SeenTexts:
    """Enough of some texts to know their twins and near-twins again, but not the texts.

    Its methods import what they need, so that loading a model does not load numba.
    """

    hashes: np.ndarray
    templates: np.ndarray
    """A hash of a text without its few numbers, or else of its message without a signature."""
    lengths: np.ndarray
    signatures: np.ndarray

    @classmethod
    def of(cls, texts: object) -> Self:
        from sommelier.leaks.folding import fold
        from sommelier.leaks.hashing import hashes, signatures

        own = hashes(folded := fold(texts))
        return cls(own.whole, own.templates, own.lengths, signatures(folded)[0][:, :SAVED_BINS])

    @classmethod
    def union(cls, each: Iterable[Self]) -> Self:
        every = cls(*map(np.concatenate, zip(*(vars(own).values() for own in each), strict=True)))
        return every.take(np.unique(every.hashes, return_index=True)[1])

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(*(array[rows] for array in vars(self).values()))

    def find(self, texts: Any) -> tuple[np.ndarray, np.ndarray]:
        """Mark the texts that are twins of seen ones, and the others that are near-twins."""
        from sommelier.leaks.near_twins import near_pairs
        from sommelier.leaks.sign_offs import messages

        new, known = self.of(texts), len(self.hashes)
        twin = np.isin(new.hashes, self.hashes)
        near = (new.templates != 0) & np.isin(new.templates, self.templates)
        rows, keys = messages(pd.Series(texts, dtype="str"))
        near[rows[np.isin(keys, np.r_[self.hashes, self.templates])]] = True
        near |= np.isin(new.hashes, self.templates)
        marks = np.vstack([self.signatures, new.signatures])
        lengths = np.concatenate([self.lengths, new.lengths])
        if known:
            pairs, _ = near_pairs(list(marks.view(np.uint32).T), marks, lengths, known)
            near[pairs[0] - known] = True
        return twin, near & ~twin

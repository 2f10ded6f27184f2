"""Near-twins: edited copies of a text, with a prefix, a signature, or another word or number.

They are found by the Jaccard overlap of folded texts' five-character shingles. MinHash proposes
the pairs, and their overlap is then counted exactly.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sommelier.data.families import components, join_while_light
from sommelier.data.folding import Hashes, fold
from sommelier.text.packed import Packed

# Short texts overlap by chance, and so do very long ones, which hold most of a language's shingles.
_LENGTHS = (20, 34, 44, 54, 84, 2_000, 20_000)
_OVERLAPS = (0.9, 0.85, 0.68, 0.62, 0.5, 0.5, 0.8)
_SHORTEST_QUOTED, _QUOTED_OVERLAP = 34, 0.45
_ESTIMATE_MARGIN = 0.1
_SAVED_BINS = 64
_BOILERPLATE_ROUNDS = 3
_NO_SHINGLES = np.zeros(0, dtype=bool)

Marks = NDArray[np.bool_]


class NearTwins:
    """The near-twins among folded texts. Empty texts take no part; `labels` are stratum codes."""

    def __init__(self, folded: pd.Series, labels: np.ndarray) -> None:
        self._folded, self._labels = folded, labels
        self._label_sizes = np.bincount(labels[(folded != "").to_numpy()], minlength=len(labels))
        self.sketch = Sketch(folded)
        pairs = np.hstack([_equal_pairs(self.sketch.templates), self.sketch.pairs()])
        self._chains = components(len(folded), pairs)
        for _ in range(_BOILERPLATE_ROUNDS):
            again = [self._pairs_past_boilerplate(rows) for rows in self._overgrown()]
            if not (changes := [found for found in again if found]):
                break
            outdated = np.isin(pairs[0], np.concatenate([rows for rows, _ in changes]))
            pairs = np.hstack([pairs[:, ~outdated], *(found for _, found in changes)])
            self._chains = components(len(folded), pairs)
        self.families = self._cut_chains(pairs)
        """A code for each row, shared by those that must stay on one side of a split."""

    def among(self, rows: np.ndarray, others: np.ndarray) -> Marks:
        """For each of `rows`, whether it has a near-twin in `others`."""
        chains, templates = self._chains, self.sketch.templates
        asked = rows[np.isin(chains[rows], chains[others])]
        known = others[np.isin(chains[others], chains[asked])]
        if not len(asked):
            return np.zeros(len(rows), dtype=bool)
        keys = templates + chains
        alike = asked[(templates[asked] != 0) & np.isin(keys[asked], keys[known])]
        close = self.sketch.pairs(np.concatenate([known, asked]), len(known), chains)[0]
        return np.isin(rows, np.concatenate([alike, close]))

    def to_drop(self, train: np.ndarray, scored: np.ndarray) -> Marks:
        """The training rows with a near-twin that is scored, short of emptying a class."""
        close, labels = self.among(train, scored), self._labels[train]
        emptied = pd.Series(close).groupby(labels).transform("mean").to_numpy() > 0.8
        return close & ~(emptied & (np.bincount(self._chains)[self._chains[train]] >= 5))

    def _overgrown(self) -> list[np.ndarray]:
        """Chains that take most of a class, or that are large and have no label in common."""
        sizes = np.bincount(self._chains)[self._chains]
        rows = np.flatnonzero(sizes > 3)
        chains, labels, sizes = self._chains[rows], self._labels[rows], sizes[rows]
        alike = pd.Series(rows).groupby([chains, labels]).transform("size")
        share = alike / self._label_sizes[labels]
        swallows = ((share == 1) & (alike > 3)) | ((share > 0.5) & (alike > 10))
        large = sizes > np.clip(self._label_sizes.sum() / 10, 20, 50)
        mixed = large & (alike.groupby(chains).transform("max") < 0.9 * sizes)
        members = pd.Series(rows).groupby(chains).indices
        return [rows[members[chain]] for chain in np.unique(chains[swallows | mixed])]

    def _pairs_past_boilerplate(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
        """Compare a chain's texts again, leaving out what a third of them share, if anything."""
        from sommelier.data.hashing import text_counts

        texts = self._folded.iloc[rows]
        common = text_counts(*Packed.of(texts), _NO_SHINGLES) > max(len(rows) / 3, 3)
        return (rows, rows[Sketch(texts, common).pairs()]) if common.any() else None

    def _cut_chains(self, pairs: np.ndarray) -> np.ndarray:
        """Part a chain that is still overgrown, at its weakest links, into tenths of a class."""
        if not (overgrown := self._overgrown()):
            return self._chains
        weights = 1 / self._label_sizes[self._labels].clip(30)
        cut = np.isin(pairs[0], np.concatenate(overgrown))
        links = pairs[:, cut]
        links = links[:, np.argsort(-self.sketch.overlaps(links), kind="stable")]
        return join_while_light(components(len(weights), pairs[:, ~cut]), links, weights, 0.101)


@dataclass(frozen=True, eq=False)
class SeenTexts:
    """Enough of some texts to know their twins and near-twins again, but not the texts."""

    hashes: np.ndarray
    templates: np.ndarray
    lengths: np.ndarray
    signatures: np.ndarray

    @classmethod
    def of(cls, texts: pd.Series | list[str]) -> "SeenTexts":
        folded = fold(pd.Series(texts, dtype="str"))
        return Sketch(folded).seen(Hashes.of(folded).whole)

    def take(self, rows: np.ndarray) -> "SeenTexts":
        return SeenTexts(*(array[rows] for array in vars(self).values()))

    def find(self, texts: pd.Series | list[str]) -> tuple[Marks, Marks]:
        """Which texts are twins of seen ones; and, by estimate, which others are near-twins."""
        from sommelier.data.hashing import candidates

        new = self.of(texts)
        twin = np.isin(new.hashes, self.hashes)
        near = (new.templates != 0) & np.isin(new.templates, self.templates)
        lengths = np.concatenate([self.lengths, new.lengths])
        rows = np.flatnonzero(lengths >= _LENGTHS[0])
        marks, lengths = np.vstack([self.signatures, new.signatures])[rows], lengths[rows]
        if known := int(np.searchsorted(rows, len(self.lengths))):
            pairs = candidates(marks, _least_overlap(lengths), np.zeros_like(rows), known)
            overlaps = (marks[pairs[0]] == marks[pairs[1]]).mean(axis=1)
            near[rows[pairs[0, _are_near(overlaps, lengths[pairs])]] - len(self.lengths)] = True
        return twin, near & ~twin


class Sketch:
    """Folded texts with their MinHash signatures, less the shingles in `ignored`."""

    def __init__(self, folded: pd.Series, ignored: np.ndarray = _NO_SHINGLES) -> None:
        from sommelier.data.hashing import measure, on_threads, signatures

        self._texts, self._ignored = Packed.of(folded), ignored
        self.signatures, shingles = on_threads(signatures, self._texts, ignored)
        lengths, digits, numbers = on_threads(measure, self._texts)
        self.lengths = np.minimum(lengths, shingles) if len(ignored) else lengths
        words = lengths - digits
        rows = np.flatnonzero((digits > 0) & (words >= np.maximum(digits, 6 * numbers).clip(20)))
        self.templates = np.zeros(len(lengths), dtype=np.int64)
        """Equal for texts that differ only in a few numbers, and 0 for those without any."""
        self.templates[rows] = Hashes.of(folded.iloc[rows]).without_digits

    def seen(self, hashes: np.ndarray) -> SeenTexts:
        marks = self.signatures[:, :_SAVED_BINS].copy()
        return SeenTexts(hashes, self.templates, self.lengths, marks)

    def overlaps(self, pairs: np.ndarray) -> np.ndarray:
        from sommelier.data.hashing import overlaps

        return overlaps(self._texts, self._ignored, pairs)

    def pairs(
        self, rows: np.ndarray | None = None, known: int = 0, blocks: np.ndarray | None = None
    ) -> np.ndarray:
        """Near-twins among `rows`, as two arrays of positions. See `candidates`."""
        from sommelier.data.hashing import candidates

        rows = np.arange(len(self.lengths)) if rows is None else rows
        long_enough = self.lengths[rows] >= _LENGTHS[0]
        rows, known_left = rows[long_enough], int(long_enough[:known].sum())
        if known and not known_left:
            rows = rows[:0]
        least = _least_overlap(self.lengths[rows]) - _ESTIMATE_MARGIN
        blocks = np.zeros_like(rows) if blocks is None else blocks[rows]
        pairs = rows[candidates(self.signatures[rows], least, blocks, known_left)]
        return pairs[:, _are_near(self.overlaps(pairs), self.lengths[pairs])]


def _least_overlap(lengths: np.ndarray) -> np.ndarray:
    """Below this, `_are_near` accepts no pair whose shorter text has this length."""
    return np.where(lengths < _SHORTEST_QUOTED, _OVERLAPS[1], _QUOTED_OVERLAP)


def _are_near(overlaps: np.ndarray, lengths: np.ndarray) -> Marks:
    """The overlap is high for the shorter text's length, or the longer text holds all of it."""
    short, long = lengths.min(axis=0), lengths.max(axis=0)
    whole = (short - 4) / (long - 4)
    quoted = (short >= _SHORTEST_QUOTED) & (overlaps >= (0.95 * whole).clip(_QUOTED_OVERLAP))
    return quoted | (overlaps >= np.interp(short, _LENGTHS, _OVERLAPS))


def _equal_pairs(keys: np.ndarray) -> np.ndarray:
    rows = np.flatnonzero(keys)
    _, first, codes = np.unique(keys[rows], return_index=True, return_inverse=True)
    return np.stack([rows, rows[first[codes]]])

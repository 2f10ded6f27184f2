"""Stratified random cuts, folds and samples that follow from the rows' content.

Each row, or group of rows, draws a place between 0 and 1 from its key and the seed. A split cuts
the rows in the order of their places. So a row keeps its side when others come, go or move, and a
smaller sample is a subset of a larger one.
"""

from dataclasses import dataclass, field
from math import ceil

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Positions = NDArray[np.intp]
Cut = tuple[Positions, Positions]
NO_ROWS: Positions = np.empty(0, dtype=np.intp)
_CUT_SLACK, _FOLD_SLACK = 2.4, 5.0
_MANY_GROUPS = 3000


@dataclass(frozen=True)
class Fold:
    train: Positions
    validation: Positions
    test: Positions
    left_out: Positions = field(default_factory=NO_ROWS.copy)
    """The rows that would train, but for `split.train_rows` or `split.per_class`."""

    @property
    def scored(self) -> Positions:
        return np.concatenate([self.validation, self.test])


@dataclass(frozen=True)
class Strata:
    """What a split must know of the rows: a code for each one's stratum and group, and its key.

    A `stable` cut lets each stratum, and a small table as a whole, miss its share by a few rows.
    Exact shares would make old rows change sides to balance new ones.
    """

    labels: NDArray[np.intp]
    groups: NDArray[np.intp] | None = None
    """Shared by rows that must stay on one side: those of a `data.group`, and near-twins."""
    keys: NDArray[np.int64] | None = None
    """Hashes of content, or else positions serve. A group draws by the top half of its least."""

    def take(self, rows: Positions) -> "Strata":
        groups, keys = (
            None if codes is None else codes[rows] for codes in (self.groups, self.keys)
        )
        return Strata(self.labels[rows], groups, keys)

    def shuffled(self, rows: Positions, seed: int) -> Positions:
        """The rows in a random order that spreads each label evenly and keeps groups together."""
        return self._placed(rows, seed, 0)[0]

    def sample(self, rows: Positions, size: int | None, seed: int) -> Positions:
        return rows if size is None else np.sort(self.shuffled(rows, seed)[:size])

    def cut(self, rows: Positions, share: float, seed: int, stable: bool = False) -> Cut:
        """The rows less a stratified share, and that share."""
        ordered, places = self._placed(rows, seed, _CUT_SLACK * stable)
        size = ceil(round(share * len(rows), 6))
        edge = self._edge(places, len(rows) - size, stable * min(size, len(rows) - size))
        sizes = np.unique(self.labels[rows], return_counts=True)[1]
        edge = self.boundary(ordered, max(min(edge, len(rows) - (sizes > 1).sum()), len(sizes)))
        return np.sort(ordered[:edge]), np.sort(ordered[edge:])

    def folds(self, rows: Positions, count: int, seed: int, stable: bool = False) -> list[Fold]:
        ordered, places = self._placed(rows, seed, _FOLD_SLACK * stable)
        even = [len(rows) * k // count for k in range(1, count)]
        edges = {
            self.boundary(ordered, self._edge(places, at, stable * even[0] * 2)) for at in even
        }
        tests = map(np.sort, np.split(ordered, sorted(edges)))
        return [Fold(np.setdiff1d(rows, test), NO_ROWS, test) for test in tests if len(test)]

    def boundary(self, ordered: Positions, wanted: int) -> int:
        """The position nearest to `wanted` at which a cut parts no group."""
        if self.groups is None:
            return wanted
        edges = np.flatnonzero(np.diff(self.groups[ordered])) + 1
        return int(edges[np.abs(edges - wanted).argmin()]) if len(edges) else len(ordered)

    @staticmethod
    def _edge(places: np.ndarray, exact: int, part: int) -> int:
        """The position at which the places reach their share, within `part` / 5 of `exact`."""
        leeway = part // 5 if len(np.unique(places)) < _MANY_GROUPS else 0
        own = places.searchsorted(exact / max(len(places), 1))
        return int(np.clip(own, exact - leeway, exact + leeway))

    def _placed(self, rows: Positions, seed: int, slack: float) -> tuple[Positions, np.ndarray]:
        """The rows in order, and their places: each within `slack` groups of an even spread."""
        keys = rows << 32 if self.keys is None else self.keys[rows]
        rows, keys = rows[np.argsort(keys)], np.sort(keys)
        group = np.arange(len(rows)) if self.groups is None else pd.factorize(self.groups[rows])[0]
        _, first, sizes = np.unique(group, return_index=True, return_counts=True)
        labels = self.labels[rows[first]]
        is_mixed = np.bincount(group, self.labels[rows] != labels[group], len(sizes)) > sizes / 10
        salt = pd.util.hash_array(np.array([seed])).view(np.int64)
        hashed = pd.util.hash_array(keys[first] >> 32 ^ salt)
        turns = np.argsort(hashed)
        drawn, within, size = hashed[turns] / 2**64, hashed[turns] % 2**20 / 2**20, sizes[turns]
        stratum = pd.Series(size).groupby(np.where(is_mixed, -1, labels)[turns])
        end, total = stratum.cumsum(), stratum.transform("sum")
        even, leeway = (end - size * within) / total, slack / stratum.transform("size").clip(15)
        place = np.clip(drawn, even - leeway, even + leeway)
        # A stratum gets a group at either end, so on both sides of a cut. A huge group trains.
        is_huge = size > np.maximum(total / 5, 10 * stratum.transform("median"))
        place = np.select([(end == size) | is_huge, end == total], [drawn - 1, drawn + 1], place)
        places = place[np.argsort(turns)][group]
        order = np.lexsort([group, places])
        return rows[order], places[order]

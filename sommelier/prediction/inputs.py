"""The rows that a predictor is given."""

from collections.abc import Callable, Hashable
from copy import copy
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sommelier.support import cache
from sommelier.support.digests import array_digest, digest


class Inputs:
    """The masked texts of some rows, and their other columns.

    What is computed from them is remembered, so that the members of a blend share tokens and
    features. Rows with a `digest` of their content may also be cached on disk.
    """

    def __init__(
        self, texts: list[str], columns: pd.DataFrame | None = None, digest: str | None = None
    ) -> None:
        self.texts = texts
        self.columns = columns
        self.digest = digest
        self.source: Inputs | None = None
        """All the rows that these were taken from, at `positions`."""
        self.positions = np.arange(len(texts))
        self._remembered: dict[Hashable, Any] = {}

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: np.ndarray) -> "Inputs":
        positions = self.positions[rows]
        taken = Inputs(
            [self.texts[row] for row in rows.tolist()],
            None if self.columns is None else self.columns.iloc[rows],
            self.digest and digest([self.digest, array_digest(rows)]),
        )
        taken.source, taken.positions = self.source or self, positions
        return taken

    def part(self, rows: slice) -> "Inputs":
        """Some rows on their own, sharing nothing with the others."""
        return Inputs(self.texts[rows], None if self.columns is None else self.columns.iloc[rows])

    def fresh(self) -> "Inputs":
        """The same rows, with nothing remembered."""
        same = copy(self)
        same._remembered = {}
        return same

    def remember(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        if key not in self._remembered:
            self._remembered[key] = compute()
        return self._remembered[key]

    def shared(self, stage: str, key: str, identity: object, compute: Callable[[], Any]) -> Any:
        """Computed once for these rows: in memory, and on disk if rows and step have digests."""
        if key and self.digest:
            compute = partial(cache.cached, stage, [key, self.digest], compute)
        return self.remember((stage, identity), compute)

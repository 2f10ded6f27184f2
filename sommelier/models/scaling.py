"""The origin and unit that make a model's settings mean the same for any features."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from sommelier.features.blocks import spread


@dataclass(frozen=True)
class Centred:
    """Rows less `origin`: the mean in columns that most rows fill, and 0 in the sparse ones."""

    rows: sparse.csr_matrix
    origin: np.ndarray
    unit: float
    """The rows' typical distance from their mean, or 1 if they are all the same."""

    @classmethod
    def of(cls, rows: sparse.csr_matrix) -> "Centred":
        count, width = rows.shape
        filled = np.flatnonzero(np.bincount(rows.indices, minlength=width) > count / 2)
        origin = np.zeros(width, np.float32)
        if len(filled):
            origin[filled] = np.bincount(rows.indices, rows.data)[filled] / count
            rows = rows - sparse.csr_matrix(np.ones((count, 1), np.float32)) @ sparse.csr_matrix(
                origin
            )
        return cls(rows, origin, spread(rows) ** 0.5 or 1.0)

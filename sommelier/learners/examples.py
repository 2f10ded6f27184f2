"""What a model learns from."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sommelier.errors import SommelierError
from sommelier.features.blocks import Matrix

MAX_DENSE_CELLS = 500_000_000


@dataclass(frozen=True)
class Examples:
    matrix: Matrix
    labels: np.ndarray
    values: np.ndarray | None

    def take(self, rows: np.ndarray) -> "Examples":
        values = None if self.values is None else self.values[rows]
        return Examples(self.matrix[rows], self.labels[rows], values)

    def fit(self, model: Any, settings: dict[str, Any]) -> Any:
        extra = {} if self.values is None else {"values": self.values}
        fitted = clone(model).set_params(**settings)
        try:
            fitted.fit(self.matrix, self.labels, **extra)
        except TypeError as error:
            # Tags cannot tell: a user's class says "dense only" unless its author changed that.
            if "dense data is required" not in str(error):
                raise
            rows, columns = self.matrix.shape
            if rows * columns > MAX_DENSE_CELLS:
                raise SommelierError(
                    f"{type(model).__name__} needs dense features, and {rows:,} rows × {columns:,} "
                    "columns are too many. Use features=lda or w2v, or raise the features' min_df."
                ) from None
            fitted.fit(_dense(self.matrix), self.labels, **extra)
            return make_pipeline(FunctionTransformer(_dense), fitted)
        return fitted


def _dense(matrix: Matrix) -> np.ndarray:
    return matrix.toarray()

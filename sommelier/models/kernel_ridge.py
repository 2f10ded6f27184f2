"""Ridge regression with a Gaussian kernel, for dense features such as embeddings."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Self

import numpy as np
from scipy import linalg
from sklearn.base import BaseEstimator

from sommelier.features.blocks import spread
from sommelier.models.scaling import Scale
from sommelier.support.constraints import POSITIVE, setting, with_settings
from sommelier.support.parallel import pieces, thread_map

EXACT_ROWS = 12_000
LANDMARKS = 5_000
_ROWS_AT_ONCE = 512
_SOFTNESS = 0.1


@with_settings
class KernelRidge(BaseEstimator):
    """Learns classes, label sets or a number, whichever `y` holds, by one linear solve.

    Beyond `EXACT_ROWS` rows, the solution is sought among the kernels of `LANDMARKS` of them.

    Args:
        alpha: The penalty. Larger suits noisier labels.
        gamma: Multiplies the squared distance, in units of the features' summed variance.
    """

    alpha: float = setting(0.2, POSITIVE)
    gamma: float = setting(1.0, POSITIVE)

    def as_regressor(self) -> Self:
        return self

    as_multilabel = as_regressor

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        if y.dtype.kind == "f":
            self.scale_ = Scale.robust(y)
            y = self.scale_.apply(y).clip(-5, 5)[:, None]  # a mistyped number must not dominate
        elif y.ndim == 1:
            y = y[:, None] == np.unique(y)
        self.intercept_ = y.mean(axis=0)
        wanted = (y - self.intercept_).astype(np.float32)
        self.centre_, self.unit_ = X.mean(axis=0), (spread(X) / self.gamma) ** 0.5 or 1.0
        exact = len(X) <= EXACT_ROWS
        kept = X if exact else X[np.linspace(0, len(X) - 1, LANDMARKS).astype(int)]
        self.rows_ = self._scaled(kept).astype(np.float16)
        self.__dict__.pop("_rows", None)

        system = np.zeros((len(kept), len(kept)), np.float32 if exact else float)

        # The solver reads only the lower triangle.
        def fill(part: slice) -> None:
            system[part, : part.stop] = _kernel(self._rows[part], self._rows[: part.stop])

        def add(near: np.ndarray, part: slice) -> None:
            system[part, : part.stop] += near[:, part].T @ near[:, : part.stop]

        thread_map(fill, parts := pieces(len(kept), _ROWS_AT_ONCE))
        if not exact:
            system *= self.alpha
            targets, wanted = wanted, np.zeros((len(kept), y.shape[1]))
            for rows in pieces(len(X), LANDMARKS):
                near = self._near(X[rows], lambda kernel: kernel.astype(float))
                thread_map(partial(add, near), reversed(parts))
                wanted += near.T @ targets[rows]
        system.flat[:: len(kept) + 1] += self.alpha if exact else 1e-3 * self.alpha
        factor = linalg.cho_factor(system.T, overwrite_a=True, check_finite=False)
        self.coef_ = linalg.cho_solve(factor, wanted, check_finite=False).astype(np.float32)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The number."""
        return self.scale_.undo(self._outputs(X)[:, 0])

    def class_scores(self, X: np.ndarray) -> np.ndarray:
        """Log probabilities up to a constant. The outputs estimate shares, but can be negative."""
        return np.log(np.logaddexp(0, self._outputs(X) / _SOFTNESS) + 1e-9)

    decision_function = class_scores

    def _outputs(self, X: np.ndarray) -> np.ndarray:
        return self._near(X, lambda kernel: kernel @ self.coef_) + self.intercept_

    def _near(self, X: np.ndarray, finish: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """What `finish` makes of the kernel between `X` and the kept rows, a few rows at a time."""

        def of(rows: slice) -> np.ndarray:
            return finish(_kernel(self._scaled(X[rows]), self._rows))

        return np.vstack(thread_map(of, pieces(len(X), _ROWS_AT_ONCE)))

    def _scaled(self, X: np.ndarray) -> np.ndarray:
        return ((X - self.centre_) / self.unit_).astype(np.float32)

    @cached_property
    def _rows(self) -> np.ndarray:
        return self.rows_.astype(np.float32)


def _kernel(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    lengths = [np.einsum("ij,ij->i", rows, rows) for rows in (left, right)]
    return np.exp(2 * (left @ right.T) - lengths[0][:, None] - lengths[1])

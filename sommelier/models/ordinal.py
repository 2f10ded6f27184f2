"""Ordered classes, learnt from the number behind them."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils.validation import check_array, check_consistent_length

from sommelier.models.base import Classifier, as_decision
from sommelier.models.losses import HUBER, as_truth
from sommelier.models.mlp import MLPRegressor
from sommelier.models.network import Network, NetworkModel, Training
from sommelier.models.scaling import Centred, Scale
from sommelier.models.thresholds import band_depths, band_edges, best_thresholds, class_ranks
from sommelier.support.constraints import (
    BELOW_ONE,
    COUNT,
    POSITIVE,
    at_least,
    setting,
    with_settings,
)


@with_settings
class Ordinal(Classifier, NetworkModel):
    """Averages one network per fold, and cuts where their out-of-fold macro F1 is best.

    Each of `folds` networks is trained without one fold of the rows. Without `values`, the classes
    are taken to be in sorted order, one step apart.
    """

    folds: int = setting(6, at_least(2))
    hidden: int = setting(64, COUNT)
    epochs: int = setting(4, COUNT)
    dropout: float = setting(0.4, BELOW_ONE)
    learning_rate: float = setting(2.0, POSITIVE)

    def fit(self, X: ArrayLike, y: ArrayLike, values: ArrayLike | None = None) -> Self:
        rows, labels = self._examples(X, y)
        numbers = check_array(labels if values is None else values, ensure_2d=False, dtype=float)
        check_consistent_length(labels, numbers)
        self.ranks_ = class_ranks(labels, numbers)
        self.scale_ = Scale.of(numbers)
        features, truth = Centred.of(rows), self.scale_.apply(numbers)

        # Dealing the rows out in the order of their numbers spreads a rare class over the folds.
        count = min(self.folds, len(labels))
        folds = np.argsort(np.argsort(numbers, kind="stable")) % count
        training = Training(self, features, HUBER, as_truth(truth), 1)
        networks = training.run_each([np.flatnonzero(folds != fold) for fold in range(count)])
        held_out = np.empty(len(labels))
        for fold, network in enumerate(networks):
            held_out[folds == fold] = network.outputs(rows[folds == fold])[:, 0]
        self.network_ = Network.mean_of(networks)
        self.thresholds_ = best_thresholds(held_out, self.ranks_[labels])
        return self

    def predict_value(self, X: ArrayLike) -> np.ndarray:
        return self.scores_and_values(X)[1]

    def scores_and_values(self, X: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """`class_scores` and `predict_value`, from one pass through the networks."""
        rows = self._rows(X)
        standard = self.network_.outputs(rows)
        return self._depths(standard), self.scale_.undo(standard[:, 0])

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        return as_decision(self.class_scores(X))

    def as_regressor(self) -> MLPRegressor:
        return self._converted(MLPRegressor, networks=self.folds)

    def _outputs(self, rows: sparse.csr_matrix) -> np.ndarray:
        return self._depths(self.network_.outputs(rows))

    def _depths(self, standard: np.ndarray) -> np.ndarray:
        """How far inside each class's band each prediction lies, in standard deviations."""
        return band_depths(standard, band_edges(self.thresholds_, self.ranks_))

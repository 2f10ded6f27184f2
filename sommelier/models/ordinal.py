"""Ordered classes, learnt from the number behind them."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils.validation import check_array, check_consistent_length

from sommelier.models.base import Classifier, as_decision, draw_seeds
from sommelier.models.losses import HUBER
from sommelier.models.mlp import MLPRegressor
from sommelier.models.network import TRAINING_CONSTRAINTS, Network, Training, mean_outputs
from sommelier.models.scaling import Centred, Scale
from sommelier.models.thresholds import band_depths, band_edges, best_thresholds, class_ranks
from sommelier.support.constraints import Constraints, at_least
from sommelier.support.parallel import thread_map


class Ordinal(Classifier):
    """Averages one network per fold, and cuts where their out-of-fold macro F1 is best.

    Without `values`, the classes are taken to be in sorted order, one step apart.

    Args:
        folds: How many networks, each trained without one fold of the rows.

    The other settings are `MLP`'s.
    """

    quantise = False
    _parameter_constraints: Constraints = TRAINING_CONSTRAINTS | {"folds": at_least(2)}

    def __init__(
        self,
        *,
        folds: int = 6,
        hidden: int = 64,
        epochs: int = 4,
        dropout: float = 0.4,
        learning_rate: float = 2.0,
        quantise: bool = False,
        damp_long_texts: bool = False,
        random_state: int | None = None,
    ) -> None:
        self.folds = folds
        self.hidden = hidden
        self.epochs = epochs
        self.dropout = dropout
        self.learning_rate = learning_rate
        self.quantise = quantise
        self.damp_long_texts = damp_long_texts
        self.random_state = random_state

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
        seeds, held_out = draw_seeds(self.random_state, count), np.empty(len(labels))

        training = Training.of(self, features, HUBER, truth, 1, count)

        def fit_without(fold: int) -> Network:
            network = training.run(np.flatnonzero(folds != fold), seeds[fold])
            held_out[folds == fold] = network.outputs(rows[folds == fold])[:, 0]
            return network

        self.networks_ = thread_map(fit_without, range(count))
        self.thresholds_ = best_thresholds(held_out, self.ranks_[labels])
        return self

    def predict_value(self, X: ArrayLike) -> np.ndarray:
        return self.scores_and_values(X)[1]

    def scores_and_values(self, X: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """`class_scores` and `predict_value`, from one pass through the networks."""
        rows = self._rows(X)
        standard = mean_outputs(self.networks_, rows)
        return self._depths(standard), self.scale_.undo(standard[:, 0])

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        return as_decision(self.class_scores(X))

    def as_regressor(self) -> MLPRegressor:
        return self._converted(MLPRegressor, networks=self.folds)

    def _outputs(self, rows: sparse.csr_matrix) -> np.ndarray:
        return self._depths(mean_outputs(self.networks_, rows))

    def _depths(self, standard: np.ndarray) -> np.ndarray:
        """In standard deviations."""
        return band_depths(standard, band_edges(self.thresholds_, self.ranks_))

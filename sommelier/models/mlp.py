"""Averages of small neural networks, for classes, numbers and label sets."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse, special

from sommelier.models.base import Classifier, MultiLabel, Regressor, SparseModel, draw_seeds
from sommelier.models.losses import HUBER, LABEL_LOGISTIC, SOFTMAX
from sommelier.models.network import TRAINING_CONSTRAINTS, Training, mean_outputs
from sommelier.models.scaling import Centred
from sommelier.support.constraints import COUNT, Constraints, between
from sommelier.support.parallel import thread_map


class Ensemble(SparseModel):
    """Networks that differ only in their seeds, and whose outputs are averaged."""

    quantise = False
    _parameter_constraints: Constraints = TRAINING_CONSTRAINTS | {"networks": COUNT}

    def __init__(
        self,
        *,
        networks: int = 2,
        hidden: int = 128,
        epochs: int = 6,
        dropout: float = 0.5,
        learning_rate: float = 1.0,
        quantise: bool = False,
        damp_long_texts: bool = False,
        random_state: int | None = None,
    ) -> None:
        self.networks = networks
        self.hidden = hidden
        self.epochs = epochs
        self.dropout = dropout
        self.learning_rate = learning_rate
        self.quantise = quantise
        self.damp_long_texts = damp_long_texts
        self.random_state = random_state

    def _train(self, rows: sparse.csr_matrix, loss: int, truth: np.ndarray, outputs: int) -> Self:
        training = Training.of(self, Centred.of(rows), loss, truth, outputs, self.networks)
        everyone, seeds = np.arange(len(truth)), draw_seeds(self.random_state, self.networks)
        self.networks_ = thread_map(lambda seed: training.run(everyone, seed), seeds)
        return self

    def _outputs(self, rows: sparse.csr_matrix) -> np.ndarray:
        return mean_outputs(self.networks_, rows)


class MLPRegressor(Regressor, Ensemble):
    """Learns a number under Huber's loss. The settings are `MLP`'s, without `balance`."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, standard = self._examples(X, y)
        return self._train(rows, HUBER, standard, 1)


class MultiLabelMLP(MultiLabel, Ensemble):
    """Gives each label's log odds. The settings are `MLP`'s, without `balance`."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, marks = self._examples(X, y)
        return self._train(rows, LABEL_LOGISTIC, marks, marks.shape[1])


class MLP(Classifier, Ensemble):
    """An average of neural networks with one hidden layer.

    Args:
        networks: How many are averaged.
        hidden: The units in each.
        epochs: Passes over the rows. Small data sets get up to five times as many.
        dropout: The share of a row's sparse features that is hidden at each visit.
        learning_rate: The first rate, which falls to zero.
        balance: Probabilities are divided by the classes' shares of the rows, to this power.
        quantise: Keep the weights of all but the commonest features in 4 bits, not 16.
        damp_long_texts: Shrink rows that are far longer than the rest, if they would dominate.
        random_state: Seeds the first weights, the order of the rows and the dropout.
    """

    _parameter_constraints = Ensemble._parameter_constraints | {"balance": between(0, 1)}

    def __init__(
        self,
        *,
        networks: int = 2,
        hidden: int = 128,
        epochs: int = 6,
        dropout: float = 0.5,
        learning_rate: float = 1.0,
        balance: float = 0.5,
        quantise: bool = False,
        damp_long_texts: bool = False,
        random_state: int | None = None,
    ) -> None:
        self.networks = networks
        self.hidden = hidden
        self.epochs = epochs
        self.dropout = dropout
        self.learning_rate = learning_rate
        self.balance = balance
        self.quantise = quantise
        self.damp_long_texts = damp_long_texts
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = self._examples(X, y)
        self.offsets_ = -self.balance * np.log(np.bincount(labels))
        return self._train(rows, SOFTMAX, labels, len(self.classes_))

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        return special.softmax(self.class_scores(X), axis=1)

    def as_regressor(self) -> MLPRegressor:
        return self._converted(MLPRegressor)

    def as_multilabel(self) -> MultiLabelMLP:
        return self._converted(MultiLabelMLP)

    def _outputs(self, rows: sparse.csr_matrix) -> np.ndarray:
        return super()._outputs(rows) + self.offsets_

"""Averages of small neural networks, for classes, numbers and label sets."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse, special

from sommelier.models.base import Classifier, MultiLabel, Regressor
from sommelier.models.losses import HUBER, LABEL_LOGISTIC, SOFTMAX, as_truth
from sommelier.models.network import Network, NetworkModel, Training
from sommelier.models.scaling import Centred
from sommelier.support.constraints import COUNT, between, setting, with_settings


@with_settings
class Ensemble(NetworkModel):
    """The average of a number of `networks`, which differ only in their seeds."""

    networks: int = setting(2, COUNT)

    def _train(self, rows: sparse.csr_matrix, loss: int, truth: np.ndarray, outputs: int) -> Self:
        training = Training(self, Centred.of(rows), loss, as_truth(truth), outputs)
        self.network_ = Network.mean_of(training.run_each([np.arange(len(truth))] * self.networks))
        return self

    def _outputs(self, rows: sparse.csr_matrix) -> np.ndarray:
        return self.network_.outputs(rows)


class MLPRegressor(Regressor, Ensemble):
    """Learns a number under Huber's loss."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, standard = self._examples(X, y)
        return self._train(rows, HUBER, standard, 1)


class MultiLabelMLP(MultiLabel, Ensemble):
    """Gives each label's log odds."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, marks = self._examples(X, y)
        return self._train(rows, LABEL_LOGISTIC, marks, marks.shape[1])


@with_settings
class MLP(Classifier, Ensemble):
    """An average of neural networks with one hidden layer.

    Its probabilities are divided by the classes' shares of the rows, to the power `balance`.
    """

    balance: float = setting(0.5, between(0, 1))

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

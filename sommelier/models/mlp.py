"""An average of small neural networks."""

from numbers import Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse, special
from sklearn.utils._param_validation import Interval

from sommelier.models.base import Classifier, draw_seeds
from sommelier.models.network import TRAINING_CONSTRAINTS, Training
from sommelier.models.scaling import Centred
from sommelier.support.constraints import COUNT, Constraints
from sommelier.support.parallel import thread_map


class MLP(Classifier):
    """Probabilities are divided by the classes' shares of the rows, to the power `balance`."""

    _parameter_constraints: Constraints = TRAINING_CONSTRAINTS | {
        "networks": COUNT,
        "balance": [Interval(Real, 0, 1, closed="both")],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        *,
        networks: int = 2,
        hidden: int = 128,
        epochs: int = 6,
        dropout: float = 0.5,
        learning_rate: float = 1.0,
        balance: float = 0.5,
        random_state: int | None = None,
    ) -> None:
        self.networks = networks
        self.hidden = hidden
        self.epochs = epochs
        self.dropout = dropout
        self.learning_rate = learning_rate
        self.balance = balance
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = self._examples(X, y)
        features, everyone = Centred.of(rows), np.arange(len(labels))
        training = Training(self.hidden, self.epochs, self.dropout, self.learning_rate)
        self.networks_ = thread_map(
            lambda seed: training.run(features, labels, len(self.classes_), everyone, seed),
            draw_seeds(self.random_state, self.networks),
        )
        self.offsets_ = -self.balance * np.log(np.bincount(labels))
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        return special.softmax(self._scores(self._rows(X)), axis=1)

    def _scores(self, rows: sparse.csr_matrix) -> np.ndarray:
        outputs = thread_map(lambda network: network.outputs(rows), self.networks_)
        return np.mean(outputs, axis=0) + self.offsets_

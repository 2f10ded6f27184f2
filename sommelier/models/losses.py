"""The losses that the linear models and the networks minimise."""

from typing import NamedTuple

import numpy as np

HINGE, SOFTMAX, HUBER, LABEL_HINGE, LABEL_LOGISTIC = range(5)
"""For classes, for a number, and for label sets. Both hinges are squared."""

HUBER_DELTA = 0.5
"""The error, in standard deviations, past which a linear regressor's loss is a straight line."""


class Loss(NamedTuple):
    """A linear model's loss on its training rows."""

    kind: int
    outputs: int
    truth: np.ndarray
    """One column of class positions or numbers, or a 0/1 column for each label."""
    costs: np.ndarray
    """Each row's C."""
    other_costs: np.ndarray
    """Its C for the classes or labels that it does not have, where each is learnt alone."""
    label_weights: np.ndarray = np.empty(0)
    """What multiplies a row's C for each label that it has."""

    def of_outputs(self, group: slice) -> "Loss":
        part = self._replace(outputs=group.stop - group.start)
        if self.kind == HINGE:
            return part._replace(truth=self.truth - group.start)
        truth = np.ascontiguousarray(self.truth[:, group])
        return part._replace(truth=truth, label_weights=self.label_weights[group])


def as_truth(targets: np.ndarray) -> np.ndarray:
    """One type for every kind of target, so that a loop is compiled once."""
    return np.ascontiguousarray(targets.reshape(len(targets), -1), np.float64)

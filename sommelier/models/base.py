"""What the classifiers share: scikit-learn's protocol, and checks on what they are given."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from sommelier.errors import SommelierError
from sommelier.features.blocks import Matrix
from sommelier.support.constraints import Constraints, one_of

ClassWeight = dict[Any, float] | str | None

CLASS_WEIGHT = [*one_of("balanced", "sqrt"), dict, None]


class Classifier(ClassifierMixin, BaseEstimator, ABC):
    """Scores every class for each row of a float32 CSR matrix, and predicts the top one."""

    predicts_top_score = True
    _parameter_constraints: Constraints = {}

    def predict(self, X: ArrayLike) -> np.ndarray:
        best = self._scores(self._rows(X)).argmax(axis=1)
        return self.classes_[best]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    @abstractmethod
    def _scores(self, rows: sparse.csr_matrix) -> np.ndarray: ...

    def _examples(self, X: ArrayLike, y: ArrayLike) -> tuple[sparse.csr_matrix, np.ndarray]:
        """The rows, and each one's position in `classes_`, which this sets."""
        self._validate_params()
        features, targets = validate_data(self, X, y, accept_sparse="csr", dtype=np.float32)
        self.classes_, labels = encode_labels(targets)
        return canonical(features), labels

    def _rows(self, X: ArrayLike) -> sparse.csr_matrix:
        check_is_fitted(self)
        return canonical(validate_data(self, X, accept_sparse="csr", dtype=np.float32, reset=False))


def encode_labels(targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    check_classification_targets(targets)
    classes, labels = np.unique(targets, return_inverse=True)
    if len(classes) < 2:
        raise SommelierError(
            f'The training rows hold only one class, "{classes[0]}". Train on rows of at least two.'
        )
    return classes, labels


def class_weights(setting: ClassWeight, classes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """As in scikit-learn; "sqrt" goes half way to "balanced", and also averages 1 over the rows."""
    counts = np.bincount(labels)
    if isinstance(setting, str):
        weights = counts ** (-1.0 if setting == "balanced" else -0.5)
        return weights * len(labels) / (weights @ counts)
    # By name, because YAML reads the key of a label such as "5" as a number.
    named, names = (
        {str(key): value for key, value in (setting or {}).items()},
        list(map(str, classes)),
    )
    if unknown := sorted(named.keys() - set(names)):
        raise SommelierError(
            f'class_weight names "{unknown[0]}", which no training row has. '
            f"The classes are: {', '.join(names[:20])}."
        )
    weights = np.array([named.get(name, 1) for name in names], float)
    if not np.all(np.isfinite(weights) & (weights > 0)):
        raise SommelierError(f"class_weight is {setting}. Give every class a weight above 0.")
    return weights


def draw_seeds(random_state: int | None, count: int) -> list[int]:
    return check_random_state(random_state).randint(2**31 - 1, size=count).tolist()


def as_decision(scores: np.ndarray) -> np.ndarray:
    """scikit-learn wants a single column for two classes."""
    return (scores[:, 1] - scores[:, 0]) / 2 if scores.shape[1] == 2 else scores


def canonical(features: Matrix) -> sparse.csr_matrix:
    """One entry for each cell, leaving the caller's matrix as it is."""
    rows = sparse.csr_matrix(features)
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    return rows

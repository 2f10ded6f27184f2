"""What the models share: scikit-learn's protocol, and checks on what they are given."""

from abc import ABC, abstractmethod
from inspect import signature
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from sommelier.errors import SommelierError
from sommelier.features.blocks import Matrix
from sommelier.models.scaling import Damping, Scale
from sommelier.support.constraints import check_settings, one_of

ClassWeight = dict[Any, float] | str | None
Other = TypeVar("Other")

CLASS_WEIGHT = [*one_of("balanced", "sqrt"), dict, None]


class SparseModel(BaseEstimator, ABC):
    """A model that takes any matrix, works on it as float32 CSR, and damps very long rows."""

    _damps = True
    damping_: Damping | None = None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    @abstractmethod
    def _outputs(self, rows: sparse.csr_matrix) -> np.ndarray:
        """A column for each class or label, or one for a number."""

    def _training_rows(
        self, X: ArrayLike, y: ArrayLike, **checks: bool
    ) -> tuple[sparse.csr_matrix, np.ndarray]:
        check_settings(self)
        X, targets = validate_data(self, X, y, accept_sparse="csr", dtype=np.float32, **checks)
        rows = canonical(X)
        self.damping_ = Damping.of(rows) if self._damps else None
        return self._damped(rows), targets

    def _rows(self, X: Any) -> sparse.csr_matrix:
        # scikit-learn's validation takes ten times as long as scoring one row.
        ready = (
            isinstance(X, sparse.csr_matrix)
            and X.dtype == np.float32
            and X.shape[1] == getattr(self, "n_features_in_", None)
            and np.isfinite(X.data).all()
        )
        if not ready:
            check_is_fitted(self)
            X = validate_data(self, X, accept_sparse="csr", dtype=np.float32, reset=False)
        return self._damped(canonical(X))

    def _damped(self, rows: sparse.csr_matrix) -> sparse.csr_matrix:
        return self.damping_.apply(rows) if self.damping_ else rows

    def _converted(self, other: type[Other], **changes: Any) -> Other:
        """An unfitted `other`, with those of this model's settings that it has."""
        shared = {k: v for k, v in self.get_params().items() if k in signature(other).parameters}
        return other(**shared | changes)


class Classifier(ClassifierMixin, SparseModel):
    """Scores every class for each row, and predicts the top one."""

    def predict(self, X: ArrayLike) -> np.ndarray:
        best = self.class_scores(X).argmax(axis=1)
        return self.classes_[best]

    def class_scores(self, X: ArrayLike) -> np.ndarray:
        """Rows × classes, for two classes too: margins, or log probabilities up to a constant."""
        return self._outputs(self._rows(X))

    def _examples(self, X: ArrayLike, y: ArrayLike) -> tuple[sparse.csr_matrix, np.ndarray]:
        """The rows, and each one's position in `classes_`, which this sets."""
        rows, targets = self._training_rows(X, y)
        self.classes_, labels = encode_labels(targets)
        return rows, labels


class Regressor(RegressorMixin, SparseModel):
    """Learns a standardised number, and predicts within the range of the training values."""

    def predict(self, X: ArrayLike) -> np.ndarray:
        standard = self._outputs(self._rows(X))[:, 0]
        return self.scale_.undo(standard)

    def _examples(self, X: ArrayLike, y: ArrayLike) -> tuple[sparse.csr_matrix, np.ndarray]:
        rows, values = self._training_rows(X, y, y_numeric=True)
        values = values.astype(float)
        self.scale_ = Scale.robust(values)
        return rows, self.scale_.apply(values)


class MultiLabel(SparseModel):
    """Learns from a 0/1 matrix of rows × labels, in which a label need have no positive row."""

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        return self._outputs(self._rows(X))

    def predict(self, X: ArrayLike) -> np.ndarray:
        return (self.decision_function(X) > 0).astype(int)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.multi_output = True
        tags.target_tags.single_output = False
        return tags

    def _examples(self, X: ArrayLike, y: ArrayLike) -> tuple[sparse.csr_matrix, np.ndarray]:
        """Any positive value says that the row has the label, and a vector is one label."""
        rows, marks = self._training_rows(X, y, multi_output=True, y_numeric=True)
        marks = sparse.csr_matrix(marks).toarray() if sparse.issparse(marks) else marks
        return rows, marks.reshape(len(marks), -1) > 0


def encode_labels(targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    check_classification_targets(targets)
    classes, labels = np.unique(targets, return_inverse=True)
    if len(classes) < 2:
        raise SommelierError(
            f'The training rows hold only one class, "{classes[0]}". Train on rows of at least two.'
        )
    return classes, labels


def class_weights(setting: ClassWeight, classes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A weight for each class, as in scikit-learn, with "sqrt" half way to "balanced"."""
    if isinstance(setting, str):
        return balancing_weights(setting, np.bincount(labels))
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


def balancing_weights(setting: str, counts: np.ndarray) -> np.ndarray:
    """A weight for each class, which averages 1 over the rows.

    Classes of one row count together as one class: a long tail must not outweigh all the others.
    """
    sizes = np.where(counts == 1, np.sum(counts == 1), counts)
    weights = sizes ** (-1.0 if setting == "balanced" else -0.5)
    return weights * counts.sum() / (weights @ counts)


def draw_seeds(random_state: int | None, count: int) -> list[int]:
    return check_random_state(random_state).randint(2**31 - 1, size=count).tolist()


def as_decision(scores: np.ndarray) -> np.ndarray:
    """scikit-learn wants a single column for two classes."""
    return (scores[:, 1] - scores[:, 0]) / 2 if scores.shape[1] == 2 else scores


def canonical(features: Matrix) -> sparse.csr_matrix:
    """One entry for each cell, leaving the caller's matrix as it is."""
    rows = features if isinstance(features, sparse.csr_matrix) else sparse.csr_matrix(features)
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    return rows

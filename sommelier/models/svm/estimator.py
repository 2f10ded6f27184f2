import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from sommelier.errors import SommelierError
from sommelier.models.base import CLASS_WEIGHT, ClassWeight, canonical, class_weights, encode_labels
from sommelier.models.svm.kernel import Kernel
from sommelier.models.svm.one_vs_one import OneVsOne, tally
from sommelier.models.svm.rows import Layout, Matrix
from sommelier.support.constraints import NOT_NEGATIVE, POSITIVE, one_of

MAX_ROWS = 500_000
_LARGEST_VALUE = 1e15
_FLOATS = (np.float64, np.float32)


class KernelSVC(ClassifierMixin, BaseEstimator):
    """The problem that scikit-learn's `SVC` solves, to the same tolerance, on every core.

    Settings mean what they do there. `gamma_factor` multiplies "scale" and "auto", never a number,
    so that a search can follow the features' scale. Training takes at most `max_rows` rows.
    """

    max_rows = MAX_ROWS

    _parameter_constraints = {
        "C": POSITIVE,
        "kernel": one_of("rbf", "linear"),
        "gamma": one_of("scale", "auto") + NOT_NEGATIVE,
        "gamma_factor": NOT_NEGATIVE,
        "class_weight": CLASS_WEIGHT,
        "tol": POSITIVE,
        "decision_function_shape": one_of("ovr", "ovo"),
        "break_ties": ["boolean"],
    }

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        gamma_factor: float = 1.0,
        class_weight: ClassWeight = None,
        tol: float = 1e-3,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.gamma_factor = gamma_factor
        self.class_weight = class_weight
        self.tol = tol
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties

    @property
    def predicts_top_score(self) -> bool:
        """Whether `predict` always names the class that `decision_function` ranks first."""
        return self.break_ties and self.decision_function_shape == "ovr"

    def check_rows(self, count: int) -> None:
        if count > self.max_rows:
            raise SommelierError(
                f"The kernel SVM takes at most {self.max_rows:,} training rows, and got "
                f"{count:,}. Use model=linear_svm, or train on fewer with split.train_rows."
            )

    def fit(self, X: ArrayLike, y: ArrayLike) -> "KernelSVC":
        self._validate_params()
        if self.break_ties and self.decision_function_shape == "ovo":
            raise SommelierError(
                'break_ties needs decision_function_shape="ovr". Set that, or break_ties=false.'
            )
        features, targets = validate_data(self, X, y, accept_sparse="csr", dtype=_FLOATS)
        self.check_rows(len(targets))
        self.classes_, labels = encode_labels(targets)
        self.class_weight_ = class_weights(self.class_weight, self.classes_, labels)

        features = _usable(features)
        factor = self.gamma_factor if isinstance(self.gamma, str) else 1
        self.gamma_ = factor * self._base_gamma(features)
        kernel = Kernel(Layout.plan(features, self.gamma_), self.kernel == "linear", self.gamma_)
        costs = self.C * self.class_weight_
        self.machines_ = OneVsOne.train(kernel, features, labels, costs, float(self.tol))
        self.support_ = self.machines_.support
        self.n_support_ = np.bincount(labels[self.support_], minlength=len(self.classes_))
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        features = self._checked(X)
        if len(self.classes_) == 2:
            return self.machines_.decide(features, lambda decisions: -decisions[:, 0])
        if self.decision_function_shape == "ovo":
            return self.machines_.decide(features, lambda decisions: decisions)
        return self.machines_.decide(features, self._scores)

    def predict(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        if len(self.classes_) == 2:
            return self.classes_[(self.decision_function(X) > 0).astype(int)]
        rank = self._scores if self.break_ties else self._votes
        return self.classes_[self.machines_.decide(self._checked(X), rank).argmax(axis=1)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _votes(self, decisions: np.ndarray) -> np.ndarray:
        return tally(decisions > 0, decisions <= 0, len(self.classes_))

    def _scores(self, decisions: np.ndarray) -> np.ndarray:
        """Votes, plus the summed decisions squeezed so that they can only settle a tie."""
        votes = tally(decisions >= 0, decisions < 0, len(self.classes_))
        margins = tally(decisions, -decisions, len(self.classes_))
        return votes + margins / (3 * (np.abs(margins) + 1))

    def _checked(self, X: ArrayLike) -> Matrix:
        check_is_fitted(self)
        return _usable(validate_data(self, X, accept_sparse="csr", dtype=_FLOATS, reset=False))

    def _base_gamma(self, X: Matrix) -> float:
        if not isinstance(self.gamma, str):
            return float(self.gamma)
        if self.gamma == "auto":
            return 1 / X.shape[1]
        if isinstance(X, np.ndarray):
            variance = X.var(dtype=np.float64)
        else:
            values, cells = X.data.astype(np.float64), X.shape[0] * X.shape[1]
            variance = np.square(values).sum() / cells - (values.sum() / cells) ** 2
        return float(1 / (X.shape[1] * variance)) if variance > 0 else 1.0


def _usable(X: Matrix) -> Matrix:
    """The matrix with one entry a cell and no risk of overflow."""
    values = X if isinstance(X, np.ndarray) else X.data
    largest = max(values.max(initial=0), -values.min(initial=0))
    if largest > _LARGEST_VALUE:
        raise SommelierError(
            f"A feature reaches {largest:.3g}, and the kernel SVM takes values up to "
            f"{_LARGEST_VALUE:.0e}. Scale the features down."
        )
    return X if isinstance(X, np.ndarray) else canonical(X)

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from sommelier.errors import SommelierError
from sommelier.features.blocks import Matrix, spread
from sommelier.models import memory
from sommelier.models.base import CLASS_WEIGHT, ClassWeight, canonical, class_weights, encode_labels
from sommelier.models.scaling import Damping
from sommelier.models.svm.kernel import Kernel
from sommelier.models.svm.one_vs_one import OneVsOne, tally
from sommelier.models.svm.rows import Layout
from sommelier.support.constraints import (
    NOT_NEGATIVE,
    POSITIVE,
    SWITCH,
    check_settings,
    one_of,
    setting,
    with_settings,
)

_LARGEST_VALUE = 1e15
_FLOATS = (np.float64, np.float32)
_BYTES_PER_COEFFICIENT = 28
_LEAD = 1e-3
_RARE_SHARE = 0.05
_CORRECTIONS = {"balanced": 0.8, "sqrt": 0.4}


@with_settings
class KernelSVC(ClassifierMixin, BaseEstimator):
    """The problem that scikit-learn's `SVC` solves, to the same tolerance, on every core.

    The defaults are `SVC`'s. Training takes at most `max_rows` rows.

    Args:
        C, kernel, gamma, tol, decision_function_shape, break_ties: As for `SVC`.
        class_weight: As for `SVC`, or "sqrt", which goes half way to "balanced".
        gamma_factor: Multiplies a gamma of "scale" or "auto", so that a search can follow the
            features' scale.
        damp_long_texts: With gamma="scale", weight counts as TF-IDF if repeated words dominate
            them, and otherwise shrink rows that are far longer than the rest.
        correct_intercepts: With class_weight "balanced" or "sqrt", undo the lean towards large
            classes that sparse weights such as TF-IDF give the SVM.
    """

    max_rows = 500_000
    damping_ = None

    C: float = setting(1.0, POSITIVE)
    kernel: str = setting("rbf", one_of("rbf", "linear"))
    gamma: float | str = setting("scale", one_of("scale", "auto") + NOT_NEGATIVE)
    gamma_factor: float = setting(1.0, NOT_NEGATIVE)
    class_weight: ClassWeight = setting(None, CLASS_WEIGHT)
    tol: float = setting(1e-3, POSITIVE)
    decision_function_shape: str = setting("ovr", one_of("ovr", "ovo"))
    break_ties: bool = setting(False, SWITCH)
    damp_long_texts: bool = setting(False, SWITCH)
    correct_intercepts: bool = setting(False, SWITCH)

    def check_size(self, rows: int, classes: int) -> None:
        """Refuse a training set that is too large, which needs no features."""
        if rows > self.max_rows:
            raise SommelierError(
                f"The kernel SVM takes at most {self.max_rows:,} training rows, and got "
                f"{rows:,}. Use model=linear_svm, or train on fewer with split.train_rows."
            )
        memory.require(
            _BYTES_PER_COEFFICIENT * classes * (rows + 2 * classes),
            f"The kernel SVM on {rows:,} rows and {classes:,} classes",
            "Use model=linear_svm or model=nb, or train on fewer rows with split.train_rows.",
        )

    def fit(self, X: ArrayLike, y: ArrayLike) -> "KernelSVC":
        check_settings(self)
        if self.break_ties and self.decision_function_shape == "ovo":
            raise SommelierError(
                'break_ties needs decision_function_shape="ovr". Set that, or break_ties=false.'
            )
        features, targets = validate_data(self, X, y, accept_sparse="csr", dtype=_FLOATS)
        self.classes_, labels = encode_labels(targets)
        self.check_size(len(labels), len(self.classes_))
        self.class_weight_ = class_weights(self.class_weight, self.classes_, labels)

        features, self.damping_ = _usable(features), None
        if self.damp_long_texts and self.gamma == "scale":
            self.damping_ = Damping.of(features, reweight=True)
            features = self.damping_.apply(features)
        factor = self.gamma_factor if isinstance(self.gamma, str) else 1
        self.gamma_ = factor * self._base_gamma(features)
        kernel = Kernel(Layout.plan(features, self.gamma_), self.kernel == "linear", self.gamma_)
        costs = self.C * self.class_weight_
        self.machines_ = OneVsOne.train(kernel, features, labels, costs, float(self.tol))
        if self.correct_intercepts and isinstance(self.class_weight, str):
            shifts = _CORRECTIONS[self.class_weight] * self._intercept_bias(features, labels)
            self.machines_ = replace(self.machines_, intercepts=self.machines_.intercepts - shifts)
        self.support_ = self.machines_.support
        self.n_support_ = np.bincount(labels[self.support_], minlength=len(self.classes_))
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """As in `SVC`: for more than two classes, little more than each class's votes."""
        features = self._checked(X)
        if len(self.classes_) == 2:
            return self.machines_.decide(features, lambda decisions: -decisions[0])
        if self.decision_function_shape == "ovo":
            return self.machines_.decide(features, np.transpose)
        return self.machines_.decide(features, lambda decisions: self._tally(decisions, True)[0])

    def class_scores(self, X: ArrayLike) -> np.ndarray:
        """Rows × classes: each class's margin against its hardest rival, which shows confidence.

        Where every class loses to some other, the one that wins the vote is lifted to the top.
        """
        features = self._checked(X)
        return self.machines_.decide(features, self._class_scores)

    def predict(self, X: ArrayLike) -> np.ndarray:
        features = self._checked(X)
        best = self.machines_.decide(features, lambda each: self._class_scores(each).argmax(axis=1))
        return self.classes_[best]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _tally(self, decisions: np.ndarray, break_ties: bool) -> tuple[np.ndarray, np.ndarray]:
        """The votes and the worst margins. Summed margins are squeezed to settle only a tie."""
        votes, margins, worst = tally(decisions, len(self.classes_), break_ties)
        if break_ties:
            votes += margins / (3 * (np.abs(margins) + 1))
        return votes.T.copy(), worst.T.copy()

    def _class_scores(self, decisions: np.ndarray) -> np.ndarray:
        votes, scores = self._tally(decisions, bool(self.break_ties) or len(self.classes_) == 2)
        winners, best = votes.argmax(axis=1), scores.max(axis=1)
        behind = np.flatnonzero(scores.argmax(axis=1) != winners)
        scores[behind, winners[behind]] = best[behind] + _LEAD
        return scores

    def _checked(self, X: ArrayLike) -> Matrix:
        check_is_fitted(self)
        features = _usable(validate_data(self, X, accept_sparse="csr", dtype=_FLOATS, reset=False))
        return self.damping_.apply(features) if self.damping_ else features

    def _intercept_bias(self, X: Matrix, labels: np.ndarray) -> np.ndarray:
        """For each pair, how far the midpoint of its two classes moves from seen to unseen rows.

        A training row reaches its margin partly by its own coefficient, through rare features
        that a new row lacks. The smaller class has the larger coefficients, and so loses more.
        Counts are left out: on validation rows, their common words made the estimate too large.
        """
        if isinstance(X, np.ndarray) or not (variance := spread(X)):
            return np.zeros(1)
        rare = X.data[(np.bincount(X.indices) < _RARE_SHARE * len(labels))[X.indices]]
        share = np.square(rare[rare % 1 != 0], dtype=float).sum() / len(labels) / variance
        own_kernel = variance if self.kernel == "linear" else -np.expm1(-2 * self.gamma_ * variance)
        _, pairs, coef = self.machines_.coefficients
        first, second = np.triu_indices(len(self.classes_), 1)
        per_class, sizes = np.bincount(pairs, np.abs(coef), len(first)) / 2, np.bincount(labels)
        return min(share, 1) * own_kernel * per_class * (1 / sizes[second] - 1 / sizes[first]) / 2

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

"""One class for each row; the classes may have an order."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import special

from sommelier.errors import SommelierError
from sommelier.tasks import metrics as m
from sommelier.tasks.base import Task, estimator_kind
from sommelier.tasks.calibration import ClassCalibration
from sommelier.tasks.outcomes import Outcomes, one_hot, positions

_BALANCES = np.linspace(-0.25, 1.25, 13)


@dataclass(frozen=True)
class Classes(Task):
    classes: list[str]
    ordered: bool = False

    name = "classes"
    nouns = ("class", "classes")
    counted = "classes"
    exclusive = True
    blank = ""
    answer_type = {"type": "string"}
    calibration = ClassCalibration
    ranking = m.F1
    headline = (m.PRECISION, m.RECALL, m.F1)
    searchable = (*headline, m.ACCURACY)
    metrics = (*searchable, m.WITHIN_ONE, m.KAPPA, m.MAE, m.R2, m.CALIBRATION_ERROR, m.LOG_LOSS)
    baseline_prefix = "majority_"
    baseline_title = "Always guessing the largest class"

    @classmethod
    def of(cls, true: pd.Series, order: list[str] | None = None) -> Self:
        present = set(true.unique())
        return cls([name for name in order or sorted(present) if name in present], bool(order))

    def encode(self, true: pd.Series) -> np.ndarray:
        return true.to_numpy(dtype=object).astype(str)  # quicker to sort than objects

    def strata(self, true: pd.Series) -> np.ndarray:
        return pd.factorize(true)[0]

    def learnt_from(self, y: np.ndarray) -> Self:
        return replace(self, classes=np.unique(y).tolist())

    def adapt(self, estimator: Any, name: str) -> Any:
        require_classifier(estimator, name)
        return estimator

    def scores(self, estimator: Any, features: Any) -> np.ndarray:
        """The top score is always that of the label which the estimator predicts."""
        if hasattr(estimator, "class_scores"):
            return estimator.class_scores(features)
        scores = _own_scores(estimator, features)
        listed = list(map(str, getattr(estimator, "classes_", self.classes)))
        is_reordered = listed != self.classes and sorted(listed) == sorted(self.classes)
        if is_reordered and scores is not None and scores.shape[1] == len(listed):
            scores = scores[:, positions(self.classes, listed)]
        if scores is not None and getattr(estimator, "predicts_top_score", False):
            return scores
        chosen = positions(np.ravel(estimator.predict(features)), self.classes)
        if (chosen < 0).any():
            raise SommelierError(
                f"{type(estimator).__name__} predicted a label that no training row has. "
                "Make its predict() return the labels that fit() was given."
            )
        if scores is None or scores.shape[1] != len(self.classes):
            scores = self._votes(chosen)
        outvoted = np.flatnonzero(scores.argmax(axis=1) != chosen)
        scores[outvoted, chosen[outvoted]] = scores[outvoted].max(axis=1) + 1e-6
        return scores

    def scores_of(self, answers: pd.Series) -> np.ndarray:
        return self._votes(positions(answers, self.classes))

    def _votes(self, chosen: np.ndarray) -> np.ndarray:
        return np.where(chosen[:, None] < 0, np.nan, chosen[:, None] == range(len(self.classes)))

    def decide(self, scores: np.ndarray) -> np.ndarray:
        chosen = np.where(np.isnan(scores[:, 0]), -1, scores.argmax(axis=1))
        return np.array([*self.classes, self.blank], dtype=object)[chosen]

    def support(self, scores: np.ndarray) -> np.ndarray:
        """The answer's lead over the other classes, each weighted by how near it came."""
        answer = scores[0].argmax()
        others = np.delete(scores, answer, axis=1)
        return scores[:, answer] - others @ special.softmax(others[0] / (others[0].std() or 1))

    def loss(self, y: np.ndarray, scores: np.ndarray) -> tuple[float, np.ndarray]:
        true = np.arange(len(y)), positions(y, self.classes)
        logs = special.log_softmax(scores, axis=1)
        gradient = np.exp(logs)
        gradient[true] -= 1
        return float(-logs[true].mean()), gradient / len(y)

    def best_offsets(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Offsets that divide the probabilities by the best power of the class sizes."""
        true = positions(y, self.classes)
        rarity = -np.log(np.bincount(true, minlength=len(self.classes)).clip(1))
        rarity -= rarity.mean()
        each = (_outcomes(true, (scores + b * rarity).argmax(axis=1)) for b in _BALANCES)
        found = [self.ranking.statistic(outcomes).value for outcomes in each]
        # Neighbours have a say, so that one lucky row does not decide.
        smoothed = np.convolve(np.pad(found, 1, "edge"), [1, 2, 1], "valid")
        return _BALANCES[smoothed.argmax()] * rarity

    def outcomes(self, y: np.ndarray, decided: np.ndarray) -> Outcomes:
        codes = pd.factorize(np.concatenate([y.astype(object), decided.astype(object)]))[0]
        return _outcomes(codes[: len(y)], codes[len(y) :])

    def baseline(self, trained_on: pd.Series) -> str:
        return trained_on.mode()[0]


def require_classifier(estimator: Any, name: str) -> None:
    if (kind := estimator_kind(estimator)) not in (None, "classifier"):
        cure = "Set its _target_ to a classifier"
        if kind == "regressor":
            cure += ", or predict a number with target=number"
        raise SommelierError(f"model={name} is a {kind}. {cure}.")


def _own_scores(estimator: Any, features: Any) -> np.ndarray | None:
    if hasattr(estimator, "predict_joint_log_proba"):  # Naive Bayes' probabilities round to 0 or 1
        return special.log_softmax(estimator.predict_joint_log_proba(features), axis=1).clip(-1e4)
    if hasattr(estimator, "predict_proba"):
        probabilities = np.asarray(estimator.predict_proba(features), dtype=float)
        return np.log(probabilities.clip(1e-30))
    if not hasattr(estimator, "decision_function"):
        return None
    values = np.array(estimator.decision_function(features), dtype=float)
    if values.ndim == 1:
        return np.column_stack([-values, values])
    return None if getattr(estimator, "decision_function_shape", None) == "ovo" else values


def _outcomes(true: np.ndarray, predicted: np.ndarray) -> Outcomes:
    size = max(true.max(), predicted.max()) + 1
    return Outcomes(one_hot(true, size), one_hot(predicted, size))

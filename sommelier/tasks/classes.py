"""One class for each row; the classes may have an order."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import special

from sommelier.errors import SommelierError
from sommelier.evaluation import insight, means
from sommelier.evaluation.metrics import evaluate
from sommelier.evaluation.outcomes import Counts
from sommelier.evaluation.significance import Estimate, class_score
from sommelier.tasks.base import Judgement, Metric, Task, estimator_kind, positions

PRECISION = Metric("precision_macro", "macro precision", "P")
RECALL = Metric("recall_macro", "macro recall", "R")
F1 = Metric("f1_macro", "macro F1", "F1")
_BALANCES = np.linspace(-0.25, 1.25, 13)


@dataclass(frozen=True)
class Classes(Task):
    classes: list[str]
    ordered: bool = False

    name = "classes"
    ranking = F1
    headline = (PRECISION, RECALL, F1)
    searchable = (*headline, Metric("accuracy", "accuracy", "accuracy"))
    metrics = (
        *searchable,
        Metric("within_one_accuracy", "accuracy within one band", "within 1"),
        Metric("quadratic_kappa", "quadratic kappa", "kappa"),
        Metric("mae", "MAE", "MAE", higher_is_better=False),
        Metric("log_loss", "log loss", "log loss", higher_is_better=False),
    )
    baseline_prefix = "majority_"
    baseline_title = "Always guessing the largest class"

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
            scores = np.zeros((len(chosen), len(self.classes)))
            scores[np.arange(len(chosen)), chosen] = 1
        outvoted = np.flatnonzero(scores.argmax(axis=1) != chosen)
        scores[outvoted, chosen[outvoted]] = scores[outvoted].max(axis=1) + 1e-6
        return scores

    def decide(self, scores: np.ndarray) -> np.ndarray:
        return np.array(self.classes, dtype=object)[scores.argmax(axis=1)]

    def support(self, scores: np.ndarray) -> np.ndarray:
        """Its lead over the other classes, each counted by how near it came."""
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
        """Probabilities are divided by a power of the class sizes."""
        true = positions(y, self.classes)
        rarity = -np.log(np.bincount(true, minlength=len(self.classes)).clip(1))
        rarity -= rarity.mean()
        found = [_measures(true, (scores + b * rarity).argmax(axis=1))[F1.name] for b in _BALANCES]
        # Neighbours have a say, so that one lucky row does not decide.
        smoothed = np.convolve(np.pad(found, 1, "edge"), [1, 2, 1], "valid")
        return _BALANCES[smoothed.argmax()] * rarity

    def measure(self, y: np.ndarray, decided: np.ndarray) -> dict[str, float]:
        codes = pd.factorize(np.concatenate([y.astype(object), decided.astype(object)]))[0]
        return _measures(codes[: len(y)], codes[len(y) :])

    def judge(self, predictions: pd.DataFrame, title: str) -> Judgement:
        from sommelier.evaluation.confusion_plot import confusion_picture

        found = evaluate(predictions, self.classes, self.ordered)
        files = {
            "per_class.csv": found.per_class,
            "mistakes.csv": insight.confident_mistakes(predictions),
            "confusion_matrix.png": confusion_picture(found.confusion, self.classes, title),
        }
        metrics = found.metrics | {"log_loss": means.log_loss(predictions).value}
        return Judgement(metrics, files, found.never_predicted, found.rare)

    def baseline(self, trained_on: pd.Series) -> str:
        return trained_on.mode()[0]

    @classmethod
    def estimate(cls, predictions: pd.DataFrame, metric: str) -> Estimate:
        return class_score(predictions, metric)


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


def _measures(true: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    size = max(true.max(), predicted.max()) + 1
    hits, actual, claimed = (
        np.bincount(codes, minlength=size) for codes in (true[true == predicted], true, predicted)
    )
    return macro_scores(Counts(hits, actual, claimed)) | {"accuracy": hits.sum() / len(true)}


def macro_scores(counts: Counts) -> dict[str, float]:
    """Averaged over the classes that have true rows."""
    present = counts.support > 0
    each = {PRECISION.name: counts.precision, RECALL.name: counts.recall, F1.name: counts.f1}
    return {name: float(own[present].sum() / max(present.sum(), 1)) for name, own in each.items()}

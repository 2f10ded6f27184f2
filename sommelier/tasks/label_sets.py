"""Any number of labels for each row."""

from dataclasses import dataclass
from itertools import chain, compress
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from sommelier.errors import SommelierError
from sommelier.evaluation.insight import confident_mistakes
from sommelier.evaluation.metrics import evaluate_label_sets
from sommelier.evaluation.outcomes import Counts
from sommelier.evaluation.significance import Estimate, label_set_score
from sommelier.tasks.base import Judgement, Metric, Task, positions
from sommelier.tasks.classes import F1, PRECISION, RECALL, macro_scores, require_classifier

_THRESHOLDS = 200
_BLUR = 0.25


@dataclass(frozen=True)
class LabelSets(Task):
    """`y` has a 0/1 column for each label, and a label is given where its score is above 0."""

    classes: list[str]

    name = "label_sets"
    ranking = F1
    headline = (PRECISION, RECALL, F1)
    metrics = searchable = (*headline, Metric("f1_micro", "micro F1", "micro F1"))
    needs_thresholds = True
    baseline_prefix = "all_labels_"
    baseline_title = "Always giving every label"

    def encode(self, true: pd.Series) -> np.ndarray:
        rows = np.repeat(np.arange(len(true)), [len(labels) for labels in true])
        y = np.zeros((len(true), len(self.classes) + 1), np.int8)  # the last takes unknown labels
        y[rows, positions(list(chain.from_iterable(true)), self.classes)] = 1
        return y[:, :-1]

    def strata(self, true: pd.Series) -> np.ndarray:
        """A row counts with its rarest label, which is the one that a split could starve."""
        y = self.encode(true)
        rarest = np.where(y, y.sum(axis=0), np.inf).argmin(axis=1)
        return np.where(y.any(axis=1), rarest, len(self.classes))

    def adapt(self, estimator: Any, name: str) -> Any:
        from sommelier.tasks.one_vs_rest import OneVsRest

        if hasattr(estimator, "as_multilabel"):
            return estimator.as_multilabel()
        require_classifier(estimator, name)
        if getattr(estimator, "takes_texts", False) or hasattr(estimator, "predict_value"):
            raise SommelierError(
                f"model={name} cannot predict sets of labels. Use model=auto, logreg or linear_svm."
            )
        return OneVsRest(estimator)

    def scores(self, estimator: Any, features: Any) -> np.ndarray:
        return np.reshape(estimator.decision_function(features), (-1, len(self.classes)))

    def decide(self, scores: np.ndarray) -> np.ndarray:
        return scores > 0

    def decode(self, y: np.ndarray) -> np.ndarray:
        sets = (list(compress(self.classes, row)) for row in y.tolist())
        return np.fromiter(sets, object, len(y))

    def support(self, scores: np.ndarray) -> np.ndarray:
        given = scores[0] > 0
        return scores[:, given].mean(axis=1) if given.any() else -scores[:, scores[0].argmax()]

    def loss(self, y: np.ndarray, scores: np.ndarray) -> tuple[float, np.ndarray]:
        loss = np.logaddexp(0, scores) - y * scores
        return float(loss.sum() / len(y)), (special.expit(scores) - y) / len(y)

    def best_offsets(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return -np.array([_best_threshold(*label) for label in zip(y.T, scores.T, strict=True)])

    def measure(self, y: np.ndarray, decided: np.ndarray) -> dict[str, float]:
        hits, actual, claimed = (np.count_nonzero(a, axis=0) for a in (y * decided, y, decided))
        micro = {"f1_micro": float(2 * hits.sum() / max(actual.sum() + claimed.sum(), 1))}
        return macro_scores(Counts(hits, actual, claimed)) | micro

    def judge(self, predictions: pd.DataFrame, title: str) -> Judgement:
        found = evaluate_label_sets(predictions, self.classes)
        differing = self.encode(predictions["true"]) != self.encode(predictions["predicted"])
        files = {
            "per_class.csv": found.per_class,
            "mistakes.csv": confident_mistakes(predictions, differing.any(axis=1)),
        }
        return Judgement(found.metrics, files, found.never_predicted, found.rare)

    def baseline(self, trained_on: pd.Series) -> np.ndarray:
        return self.encode(trained_on).max(axis=0)

    @classmethod
    def estimate(cls, predictions: pd.DataFrame, metric: str) -> Estimate:
        return label_set_score(predictions, metric)


def _best_threshold(true: np.ndarray, scores: np.ndarray) -> float:
    """The cut with the best F1. Scores are blurred, so that it follows a rare label's trend."""
    positive = scores[true > 0]
    if not len(positive) or not np.ptp(scores):
        return float(scores.min() - 1 if len(positive) else scores.max() + 1)
    blur = _BLUR * (positive.std() or scores.std()) / len(positive) ** 0.2
    edges = np.linspace(scores.min() - 3 * blur, scores.max() + 3 * blur, _THRESHOLDS + 1)
    cuts = (edges[1:] + edges[:-1]) / 2
    above = special.ndtr((cuts[:, None] - cuts) / max(blur, edges[1] - edges[0]))
    hits, claimed = (np.histogram(each, edges)[0] @ above for each in (positive, scores))
    f1 = hits / (claimed + len(positive))
    return float(np.median(cuts[f1 >= f1.max() * (1 - 1e-4)]))

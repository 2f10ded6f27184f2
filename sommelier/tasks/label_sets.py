"""Any number of labels for each row."""

from dataclasses import dataclass
from itertools import chain, compress
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse, special

from sommelier.errors import SommelierError
from sommelier.tasks import metrics as m
from sommelier.tasks.base import Task
from sommelier.tasks.calibration import LabelCalibration
from sommelier.tasks.classes import require_classifier
from sommelier.tasks.outcomes import Outcomes, labels_in, positions

_THRESHOLDS = 200
_BLUR = 0.25
_RECURRING = 5


@dataclass(frozen=True)
class LabelSets(Task):
    """`y` has a 0/1 column for each label, and a label is given where its score is above 0."""

    classes: list[str]

    name = "label_sets"
    nouns = ("set of labels", "sets of labels")
    counted = "labels, any number a row"
    blank = None
    answer_type = {"type": "array", "items": {"type": "string"}}
    calibration = LabelCalibration
    ranking = m.F1
    headline = (m.PRECISION, m.RECALL, m.F1)
    searchable = (*headline, m.MICRO_F1)
    metrics = (*searchable, m.CALIBRATION_ERROR)
    needs_thresholds = True
    baseline_prefix = "all_labels_"
    baseline_title = "Always giving every label"

    @classmethod
    def of(cls, true: pd.Series, order: list[str] | None = None) -> Self:
        return cls(sorted(labels_in(true)))

    @classmethod
    def known(cls, true: pd.Series) -> np.ndarray:
        return true.notna().to_numpy()

    def encode(self, true: pd.Series) -> np.ndarray:
        known = self.known(true)
        rows = np.repeat(np.flatnonzero(known), [len(labels) for labels in true[known]])
        y = np.zeros((len(true), len(self.classes) + 1), np.int8)  # the last takes unknown labels
        y[rows, positions(list(chain.from_iterable(true[known])), self.classes)] = 1
        return y[:, :-1]

    def strata(self, true: pd.Series) -> np.ndarray:
        """A set that recurs is a stratum. Other rows go by their rarest label, which is the one
        that a split could starve."""
        y, sets = self.encode(true), pd.factorize(true.map(tuple))[0]
        rarest = np.where(y, y.sum(axis=0), np.inf).argmin(axis=1)
        rarest = np.where(y.any(axis=1), rarest, len(self.classes))
        return pd.factorize(np.where(np.bincount(sets)[sets] >= _RECURRING, -1 - sets, rarest))[0]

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

    def scores_of(self, answers: pd.Series) -> np.ndarray:
        known = answers.map(set(self.classes).issuperset, na_action="ignore").eq(True).to_numpy()
        scores = np.full((len(answers), len(self.classes)), np.nan)
        scores[known] = 2.0 * self.encode(answers[known]) - 1
        return scores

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

    def outcomes(self, y: np.ndarray, decided: np.ndarray) -> Outcomes:
        true, predicted = (sparse.csc_array(side.T, dtype=np.int64) for side in (y, decided))
        return Outcomes(true, predicted)

    def baseline(self, trained_on: pd.Series) -> np.ndarray:
        return self.encode(trained_on).max(axis=0)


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

"""A number for each row."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from sommelier.errors import SommelierError
from sommelier.tasks import metrics as m
from sommelier.tasks.base import Task, estimator_kind
from sommelier.tasks.outcomes import Outcomes

_ROWS_PER_STRATUM = 20
_MOST_STRATA = 20
_LARGEST_ANSWER = 1e60  # the statistics take its fourth power


@dataclass(frozen=True)
class Number(Task):
    classes: list[str] = field(default_factory=list)

    name = "number"
    nouns = ("number", "numbers")
    has_classes = False
    blank = np.nan
    answer_type = {"type": "double"}
    counted = "number"
    ranking = m.MAE
    metrics = searchable = headline = (m.R2, m.RMSE, m.MAE)
    baseline_prefix = "median_"
    baseline_title = "Always guessing the median"

    @classmethod
    def of(cls, true: pd.Series, order: list[str] | None = None) -> Self:
        return cls()

    def encode(self, true: pd.Series) -> np.ndarray:
        return true.to_numpy(dtype=float)

    def strata(self, true: pd.Series) -> np.ndarray:
        count = np.clip(true.count() // _ROWS_PER_STRATUM, 1, _MOST_STRATA)
        cuts = np.nanquantile(self.encode(true), np.arange(1, count) / count)
        return pd.factorize(np.searchsorted(cuts, self.encode(true)))[0]

    def adapt(self, estimator: Any, name: str) -> Any:
        if hasattr(estimator, "as_regressor"):
            return estimator.as_regressor()
        if estimator_kind(estimator) not in (None, "regressor"):
            raise SommelierError(
                f"model={name} cannot predict a number. Use model=auto, linear_svm, logreg, mlp "
                "or transformer, or a scikit-learn regressor of your own."
            )
        return estimator

    def scores(self, estimator: Any, features: Any) -> np.ndarray:
        return np.asarray(estimator.predict(features), dtype=float).reshape(-1, 1)

    def scores_of(self, answers: pd.Series) -> np.ndarray:
        numbers = answers.to_numpy(float, na_value=np.nan)[:, None]
        return np.where(np.abs(numbers) < _LARGEST_ANSWER, numbers, np.nan)

    def decide(self, scores: np.ndarray) -> np.ndarray:
        return scores[:, 0]

    def support(self, scores: np.ndarray) -> np.ndarray:
        return scores[:, 0]

    def loss(self, y: np.ndarray, scores: np.ndarray) -> tuple[float, np.ndarray]:
        """The absolute error with its corner rounded, in units of the target's own spread."""
        unit = np.abs(y - np.median(y)).mean() or 1.0
        errors = (scores - y[:, None]) / unit
        sizes = np.sqrt(errors**2 + 0.01)
        return float(sizes.mean()), errors / sizes / unit / len(y)

    def best_offsets(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return np.median(y[:, None] - scores, axis=0)

    def outcomes(self, y: np.ndarray, decided: np.ndarray) -> Outcomes:
        return Outcomes.of(pd.DataFrame({"true": y, "predicted": decided}, dtype=float))

    def baseline(self, trained_on: pd.Series) -> float:
        return float(trained_on.median())

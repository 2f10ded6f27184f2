"""A number for each row."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from sommelier.errors import SommelierError
from sommelier.evaluation.significance import Estimate
from sommelier.tasks.base import Judgement, Metric, Task, estimator_kind

MAE = Metric("mae", "MAE", "MAE", higher_is_better=False)
_ROWS_PER_STRATUM = 20
_MOST_STRATA = 20


@dataclass(frozen=True)
class Number(Task):
    classes: list[str] = field(default_factory=list)

    name = "number"
    ranking = MAE
    headline = (Metric("r2", "R²", "R²"), Metric("rmse", "RMSE", "RMSE", False), MAE)
    metrics = headline
    baseline_prefix = "median_"
    baseline_title = "Always guessing the median"

    def encode(self, true: pd.Series) -> np.ndarray:
        return true.to_numpy(dtype=float)

    def strata(self, true: pd.Series) -> np.ndarray:
        count = np.clip(true.count() // _ROWS_PER_STRATUM, 1, _MOST_STRATA)
        cuts = np.nanquantile(self.encode(true), np.arange(1, count) / count)
        return np.searchsorted(cuts, self.encode(true))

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

    def decide(self, scores: np.ndarray) -> np.ndarray:
        return scores[:, 0]

    def loss(self, y: np.ndarray, scores: np.ndarray) -> tuple[float, np.ndarray]:
        """The absolute error with its corner rounded, in units of the target's own spread."""
        unit = np.abs(y - np.median(y)).mean() or 1.0
        errors = (scores - y[:, None]) / unit
        sizes = np.sqrt(errors**2 + 0.01)
        return float(sizes.mean()), errors / sizes / unit / len(y)

    def best_offsets(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return np.median(y[:, None] - scores, axis=0)

    def measure(self, y: np.ndarray, decided: np.ndarray) -> dict[str, float]:
        squared = float(np.mean((y - decided) ** 2))
        return {
            "mae": float(np.abs(y - decided).mean()),
            "rmse": squared**0.5,
            "r2": float(1 - squared / y.var()) if y.var() else float(squared == 0),
        }

    def judge(self, predictions: pd.DataFrame, title: str) -> Judgement:
        raise NotImplementedError

    def baseline(self, trained_on: pd.Series) -> float:
        return float(trained_on.median())

    @classmethod
    def estimate(cls, predictions: pd.DataFrame, metric: str) -> Estimate:
        raise NotImplementedError

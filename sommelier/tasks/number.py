"""A number for each row."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from sommelier.errors import SommelierError
from sommelier.evaluation import means
from sommelier.evaluation.insight import MISTAKES
from sommelier.evaluation.metrics import evaluate_numbers
from sommelier.evaluation.significance import Estimate, number_score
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
    metrics = searchable = headline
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

    def measure(self, y: np.ndarray, decided: np.ndarray) -> dict[str, float]:
        scores = means.of_numbers(pd.Series(y), pd.Series(decided))
        return {name: score.value for name, score in scores.items()}

    def judge(self, predictions: pd.DataFrame, title: str) -> Judgement:
        from sommelier.evaluation.scatter_plot import scatter_picture

        true, predicted = predictions["true"].to_numpy(), predictions["predicted"].to_numpy()
        worst = np.argsort(-np.abs(true - predicted), kind="stable")[:MISTAKES]
        files = {
            "mistakes.csv": predictions.iloc[worst][["row", "true", "predicted", "text"]],
            "predicted_against_true.png": scatter_picture(true, predicted, title),
        }
        return Judgement(evaluate_numbers(predictions).metrics, files)

    def baseline(self, trained_on: pd.Series) -> float:
        return float(trained_on.median())

    @classmethod
    def estimate(cls, predictions: pd.DataFrame, metric: str) -> Estimate:
        return number_score(predictions, metric)

"""One class for each row; the classes may have an order."""

import pandas as pd

from sommelier.evaluation.significance import Estimate, class_score
from sommelier.tasks.base import Metric, Task

PRECISION = Metric("precision_macro", "macro precision", "P")
RECALL = Metric("recall_macro", "macro recall", "R")
F1 = Metric("f1_macro", "macro F1", "F1")


class Classes(Task):
    name = "classes"
    ranking = F1
    headline = (PRECISION, RECALL, F1)
    metrics = (*headline, Metric("accuracy", "accuracy", "accuracy"))
    baseline_prefix = "majority_"
    baseline_title = "Always guessing the largest class"

    @classmethod
    def estimate(cls, predictions: pd.DataFrame, metric: str) -> Estimate:
        return class_score(predictions, metric)

"""The metrics of one frame of predictions, with its tables by class and of mistakes."""

from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd

from sommelier.evaluation.interval import interval
from sommelier.tasks import Task
from sommelier.tasks.metrics import F1, PRECISION, RECALL, ratio
from sommelier.tasks.outcomes import Outcomes, kept_columns


@dataclass(frozen=True, eq=False)
class Scored:
    task: Task
    predictions: pd.DataFrame
    metrics: dict[str, float]
    tables: dict[str, pd.DataFrame]
    """Keyed by artifact file name."""
    never_predicted: list[str]
    rare: list[str]
    """Classes with too few scored rows to trust."""


def score_rows(task: Task, predictions: pd.DataFrame) -> Scored:
    """Every metric of the task that the frame allows, and the ranking metric's interval."""
    outcomes, name = Outcomes.of(predictions, task.classes, task.ordered), task.ranking.name
    metrics = {m.name: found.value for m in task.metrics if (found := m.statistic(outcomes))}
    metrics[f"{name}_low"], metrics[f"{name}_high"] = interval(predictions, task.ranking)
    if unanswered := int((~task.known(predictions["predicted"])).sum()):
        metrics["n_unanswered"] = unanswered
    tables = {"mistakes.csv": _mistakes(outcomes)}
    if outcomes.classes:
        tables["per_class.csv"] = _per_class(outcomes)
    never = outcomes.present & (outcomes.counts.predicted == 0)
    named = (list(compress(outcomes.classes, marks)) for marks in (never, outcomes.rare))
    return Scored(task, predictions, metrics, tables, *named)


def _mistakes(outcomes: Outcomes) -> pd.DataFrame:
    """Every wrong answer, the surest or the farthest off first. Many are wrong labels."""
    kept = kept_columns(outcomes.rows)
    rows = outcomes.rows.filter(["row", *kept, "true", "predicted", "confidence", "text"])
    order = np.argsort(-np.asarray(rows.get("confidence", outcomes.misses)), kind="stable")
    return rows.iloc[order[~outcomes.right[order]]]


def _per_class(outcomes: Outcomes) -> pd.DataFrame:
    counts, rows = outcomes.counts, len(outcomes.rows)
    scores = {
        name: np.where(outcomes.present, metric.statistic(outcomes).per_class, np.nan)
        for name, metric in (("precision", PRECISION), ("recall", RECALL), ("f1", F1))
    }
    return pd.DataFrame(
        {
            "class": outcomes.classes,
            "support": counts.support,
            **scores,
            "share_of_truth": counts.support / rows,
            "share_of_predictions": counts.predicted / rows,
            "share_of_correct": ratio(counts.hits, counts.hits.sum()),
        }
    )

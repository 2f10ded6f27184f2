"""What every kind of task provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from sommelier.evaluation.significance import Estimate


@dataclass(frozen=True)
class Metric:
    name: str
    """As logged."""
    title: str
    """For a sentence."""
    heading: str
    """For a column."""
    higher_is_better: bool = True

    def merit(self, value: float) -> float:
        """The value, turned so that more is better."""
        return value if self.higher_is_better else -value


@dataclass(frozen=True)
class Judgement:
    """All that a task says of one set of scored rows."""

    metrics: dict[str, float]
    files: dict[str, pd.DataFrame | bytes] = field(default_factory=dict)
    """Tables and pictures, by the name of their artifact."""
    never_predicted: list[str] = field(default_factory=list)
    rare: list[str] = field(default_factory=list)


class Task(ABC):
    """A frame of predictions has the columns `true` and `predicted`. Estimators get `y` instead,
    the encoded target, and give scores: one column for each class, or one for a number."""

    name: ClassVar[str]
    ranking: ClassVar[Metric]
    """Ranks runs unless the user names another. Its interval is logged as `_low` and `_high`."""
    headline: ClassVar[tuple[Metric, ...]]
    """A leaderboard's columns, the ranking metric among them."""
    metrics: ClassVar[tuple[Metric, ...]]
    """Every metric that can rank runs, the headline ones first. A run may lack the later ones."""
    searchable: ClassVar[tuple[Metric, ...]]
    """Those that `measure` gives."""
    needs_thresholds: ClassVar[bool] = False
    """Whether even a single model's scores get `best_offsets` before they decide."""
    baseline_prefix: ClassVar[str]
    """Before the names of the baseline's metrics."""
    baseline_title: ClassVar[str]
    """What the baseline does, as the subject of a sentence."""

    classes: list[str]
    ordered: bool = False

    # The target

    @abstractmethod
    def encode(self, true: pd.Series) -> np.ndarray: ...

    @abstractmethod
    def strata(self, true: pd.Series) -> np.ndarray:
        """For each row, a code that a split should spread evenly."""

    def learnt_from(self, y: np.ndarray) -> Self:
        """The task as a model that was fitted on these rows knows it."""
        return self

    # Estimators and their scores

    @abstractmethod
    def adapt(self, estimator: Any, name: str) -> Any:
        """The form of an unfitted estimator that learns this task. Refuses one that has none."""

    @abstractmethod
    def scores(self, estimator: Any, features: Any) -> np.ndarray: ...

    @abstractmethod
    def decide(self, scores: np.ndarray) -> np.ndarray:
        """The answers, encoded as `y` is."""

    def decode(self, y: np.ndarray) -> np.ndarray:
        """One value for each row, as in a frame of predictions."""
        return y

    @abstractmethod
    def support(self, scores: np.ndarray) -> np.ndarray:
        """How strongly each row speaks for the answer of the first."""

    @abstractmethod
    def loss(self, y: np.ndarray, scores: np.ndarray) -> tuple[float, np.ndarray]:
        """A smooth mean loss, and its gradient in the scores."""

    @abstractmethod
    def best_offsets(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """What to add to each column of held-out scores for the best ranking metric."""

    # Judging

    @abstractmethod
    def measure(self, y: np.ndarray, decided: np.ndarray) -> dict[str, float]:
        """The metrics by which a search may choose, with no intervals."""

    @abstractmethod
    def judge(self, predictions: pd.DataFrame, title: str) -> Judgement: ...

    @abstractmethod
    def baseline(self, trained_on: pd.Series) -> Any:
        """The one answer, encoded as a row of `y` is, of a model that ignores the text."""

    @classmethod
    @abstractmethod
    def estimate(cls, predictions: pd.DataFrame, metric: str) -> Estimate:
        """A metric of stored predictions, with each row's influence on it, for a paired test."""


@dataclass(frozen=True)
class Predictions:
    task: Task
    scores: np.ndarray
    """A column for each of the task's classes, on the scale of log odds; or one for its number."""
    values: np.ndarray | None = None
    """The number behind each ordered label, from a model that learns it."""

    @classmethod
    def joined(cls, each: Sequence["Predictions"], task: Task | None = None) -> "Predictions":
        """One after another; in the classes of `task`, if they differ in theirs."""
        task = task or each[0].task
        values = [own.values for own in each if own.values is not None]
        scores = np.vstack([own.scores_for(task) for own in each])
        return cls(task, scores, np.concatenate(values) if values else None)

    def take(self, rows: np.ndarray) -> "Predictions":
        values = None if self.values is None else self.values[rows]
        return Predictions(self.task, self.scores[rows], values)

    @cached_property
    def predicted(self) -> np.ndarray:
        return self.task.decode(self.task.decide(self.scores))

    def scores_for(self, task: Task) -> np.ndarray:
        """The scores in the order of another task's classes. Unknown ones come last by far."""
        if task.classes == self.task.classes:
            return self.scores
        lowest = self.scores.min(axis=1, keepdims=True)
        last = lowest - np.ptp(self.scores, axis=1, keepdims=True) - 1
        return np.hstack([self.scores, last])[:, positions(task.classes, self.task.classes)]


def positions(labels: Any, classes: list[str]) -> np.ndarray:
    """Each label's place among the classes, or -1."""
    return pd.Index(classes, dtype=object).get_indexer(np.asarray(labels, dtype=object))


def estimator_kind(estimator: Any) -> str | None:
    """ "classifier", "regressor" and so on; None if its class does not say."""
    tags = estimator.__sklearn_tags__() if hasattr(estimator, "__sklearn_tags__") else None
    return tags and tags.estimator_type

"""What every kind of task provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from sommelier.tasks.calibration import Calibration
from sommelier.tasks.metrics import Metric
from sommelier.tasks.outcomes import Outcomes, positions


class Task(ABC):
    """Tables hold labels. Estimators get `y`, the encoded labels, and give scores: one column for
    each class, or one for a number."""

    name: ClassVar[str]
    nouns: ClassVar[tuple[str, str]]
    """What one row's label is called, and several."""
    counted: ClassVar[str]
    """Follows the number of classes in the `summary`."""
    has_classes: ClassVar[bool] = True
    exclusive: ClassVar[bool] = False
    """Whether each row has exactly one of the classes."""
    blank: ClassVar[Any]
    """Stands for a missing label or answer."""
    answer_type: ClassVar[dict[str, Any]]
    """As in a model signature."""
    calibration: ClassVar[type[Calibration] | None] = None
    ranking: ClassVar[Metric]
    """Ranks runs unless the user names another. Its interval is logged as `_low` and `_high`."""
    headline: ClassVar[tuple[Metric, ...]]
    """A leaderboard's columns, the ranking metric among them."""
    metrics: ClassVar[tuple[Metric, ...]]
    """Each is logged and can rank runs. The headline ones come first. A run may lack the others."""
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

    @classmethod
    @abstractmethod
    def of(cls, true: pd.Series, order: list[str] | None = None) -> Self:
        """The task that these labels pose."""

    @classmethod
    def known(cls, true: pd.Series) -> np.ndarray:
        """Mark the rows that are not blank."""
        return (true.notna() & (true != "")).to_numpy()

    @property
    def summary(self) -> str:
        return f"{len(self.classes) or 1:,} {self.counted}"

    @abstractmethod
    def encode(self, true: pd.Series) -> np.ndarray: ...

    @abstractmethod
    def strata(self, true: pd.Series) -> np.ndarray:
        """For each row, a code from 0 that a split should spread evenly."""

    def learnt_from(self, y: np.ndarray) -> Self:
        """The task as a model that was fitted on these rows knows it."""
        return self

    @abstractmethod
    def adapt(self, estimator: Any, name: str) -> Any:
        """The form of an unfitted estimator that learns this task. Refuses one that has none."""

    @abstractmethod
    def scores(self, estimator: Any, features: Any) -> np.ndarray: ...

    @abstractmethod
    def scores_of(self, answers: pd.Series) -> np.ndarray:
        """Scores that decide for these answers; NaN for a blank or unknown one."""

    @abstractmethod
    def decide(self, scores: np.ndarray) -> np.ndarray:
        """The answers, encoded as `y` is."""

    def decode(self, y: np.ndarray) -> np.ndarray:
        """One value for each row, as in a frame of predictions."""
        return y

    def centred(self, scores: np.ndarray) -> np.ndarray:
        """The scores, less whatever has no bearing on a row's answer."""
        return scores - scores.mean(axis=-1, keepdims=True) if self.exclusive else scores

    @abstractmethod
    def support(self, scores: np.ndarray) -> np.ndarray:
        """How strongly each row speaks for the answer of the first."""

    @abstractmethod
    def loss(self, y: np.ndarray, scores: np.ndarray) -> tuple[float, np.ndarray]:
        """A smooth mean loss, and its gradient in the scores."""

    @abstractmethod
    def best_offsets(self, y: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """What to add to each column of held-out scores for the best ranking metric."""

    @abstractmethod
    def outcomes(self, y: np.ndarray, decided: np.ndarray) -> Outcomes: ...

    def measure(self, y: np.ndarray, decided: np.ndarray) -> dict[str, float]:
        """The metrics by which a search may choose, with no intervals."""
        outcomes = self.outcomes(y, decided)
        return {metric.name: metric.statistic(outcomes).value for metric in self.searchable}

    @abstractmethod
    def baseline(self, trained_on: pd.Series) -> Any:
        """The one answer, encoded as a row of `y` is, of a model that ignores the text."""


@dataclass(frozen=True)
class Predictions:
    task: Task
    scores: np.ndarray
    """A column for each of the task's classes, on the scale of log odds; or one for its number.
    A row of NaN means no answer, which counts as a miss."""
    values: np.ndarray | None = None
    """The number behind each ordered label, from a model that learns it."""

    @classmethod
    def of_answers(cls, task: Task, answers: pd.Series) -> "Predictions":
        """The predictions of a model that gives labels or numbers, and no scores."""
        return cls(task, task.scores_of(answers))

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

    @property
    def answered(self) -> np.ndarray:
        return ~np.isnan(self.scores[:, 0])

    @cached_property
    def predicted(self) -> np.ndarray:
        answers = self.task.decode(self.task.decide(self.scores))
        return np.where(self.answered, answers, self.task.blank)

    def right(self, y: np.ndarray) -> np.ndarray:
        """Mark the rows whose answer is exactly `y`."""
        same = self.task.decide(self.scores) == y
        return same.all(axis=tuple(range(1, y.ndim))) & self.answered

    def scores_for(self, task: Task) -> np.ndarray:
        """The scores in the order of another task's classes. Unknown ones come last by far."""
        if task.classes == self.task.classes:
            return self.scores
        lowest = self.scores.min(axis=1, keepdims=True)
        last = lowest - np.ptp(self.scores, axis=1, keepdims=True) - 1
        return np.hstack([self.scores, last])[:, positions(task.classes, self.task.classes)]


def estimator_kind(estimator: Any) -> str | None:
    """ "classifier", "regressor" and so on; None if its class does not say."""
    tags = estimator.__sklearn_tags__() if hasattr(estimator, "__sklearn_tags__") else None
    return tags and tags.estimator_type

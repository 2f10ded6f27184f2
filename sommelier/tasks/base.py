"""What every kind of task provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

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


class Task(ABC):
    name: ClassVar[str]
    ranking: ClassVar[Metric]
    """Ranks runs unless the user names another. Its interval is logged as `_low` and `_high`."""
    headline: ClassVar[tuple[Metric, ...]]
    """A leaderboard's columns, the ranking metric among them."""
    metrics: ClassVar[tuple[Metric, ...]]
    """Every metric that can rank runs, the headline ones first. A run may lack the later ones."""
    baseline_prefix: ClassVar[str]
    """Before the names of the baseline's metrics."""
    baseline_title: ClassVar[str]
    """What the baseline does, as the subject of a sentence."""

    @classmethod
    @abstractmethod
    def estimate(cls, predictions: pd.DataFrame, metric: str) -> Estimate:
        """A metric of stored predictions, with each row's influence on it, for a paired test."""

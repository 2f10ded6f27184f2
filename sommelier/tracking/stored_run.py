"""A run as the store has it: what `sommelier.run` returns, and what `compare` ranks."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from sommelier.errors import SommelierError
from sommelier.tasks import KINDS, Task
from sommelier.tracking import schema

if TYPE_CHECKING:
    from sommelier.prediction.model import Model


@dataclass(frozen=True, repr=False)
class StoredRun:
    run_id: str
    name: str
    experiment: str
    status: str
    started: float
    params: dict[str, str]
    metrics: dict[str, float]
    tags: dict[str, str]
    artifact: Callable[[str], Path] = field(compare=False)
    """The local path of one of the run's artifacts. Raises FileNotFoundError if there is none."""
    reused: bool = False
    """Whether an earlier run with the same config, data and code gave this result."""

    @property
    def kind(self) -> type[Task]:
        """The kind of task, which knows the run's metrics and how to compare them."""
        return KINDS[self.tags.get(schema.KIND_TAG, "classes")]

    @property
    def model_uri(self) -> str:
        return f"runs:/{self.run_id}/model"

    @property
    def never_predicted(self) -> list[str]:
        return list(json.loads(self.tags.get(schema.NEVER_PREDICTED_TAG, "[]")))

    @property
    def rare_classes(self) -> list[str]:
        return list(json.loads(self.tags.get(schema.RARE_TAG, "[]")))

    @property
    def part(self) -> str:
        """The prefix of the metrics to report: the test rows', unless those are sealed."""
        return "" if self.kind.ranking.name in self.metrics else schema.VALIDATION

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """One row for each test row or, while those are sealed, for each validation row."""
        if self.status == "FINISHED" and self.part + self.kind.ranking.name not in self.metrics:
            raise SommelierError(f"Run {self.run_id} had no rows to score. Set data.test_path.")
        return pd.read_parquet(self.file(self.part + schema.PREDICTIONS))

    @cached_property
    def model(self) -> "Model":
        from sommelier.saving import folder

        return folder.read(self.file("model"))

    def file(self, name: str) -> Path:
        """An artifact that a finished run must have."""
        try:
            return self.artifact(name)
        except FileNotFoundError as error:
            cure = f"{error} Keep the mlruns folder with its database, or repeat the run."
            if self.status != "FINISHED":
                cure = f"It is {self.status}; choose a finished run."
            elif name == "model" and self.params.get("model") == "answers":
                cure = "It only scores a column of answers. Train a model, or choose another run."
            raise SommelierError(f"Run {self.run_id} has no saved {name}. {cure}") from None

    def headline(self, part: str) -> dict[str, str]:
        """The main scores by title, the ranking one first. `part` is the metrics' prefix."""
        shown = {}
        for metric in dict.fromkeys([self.kind.ranking, *self.kind.headline]):
            if (name := part + metric.name) in self.metrics:
                shown[metric.title] = f"{self.metrics[name]:.3f}"
            if f"{name}_low" in self.metrics:
                low, high = self.metrics[f"{name}_low"], self.metrics[f"{name}_high"]
                shown[metric.title] += f" (95% interval {low:.3f} to {high:.3f})"
        return shown

    def __repr__(self) -> str:
        rows = "validation " if self.part else ""
        scores = "".join(f", {rows}{title} {v}" for title, v in self.headline(self.part).items())
        return f"<Run {self.run_id[:8]} {self.name!r}{scores}>"

    def _repr_html_(self) -> str:
        return f"<code>{escape(repr(self))}</code>"

"""A run as the store has it: what `sommelier.run` returns, and what `compare` ranks."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from sommelier.tasks import KINDS, Task
from sommelier.tracking import schema


@dataclass(frozen=True)
class StoredRun:
    run_id: str
    name: str
    experiment: str
    status: str
    started: float
    params: dict[str, str]
    metrics: dict[str, float]
    tags: dict[str, str]
    artifact: Callable[[str], Path] = field(repr=False, compare=False)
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

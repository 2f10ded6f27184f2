import json
from collections.abc import Callable
from dataclasses import dataclass

from sommelier import records
from sommelier.config.planning import Job


@dataclass(frozen=True)
class RunResult:
    run_id: str
    name: str
    experiment: str
    params: dict[str, str]
    metrics: dict[str, float]
    tags: dict[str, str]
    reused: bool = False
    """Whether an earlier run with the same config, data and code gave this result."""

    @classmethod
    def from_store(cls, run: records.StoredRun) -> "RunResult":
        return cls(run.run_id, run.name, run.experiment, run.params, run.metrics, run.tags, True)

    @property
    def model_uri(self) -> str:
        return f"runs:/{self.run_id}/model"

    @property
    def never_predicted(self) -> list[str]:
        return list(json.loads(self.tags.get(records.NEVER_PREDICTED_TAG, "[]")))

    @property
    def rare_classes(self) -> list[str]:
        return list(json.loads(self.tags.get(records.RARE_TAG, "[]")))


@dataclass(frozen=True)
class Outcome:
    job: Job
    result: RunResult | None = None
    error: str | None = None
    """A job that was scored but could not be stored has both a result and an error."""
    rows: str = ""
    """Its dataset's summary."""


Report = Callable[[Outcome], None]

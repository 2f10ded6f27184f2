"""Writing experiments, runs and logged models to any store, through MLflow's client."""

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from sommelier.tracking import names
from sommelier.tracking.guard import despite_races
from sommelier.tracking.reader import ModelRow, RunRow, run_row
from sommelier.tracking.schema import MODEL

if TYPE_CHECKING:
    from mlflow import MlflowClient

Point = tuple[str, int, float]
"""A metric's name, step and value."""


class DatasetRecord(NamedTuple):
    name: str
    digest: str
    source_type: str
    source: str

    @classmethod
    def of(cls, name: str, digest: str, path: str) -> "DatasetRecord":
        source = json.dumps({"uri": names.fit(path)})
        return cls(names.fit(name, names.NAME_LIMIT), digest[:36], "local", source)


def now() -> int:
    """In milliseconds, as MLflow counts."""
    return int(time.time() * 1000)


@dataclass(frozen=True)
class ClientWriter:
    client: "MlflowClient"

    def create_experiment(self, name: str, location: str | None, tags: dict[str, str]) -> str:
        return self.client.create_experiment(name, location, tags)

    def tag_experiment(self, experiment_id: str, tags: Mapping[str, str]) -> None:
        for key, value in tags.items():
            despite_races(partial(self.client.set_experiment_tag, experiment_id, key, value))

    def create_run(self, experiment_id: str, name: str, tags: dict[str, str]) -> RunRow:
        return run_row(self.client.create_run(experiment_id, tags=tags, run_name=name))

    def log_params(self, run_id: str, params: Mapping[str, str]) -> None:
        from mlflow.entities import Param

        self._log_batch(run_id, params=[Param(*each) for each in params.items()])

    def log_tags(self, run_id: str, tags: Mapping[str, str]) -> None:
        from mlflow.entities import RunTag

        self._log_batch(run_id, tags=[RunTag(*each) for each in tags.items()])

    def log_metrics(
        self,
        run_id: str,
        points: Sequence[Point],
        dataset: DatasetRecord | None,
        model_id: str | None,
    ) -> None:
        """Once for a run. The dataset becomes its input, and the metrics are tied to both."""
        from mlflow.entities import Dataset, DatasetInput, Metric

        ties, time = {"model_id": model_id}, now()
        if dataset:
            inputs = [DatasetInput(Dataset(*dataset), [])]
            despite_races(lambda: self.client.log_inputs(run_id, inputs))
            ties |= {"dataset_name": dataset.name, "dataset_digest": dataset.digest}
        metrics = [Metric(name, value, time, step, **ties) for name, step, value in points]
        self._log_batch(run_id, metrics=metrics)

    def end_run(self, run_id: str, status: str) -> None:
        self.client.set_terminated(run_id, status)

    def create_model(self, run: RunRow, params: dict[str, str]) -> ModelRow:
        model = self.client.create_logged_model(run.experiment_id, MODEL, run.id, params=params)
        return ModelRow(model.model_id, model.artifact_location)

    def log_model_input(self, run_id: str, model_id: str) -> None:
        from mlflow.entities import LoggedModelInput

        self.client.log_inputs(run_id, models=[LoggedModelInput(model_id)])

    def log_model_output(self, run_id: str, model_id: str) -> None:
        from mlflow.entities import LoggedModelOutput

        self.client.log_outputs(run_id, [LoggedModelOutput(model_id, 0)])

    def end_model(self, model_id: str, ready: bool) -> None:
        self.client.finalize_logged_model(model_id, "READY" if ready else "FAILED")

    def _log_batch(self, run_id: str, **entities: list) -> None:
        self.client.log_batch(run_id, **entities, synchronous=True)

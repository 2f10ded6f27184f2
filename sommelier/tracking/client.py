"""Every call to the store, through MLflow's client. Get one from `connection.connect`.

Arguments and results are plain data, since the calls may run in another process.
"""

import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml
from mlflow import MlflowClient, MlflowException, entities
from mlflow.environment_variables import MLFLOW_ENABLE_WORKSPACES

from sommelier.tracking import mlflow_internals
from sommelier.tracking.records import (
    DatasetRecord,
    ExperimentRecord,
    ModelRecord,
    Point,
    RunRecord,
    now,
)
from sommelier.tracking.schema import FORMAT_TAG, MODEL

PAGE = 1000
_OURS = f"tags.`{FORMAT_TAG}` != ''"


class Client(mlflow_internals.Database):
    @cached_property
    def _mlflow(self) -> MlflowClient:
        """Made on first use, because MLflow creates or migrates a database as it connects."""
        return MlflowClient(self.uri)

    def experiment(self, name: str) -> ExperimentRecord | None:
        """The experiment of this name, even a deleted one or another program's."""
        found = self._mlflow.get_experiment_by_name(name)
        return _experiment(found) if found else None

    def experiments(self) -> list[ExperimentRecord]:
        """The undeleted experiments that Sommelier has used."""
        return list(map(_experiment, _pages(self._mlflow.search_experiments, filter_string=_OURS)))

    def create_experiment(self, name: str, location: str | None, tags: dict[str, str]) -> str:
        if MLFLOW_ENABLE_WORKSPACES.get():  # then MLflow chooses the place, and refuses any other
            location = None
        return self._mlflow.create_experiment(name, location, tags)

    def tag_experiment(self, experiment_id: str, tags: Mapping[str, str]) -> None:
        for key, value in tags.items():
            self._mlflow.set_experiment_tag(experiment_id, key, value)

    def runs(
        self,
        experiment: ExperimentRecord | None = None,
        *,
        status: str = "",
        tags: Mapping[str, str] = {},
        id_prefix: str = "",
        most: int | None = None,
        having: str = FORMAT_TAG,
    ) -> list[RunRecord]:
        """The undeleted runs with the tag `having`, in one experiment or in all, newest first."""
        scope = {each.id: each for each in ([experiment] if experiment else self.experiments())}
        if not scope:
            return []
        # MLflow's filters cannot escape every character, so odd ones match any, and are checked.
        patterns = {key: re.sub(r"[^a-zA-Z0-9]", "_", value) for key, value in tags.items()}
        conditions = [
            f"tags.`{having}` != ''",
            status and f"attributes.status = '{status}'",
            *(f"tags.`{key}` LIKE '{pattern}'" for key, pattern in patterns.items()),
            id_prefix and f"attributes.run_id LIKE '{id_prefix}%'",
        ]
        query = " AND ".join(filter(None, conditions))
        found = _pages(
            self._mlflow.search_runs, most, experiment_ids=list(scope), filter_string=query
        )
        runs = (_run(run, scope[run.info.experiment_id]) for run in itertools.islice(found, most))
        return [run for run in runs if tags.items() <= run.tags.items()]

    def create_run(self, home: ExperimentRecord, name: str, tags: dict[str, str]) -> RunRecord:
        return _run(self._mlflow.create_run(home.id, tags=tags, run_name=name), home)

    def log(
        self, run_id: str, params: Mapping[str, str] = {}, tags: Mapping[str, str] = {}
    ) -> None:
        self._mlflow.log_batch(
            run_id,
            params=[entities.Param(*each) for each in params.items()],
            tags=[entities.RunTag(*each) for each in tags.items()],
            synchronous=True,
        )

    def log_metrics(
        self,
        run_id: str,
        points: Sequence[Point],
        dataset: DatasetRecord | None,
        model_id: str | None,
    ) -> None:
        """The dataset becomes the run's input, and the metrics are tied to it and to the model."""
        ties, time = {"model_id": model_id}, now()
        if dataset:
            self._mlflow.log_inputs(run_id, [entities.DatasetInput(entities.Dataset(*dataset), [])])
            ties |= {"dataset_name": dataset.name, "dataset_digest": dataset.digest}
        metrics = [entities.Metric(name, value, time, step, **ties) for name, step, value in points]
        self._mlflow.log_batch(run_id, metrics, synchronous=True)

    def end_run(self, run_id: str, status: str, ended: int | None = None) -> None:
        self._mlflow.set_terminated(run_id, status, ended)

    def model(self, run_id: str) -> ModelRecord | None:
        """The run's logged model, unless it has none or that was deleted."""
        outputs = self._mlflow.get_run(run_id).outputs
        for output in outputs.model_outputs if outputs else []:
            model = _unless_absent(self._mlflow.get_logged_model, output.model_id)
            if model and model.name == MODEL:
                return ModelRecord(model.model_id, model.artifact_location)
        return None

    def model_location(self, uri: str) -> str | None:
        """Where the files of a `models:/` URI are, if there is such a model."""
        return mlflow_internals.model_location(self._mlflow, uri)

    def log_model(self, run: RunRecord, params: dict[str, str], folder: Path) -> str:
        """Store an MLflow model folder as the run's logged model. Returns its id."""
        model = self._mlflow.create_logged_model(run.experiment.id, MODEL, run.id, params=params)
        file = folder / "MLmodel"
        settings = yaml.safe_load(file.read_bytes()) | {"model_id": model.model_id}
        file.write_text(yaml.safe_dump(settings))
        self.upload(folder, model.artifact_location)
        self._mlflow.log_outputs(run.id, [entities.LoggedModelOutput(model.model_id, 0)])
        self._mlflow.finalize_logged_model(model.model_id, "READY")
        return model.model_id

    def log_model_input(self, run_id: str, model_id: str) -> None:
        self._mlflow.log_inputs(run_id, models=[entities.LoggedModelInput(model_id)])

    def delete_orphaned_models(self) -> None:
        """Mark the models of deleted or removed runs as deleted, unless they are registered."""
        scope = [experiment.id for experiment in self.experiments()]
        models = (
            _pages(self._mlflow.search_logged_models, 50, experiment_ids=scope) if scope else []
        )
        registered = {version.run_id for version in _pages(self._mlflow.search_model_versions)}
        for model in list(models):
            if model.source_run_id and model.source_run_id not in registered:
                run = _unless_absent(self._mlflow.get_run, model.source_run_id)
                if not run or run.info.lifecycle_stage == "deleted":
                    self._mlflow.delete_logged_model(model.model_id)

    def upload(self, folder: Path, artifact_uri: str) -> None:
        self.repository(artifact_uri).log_artifacts(str(folder))

    def download(self, artifact_uri: str, name: str, folder: str) -> Path:
        return Path(self.repository(artifact_uri).download_artifacts(name, folder))

    def file_sizes(self, artifact_uri: str, parent: str | None = None) -> dict[str, int | None]:
        """The size of each artifact at any depth, where the artifact store tells it."""
        sizes: dict[str, int | None] = {}
        for file in self.repository(artifact_uri).list_artifacts(parent):
            if file.is_dir:
                sizes |= self.file_sizes(artifact_uri, file.path)
            else:
                sizes[file.path] = file.file_size
        return sizes


def _unless_absent(get: Callable[[str], Any], key: str) -> Any:
    try:
        return get(key)
    except MlflowException as error:
        if error.error_code != "RESOURCE_DOES_NOT_EXIST":
            raise
    return None


def _run(run: entities.Run, experiment: ExperimentRecord) -> RunRecord:
    info, data = run.info, run.data
    about = info.run_id, experiment, info.run_name, info.status, info.start_time
    return RunRecord(*about, info.artifact_uri, data.params, data.metrics, data.tags)


def _experiment(found: entities.Experiment) -> ExperimentRecord:
    active = found.lifecycle_stage == "active"
    return ExperimentRecord(found.experiment_id, found.name, active, found.tags)


def _pages(search: Callable[..., Any], size: int | None = None, **arguments: Any) -> Iterator[Any]:
    token = None
    while True:
        page = search(**arguments, max_results=size or PAGE, page_token=token)
        yield from page
        if not (token := page.token):
            return

"""Reading experiments and runs from any store, through MLflow's client."""

import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sommelier.tracking.address import Address
from sommelier.tracking.guard import connected
from sommelier.tracking.schema import FORMAT_TAG, MODEL

PAGE = 1000
_OURS = f"tags.`{FORMAT_TAG}` != ''"


class ExperimentRow(NamedTuple):
    id: str
    name: str
    active: bool
    tags: dict[str, str]


class RunRow(NamedTuple):
    id: str
    experiment_id: str
    name: str
    status: str
    start_time: int
    artifact_uri: str
    params: dict[str, str]
    metrics: dict[str, float]
    tags: dict[str, str]


class ModelRow(NamedTuple):
    id: str
    artifact_uri: str


@dataclass(frozen=True)
class Reader:
    address: Address

    def experiment(self, name: str) -> ExperimentRow | None:
        """The experiment of this name, even a deleted one or another program's."""
        with connected(self.address) as client:
            found = client.get_experiment_by_name(name)
        return _experiment(found) if found else None

    def experiments(self) -> list[ExperimentRow]:
        """The undeleted experiments that Sommelier has used."""
        with connected(self.address) as client:
            return list(map(_experiment, _pages(client.search_experiments, filter_string=_OURS)))

    def runs(
        self,
        experiment_ids: Sequence[str],
        *,
        status: str = "",
        tags: Mapping[str, str] = {},
        id_prefix: str = "",
        most: int | None = None,
    ) -> list[RunRow]:
        """Sommelier's undeleted runs, newest first."""
        if not experiment_ids:
            return []
        # MLflow's filters cannot escape every character, so odd ones match any, and are checked.
        patterns = {key: re.sub(r"[^a-zA-Z0-9]", "_", value) for key, value in tags.items()}
        conditions = [
            _OURS,
            status and f"attributes.status = '{status}'",
            *(f"tags.`{key}` LIKE '{pattern}'" for key, pattern in patterns.items()),
            id_prefix and f"attributes.run_id LIKE '{id_prefix}%'",
        ]
        query = " AND ".join(filter(None, conditions))
        with connected(self.address) as client:
            found = _pages(
                client.search_runs, most, experiment_ids=list(experiment_ids), filter_string=query
            )
            rows = (row for row in map(run_row, found) if tags.items() <= row.tags.items())
            return list(itertools.islice(rows, most))

    def model(self, run_id: str) -> ModelRow | None:
        """The run's logged model, unless it has none or that was deleted."""
        with connected(self.address) as client:
            from mlflow import MlflowException

            outputs = client.get_run(run_id).outputs
            for output in outputs.model_outputs if outputs else []:
                try:
                    model = client.get_logged_model(output.model_id)
                except MlflowException as error:
                    if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                        raise
                    continue
                if model.name == MODEL:
                    return ModelRow(model.model_id, model.artifact_location)
        return None


def run_row(run: Any) -> RunRow:
    info, data = run.info, run.data
    about = info.run_id, info.experiment_id, info.run_name, info.status, info.start_time
    return RunRow(*about, info.artifact_uri, data.params, data.metrics, data.tags)


def _experiment(found: Any) -> ExperimentRow:
    active = found.lifecycle_stage == "active"
    return ExperimentRow(found.experiment_id, found.name, active, found.tags)


def _pages(search: Callable[..., Any], size: int | None = None, **arguments: Any) -> Iterator[Any]:
    token = None
    while True:
        page = search(**arguments, max_results=size or PAGE, page_token=token)
        yield from page
        if not (token := page.token):
            return

"""Writing to one run."""

import json
import time
import traceback
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from sommelier.tracking import names
from sommelier.tracking.address import Address
from sommelier.tracking.credentials import redact
from sommelier.tracking.guard import guarded

if TYPE_CHECKING:
    from mlflow import MlflowClient

ERROR_TAG = "sommelier.error"
TRACEBACK = "traceback.txt"


class RunWriter:
    def __init__(self, client: "MlflowClient", address: Address, run_id: str) -> None:
        self.run_id = run_id
        self._client = client
        self._address = address

    def log_params(self, params: Mapping[str, object]) -> None:
        from mlflow.entities import Param

        batch = [Param(names.key(key), names.fit(value)) for key, value in params.items()]
        with guarded(self._address):
            self._client.log_batch(self.run_id, params=batch, synchronous=True)

    def log_tags(self, tags: Mapping[str, object]) -> None:
        from mlflow.entities import RunTag

        batch = [RunTag(names.key(key), names.fit(value)) for key, value in tags.items()]
        with guarded(self._address):
            self._client.log_batch(self.run_id, tags=batch, synchronous=True)

    def log_metrics(self, metrics: Mapping[str, float]) -> None:
        from mlflow.entities import Metric

        now = int(time.time() * 1000)
        batch = [Metric(names.key(key), float(value), now, 0) for key, value in metrics.items()]
        with guarded(self._address):
            self._client.log_batch(self.run_id, metrics=batch, synchronous=True)

    def log_dataset(self, name: str, digest: str, source: str) -> None:
        from mlflow.entities import Dataset, DatasetInput

        described = json.dumps({"uri": names.fit(source)})
        dataset = Dataset(names.fit(name, names.NAME_LIMIT), digest[:36], "local", described)
        with guarded(self._address):
            self._client.log_inputs(self.run_id, datasets=[DatasetInput(dataset, [])])

    def log_artifacts(self, folder: Path | str) -> None:
        with guarded(self._address):
            self._client.log_artifacts(self.run_id, str(folder))

    def log_model(self, folder: Path) -> None:
        """Store a saved model's folder as `runs:/<id>/model`."""
        with guarded(self._address):
            self._client.log_artifacts(self.run_id, str(folder), "model")

    def log_failure(self, error: Exception) -> None:
        self.log_tags({ERROR_TAG: f"{type(error).__name__}: {error}"})
        report = redact("".join(traceback.format_exception(error)))
        with guarded(self._address):
            self._client.log_text(self.run_id, report.encode(errors="replace").decode(), TRACEBACK)

"""Writing one run. All that is logged is staged here first, so a failing store cannot lose it."""

import json
import shutil
import tempfile
import traceback
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import platformdirs
import yaml

from sommelier.errors import SommelierError
from sommelier.tracking import artifacts, description, names, schema
from sommelier.tracking.address import Address
from sommelier.tracking.connection import ONE_TRY, connect
from sommelier.tracking.credentials import redact
from sommelier.tracking.records import DatasetRecord, RunRecord
from sommelier.tracking.stored_run import StoredRun

UNSAVED = "unsaved_runs"


class RunWriter:
    """Made by `Store.start_run`, which also begins, commits or rescues it."""

    def __init__(self, address: Address, row: RunRecord, started: StoredRun) -> None:
        self.run_id = row.id
        self._address = address
        self._client = connect(address)
        self._row = row
        self._started = started
        self._params: dict[str, str] = {}
        self._tags: dict[str, str] = {}
        self._metrics: dict[str, float] = {}
        self._curves: dict[str, list[tuple[int, float]]] = {}
        self._dataset: DatasetRecord | None = None
        self._model_id: str | None = None
        self._staging = Path(tempfile.mkdtemp(prefix="sommelier-"))
        self._files, self._model = self._staging / "files", self._staging / schema.MODEL

    def log_params(self, params: Mapping[str, object]) -> None:
        self._params |= names.fit_all(params)

    def log_tags(self, tags: Mapping[str, object]) -> None:
        self._tags |= names.fit_all(tags)

    def log_metrics(self, metrics: Mapping[str, float]) -> None:
        self._metrics |= {names.key(name): float(value) for name, value in metrics.items()}

    def log_curves(self, curves: Mapping[str, Iterable[tuple[int, float]]]) -> None:
        """Metrics over steps, such as a loss, as (step, value) pairs."""
        for name, points in curves.items():
            self._curves[names.key(name)] = [(int(step), float(value)) for step, value in points]

    def log_dataset(self, name: str, digest: str, source: str) -> None:
        self._dataset = DatasetRecord.of(name, digest, source)

    def log_artifacts(self, folder: Path | str) -> None:
        shutil.copytree(folder, self._files, dirs_exist_ok=True)

    def log_model(self, folder: Path) -> None:
        """An MLflow model folder, to become the run's logged model and `runs:/<id>/model`."""
        shutil.copytree(folder, self._model, dirs_exist_ok=True)

    def stored(self) -> StoredRun:
        """The run with all that has been logged so far."""
        run = self._started
        return replace(
            run, params=run.params | self._params, metrics=self._metrics, tags=run.tags | self._tags
        )

    def begin(self) -> None:
        """Write the params, and try the artifact store while no training is at stake."""
        self._client.log(self.run_id, self._started.params)
        self._upload_text(schema.CHECKSUMS, "{}", {})

    def commit(self) -> None:
        """Store all that was logged. FINISHED comes last, so a killed run never has it."""
        model_uri = self._create_model() if self._model.exists() else None
        self._files.mkdir(exist_ok=True)
        listed = artifacts.checksums(self._files)
        if model_uri:
            artifacts.upload(self._address, self._model, model_uri)
            in_model = artifacts.checksums(self._model)
            listed |= {f"{schema.MODEL}/{name}": marks for name, marks in in_model.items()}
        (self._files / schema.CHECKSUMS).write_text(json.dumps(listed))
        artifacts.upload(self._address, self._files, self._row.artifact_uri)

        run = self.stored()
        text = description.of_finished(run, bool(model_uri))
        tags = self._tags | ({schema.NOTE_TAG: names.fit(text)} if text else {})
        # A run's page lists the metrics in this order.
        first = tuple(metric.name for metric in run.kind.headline)
        ordered = sorted(self._metrics, key=lambda name: name not in first)
        points = [(name, 0, self._metrics[name]) for name in ordered]
        points += [(name, *point) for name, curve in self._curves.items() for point in curve]
        self._client.log(self.run_id, self._params, tags)
        self._client.log_metrics(self.run_id, points, self._dataset, self._model_id)
        if self._model_id:
            self._client.end_model(self._model_id, ready=True)
        self._client.end_run(self.run_id, "FINISHED")
        self._discard()

    def rescue(self) -> str:
        """Move the staged files to a lasting place. Returns a sentence that names it, if any."""
        if not self._model.exists() and not any(self._files.glob("*")):
            self._discard()
            return ""
        has_model = self._model.exists()
        with suppress(OSError):
            (self._staging / "metrics.json").write_text(json.dumps(self._metrics, indent=1))
        kept = _move_to_safety(self._staging, self.run_id)
        if not has_model:
            return f"The run's files are kept in {kept}."
        return (
            f"The trained model and the run's files are kept in {kept}. "
            f"Give {kept / schema.MODEL} to `sommelier predict --model`."
        )

    def record_failure(self, error: BaseException) -> None:
        """Mark the model as failed and store the traceback, if the store still answers."""
        with suppress(SommelierError):
            if self._model_id:
                connect(self._address, ONE_TRY).end_model(self._model_id, ready=False)
            if isinstance(error, Exception):
                report = redact("".join(traceback.format_exception(error)))
                self._upload_text(schema.TRACEBACK, report, ONE_TRY)

    def _create_model(self) -> str:
        model = self._client.create_model(self._row, self.stored().params)
        self._model_id = model.id
        file = self._model / "MLmodel"
        file.write_text(yaml.safe_dump(yaml.safe_load(file.read_bytes()) | {"model_id": model.id}))
        return model.artifact_uri

    def _upload_text(self, name: str, text: str, settings: Mapping[str, str]) -> None:
        with tempfile.TemporaryDirectory(prefix="sommelier-") as folder:
            Path(folder, name).write_text(text, "utf-8", errors="replace")
            artifacts.upload(self._address, Path(folder), self._row.artifact_uri, settings)

    def _discard(self) -> None:
        shutil.rmtree(self._staging, ignore_errors=True)


def _move_to_safety(folder: Path, name: str) -> Path:
    """To the working folder, else the user's data folder. If neither has room, it stays."""
    for parent in (Path(), platformdirs.user_data_path("sommelier")):
        target = parent / UNSAVED / name
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            return Path(shutil.move(folder, target)).absolute()
        except OSError:
            shutil.rmtree(target, ignore_errors=True)
    return folder

"""Writing one run. All that is logged is staged here first, so a failing store cannot lose it."""

import json
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import platformdirs

from sommelier.tracking import description, names, schema
from sommelier.tracking.address import Address
from sommelier.tracking.artifacts import checksums
from sommelier.tracking.connection import TRANSFER, connect
from sommelier.tracking.records import DatasetRecord, Point, RunRecord
from sommelier.tracking.stored_run import StoredRun

UNSAVED = "unsaved_runs"


class RunWriter:
    """Made by `Store.start_run`, which also begins, commits or rescues it."""

    def __init__(self, address: Address, row: RunRecord, started: StoredRun) -> None:
        self.run_id = row.id
        self._address = address
        self._row = row
        self._started = started
        self._params: dict[str, str] = {}
        self._tags: dict[str, str] = {}
        self._metrics: dict[str, float] = {}
        self._curves: list[Point] = []
        self._dataset: DatasetRecord | None = None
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
            self._curves += [(names.key(name), int(step), float(value)) for step, value in points]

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
        connect(self._address).log(self.run_id, self._started.params)
        self.upload_text(schema.CHECKSUMS, "{}")

    def commit(self) -> None:
        """Store all that was logged. FINISHED comes last, so a killed run never has it."""
        client, run, model_id = connect(self._address, TRANSFER), self.stored(), None
        self._files.mkdir(exist_ok=True)
        listed = checksums(self._files)
        if self._model.exists():
            model_id = client.log_model(self._row, run.params, self._model)
            listed |= {f"{schema.MODEL}/{k}": marks for k, marks in checksums(self._model).items()}
        (self._files / schema.CHECKSUMS).write_text(json.dumps(listed))
        client.upload(self._files, self._row.artifact_uri)

        text = names.fit(description.of_finished(run, bool(model_id)))
        client.log(self.run_id, self._params, self._tags | {schema.NOTE_TAG: text})
        first = [metric.name for metric in run.kind.headline]  # on the run's page
        ordered = sorted(self._metrics, key=lambda name: name not in first)
        points = [(name, 0, self._metrics[name]) for name in ordered] + self._curves
        client.log_metrics(self.run_id, points, self._dataset, model_id)
        client.end_run(self.run_id, "FINISHED")
        shutil.rmtree(self._staging, ignore_errors=True)

    def rescue(self) -> str:
        """Move the staged files to a lasting place. Returns a sentence that names it, if any."""
        has_model = self._model.exists()
        if not has_model and not any(self._files.glob("*")):
            shutil.rmtree(self._staging, ignore_errors=True)
            return ""
        with suppress(OSError):
            (self._staging / "metrics.json").write_text(json.dumps(self._metrics, indent=1))
        kept = _move_to_safety(self._staging, self.run_id)
        if not has_model:
            return f"The run's files are kept in {kept}."
        return (
            f"The trained model and the run's files are kept in {kept}. "
            f"Give {kept / schema.MODEL} to `sommelier predict --model`."
        )

    def upload_text(self, name: str, text: str) -> None:
        """Store an artifact at once, without staging it."""
        with tempfile.TemporaryDirectory(prefix="sommelier-") as folder:
            Path(folder, name).write_text(text, "utf-8", errors="replace")
            connect(self._address).upload(Path(folder), self._row.artifact_uri)


def _move_to_safety(folder: Path, name: str) -> Path:
    """Move a folder to the working folder, or else the user's data folder, if either has room."""
    for parent in (Path(), platformdirs.user_data_path("sommelier")):
        target = parent / UNSAVED / name
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            return Path(shutil.move(folder, target)).absolute()
        except OSError:
            shutil.rmtree(target, ignore_errors=True)
    return folder

"""Writing a SQLite store straight into MLflow's tables, where their schema is the known one.

Importing MLflow and making a store with it takes longer than training an everyday model. Tests
hold these rows equal to those that the client writes, and `empty_store.sql` to MLflow's schema.
"""

import math
import sqlite3
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from sommelier.errors import SommelierError
from sommelier.tracking.address import Address
from sommelier.tracking.guard import connected
from sommelier.tracking.reader import ModelRow, RunRow
from sommelier.tracking.schema import MODEL
from sommelier.tracking.sqlite_reader import transaction
from sommelier.tracking.writer import ClientWriter, DatasetRecord, Point, now

KNOWN_MLFLOW, KNOWN_REVISION = "3.19.0", "a8f7c2d654e9"
EMPTY_STORE = Path(__file__).with_name("empty_store.sql")
_PENDING, _READY, _FAILED = 1, 2, 3  # a logged model's statuses


@contextmanager
def writing(
    address: Address, patience: Mapping[str, str] = {}
) -> "Iterator[SqliteWriter | ClientWriter]":
    """A writer for any store. That of a known SQLite store keeps the block's writes all or none."""
    if address.file:
        with transaction(address, "IMMEDIATE") as database:
            if database.execute("SELECT * FROM alembic_version").fetchone() == (KNOWN_REVISION,):
                yield SqliteWriter(database)
                return
    with connected(address, patience) as client:
        yield ClientWriter(client)


def empty_database(artifact_root: Path) -> bytes:
    """A store as the known MLflow makes it."""
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(EMPTY_STORE.read_text("utf-8"))
        with database:
            SqliteWriter(database).create_experiment("Default", f"{artifact_root.as_uri()}/0", {})
            database.execute("UPDATE experiments SET experiment_id = 0")
        return database.serialize()


@dataclass(frozen=True)
class SqliteWriter:
    """The methods of `ClientWriter`."""

    database: sqlite3.Connection

    def create_experiment(self, name: str, location: str | None, tags: dict[str, str]) -> str:
        columns = "name, artifact_location, lifecycle_stage, creation_time, last_update_time"
        self._insert(f"experiments ({columns})", [(name, location, "active", now(), now())])
        experiment_id = str(self._value("SELECT last_insert_rowid()"))
        self.tag_experiment(experiment_id, tags)
        return experiment_id

    def tag_experiment(self, experiment_id: str, tags: Mapping[str, str]) -> None:
        rows = [(experiment_id, *tag) for tag in tags.items()]
        self._insert("experiment_tags (experiment_id, key, value)", rows, "OR REPLACE")

    def create_run(self, experiment_id: str, name: str, tags: dict[str, str]) -> RunRow:
        run_id, tags = uuid4().hex, tags | {"mlflow.runName": name}
        uri = self._artifact_uri(experiment_id, run_id)
        run = RunRow(run_id, experiment_id, name, "RUNNING", now(), uri, {}, {}, tags)
        self._insert(
            "runs (run_uuid, experiment_id, name, status, start_time, artifact_uri, user_id, "
            "lifecycle_stage, source_type, source_name, source_version, entry_point_name)",
            [(*run[:6], tags.get("mlflow.user", "unknown"), "active", "UNKNOWN", "", "", "")],
        )
        self.log_tags(run_id, tags)
        return run

    def log_params(self, run_id: str, params: Mapping[str, str]) -> None:
        self._insert("params (run_uuid, key, value)", [(run_id, *p) for p in params.items()])

    def log_tags(self, run_id: str, tags: Mapping[str, str]) -> None:
        rows = [(run_id, *tag) for tag in tags.items()]
        self._insert("tags (run_uuid, key, value)", rows, "OR REPLACE")

    def log_metrics(
        self,
        run_id: str,
        points: Sequence[Point],
        dataset: DatasetRecord | None,
        model_id: str | None,
    ) -> None:
        experiment_id, time = self._experiment_of(run_id), now()
        rows = [(run_id, name, time, step, *_storable(value)) for name, step, value in points]
        latest = {row[1]: row for row in [*rows, *sorted(rows)]}  # each last step, in logged order
        columns = "(run_uuid, key, timestamp, step, value, is_nan)"
        self._insert(f"metrics {columns}", rows, "OR IGNORE")
        self._insert(f"latest_metrics {columns}", list(latest.values()))
        if dataset:
            self._link("DATASET", self._dataset_id(experiment_id, dataset), "RUN", run_id)
        if model_id:
            ties = (model_id, experiment_id, *(dataset[:2] if dataset else (None, None)))
            self._insert(
                "logged_model_metrics (model_id, experiment_id, dataset_name, dataset_digest, "
                "run_id, metric_name, metric_timestamp_ms, metric_step, metric_value)",
                [(*ties, *row, None if is_nan else value) for *row, value, is_nan in rows],
                "OR IGNORE",
            )

    def end_run(self, run_id: str, status: str) -> None:
        self._experiment_of(run_id)
        query = "UPDATE runs SET status = ?, end_time = ? WHERE run_uuid = ?"
        self.database.execute(query, [status, now(), run_id])

    def create_model(self, run: RunRow, params: dict[str, str]) -> ModelRow:
        model_id = f"m-{uuid4().hex}"
        model = ModelRow(model_id, self._artifact_uri(run.experiment_id, f"models/{model_id}"))
        self._insert(
            "logged_models (model_id, artifact_location, experiment_id, source_run_id, name, "
            "status, lifecycle_stage, creation_timestamp_ms, last_updated_timestamp_ms)",
            [(*model, run.experiment_id, run.id, MODEL, _PENDING, "active", now(), now())],
        )
        self._insert(
            "logged_model_params (model_id, experiment_id, param_key, param_value)",
            [(model_id, run.experiment_id, *param) for param in params.items()],
        )
        return model

    def log_model_input(self, run_id: str, model_id: str) -> None:
        self._link("RUN_INPUT", run_id, "MODEL_INPUT", model_id)

    def log_model_output(self, run_id: str, model_id: str) -> None:
        self._link("RUN_OUTPUT", run_id, "MODEL_OUTPUT", model_id)

    def end_model(self, model_id: str, ready: bool) -> None:
        self.database.execute(
            "UPDATE logged_models SET status = ?, last_updated_timestamp_ms = ? WHERE model_id = ?",
            [_READY if ready else _FAILED, now(), model_id],
        )

    def _experiment_of(self, run_id: str) -> object:
        query = "SELECT experiment_id FROM runs WHERE run_uuid = ? AND lifecycle_stage = 'active'"
        return self._value(query, run_id, missing=f"Run {run_id}")

    def _artifact_uri(self, experiment_id: str, folder: str) -> str:
        query = (
            "SELECT artifact_location FROM experiments "
            "WHERE experiment_id = ? AND lifecycle_stage = 'active'"
        )
        location = str(self._value(query, experiment_id, missing="The run's experiment"))
        path, mark, parameters = location.partition("?")
        return f"{path.rstrip('/')}/{folder}/artifacts{mark}{parameters}"

    def _dataset_id(self, experiment_id: object, dataset: DatasetRecord) -> object:
        columns = "dataset_uuid, experiment_id, name, digest, dataset_source_type, dataset_source"
        self._insert(f"datasets ({columns})", [(uuid4().hex, experiment_id, *dataset)], "OR IGNORE")
        query = "SELECT dataset_uuid FROM datasets WHERE (experiment_id, name, digest) = (?, ?, ?)"
        return self._value(query, experiment_id, dataset.name, dataset.digest)

    def _link(self, *ends: object) -> None:
        columns = "input_uuid, source_type, source_id, destination_type, destination_id"
        self._insert(f"inputs ({columns})", [(uuid4().hex, *ends)])

    def _insert(self, table: str, rows: Sequence[tuple], on_conflict: str = "") -> None:
        marks = ", ".join("?" * (table.count(",") + 1))
        self.database.executemany(f"INSERT {on_conflict} INTO {table} VALUES ({marks})", rows)

    def _value(self, query: str, *values: object, missing: str = "A row") -> object:
        if row := self.database.execute(query, values).fetchone():
            return row[0]
        raise SommelierError(f"{missing} was deleted from the store while it was being written.")


def _storable(value: float) -> tuple[float, bool]:
    """A finite number, and whether it stands for NaN."""
    if math.isnan(value):
        return 0, True
    return min(max(value, -sys.float_info.max), sys.float_info.max), False

"""Reading a SQLite store straight from MLflow's tables.

Importing MLflow takes longer than all the rest of `compare` or `predict`, and its client builds
an object for every param of every run. Tests hold these answers equal to the client's.
"""

import math
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager

from sommelier.tracking.address import Address
from sommelier.tracking.guard import explained
from sommelier.tracking.reader import ExperimentRow, ModelRow, Reader, RunRow
from sommelier.tracking.schema import FORMAT_TAG, MODEL


@contextmanager
def transaction(address: Address, kind: str = "DEFERRED") -> Iterator[sqlite3.Connection]:
    """One view of the store, while other jobs write. An IMMEDIATE one waits its turn to write."""
    assert address.file
    existing = f"{address.file.as_uri()}?mode=rw"
    with (
        explained(address),
        closing(sqlite3.connect(existing, uri=True, timeout=20)) as database,
        database,
    ):
        database.execute(f"BEGIN {kind}")
        yield database


class SqliteReader(Reader):
    def experiment(self, name: str) -> ExperimentRow | None:
        return next(iter(self._experiments("name = ?", [name])), None)

    def experiments(self) -> list[ExperimentRow]:
        active = self._experiments("lifecycle_stage = 'active'", [])
        return [experiment for experiment in active if experiment.tags.get(FORMAT_TAG)]

    def runs(
        self,
        experiment_ids: Sequence[str],
        *,
        status: str = "",
        tags: Mapping[str, str] = {},
        id_prefix: str = "",
        most: int | None = None,
    ) -> list[RunRow]:
        tagged = "EXISTS (SELECT 1 FROM tags WHERE run_uuid = runs.run_uuid AND key = ? AND value"
        query = (
            "SELECT run_uuid, CAST(experiment_id AS TEXT), name, status, start_time, artifact_uri "
            f"FROM runs WHERE experiment_id IN ({', '.join('?' * len(experiment_ids))}) "
            "AND lifecycle_stage = 'active' AND status LIKE ? AND run_uuid LIKE ? "
            f"AND {tagged} != '') {f'AND {tagged} = ?) ' * len(tags)}"
            "ORDER BY start_time DESC, run_uuid LIMIT ?"
        )
        values = [*experiment_ids, status or "%", f"{id_prefix}%", FORMAT_TAG]
        values += [part for tag in tags.items() for part in tag]
        with transaction(self.address) as database:
            rows = database.execute(query, [*values, most or -1]).fetchall()
            return [RunRow._make([*row, *_logged(database, row[0])]) for row in rows]

    def model(self, run_id: str) -> ModelRow | None:
        query = (
            "SELECT model_id, artifact_location FROM logged_models JOIN inputs "
            "ON destination_id = model_id AND source_type = 'RUN_OUTPUT' AND source_id = ? "
            "WHERE name = ? AND lifecycle_stage = 'active'"
        )
        with transaction(self.address) as database:
            row = database.execute(query, [run_id, MODEL]).fetchone()
        return ModelRow(*row) if row else None

    def _experiments(self, condition: str, values: list[str]) -> list[ExperimentRow]:
        query = f"SELECT experiment_id, name, lifecycle_stage FROM experiments WHERE {condition}"
        tags = "SELECT key, value FROM experiment_tags WHERE experiment_id = ?"
        with transaction(self.address) as database:
            return [
                ExperimentRow(
                    str(key), name, stage == "active", dict(database.execute(tags, [key]))
                )
                for key, name, stage in database.execute(query, values).fetchall()
            ]


def _logged(database: sqlite3.Connection, run_id: str) -> tuple[dict, dict, dict]:
    """A run's params, metrics and tags."""

    def rows(columns: str, table: str) -> sqlite3.Cursor:
        return database.execute(f"SELECT {columns} FROM {table} WHERE run_uuid = ?", [run_id])

    latest = rows("key, value, is_nan", "latest_metrics")
    metrics = {key: math.nan if is_nan else value for key, value, is_nan in latest}
    return dict(rows("key, value", "params")), metrics, dict(rows("key, value", "tags"))

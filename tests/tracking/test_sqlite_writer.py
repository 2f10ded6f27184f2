"""Run as a module, this file writes empty_store.sql anew from the installed MLflow."""

import math
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import mlflow
import pytest
import sqlalchemy
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

from sommelier import SommelierError
from sommelier.tracking import database, mlflow_internals, sqlite_writer
from sommelier.tracking.evaluations import log_evaluation
from sommelier.tracking.store import open_store
from sommelier.tracking.writer import DatasetRecord
from tests.programs import SMALL, command

ODD = 'it\'s "100%" `Rosé` 🍷'
known_mlflow = pytest.mark.skipif(
    mlflow_internals.revisions()[0] != sqlite_writer.KNOWN_REVISION,
    reason="this MLflow has a later schema, so its client does the writing",
)


def migrated():
    memory = sqlite3.connect(":memory:")
    mlflow_internals.create_tables(sqlalchemy.create_engine("sqlite://", creator=lambda: memory))
    return closing(memory)


def contents(file):
    """Every table's definition and rows, with times left out and ids numbered in order."""
    ids = {}

    def plain(cell):
        if isinstance(cell, int) and cell > 10**12:
            return "time"
        if not isinstance(cell, str):
            return cell
        cell = cell.replace(str(file.parent), "")
        return re.sub(r"[0-9a-f]{32}", lambda id_: str(ids.setdefault(id_[0], len(ids))), cell)

    with closing(sqlite3.connect(file)) as connection:
        order = "name NOT IN ('runs', 'logged_models'), name"
        query = f"SELECT type, name, sql FROM sqlite_master WHERE sql NOT NULL ORDER BY {order}"
        found = {}
        for kind, name, sql in connection.execute(query).fetchall():
            if not name.startswith("sommelier_"):
                # Migrations list a table's constraints in no fixed order.
                definition = sorted(line.strip(", \t") for line in sql.splitlines())
                columns = connection.execute(f"PRAGMA table_info({name})").fetchall()
                rows = connection.execute(f"SELECT * FROM {name}") if kind == "table" else []
                rows = [list(map(plain, row)) for row in rows]
                in_order = name == "latest_metrics"  # as a run's page lists them
                found[name] = definition, columns, rows if in_order else sorted(rows, key=str)
    return found


@known_mlflow
def test_a_new_store_is_what_mlflow_makes(store, tmp_path):
    theirs = tmp_path / "mlflow.db"
    with migrated() as memory:
        theirs.write_bytes(memory.serialize())
    SqlAlchemyStore(f"sqlite:///{theirs}", (tmp_path / "mlruns").as_uri()).engine.dispose()
    assert contents(store.address.file) == contents(theirs)


def fill(store, model_folder):
    for experiment in (ODD, "task", "task"):
        with store.start_run(experiment, ODD, {"b": ODD, "a": ""}, {"note": ODD}) as run:
            run.log_params({"tuned.C": 1.5})
            run.log_tags({"note": "changed", "new": ""})
            run.log_metrics({"mae": math.nan, "r2": -math.inf, "f1_macro": 0.5})
            run.log_curves({"loss": [(2, 1.0), (1, math.inf), (0, 3.0)], "r2": [(0, -math.inf)]})
            run.log_dataset(ODD, "a" * 64, f"/data/{ODD}")
            run.log_model(model_folder)
    finished = store.run(run.run_id)
    log_evaluation(store, finished, {"f1_macro": 0.25}, DatasetRecord.of("later", "b", "later"))
    store.tag_run(finished, {"new": "again"})
    store.tag_experiment(store.experiment("task"), {"mlflow.experimentKind": ODD})
    with store.start_run("task", "no model", {}, {}) as run:
        run.log_metrics({"mae": 1})
    with pytest.raises(KeyboardInterrupt), store.start_run("task", "stopped", {}, {}):
        raise KeyboardInterrupt
    with pytest.raises(SommelierError), store.start_run("task", "failed", {}, {}) as run:
        run.log_model(model_folder)
        run.stored = lambda run=run, stored=run.stored: fail_once_it_has_a_model(run, stored)


def fail_once_it_has_a_model(run, stored):
    if run._model_id:
        raise SommelierError("No luck.")
    return stored()


@known_mlflow
def test_it_writes_the_rows_that_mlflows_client_does(workdir, model_folder, monkeypatch):
    ours, theirs = (open_store(f"{name}/mlflow.db") for name in ("ours", "theirs"))
    fill(ours, model_folder)
    monkeypatch.setattr(sqlite_writer, "KNOWN_REVISION", "another")
    fill(theirs, model_folder)
    expected = contents(theirs.address.file)
    assert len(expected["logged_model_metrics"][2]) == 19
    for table, found in contents(ours.address.file).items():
        assert found == expected[table], table


def test_a_later_mlflow_checks_the_new_store(workdir, record, monkeypatch):
    monkeypatch.setattr(database, "KNOWN_MLFLOW", "0.0")
    store = open_store(None)
    assert mlflow.MlflowClient(store.uri).get_run(record(store)).info.status == "FINISHED"


def test_a_run_that_is_deleted_while_it_trains_keeps_its_model(store, model_folder):
    lost = pytest.raises(SommelierError, match=r"deleted.*trained model.*kept")
    with lost, store.start_run("task", "x", {}, {}) as run:
        run.log_model(model_folder)
        mlflow.MlflowClient(store.uri).delete_run(run.run_id)
    assert Path("unsaved_runs", run.run_id, "model", "MLmodel").is_file()


@pytest.mark.skipif(mlflow.__version__ != sqlite_writer.KNOWN_MLFLOW, reason="a later MLflow")
def test_an_everyday_run_imports_no_slow_library_that_it_can_do_without(workdir):
    listing = {"PYTHONPROFILEIMPORTTIME": "1"}
    done = command(*SMALL, "features=tfidf", "model=linear_svm", env=listing)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "sklearn.base" in imported
    assert not imported & {"matplotlib", "mlflow", "scipy.optimize", "scipy.stats", "sqlalchemy"}


if __name__ == "__main__":
    with migrated() as memory:
        heading = (
            f"-- The tables that the migrations of MLflow {mlflow.__version__} (Apache-2.0) make.\n"
            "-- Written by: python -m tests.tracking.test_sqlite_writer\n"
        )
        sqlite_writer.EMPTY_STORE.write_text(heading + "\n".join(memory.iterdump()) + "\n")

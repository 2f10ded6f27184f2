import os
import shutil
import signal
import sqlite3
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote

import mlflow
import pytest
import sqlalchemy
from alembic import command
from mlflow.store.db import utils as mlflow_db

from sommelier import SommelierError
from sommelier.tracking import database
from sommelier.tracking.mlflow_internals import Database
from sommelier.tracking.store import open_store
from tests.programs import model_of


def query(file, sql):
    with closing(sqlite3.connect(file)) as connection, connection:
        return connection.execute(sql).fetchall()


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_eight_processes_share_an_empty_folder(workdir, fork, record):
    barrier = fork.Barrier(8)

    def work():
        barrier.wait(120)
        store = open_store(None)
        barrier.wait(120)
        record(store)

    workers = [fork.Process(target=work) for _ in range(8)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert [worker.exitcode for worker in workers] == [0] * 8
    assert [run.status for run in open_store(None).runs("task")] == ["FINISHED"] * 8


def test_a_kill_during_creation_leaves_no_half_store(workdir, fork, record):
    def work():
        database._relocate = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
        open_store(None)

    (worker := fork.Process(target=work)).start()
    worker.join()
    assert worker.exitcode == -signal.SIGKILL
    assert not (workdir / "mlflow.db").exists()
    store = open_store(None)
    assert store.run(record(store)).status == "FINISHED"


def test_reading_creates_nothing(workdir):
    with pytest.raises(SommelierError, match="There is no store at"):
        open_store(None, create=False)
    assert not any(workdir.iterdir())


@pytest.mark.parametrize("name", ["Rosé wines", "50% a%20b", "what? #1", "it's :x"])
def test_odd_folder_names(tmp_path, monkeypatch, record, model_folder, name):
    folder = tmp_path / name
    folder.mkdir()
    monkeypatch.chdir(folder)
    store = open_store(None)
    run_id = record(store, model=model_folder)
    monkeypatch.chdir(tmp_path)
    for uri in (store.uri, f"sqlite:///{quote(name)}/mlflow.db", name):
        assert open_store(uri, create=False).run(run_id).artifact("model").is_relative_to(folder)
    assert list(tmp_path.iterdir()) == [folder]


def test_the_default_store_follows_the_folder_and_the_environment(workdir, monkeypatch, record):
    first = open_store(None)
    (workdir / "inner").mkdir()
    monkeypatch.chdir("inner")
    record(first)
    assert open_store(None).experiments() == []
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///../mlflow.db")
    assert open_store(None).experiments() == ["task"]


def test_a_run_goes_to_the_active_workspace(workdir, monkeypatch, record):
    monkeypatch.setenv("MLFLOW_ENABLE_WORKSPACES", "true")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", open_store(None).uri)
    mlflow.create_workspace("team")
    monkeypatch.setenv("MLFLOW_WORKSPACE", "team")
    record(open_store(None))
    owners = "SELECT workspace FROM experiments JOIN runs USING (experiment_id)"
    assert query(workdir / "mlflow.db", owners) == [("team",)]


def test_a_store_deleted_by_hand_starts_afresh(store, workdir, record):
    record(store)
    (workdir / "mlflow.db").unlink()
    record(open_store(None))
    assert query(workdir / "mlflow.db", "SELECT count(*) FROM runs") == [(1,)]


@pytest.mark.parametrize("carry", [shutil.move, shutil.copytree])
def test_a_moved_or_copied_store_works_alone(tmp_path, monkeypatch, record, model_folder, carry):
    old, new = tmp_path / "old 100%", tmp_path / "né w?"
    store = open_store(str(old / "mlflow.db"))
    before = record(store, model=model_folder)
    client = mlflow.MlflowClient(store.uri)
    logged = client.create_logged_model(client.get_run(before).info.experiment_id)
    carry(old, new)
    original = contents(old)

    store = open_store(str(new))
    after = record(store, model=model_folder)
    assert contents(old) == original
    shutil.rmtree(old, ignore_errors=True)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", store.uri)
    for run_id in (before, after):
        model = mlflow.pyfunc.load_model(f"runs:/{run_id}/model")
        assert list(model.predict(["plum", "pear"])) == ["red", "white"]
    assert mlflow.get_logged_model(logged.model_id).artifact_location.startswith(new.as_uri())


def test_artifacts_kept_elsewhere_are_not_relocated(store, workdir, tmp_path):
    elsewhere = (workdir / "mlruns-archive").as_uri()
    mlflow.MlflowClient(store.uri).create_experiment("theirs", elsewhere)
    copy = open_store(str(shutil.copytree(workdir, tmp_path / "copy")))
    theirs = mlflow.MlflowClient(copy.uri).get_experiment_by_name("theirs")
    assert theirs.artifact_location == elsewhere


def test_an_older_database_is_backed_up_and_migrated(workdir, record):
    file = workdir / "mlflow.db"
    config = mlflow_db._get_alembic_config("")
    older = Database.known_revisions()[5]
    with closing(sqlite3.connect(":memory:")) as memory:
        engine = sqlalchemy.create_engine("sqlite://", creator=lambda: memory)
        mlflow_db.InitialBase.metadata.create_all(engine)
        with engine.begin() as config.attributes["connection"]:
            command.upgrade(config, older)
        file.write_bytes(memory.serialize())
    query(file, "INSERT INTO experiments (name, lifecycle_stage) VALUES ('precious', 'active')")

    record(open_store(None))
    (backup,) = (workdir / "mlruns" / "backups").iterdir()
    assert query(backup, "SELECT * FROM alembic_version") == [(older,)]
    assert query(backup, "SELECT name FROM experiments") == [("precious",)]
    assert ("precious",) in query(file, "SELECT name FROM experiments")


def test_a_newer_database_is_refused(store):
    query(store.location, "UPDATE alembic_version SET version_num = 'future'")
    with pytest.raises(SommelierError, match="newer MLflow"):
        open_store(None)


@pytest.mark.parametrize("damage", [lambda whole: whole[:50_000], lambda whole: b"a,b\n" * 100])
def test_a_damaged_database_is_named_and_left_as_it_is(store, damage):
    file = Path(store.location)
    file.write_bytes(damaged := damage(file.read_bytes()))
    with pytest.raises(SommelierError, match="is damaged"):
        open_store(None)
    assert file.read_bytes() == damaged


@pytest.mark.parametrize("uri", [None, "mlruns", "file:mlruns"])
def test_an_old_file_store_is_named(workdir, uri):
    (workdir / "mlruns" / "0").mkdir(parents=True)
    (workdir / "mlruns" / "0" / "meta.yaml").write_text("name: Default")
    with pytest.raises(SommelierError, match="migrate-filestore"):
        open_store(uri)
    assert not (workdir / "mlflow.db").exists()


@pytest.mark.parametrize("uri", ["sqlite://", "localhost:5000", "results"])
def test_a_uri_that_names_no_store_is_refused(workdir, uri):
    with pytest.raises(SommelierError, match="Write it as sqlite:///"):
        open_store(uri)
    assert not any(workdir.iterdir())


@contextmanager
def read_only(folder):
    """Permissions do not bind root, who becomes an ordinary user meanwhile."""
    for path in [folder, *folder.rglob("*")]:
        path.chmod(0o555)
    if root := os.geteuid() == 0:
        os.setresuid(65534, 65534, 0)
    try:
        yield
    finally:
        if root:
            os.setresuid(0, 0, 0)


@pytest.mark.skipif(not hasattr(os, "setresuid"), reason="needs Linux permissions")
@pytest.mark.parametrize("moved", [False, True])
def test_a_read_only_store_can_be_read(record, model_folder, monkeypatch, moved):
    with tempfile.TemporaryDirectory() as shared, tempfile.TemporaryDirectory() as scratch:
        Path(scratch).chmod(0o777)
        monkeypatch.setattr(database, "scratch_folder", lambda: scratch)
        folder = Path(shared, "first")
        store = open_store(str(folder / "mlflow.db"))
        run_id = record(store, model=model_folder)
        model_of(store.run(run_id))  # imports what the other user may be unable to read
        if moved:
            folder = folder.rename(folder.with_name("second"))
        with read_only(Path(shared)):
            store = open_store(str(folder), create=False)
            assert list(model_of(store.run(run_id)).predict(["plum"])) == ["red"]
            for uri in (folder, Path(shared, "new", "mlflow.db")):
                with pytest.raises(SommelierError, match="read-only"):
                    open_store(str(uri))

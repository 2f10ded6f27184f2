import json
import shutil
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import mlflow
import pytest
from sqlalchemy import event
from sqlalchemy.orm import Session

from sommelier import SommelierError
from sommelier.tracking import connection


@pytest.fixture
def files(tmp_path):
    (folder := tmp_path / "files").mkdir()
    (folder / "predictions.csv").write_text("row,predicted\n1,red\n")
    return folder


@pytest.fixture
def artifact_server(store):
    """Keeps the experiment "task"'s files. Its `answer(path)` gives the status of an upload."""

    class Handler(BaseHTTPRequestHandler):
        def do_PUT(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_response(server.answer(self.path))
            self.send_header("Content-Length", "0")
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        location = f"http://127.0.0.1:{server.server_port}/api/2.0/mlflow-artifacts/artifacts"
        mlflow.MlflowClient(store.uri).create_experiment("task", location)
        yield server
        server.shutdown()


@pytest.mark.parametrize("table", ["datasets", "experiment_tags", "experiments"])
def test_another_job_inserts_the_same_row_first(store, table):
    def job():
        with store.start_run("task", "job", {}, {}) as run:
            run.log_dataset("demo", "a" * 32, "demo.csv")
        store.mark_used("task")

    def overtake(session, *_):
        if not overtaken and any(row.__tablename__ == table for row in session.new):
            overtaken.append(True)
            job()

    overtaken = []
    if table == "experiment_tags":
        mlflow.MlflowClient(store.uri).create_experiment("task")
    event.listen(Session, "before_flush", overtake)
    try:
        job()
    finally:
        event.remove(Session, "before_flush", overtake)
    runs = [mlflow.MlflowClient(store.uri).get_run(run.run_id) for run in store.runs("task")]
    assert overtaken
    assert [(r.info.status, len(r.inputs.dataset_inputs)) for r in runs] == [("FINISHED", 1)] * 2


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize("name", ["predictions.csv", "model/requirements.txt", "checksums.json"])
@pytest.mark.parametrize(
    "harm", [Path.unlink, flip_a_byte, lambda path: path.write_bytes(path.read_bytes()[:-2])]
)
def test_a_run_with_a_harmed_file_is_not_reused(store, files, model_folder, name, harm):
    with store.start_run("task", "x", {}, {"sommelier.fingerprint": "same"}) as run:
        run.log_artifacts(files)
        run.log_model(model_folder)
    harm(store.finished(["same"])["same"].artifact(name))
    assert store.finished(["same"]) == {}


def test_an_older_whole_run_stands_in_for_one_without_its_model(store, record, model_folder):
    older, newer = (record(store, model=model_folder, fingerprint="same") for _ in range(2))
    mlflow.MlflowClient(store.uri).delete_logged_model(store.client.model(newer).id)
    assert store.finished(["same"])["same"].run_id == older
    shutil.rmtree("mlruns")
    assert store.finished(["same"]) == {}


def test_an_upload_may_take_longer_than_a_query(
    store, artifact_server, record, model_folder, monkeypatch
):
    monkeypatch.setitem(connection._UNLESS_SET, "MLFLOW_HTTP_REQUEST_TIMEOUT", "1")
    artifact_server.answer = lambda path: time.sleep(1.3 * path.endswith("MLmodel")) or 200
    assert store.run(record(store, model=model_folder)).status == "FINISHED"


def test_a_model_that_cannot_be_stored_is_kept(store, artifact_server, files, model_folder):
    artifact_server.answer = lambda path: 403 if "/models/" in path else 200
    with pytest.raises(SommelierError) as caught, store.start_run("task", "x", {}, {}) as run:
        run.log_metrics({"f1_macro": 0.5})
        run.log_model(model_folder)
        run.log_artifacts(files)
        shutil.rmtree(files)

    kept = Path.cwd() / "unsaved_runs" / run.run_id
    failed = store.run(run.run_id)
    assert f"kept in {kept}." in str(caught.value)
    assert (failed.status, failed.tags["sommelier.error"]) == ("FAILED", str(caught.value))
    assert list(mlflow.pyfunc.load_model(str(kept / "model")).predict(["plum"])) == ["red"]
    assert (kept / "files" / "predictions.csv").read_text().endswith("1,red\n")
    assert json.loads((kept / "metrics.json").read_text()) == {"f1_macro": 0.5}


def test_a_model_outlives_its_store_and_a_blocked_working_folder(
    store, model_folder, tmp_path, monkeypatch
):
    monkeypatch.setattr("platformdirs.user_data_path", lambda name: tmp_path / "data")
    Path("unsaved_runs").write_text("a file in the way")
    lost = pytest.raises(SommelierError, match=r"is damaged.*trained model.*kept")
    with lost, store.start_run("task", "x", {}, {}) as run:
        Path(store.location).write_text("a,b\n" * 100)
        run.log_model(model_folder)
    assert (tmp_path / "data" / "unsaved_runs" / run.run_id / "model" / "MLmodel").is_file()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_named_and_the_run_fails(store, files):
    running = store.start_run("task", "full", {}, {})
    with pytest.raises(SommelierError, match=r"the disk is full.*files are kept"), running as run:
        run.log_artifacts(files)
        run.stored().artifact("checksums.json").with_name("predictions.csv").symlink_to("/dev/full")
    assert store.run(run.run_id).status == "FAILED"


def test_a_missing_client_library_is_named_before_training(store, monkeypatch):
    monkeypatch.setitem(sys.modules, "boto3", None)
    mlflow.MlflowClient(store.uri).create_experiment("task", "s3://bucket/runs")
    refused = pytest.raises(SommelierError, match="pip install boto3")
    with refused, store.start_run("task", "x", {}, {}):
        pytest.fail("trained")


def test_refused_uploads_are_found_before_training(store, artifact_server):
    artifact_server.answer = lambda path: 403
    with pytest.raises(SommelierError, match="refused access"), store.start_run("task", "", {}, {}):
        pytest.fail("trained")
    assert not Path("unsaved_runs").exists()

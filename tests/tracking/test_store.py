import json
import logging
import os
import subprocess
import sys

import pytest
from mlflow import MlflowClient

from sommelier import SommelierError
from sommelier.support import progress
from sommelier.tracking import client as store_client
from sommelier.tracking.schema import FORMAT_TAG, FORMAT_VERSION
from sommelier.tracking.store import open_store


def test_mlflow_reads_back_what_a_run_logged(store, workdir, tmp_path):
    (tmp_path / "files").mkdir()
    (tmp_path / "files" / "config.yaml").write_text("seed: 0")
    with store.start_run("task", "first", {"model": "nb"}, {"note": "hi"}) as run:
        run.log_params({"model.alpha": "0.1"})
        run.log_metrics({"f1_macro": 0.25})
        run.log_tags({"late": "yes"})
        run.log_dataset("demo", "a" * 32, "demo.csv")
        run.log_artifacts(tmp_path / "files")
        assert store.run(run.run_id).status == "RUNNING"

    logged = MlflowClient(store.uri).get_run(run.run_id)
    assert (logged.info.status, logged.info.run_name) == ("FINISHED", "first")
    assert logged.data.params == {"model": "nb", "model.alpha": "0.1"}
    assert logged.data.metrics == {"f1_macro": 0.25}
    expected_tags = {"note": "hi", "late": "yes", FORMAT_TAG: str(FORMAT_VERSION)}
    assert expected_tags.items() <= logged.data.tags.items()
    assert logged.inputs.dataset_inputs[0].dataset.digest == "a" * 32

    (stored,) = store.runs("task")
    assert (stored.params, stored.metrics) == (logged.data.params, logged.data.metrics)
    assert stored.artifact("config.yaml").read_text() == "seed: 0"
    with pytest.raises(FileNotFoundError):
        stored.artifact("absent.csv")
    assert sorted(path.name for path in workdir.iterdir()) == ["mlflow.db", "mlruns"]


def test_odd_keys_and_long_values_are_kept_and_stay_distinct(store):
    keys = ["Nero d'Avola", 'Nero d"Avola', "../up", "a//b", ".", "", "k" * 300, "k" * 301]
    params = {key: str(number) for number, key in enumerate(keys)}
    params |= {"long": "x" * 7000 + "a", "longer": "x" * 7000 + "b", "bytes": "\udce9\0"}
    params |= {f"many.{number}": "1" for number in range(150)}
    with store.start_run("task", "n" * 900, params, params) as run:
        run.log_metrics(dict.fromkeys(keys, 1.0))

    stored = store.run(run.run_id)
    assert len(stored.params) == len(params)
    assert len(stored.metrics) == len(keys)
    assert stored.params["long"] != stored.params["longer"]


@pytest.mark.parametrize("name", ['it\'s "100%" `Rosé` AND x', "../../up", "long " * 200])
def test_any_experiment_name_works(store, workdir, record, model_folder, name):
    run_id = record(store, name, model=model_folder, fingerprint=name)
    record(store, name + "!")
    (stored,) = store.runs(name)
    assert stored.run_id == run_id
    assert store.runs(stored.experiment) == [stored]
    assert store.finished([name]) == {name: stored}
    assert stored.artifact("model").resolve().is_relative_to(workdir / "mlruns")


def test_finished_skips_failed_and_deleted_runs(store, record):
    client = MlflowClient(store.uri)
    record(store, fingerprint="kept")
    newest = record(store, fingerprint="kept")
    client.delete_run(record(store, fingerprint="deleted"))
    record(store, "dropped", fingerprint="dropped")
    client.delete_experiment(client.get_experiment_by_name("dropped").experiment_id)
    failing = store.start_run("task", "x", {}, {"sommelier.fingerprint": "failed"})
    with pytest.raises(ZeroDivisionError), failing:
        raise ZeroDivisionError

    found = store.finished(["kept", "deleted", "dropped", "failed", "new"])
    assert {key: run.run_id for key, run in found.items()} == {"kept": newest}
    assert store.finished(["failed"]) == {}


def test_experiments_are_listed_by_last_use(store, record):
    with pytest.raises(SommelierError, match="no finished run"):
        store.latest_experiment()
    client = MlflowClient(store.uri)
    client.create_run(client.create_experiment("someone else's"))
    for name in ("one", "two", "one"):
        record(store, name)
    with store.start_run("three", "unfinished", {}, {}):
        assert store.experiments() == ["three", "one", "two"]
        assert store.latest_experiment() == "one"
    with pytest.raises(SommelierError, match=r'no experiment "four".*three; one; two'):
        store.runs("four")
    for name in ("two", "two", "one"):
        store.mark_used(name)
        assert store.experiments()[0] == store.latest_experiment() == name


def test_every_page_of_runs_is_read(store, record, monkeypatch):
    monkeypatch.setattr(store_client, "PAGE", 2)
    made = [record(store) for _ in range(5)]
    assert [run.run_id for run in store.runs("task")] == made[::-1]


def test_a_run_is_found_by_a_unique_prefix(store, record):
    by_first_digit = {}
    while (run_id := record(store))[0] not in by_first_digit:
        by_first_digit[run_id[0]] = run_id
    assert store.run(run_id[:12]).run_id == run_id
    with pytest.raises(SommelierError, match="2 run ids start with"):
        store.run(run_id[0])
    for unknown in ("%", "it's", "", "0" * 32):
        with pytest.raises(SommelierError, match="There is no run"):
            store.run(unknown)


def test_a_deleted_experiment_gives_way_to_a_numbered_one(store, record):
    class Notes(progress.Listener, list):
        note = list.append

    client = MlflowClient(store.uri)
    record(store)
    client.delete_experiment(client.get_experiment_by_name("task").experiment_id)
    with progress.listening(notes := Notes()):
        made = {record(store), record(store)}
    assert notes == ['The experiment "task" was deleted, so runs go to "task (2)".']
    assert {run.run_id for run in store.runs("task")} == made
    assert store.experiments() == ["task (2)"]


def test_an_experiment_made_by_someone_else_can_be_used(store, record):
    run_id = record(store, "Default")
    assert store.run(run_id).experiment == store.latest_experiment() == "Default"


def test_a_newer_format_is_refused(store, record):
    run_id = record(store)
    MlflowClient(store.uri).set_tag(run_id, FORMAT_TAG, str(FORMAT_VERSION + 1))
    with pytest.raises(SommelierError, match="newer Sommelier"):
        store.runs("task")


def test_the_environment_and_loggers_are_put_back(workdir, record, model_folder, monkeypatch):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "77")
    monkeypatch.setenv("MLFLOW_MODEL_CATALOG_URI", "file:///catalogue")
    before = dict(os.environ), logging.getLogger("mlflow").level
    with open_store(None).start_run("task", "x", {}, {}) as run:
        run.log_model(model_folder)
        assert (dict(os.environ), logging.getLogger("mlflow").level) == before
    assert (dict(os.environ), logging.getLogger("mlflow").level) == before


CALLER = """
import json, os, mlflow
from mlflow.telemetry import track
from sommelier.tracking.store import open_store

mlflow.set_tracking_uri(open_store("theirs.db").uri)
mlflow.set_experiment("Default")
theirs = mlflow.start_run()

# Notes each event that MLflow would report, in place of reporting it.
events = []
track.is_telemetry_disabled = lambda: "MLFLOW_DISABLE_TELEMETRY" in os.environ
track._is_telemetry_disabled_for_event = lambda event: False
track._add_telemetry_record = lambda *call: events.append(call[0].__name__)
del os.environ["MLFLOW_DISABLE_TELEMETRY"]

with open_store(None).start_run("ours", "x", {"a": "1"}, {}) as run:
    run.log_metrics({"f1_macro": 1})
ours = list(events)
mlflow.log_metric("theirs", 1)
active = mlflow.get_run(mlflow.active_run().info.run_id)
same_run = active.info.run_id == theirs.info.run_id
print(json.dumps([ours, bool(events), same_run, active.data.metrics]))
"""


def test_a_caller_keeps_its_mlflow_state_and_hears_nothing(workdir):
    env = os.environ | {"MLFLOW_DISABLE_AGENT_HINT": "true"}
    done = subprocess.run([sys.executable, "-c", CALLER], env=env, capture_output=True, text=True)
    assert done.stderr == ""
    assert json.loads(done.stdout) == [[], True, True, {"theirs": 1}]

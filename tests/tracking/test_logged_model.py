import shutil

import mlflow
import pytest

from sommelier import SommelierError
from sommelier.tracking.records import DatasetRecord
from sommelier.tracking.store import open_store
from tests.programs import command

SCORES = {"f1_macro": 0.4, "f1_macro_low": 0.3, "f1_macro_high": 0.5, "recall_macro": 0.45}


@pytest.fixture
def run(store, model_folder):
    tags = {"mlflow.note.content": "<img src=x>\n# two", "sommelier.rules_off": "twins"}
    with store.start_run("task", "x", {"model": "nb"}, tags) as writer:
        writer.log_model(model_folder)
        writer.log_metrics(SCORES | {"majority_f1_macro": 0.4})
        writer.log_curves({"loss": [(1, 0.9), (2, 0.7)]})
        writer.log_dataset("demo", "a" * 32, "demo.csv")
        writer.log_tags({"sommelier.never_predicted": '["<i>"]'})
    return store.run(writer.run_id)


def test_the_model_is_stored_once_and_tied_to_its_run_and_scores(store, run, workdir, model_folder):
    client = mlflow.MlflowClient(store.uri)
    (output,) = client.get_run(run.run_id).outputs.model_outputs
    model = client.get_logged_model(output.model_id)
    assert (model.status, model.source_run_id) == ("READY", run.run_id)
    assert model.params == {"model": "nb"}
    assert ("f1_macro", 0.4, "demo") in [(m.key, m.value, m.dataset_name) for m in model.metrics]
    assert list(workdir.rglob("MLmodel")) == [run.artifact("model/MLmodel")]
    assert mlflow.models.Model.load(run.artifact("model")).model_id == model.model_id
    assert model.model_id not in (model_folder / "MLmodel").read_text()
    curve = client.get_metric_history(run.run_id, "loss")
    assert [(point.step, point.value) for point in curve] == [(1, 0.9), (2, 0.7)]


def test_a_registered_model_loads_from_a_moved_store(store, run, workdir, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("MLFLOW_TRACKING_URI", store.uri)
        mlflow.register_model(run.model_uri, "wine")
    model_id = store.client.model(run.run_id).id
    (empty := tmp_path / "empty").mkdir()
    monkeypatch.chdir(empty)
    moved = open_store(str(shutil.move(workdir, tmp_path / "moved")))
    for uri in ("models:/wine/1", f"models:/{model_id}"):
        model = mlflow.pyfunc.load_model(str(moved.model_folder(uri)))
        assert list(model.predict(["plum"])) == ["red"]
    for uri in ("models:/beer/1", f"runs:/{run.run_id}/other", "models:/wine/7", "models:/"):
        with pytest.raises(SommelierError, match="There is no model"):
            moved.model_folder(uri)
    assert not any(empty.iterdir())


def test_the_description(run):
    note, scores, caution, *use = run.tags["mlflow.note.content"].split("\n\n")
    assert note == "<p>&lt;img src=x&gt;<br># two</p>"
    assert "macro F1 0.400 (95% interval 0.300 to 0.500), macro recall 0.450" in scores
    for said in ("Rules off: twins", "does at least as well", "Never predicted: &lt;i&gt;"):
        assert said in caution
    assert f'sommelier.load_model("{run.run_id}")' in use[1]


def test_an_evaluation_is_tied_to_the_model_and_is_no_training_run(store, run, tmp_path):
    (files := tmp_path / "files").mkdir()
    (files / "per_class.csv").write_text("class")
    later = DatasetRecord.of("march.csv", "b" * 32, "march.csv")
    client = mlflow.MlflowClient(store.uri)
    child = client.get_run(store.log_evaluation(run, {"f1_macro": 0.99}, later, files))

    model = client.get_logged_model(child.inputs.model_inputs[0].model_id)
    assert (child.info.status, child.data.tags["mlflow.parentRunId"]) == ("FINISHED", run.run_id)
    assert model.source_run_id == run.run_id
    on_march = {m.key: m.value for m in model.metrics if m.dataset_name == "march.csv"}
    assert on_march == child.data.metrics == {"eval_f1_macro": 0.99}
    assert [file.path for file in client.list_artifacts(child.info.run_id)] == ["per_class.csv"]
    assert store.runs("task") == store.finished_runs() == [run]


def test_gc_frees_the_models_of_deleted_runs_and_no_others(
    store, workdir, record, model_folder, monkeypatch
):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", store.uri)
    client = mlflow.MlflowClient(store.uri)
    kept, registered, removed, deleted = (record(store, model=model_folder) for _ in range(4))
    record(store, "dropped", model=model_folder)
    mlflow.register_model(f"runs:/{registered}/model", "wine")
    client.delete_run(removed)
    with monkeypatch.context() as patch:
        patch.setattr("mlflow.cli.set_tracking_uri", lambda uri: None)
        store.client.collect_garbage()
    client.delete_run(registered)
    client.delete_run(deleted)
    client.delete_experiment(store.experiment("dropped").id)
    assert len(list(workdir.rglob("MLmodel"))) == 5

    done = command("gc")
    assert (done.returncode, done.stderr) == (0, "") and deleted in done.stdout
    left = {file.parent for file in workdir.rglob("MLmodel")}
    assert left == {store.run(kept).artifact("model"), store.model_folder("models:/wine/1")}

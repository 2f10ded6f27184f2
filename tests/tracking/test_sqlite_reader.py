import math
import subprocess
import sys

from mlflow import MlflowClient

from sommelier.tracking.reader import Reader

ODD = 'it\'s "100%" `Rosé` 🍷'


def test_it_answers_as_mlflows_client_does(store, record, model_folder):
    client = MlflowClient(store.uri)
    with_model = record(store, model=model_folder, data=ODD)
    record(store, data=ODD.replace("%", "_"))
    record(store, ODD, data=ODD)
    client.log_metric(with_model, "loss", 2.0, step=2)
    client.log_metric(with_model, "loss", 1.0, step=1)
    client.update_run(renamed := record(store), status="FAILED", name="renamed")
    client.delete_run(record(store))
    record(store, "dropped")
    client.delete_experiment(store.experiment("dropped").id)
    client.create_run(store.experiment("task").id)

    ours, theirs = store.reader, Reader(store.address)
    assert sorted(ours.experiments()) == sorted(theirs.experiments())
    for name in ("task", "TASK", ODD, "dropped", "Default"):
        assert ours.experiment(name) == theirs.experiment(name)
    scope = [experiment.id for experiment in ours.experiments()]
    for count, conditions in [
        (4, {}),
        (1, {"most": 1}),
        (3, {"status": "FINISHED"}),
        (2, {"tags": {"sommelier.data": ODD}}),
        (1, {"id_prefix": renamed[:9]}),
    ]:
        assert len(found := ours.runs(scope, **conditions)) == count
        assert found == theirs.runs(scope, **conditions)
    assert ours.runs([]) == []
    assert ours.model(with_model) == theirs.model(with_model) is not None
    client.delete_logged_model(ours.model(with_model).id)
    assert ours.model(with_model) is theirs.model(with_model) is None

    client.log_metric(renamed, "kappa", math.nan)
    assert math.isnan(store.run(renamed).metrics["kappa"])


def test_finding_a_model_does_not_import_mlflow(store, record, model_folder):
    record(store, model=model_folder)
    script = """
import sys
from sommelier.tracking.store import open_store
store = open_store(None, create=False)
(run,) = store.runs(store.latest_experiment())
assert run.artifact("model/MLmodel").is_file() and not {"mlflow", "sqlalchemy"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)

import json
import multiprocessing

import pytest
from mlflow import MlflowClient

from sommelier.comparison import ui_leaderboard
from sommelier.comparison.ui_leaderboard import publish
from sommelier.tracking.records import DatasetRecord
from sommelier.tracking.store import open_store
from tests.mlflow_ui import scored_run


def table(store):
    """The saved view's columns, and the runs' names and ranks as MLflow sorts them for it."""
    experiment = store.experiment("task")
    view = json.loads(json.loads(experiment.tags["mlflow.sharedViewState.sommelier"])["state"])
    runs = MlflowClient(store.uri).search_runs([experiment.id], order_by=[view["orderByKey"]])
    rows = [(run.info.run_name, run.data.tags.get("sommelier.rank")) for run in runs]
    return [name.split("`")[1] for name in view["selectedColumns"]], rows


def test_the_order_follows_the_ranking_as_runs_arrive(workdir):
    def add(name, metrics, **more):
        scored_run(store, "task", name, metrics, **more)
        assert publish(store, "task")
        return table(store)[1]

    store = open_store(None)
    add("a", {"f1_macro": 0.5})
    add("b", {"f1_macro": 0.7})
    assert add("c", {"f1_macro": 0.1, "val_f1_macro": 0.2}) == [("b", "1"), ("a", "2"), ("c", "3")]
    leaky = {"sommelier.task": "other", "sommelier.rules_off": "twins"}
    rows = add("leaky", {"f1_macro": 0.9}, tags=leaky)
    assert [name for name, _ in rows] == ["b", "a", "c", "leaky"]
    assert not rows[-1][1].isdigit()
    rows = add("b", {"f1_macro": 0.4})
    assert (rows[:2], rows[-1]) == ([("a", "1"), ("b", "2")], ("b", "ran again"))


def test_an_evaluation_follows_its_run_and_shows_its_score(workdir):
    store = open_store(None)
    run = store.run(scored_run(store, "task", "a", {"f1_macro": 0.5}))
    store.log_evaluation(run, {"f1_macro": 0.9}, DatasetRecord.of("may.csv", "0", "may.csv"))
    for name, f1 in (("b", 0.7), ("c", 0.2)):
        scored_run(store, "task", name, {"f1_macro": f1, "ms_per_text": 1})
        publish(store, "task")
    columns, rows = table(store)
    assert rows == [("b", "1"), ("a", "2"), ("may.csv: a", "evaluation"), ("c", "3")]
    assert columns[:4] == ["f1_macro", "eval_f1_macro", "sommelier.rank", "ms_per_text"]


def test_the_lowest_error_comes_first(workdir):
    store = open_store(None)
    for name, error in (("far", 3.0), ("near", 1.0), ("between", 2.0)):
        params, tags = {"model.alpha": error}, {"sommelier.kind": "number"}
        scored_run(store, "task", name, {"mae": error, "r2": 0.1}, params, tags)
    publish(store, "task")
    columns, rows = table(store)
    assert rows == [("near", "1"), ("between", "2"), ("far", "3")]
    assert columns == ["mae", "r2", "sommelier.rank", "features", "model", "model.alpha"]


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_parallel_jobs_leave_the_right_order(workdir):
    def job(number):
        barrier.wait(120)
        scored_run(store, "task", str(number), {"f1_macro": 1 / number})
        assert publish(store, "task")

    store, fork = open_store(None), multiprocessing.get_context("fork")
    MlflowClient(store.uri)  # imported once, for all the jobs
    barrier = fork.Barrier(4)
    jobs = [fork.Process(target=job, args=[number]) for number in (3, 1, 4, 2)]
    for each in jobs:
        each.start()
    for each in jobs:
        each.join()
    assert table(store)[1] == [(number, number) for number in "1234"]


def test_a_new_best_run_changes_only_the_numbered_rows(workdir, monkeypatch):
    monkeypatch.setattr(ui_leaderboard, "NUMBERED", 2)
    store, errors, tags = open_store(None), [2000.0, 0.5, 30.0, 0.6, 2001.0, 0.1], []
    for error in errors:
        scored_run(store, "task", str(error), {"mae": error}, tags={"sommelier.kind": "number"})
        publish(store, "task")
        tags.append({run.name: run.tags for run in store.runs("task")})
    assert [float(name) for name, _ in table(store)[1]] == sorted(errors)
    assert {name for name in tags[-2] if tags[-2][name] != tags[-1][name]} == {"0.5", "0.6"}

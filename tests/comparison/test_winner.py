import pytest
from mlflow import MlflowClient

import sommelier
from sommelier.comparison.winner import find_winner
from sommelier.tracking.store import open_store
from tests.programs import SMALL, distinct_reviews

pytestmark = pytest.mark.usefixtures("workdir")


def winner():
    store = open_store(None)
    return find_winner(store, store.latest_experiment())


def test_a_lone_run_with_validation_rows_does_not_win_for_that():
    good = sommelier.run([*SMALL, "model=nb"])
    sommelier.run([*SMALL, "model=majority", "split.validation=0.1"])
    assert (winner().run.run_id, winner().doubts) == (good.run_id, [])


def test_runs_that_could_not_be_ranked_are_counted():
    sommelier.run([*SMALL, "model=nb"])
    sommelier.sweep([*SMALL, "model=majority", "features=bow,length", "split.validation=0.1"])
    assert winner().doubts[0].startswith("Not considered: 1 config ")


def test_a_winner_on_outdated_data_points_to_the_current_one():
    reviews = distinct_reviews(1500)
    settings = ["data=file", "data.path=train.csv", "data.test_path=test.csv", "model=nb"]
    settings += ["data.text=description", "data.label=variety"]
    reviews[1000:].to_csv("test.csv")
    results = []
    for rows in (1000, 100):
        reviews[:rows].to_csv("train.csv")
        results.append(sommelier.run(settings))
    (doubt,) = winner().doubts
    assert winner().run.run_id == results[0].run_id
    assert "data changed" in doubt and doubt.endswith(f"--run {results[1].run_id[:8]}.")


def test_the_winner_of_one_split_points_to_the_winner_of_several():
    first, _ = sommelier.sweep([*SMALL, "model=majority", "split.seed=0,1"])
    MlflowClient(open_store(None).uri).log_metric(first.run_id, "f1_macro", 1.0, step=1)
    sommelier.run([*SMALL, "model=nb", "split.seed=1"])
    assert winner().doubts == []  # nb has not lost on a split that it never ran on

    for seed in (0, 1):
        sommelier.run([*SMALL, "model=nb", f"split.seed={seed}"])
    (doubt,) = winner().doubts
    assert winner().run.params["model"] == "nb"
    assert "several splits" in doubt and doubt.endswith(f"--run {first.run_id[:8]}.")

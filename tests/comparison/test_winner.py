import shutil
from pathlib import Path

import pandas as pd
import pytest
from mlflow import MlflowClient

import sommelier
from sommelier.comparison.run_data import data_change
from sommelier.comparison.winner import find_winner
from sommelier.tracking.store import open_store
from tests.programs import SMALL, distinct_reviews, in_process, write

pytestmark = pytest.mark.usefixtures("workdir")


def winner():
    store = open_store(None)
    return find_winner(store)


def test_a_lone_run_with_validation_rows_does_not_win_for_that():
    good = sommelier.run([*SMALL, "model=nb"])
    sommelier.run([*SMALL, "model=majority", "split.validation=0.1"])
    assert (winner().run.run_id, winner().cautions) == (good.run_id, [])


def test_a_clearly_better_run_wins_though_it_could_not_be_ranked():
    good = sommelier.run([*SMALL, "model=nb"])
    sommelier.sweep([*SMALL, "model=majority", "features=bow,length", "split.validation=0.1"])
    assert winner().run.run_id == good.run_id
    named = find_winner(open_store(None), good.experiment)
    assert named.run.params["model"] == "majority"
    assert named.cautions[0].startswith("Not ranked with it: 1 config ")


def test_a_winner_on_outdated_data_points_to_the_current_one():
    reviews = distinct_reviews(1500)
    settings = ["data=file", "data.path=train.csv", "data.test_path=test.csv", "model=nb"]
    settings += ["data.text=description", "data.label=variety"]
    reviews[1000:].to_csv("test.csv")
    results = []
    for rows in (1000, 100):
        reviews[:rows].to_csv("train.csv")
        results.append(sommelier.run(settings))
    (doubt,) = winner().cautions
    assert winner().run.run_id == results[0].run_id
    assert "data changed" in doubt and doubt.endswith(f"--run {results[1].run_id[:8]}).")


def test_the_winner_of_one_split_points_to_the_winner_of_several():
    first, _ = sommelier.sweep([*SMALL, "model=majority", "split.seed=0,1"])
    MlflowClient(open_store(None).uri).log_metric(first.run_id, "f1_macro", 1.0, step=1)
    sommelier.run([*SMALL, "model=nb", "split.seed=1"])
    assert winner().cautions == []  # nb has not lost on a split that it never ran on

    for seed in (0, 1):
        sommelier.run([*SMALL, "model=nb", f"split.seed={seed}"])
    (doubt,) = winner().cautions
    assert winner().run.params["model"] == "nb"
    assert "several splits" in doubt and doubt.endswith(f"--run {first.run_id[:8]}).")


def test_throwaways_and_the_demo_do_not_take_over():
    distinct_reviews(900).to_csv("reviews.csv")
    own = ["data=file", "data.path=reviews.csv", "data.text=description", "features=bow"]
    good = sommelier.run([*own, "data.label=variety", "model=nb"])
    throwaway = sommelier.run([*own, "data.label=variety", "model=majority", "split.seed=1"])
    assert winner().run.run_id == good.run_id
    assert throwaway.run_id[:8] in winner().cautions[0]

    sommelier.run([*own, "data.label=variety", "model=nb", "rules.fit_on_train=false"])
    sommelier.run([*SMALL, "model=nb"])
    assert winner().run.run_id == good.run_id
    assert "demo" in winner().cautions[0] and "rules off" in winner().cautions[1]

    as_good = sommelier.run([*own, "data.label=variety", "model=nb", "split.seed=2"])
    assert winner().run.run_id == as_good.run_id
    other_target = sommelier.run([*own, "data.label=country", "model=majority"])
    assert winner().run.run_id == other_target.run_id


def test_a_weak_run_on_other_rows_is_passed_over_unless_its_test_was_harder():
    reviews = distinct_reviews(1500)
    reviews.assign(day=pd.date_range("2020-01-01", periods=len(reviews))).to_csv("reviews.csv")
    own = ["data=file", "data.path=reviews.csv", "data.text=description", "data.label=variety"]
    good = sommelier.run([*own, "model=nb"])
    weak = [*own, "model=nb", "split.train_rows=120"]
    sommelier.run([*weak, "split.seed=1"])
    assert winner().run.run_id == good.run_id and "clearly worse" in winner().cautions[0]
    by_time = sommelier.run([*weak, "split=time", "split.column=day"])
    assert winner().run.run_id == by_time.run_id


def test_a_run_whose_model_is_gone_is_passed_over():
    best, second = sommelier.sweep([*SMALL, "model=nb,majority"])
    shutil.rmtree(best.artifact("model"))
    assert winner().run.run_id == second.run_id and "no saved model" in winner().cautions[0]
    shutil.rmtree(second.artifact("model"))
    with pytest.raises(sommelier.SommelierError, match="no saved model"):
        winner()


def test_a_run_with_no_score_is_taken_while_it_is_the_latest():
    files = sommelier.run([*SMALL, "model=nb"])
    shutil.copytree(files.artifact("model"), "files/model")
    shutil.copy(files.artifact("config.yaml"), "files")
    with open_store(None).start_run("no labels", "unscored", {}, {}) as writer:
        writer.log_artifacts(Path("files"))
    assert winner().run.name == "unscored" and "no score" in winner().cautions[0]
    assert "no score" in in_process("export", "out").out
    later = sommelier.run([*SMALL, "model=logreg"])
    assert winner().run.experiment == later.experiment
    assert find_winner(open_store(None), "no labels").run.name == "unscored"


def test_a_data_file_that_changed_on_disk_is_noticed_without_a_new_run(
    tmp_path_factory, monkeypatch
):
    reviews = distinct_reviews(300)
    reviews.to_csv("wine.csv")
    result = sommelier.run(["data.path=wine.csv", "filter=none", "features=bow", "model=nb"])
    store, file = open_store(None), Path("wine.csv").absolute()
    assert data_change(result, store.address.file) is None
    reviews[1:].to_csv(file)
    assert "wine.csv is not what it was" in winner().cautions[0]
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    assert data_change(result, store.address.file)
    file.unlink()
    assert data_change(result, store.address.file) is None


@pytest.mark.parametrize("path", ["parts", "parts/*.csv"])
def test_a_folder_or_glob_is_checked_even_after_the_project_moved(path, workdir, monkeypatch):
    reviews = distinct_reviews(300)
    write("parts/a.csv", reviews[:150].to_csv())
    write("parts/b.csv", reviews[150:].to_csv())
    write("parts/README", "Not data.")
    sommelier.run([f"data.path={path}", "filter=none", "model=majority"])
    assert winner().cautions == []
    monkeypatch.chdir(workdir.parent)
    monkeypatch.chdir(workdir.rename(workdir.with_name("moved")))
    assert winner().cautions == []
    write("parts/b.csv", reviews[151:].to_csv())
    assert "data changed" in winner().cautions[0]

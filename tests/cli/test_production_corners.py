"""Saved models with unusual data, components and folders."""

import json
import pickle
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sommelier
from sommelier import SommelierError
from sommelier.learners.base import Inputs
from sommelier.prediction import model as saved_model
from sommelier.saving.loader import Served
from tests.cli.test_production import NB, tickets
from tests.programs import in_process, write

pytestmark = pytest.mark.usefixtures("workdir")
OWN = """
import numpy as np
from sklearn.base import BaseEstimator

class Fixed(BaseEstimator):
    def __init__(self, top="1"):
        self.top = top
    def fit(self, X, y):
        self.classes_ = np.unique(y)[::-1]
        return self
    def predict(self, X):
        import hypothesis
        return np.repeat(self.classes_[0], X.shape[0])
    def decision_function(self, X):
        return np.tile([float(self.top), -1, -2], (X.shape[0], 1))

class Memory(BaseEstimator):
    def fit(self, texts, y):
        self.known_ = dict(zip(texts, np.unique(y, return_inverse=True)[1]))
        return self
    def transform(self, texts):
        return np.eye(3)[[self.known_.get(text, 0) for text in texts]]
"""


def evaluated(table):
    table.to_csv("later.csv", index=False)
    return json.loads(in_process("evaluate", "later.csv", "--json").out)


def test_own_scores_follow_their_classes_and_may_be_infinite_but_not_nan():
    write("corner_parts.py", OWN)
    write("conf/model/fixed.yaml", "_target_: corner_parts.Fixed\ntop: inf\n")
    found = sommelier.run(["model=fixed"], tickets(90)).model.answers("w1", top_k=3)
    assert list(found.filter(like="_label").iloc[0]) == ["shipping", "billing", "account"]
    in_process("export", "out")
    assert "hypothesis==" in Path("out/requirements.txt").read_text()
    with pytest.raises(SommelierError, match="Fixed gave NaN"):
        sommelier.run(["model=fixed", "model.top='nan'"], tickets(90))


def test_an_extractor_that_memorises_labels_cannot_vouch_for_a_precision():
    write("corner_parts.py", OWN)
    write("conf/features/memory.yaml", "memory:\n  _target_: corner_parts.Memory\n")
    model = sommelier.run(["features=memory", "model=auto"], tickets(200)).model
    with pytest.raises(SommelierError, match="out of reach"):
        model.threshold(0.8)


def test_a_refit_after_a_move_learns_a_class_that_only_test_rows_had(workdir, monkeypatch):
    tickets(150).to_csv("tickets.csv", index=False)
    late = tickets(40, seed=1).assign(label="legal")
    late["text"] = late["text"].str.replace("invoice|courier|password|hello", "lawyer", regex=True)
    pd.concat([late, tickets(20, seed=2)]).to_csv("test.csv", index=False)
    sommelier.run([*NB, "data.test_path=test.csv", "model=auto"])
    monkeypatch.chdir(shutil.move(workdir, workdir.with_name("Smith, J (1)")))
    in_process("export", "out", "--refit")
    assert list(sommelier.load_model("out").predict(["lawyer", "invoice"])) == ["legal", "billing"]


def test_evaluate_keeps_the_order_of_labels_that_the_file_lacks_and_counts_new_ones():
    model = sommelier.run(["model=nb", "target.order=[billing,shipping,account]"], tickets(300))
    new = tickets(200, seed=1).query("label != 'shipping'")
    rank = {"billing": 0, "shipping": 1, "account": 2}
    gaps = new["label"].map(rank) - [rank[label] for label in model.model.predict(new["text"])]
    assert evaluated(new)["within_one_accuracy"] == pytest.approx((gaps.abs() <= 1).mean())
    new.iloc[:3, 1] = "legal"
    assert evaluated(new)["n_unseen"] == 3


def test_evaluate_reads_lists_of_one_label_and_allows_for_groups():
    def listed(table):
        return table.assign(label="['" + table["label"] + "']", user=table.index % 20)

    sommelier.run(["model=nb", "data.group=user"], listed(tickets(200)))
    new = listed(tickets(40, seed=1))
    new = pd.concat([new.assign(text=new["text"] + f" copy{n}") for n in range(10)])
    grouped, apart = evaluated(new), evaluated(new.drop(columns="user"))
    assert grouped["n_unseen"] == 0 and grouped["f1_macro"] == apart["f1_macro"]
    assert grouped["f1_macro_low"] < apart["f1_macro_low"] - 0.03


def test_a_column_may_be_both_text_and_category_and_is_found_in_any_case():
    table = tickets(200).assign(Topic=np.random.default_rng(0).choice(["a", "b", "c"], 200))
    table["price"] = table["Topic"].map({"a": 0, "b": 50, "c": 90}) + np.arange(200) / 9
    table.to_csv("shop.csv", index=False)
    settings = [
        "data.text=[topic,text]",
        "features=[bow,columns]",
        "features.columns.names=[topic]",
    ]
    result = sommelier.run(
        ["data.path=shop.csv", "data.label=price", "model=linear_svm", *settings]
    )
    made, rows = result.predictions["predicted"].to_numpy(), result.predictions["row"]
    in_process("predict", "--input", "shop.csv", "--output", "out.csv")
    assert pd.read_csv("out.csv")["predicted"][rows].to_numpy() == pytest.approx(made, abs=1e-3)
    assert result.model.predict(table.iloc[rows]) == pytest.approx(made, abs=1e-3)


def test_a_served_number_is_null_where_there_is_no_text():
    table = tickets(60).assign(label=np.arange(60) / 7)
    model = sommelier.run(["target=number", "model=majority"], table).model
    assert Served(model).predict(["w1", ""])[1] is None


def test_batches_and_missing_cells_keep_each_answer_in_its_row(small_model, monkeypatch):
    monkeypatch.setattr(saved_model, "BATCH_ROWS", 2)
    data = {"text": ["plum", np.nan, "", "", "pear"]}
    assert list(small_model.predict(data)) == ["red", "", "", "", "white"]
    assert list(small_model.answers(data)["predicted"]) == ["red", "", "", "", "white"]
    with pytest.raises(SommelierError, match="top_k is -1"):
        small_model.answers("plum", top_k=-1)


def test_an_svm_of_format_1_keeps_its_ranking_through_export_and_labels_no_text_in_mlflow():
    with tarfile.open(Path(__file__).parents[1] / "stores/format-1.tar.xz") as archive:
        archive.extractall(filter="data")
    expected = json.loads(Path("expected.json").read_text())
    run, texts = expected["runs"][0]["run_id"], expected["texts"]
    folder = next(Path().glob(f"mlruns/*/{run}/artifacts/model"))
    old = pickle.loads((folder / "data/classifier.pkl").read_bytes())
    assert list(old.predict([""])) == ["good"]
    svm = old.predictor.head.estimator.svm
    votes = svm.decision_function(
        old.predictor.features.transform(Inputs(old.mask.transform(texts)))
    )
    in_process("export", "out", "--run", run)
    found = sommelier.load_model("out").answers(texts, top_k=9).filter(like="_label")
    assert (found.to_numpy() == svm.classes_[np.argsort(-votes, kind="stable")]).all()
    in_process("export", "out", "--run", expected["runs"][-1]["run_id"], "--refit")
    assert sommelier.load_model("out").run["refit"] == len(pd.read_csv("tickets.csv"))


def test_true_and_predicted_label_sets_are_written_alike():
    table = tickets(120)
    result = sommelier.run(["model=logreg"], table.assign(label=[[x, "é"] for x in table["label"]]))
    suspects = pd.read_csv(result.artifact("suspect_labels.csv"))
    assert all("é" in json.loads(cell) for cell in [*suspects["label"], *suspects["likelier"]])
    assert len(suspects)

"""From a finished run to a model in use: confidence, abstaining, evaluate, export and explain."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, log_loss

import sommelier
from sommelier import SommelierError
from sommelier.wine.demo import demo_reviews
from tests.programs import SMALL, artifact, in_process, stored_runs, write

pytestmark = pytest.mark.usefixtures("workdir")
CUES = {"billing": "invoice", "shipping": "courier", "account": "password"}
NB = ["data.path=tickets.csv", "data.label=label", "model=nb"]


def tickets(rows, seed=0):
    """Seven in ten hold their label's cue. The others can only be guessed."""
    random = np.random.default_rng(seed)
    labels = random.choice(list(CUES), rows)
    filler = [f"w{number}" for number in range(60)]
    cues = np.where(random.random(rows) < 0.7, [CUES[label] for label in labels], "hello")
    texts = [" ".join(random.permutation([cue, *random.choice(filler, 7)])) for cue in cues]
    return pd.DataFrame({"text": texts, "label": labels})


@pytest.fixture
def run(workdir):
    tickets(2000).to_csv("tickets.csv", index=False)
    tickets(1500, seed=1).to_csv("new.csv", index=False)
    return sommelier.run(NB)


@pytest.mark.parametrize("model", ["svm", "linear_svm", "nb", "mlp", "neighbours"])
def test_confidence_is_a_probability_for_every_model(model):
    write("conf/model/neighbours.yaml", "_target_: sklearn.neighbors.KNeighborsClassifier\n")
    result = sommelier.run([f"model={model}"], tickets(1500))
    new, saved = tickets(2000, seed=1), result.model
    answers, probabilities = saved.answers(new["text"], top_k=2), saved.predict_proba(new["text"])
    right = answers["predicted"] == new["label"]
    for half in (answers["confidence"] > 0.7, answers["confidence"] <= 0.7):
        assert answers["confidence"][half].mean() == pytest.approx(right[half].mean(), abs=0.1)
    assert answers["top1_label"].equals(answers["predicted"])
    assert answers["top1_score"].to_numpy() == pytest.approx(probabilities.max(axis=1), abs=1e-6)
    stored = result.predictions[[f"score_{name}" for name in saved.classes_]]
    expected = log_loss(result.predictions["true"], stored)
    assert result.metrics["log_loss"] == pytest.approx(expected, rel=1e-4)


def test_sealed_test_rows_do_not_reach_the_calibration():
    tickets(600).to_csv("tickets.csv")
    found = []
    for seed in (1, 2):
        tickets(200, seed).to_csv("test.csv")
        sealed = ["data.test_path=test.csv", "split.validation=0.3", "split.score_test=false"]
        found.append(sommelier.run([*NB, *sealed]))
    assert "calibration_error" not in found[0].metrics and "val_log_loss" in found[0].metrics
    assert (found[0].model.predict_proba("w1 w2") == found[1].model.predict_proba("w1 w2")).all()


def test_abstaining_reaches_the_precision_or_says_that_it_cannot(run):
    said = in_process("predict", "--input", "new.csv", "--output", "out.csv", "--precision", "0.95")
    made = pd.read_csv("out.csv")
    answered = made.dropna(subset="predicted")
    assert (answered["predicted"] == answered["label"]).mean() >= 0.94
    share = run.model.threshold(0.95)[1]
    assert f"{share:.0%}" in said.err and len(answered) / 1500 == pytest.approx(share, abs=0.07)
    assert len(made) == 1500 and made["confidence"].notna().all()
    with pytest.raises(SommelierError, match="out of reach"):
        in_process("predict", "invoice", "--precision", "0.9999")


def test_the_mlflow_model_takes_the_same_choices(run):
    served, texts = mlflow.pyfunc.load_model(str(artifact(run, "model"))), ["invoice", "hello"]
    assert served.predict(texts)[0] == "billing" and served.predict(texts)[1] in CUES
    assert list(served.predict(texts, params={"precision": 0.95})) == ["billing", ""]
    table = served.predict(texts, params={"confidence": True})
    assert list(table["confidence"]) == list(run.model.answers(texts)["confidence"])


def test_evaluate_leaves_twins_out_counts_unseen_labels_and_is_recorded(run):
    old, new = pd.read_csv("tickets.csv"), pd.read_csv("new.csv")[:300]
    twins = old.drop(run.predictions["row"])[:50].assign(text=lambda rows: rows["text"].str.upper())
    new.loc[:9, "label"] = "legal"
    pd.concat([twins, new.assign(label=new["label"].str.title())]).to_csv("later.csv")
    found = json.loads(in_process("evaluate", "later.csv", "--json").out)
    assert (found["n_test"], found["n_twins"], found["n_unseen"]) == (300, 50, 10)
    expected = f1_score(new["label"], run.model.predict(new["text"]), average="macro")
    assert found["f1_macro_low"] < found["f1_macro"] == pytest.approx(expected)
    shown = in_process("evaluate", "later.csv").out
    assert f"{run.metrics['f1_macro']:.3f}" in shown and "Legal (10)" in shown
    client = mlflow.MlflowClient(f"sqlite:///{Path.cwd()}/mlflow.db")
    home = client.get_run(run.run_id).info.experiment_id
    child = client.search_runs([home], f"tags.`mlflow.parentRunId` = '{run.run_id}'")[0]
    assert child.data.metrics["eval_f1_macro"] == found["f1_macro"]
    assert len(stored_runs()) == 1
    twins.to_csv("twins.csv")
    with pytest.raises(SommelierError, match="50 are twins"):
        in_process("evaluate", "twins.csv")


def test_evaluate_reads_the_target_as_the_run_did():
    result = sommelier.run([*SMALL, "model=nb", "target.cuts=[88]", "target.names=[low,high]"])
    demo_reviews().iloc[result.predictions["row"]].to_csv("again.csv")
    found = json.loads(in_process("evaluate", "again.csv", "--json").out)
    assert found["f1_macro"] == pytest.approx(result.metrics["f1_macro"], abs=0.005)


def test_an_export_needs_no_store_and_no_mlflow(run, tmp_path):
    in_process("export", str(folder := tmp_path / "exported"))
    texts = pd.read_csv("new.csv")["text"]
    expected = run.model.predict(texts)
    for source in (run.run_id[:8], run.model_uri):
        assert (sommelier.load_model(source).predict(texts) == expected).all()
    shutil.rmtree("mlruns")
    Path("mlflow.db").unlink()
    assert (sommelier.load_model(folder).predict(texts) == expected).all()
    assert (mlflow.pyfunc.load_model(str(folder)).predict(texts) == expected).all()
    assert "1,500 rows scored" in in_process("evaluate", "new.csv", "--model", str(folder)).out
    with pytest.raises(SommelierError, match="training data"):
        in_process("predict", "--model", str(folder), "x", "--output", "tickets.csv")
    command = [sys.executable, "-X", "importtime", "-m", "sommelier", "predict", "--model", folder]
    done = subprocess.run([*command, "my invoice"], capture_output=True, text=True)
    assert done.stdout == "billing\n" and " mlflow" not in done.stderr


def test_predict_takes_a_registered_model(run):
    client = mlflow.MlflowClient(f"sqlite:///{Path.cwd()}/mlflow.db")
    (logged,) = client.get_run(run.run_id).outputs.model_outputs
    client.create_registered_model("router")
    client.create_model_version("router", f"models:/{logged.model_id}")
    client.set_registered_model_alias("router", "live", "1")
    sommelier.run([*NB, "model=majority"])
    for uri in ("models:/router/1", "models:/router@live"):
        said = in_process("predict", "--model", uri, "invoice", "courier")
        assert said.out == "billing\nshipping\n" and uri in said.err
    with pytest.raises(SommelierError, match='no model "models:/router/2"'):
        in_process("predict", "--model", "models:/router/2", "invoice")


def test_an_export_replaces_only_an_earlier_export(run):
    in_process("export", "model")
    in_process("export", "model")
    write("model/notes.txt", "mine")
    for taken in ("model", "tickets.csv", "mlruns", "."):
        with pytest.raises(SommelierError, match="in use"):
            in_process("export", taken)
    assert Path("model/notes.txt").read_text() == "mine"


def test_an_export_that_fails_at_the_last_step_leaves_the_earlier_one(run, monkeypatch):
    in_process("export", "shipped")
    rename = Path.rename
    monkeypatch.setattr(
        Path, "rename", lambda p, to: rename(p, "no/such" if p.name == "new" else to)
    )
    with pytest.raises(SommelierError, match="Cannot write"):
        in_process("export", "shipped")
    assert sommelier.load_model("shipped").run["id"] == run.run_id


def test_an_export_that_was_edited_is_not_replaced(run):
    in_process("export", "model")
    write("model/code/__pycache__/loader.pyc", "left by loading it")
    in_process("export", "model")
    for name in ("README.md", "requirements.txt", "code/mine.py"):
        write(f"model/{name}", "mine")
        with pytest.raises(SommelierError, match=f"added or edited there.*{name}"):
            in_process("export", "model")
        assert Path("model", name).read_text() == "mine"


@pytest.mark.parametrize("settings", [["tune=grid", "split.train_rows=100"], ["model=auto"]])
def test_a_refit_learns_from_every_row_and_says_whose_the_scores_are(settings):
    table = tickets(400)
    table.to_csv("tickets.csv")
    result = sommelier.run([*NB, *settings])
    assert (
        "scores and calibration are the original run's"
        in in_process("export", "out", "--refit").out
    )
    model = sommelier.load_model("out")
    assert model.run["metrics"]["f1_macro"] == result.metrics["f1_macro"]
    assert (
        model.seen.find(table["text"])[0].all()
        and not result.model.seen.find(table["text"])[0].all()
    )
    if "tune=grid" in settings:
        fitted = model.predictor.head.estimator
        assert (fitted.feature_count_.sum() / 8, fitted.alpha) == (
            400,
            float(result.params["tuned.alpha"]),
        )
    else:
        assert model.predictor.weights == result.model.predictor.weights
        assert (model.predict_proba("w1") != result.model.predict_proba("w1")).any()


@pytest.mark.parametrize("task", ["classes", "number", "label_sets"])
def test_a_refit_passes_over_the_rows_that_the_run_dropped(task):
    table = tickets(300)
    codes = pd.factorize(table["label"])[0]
    labels = {"number": codes + np.arange(300) / 300, "label_sets": [["a", str(c)] for c in codes]}
    table["label"] = labels.get(task, table["label"])
    dropped = [table[:5], table[5:10].assign(text=""), tickets(5, seed=1).assign(label=None)]
    pd.concat([*dropped, table]).to_json("tickets.jsonl", orient="records", lines=True)
    run = sommelier.run(["data.path=tickets.jsonl", "data.label=label", "model=logreg"])
    assert run.kind.name == task
    assert "on all 300 labelled rows" in in_process("export", "out", "--refit").out


def test_rows_that_were_only_kept_apart_from_the_test_rows_reach_the_model():
    table = tickets(300).assign(day=range(300), customer=np.arange(300) % 150)
    table.loc[140:149, "label"] = "legal"  # customers who return among the latest rows
    table.to_csv("tickets.csv")
    run = sommelier.run([*NB, "split=time", "split.column=day", "data.group=customer"])
    assert run.metrics["n_train"] == 180 and "legal" in run.model.classes_
    assert "on all 300 labelled rows" in in_process("export", "out", "--refit").out


def test_a_refit_on_changed_data_is_refused(run):
    tickets(2100).to_csv("tickets.csv", index=False)
    with pytest.raises(SommelierError, match=r"data changed after this run.*Run it again"):
        in_process("export", "out", "--refit")
    assert not Path("out").exists()


def test_a_repeated_config_finds_moved_data_and_says_when_it_differs(run, workdir, monkeypatch):
    shutil.copy(artifact(run, "config.yaml"), "again.yaml")
    monkeypatch.chdir(shutil.move(workdir, workdir.with_name("moved")))
    same = in_process("run", "experiments=again.yaml")
    assert str(Path("tickets.csv").absolute()) in same.out and "differs" not in same.out + same.err
    tickets(300).to_csv("tickets.csv", index=False)
    other = in_process("run", "experiments=again.yaml")
    assert "The data differs from the original run's" in other.out + other.err


def test_the_best_of_many_says_so_wherever_its_model_goes(run):
    assert "best of" not in in_process("predict", "invoice").err
    sommelier.sweep([*NB, "model.alpha=0.3,1,3"])
    assert "best of 4 by its test score" in in_process("export", "out").err
    assert "best of 4 by its test score" in Path("out/README.md").read_text()
    assert "best of 4 by its test score" in in_process("predict", "--model", "out", "invoice").err
    chosen = sommelier.load_model("out")
    alone = sommelier.load_model(chosen.run["id"])
    assert chosen.threshold(0.95)[1] < alone.threshold(0.95)[1]


@pytest.mark.parametrize("settings", [["model=svm"], ["features=chars", "model=logreg"]])
def test_an_explanation_leads_with_the_word_that_decided(settings):
    model = sommelier.run(settings, tickets(600)).model
    long = " ".join([*(f"x{number}" for number in range(300)), "Courier", "w3"])
    found = model.answers(["w1 Invoice, w2 w3", long, ""], explain=True)["explanation"]
    assert [text.partition(" ")[0] for text in found] == ["invoice", "courier", ""]
    assert in_process("predict", "--explain", "w1 password").out.startswith("account\tpassword (+")


@pytest.mark.parametrize("settings", [["model=nb", "split=cv"], ["model=auto"]])
def test_suspect_labels_lead_with_the_flipped_rows(settings):
    table = tickets(900)
    flipped = table.index[table["text"].str.contains("invoice")][:15]
    table.loc[flipped, "label"] = "shipping"
    suspects = pd.read_csv(artifact(sommelier.run(settings, table), "suspect_labels.csv"))[:15]
    assert len(set(suspects["row"]) & set(flipped)) >= 13
    assert list(suspects["text"]) == list(table["text"][suspects["row"]])
    assert set(suspects["likelier"][suspects["row"].isin(flipped)]) == {"billing"}


def test_the_ordinal_model_also_gives_its_number():
    result = sommelier.run([*SMALL, "model=ordinal"])
    result.predictions[["text"]].to_csv("texts.csv", index=False)
    in_process("predict", "--input", "texts.csv", "--output", "out.csv")
    expected = result.predictions["predicted_value"].to_numpy()
    assert pd.read_csv("out.csv")["predicted_value"].to_numpy() == pytest.approx(expected)


def test_a_dataframe_is_skipped_by_content_and_its_result_reads_well():
    first = sommelier.run(["model=nb", "name=<b>mine"], tickets(200))
    assert sommelier.run(
        ["model=nb", "name=<b>mine"], tickets(200).set_index(np.arange(200) + 5)
    ).reused
    assert not sommelier.run(["model=nb", "name=<b>mine"], tickets(201)).reused
    score = f"{first.metrics['f1_macro']:.3f}"
    assert (
        score in repr(first) and score in first._repr_html_() and "<b>" not in first._repr_html_()
    )

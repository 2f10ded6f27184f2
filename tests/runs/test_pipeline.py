import subprocess
import sys
from itertools import cycle, product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import accuracy_score, f1_score, precision_recall_fscore_support
from sklearn.naive_bayes import MultinomialNB

import sommelier
from sommelier.config.catalogue import Catalogue
from sommelier.learners.base import Inputs
from sommelier.tracking.store import open_store
from sommelier.wine.demo import demo_reviews
from tests.programs import (
    SMALL,
    artifact,
    assert_models_repeat_themselves,
    predictions,
    saved,
    stored_runs,
    write,
)

pytestmark = pytest.mark.usefixtures("workdir")


def assert_scores_match(result, prefix=""):
    made = predictions(result, prefix)
    true, predicted = made["true"], made["predicted"]
    scores = precision_recall_fscore_support(
        true, predicted, labels=true.unique(), average="macro", zero_division=0
    )
    names = ("precision_macro", "recall_macro", "f1_macro", "accuracy")
    logged = [result.metrics[prefix + name] for name in names]
    assert logged == pytest.approx([*scores[:3], accuracy_score(true, predicted)], abs=1e-12)


def test_a_run_records_what_the_manual_says(workdir):
    result = sommelier.run(
        [*SMALL, "features=[bow,lda]", "features.lda.topics=5", "model=nb", "note=hi"]
    )
    (run,) = stored_runs()
    assert (run.status, run.params, run.metrics) == ("FINISHED", result.params, result.metrics)
    assert (
        run.params.items()
        >= {"data": "demo", "features": "bow+lda", "features.lda.topics": "5"}.items()
    )
    assert run.metrics.keys() >= {"f1_macro_low", "n_test", "seconds_fit", "quadratic_kappa"}
    assert run.tags["mlflow.note.content"].startswith("<p>hi</p>")
    assert "synthetic" in run.experiment
    assert_scores_match(run)
    made = predictions(run)
    assert made["text"].tolist() == demo_reviews()["description"][made["row"]].str.strip().tolist()
    assert len(pd.read_csv(run.artifact("lda_words.csv"))) >= 5
    assert run.artifact("confusion_matrix.png").read_bytes().startswith(b"\x89PNG")
    assert sorted(path.name for path in workdir.iterdir()) == ["mlflow.db", "mlruns"]


def test_predictions_equal_a_hand_built_pipeline():
    words = np.array(["ripe", "dry", "firm", "soft", "oaky", "lean", "rich"])
    random = np.random.default_rng(0)
    texts = pd.Series([" ".join(random.choice(words, 12)) for _ in range(300)])
    labels = np.where(texts.str.count("ripe") + random.normal(size=300) > 2, "yes", "no")
    pd.DataFrame({"text": texts, "label": labels}).to_csv("own.csv")
    made = predictions(
        sommelier.run(
            [
                "data=file",
                "data.path=own.csv",
                "model=nb",
                "model.alpha=1",
                "model.fit_prior=true",
            ]
        )
    )
    train = texts.index.difference(made["row"])
    counts = CountVectorizer(min_df=2).fit(texts[train])
    reference = MultinomialNB().fit(counts.transform(texts[train]), labels[train])
    expected = reference.predict_proba(counts.transform(made["text"]))
    assert made["predicted"].tolist() == reference.classes_[expected.argmax(axis=1)].tolist()
    scores = stored_runs()[0].model.score(Inputs(made["text"].tolist())).scores
    assert special.softmax(scores, axis=1) == pytest.approx(expected, abs=1e-5)


def test_the_majority_baseline_is_what_the_majority_model_scores():
    result = sommelier.run([*SMALL, "model=majority"])
    for name in ("precision_macro", "recall_macro", "f1_macro", "accuracy"):
        assert result.metrics[f"majority_{name}"] == pytest.approx(result.metrics[name])
    assert len(result.never_predicted) == 5


def test_the_stored_config_repeats_the_run():
    first = sommelier.run(
        [
            *SMALL,
            "features=[lda,length]",
            "features.lda.topics=4",
            "model=nb",
            "seed=3",
            "tune=grid",
            "filter.keep.country=[US,France]",
        ]
    )
    again = sommelier.run([f"experiments={artifact(first, 'config.yaml')}", "rerun=true"])
    assert again.run_id != first.run_id
    assert (again.params, again.experiment) == (first.params, first.experiment)
    pd.testing.assert_frame_equal(predictions(first), predictions(again))


def test_one_experiment_holds_one_task():
    base = ["data=demo", "model=majority"]
    same = sommelier.sweep([*base, "split.train_rows=200,300"]) + sommelier.sweep(
        [*base, "seed=1", "split.validation=0.1"]
    )
    other = [
        sommelier.run([*base, o])
        for o in ("split.seed=1", "target=color", "rules.fit_on_train=false")
    ]
    assert len({result.experiment for result in same}) == 1
    assert len({result.experiment for result in same + other}) == 4


def test_runs_with_the_same_test_rows_share_an_experiment_whatever_their_file_is_called():
    rows = pd.DataFrame({"text": [f"text {n}" for n in range(60)], "label": ["a", "b"] * 30})
    tables = {"may": rows[:40], "june": rows[:50], "reversed": rows[:40][::-1], "test": rows[50:]}
    for name, table in tables.items():
        table.to_csv(f"{name}.csv", index=False)

    def experiment(name, *more):
        settings = [f"data.path={name}.csv", "data.label=label", "model=majority", *more]
        return sommelier.run(settings).experiment

    fixed = "data.test_path=test.csv"
    assert experiment("may") == experiment("reversed") != experiment("may", fixed)
    assert experiment("may", fixed) == experiment("june", fixed)


def test_a_reused_run_makes_its_experiment_the_latest():
    for target in ("color", "price", "color"):
        result = sommelier.run([*SMALL, "model=majority", f"target={target}"])
    assert result.reused
    assert sommelier.compare()["run_id"].tolist() == [result.run_id]


def test_sealed_test_rows_are_not_scored():
    result = sommelier.run([*SMALL, "model=nb", "split.validation=0.2", "split.score_test=false"])
    assert_scores_match(result, "val_")
    assert not {"f1_macro", "accuracy", "majority_f1_macro"} & result.metrics.keys()
    with pytest.raises(FileNotFoundError):
        artifact(result, "predictions.parquet")


def test_cross_validation_pools_its_folds():
    result = sommelier.run(["data=demo", "model=nb", "split=cv", "split.folds=3"])
    made = predictions(result)
    assert_scores_match(result)
    assert made["row"].is_unique
    assert len(made) == result.metrics["n_test"] == result.metrics["n_train"]
    assert len(saved(result).seen.hashes) == len(made)
    shares = made["true"].value_counts(normalize=True).sort_index().to_numpy()
    assert np.exp(saved(result).predictor.head.estimator.class_log_prior_) == pytest.approx(shares)
    last = made[made["fold"] == 3]
    expected = f1_score(last["true"], last["predicted"], average="macro")
    assert result.metrics["f1_macro_fold_3"] == pytest.approx(expected)


def test_only_an_unchanged_run_is_skipped():
    demo_reviews().head(600).to_csv("wine.csv")
    settings = ["data.path=wine.csv", "filter=none", "model=nb", "text.stop_words=stop.txt"]
    write("stop.txt", "the\n")
    first = sommelier.run(settings)
    again = sommelier.run(settings)
    assert (again.reused, again.run_id, again.metrics) == (True, first.run_id, first.metrics)
    assert not sommelier.run([*settings, "rerun=true"]).reused
    write("stop.txt", "and\n")
    changed = saved(sommelier.run(settings)).predictor.features.names()
    assert "the" in changed and "and" not in changed
    demo_reviews().head(500).to_csv("wine.csv")
    last = sommelier.run(settings)
    assert last.metrics["n_train"] < first.metrics["n_train"]

    from mlflow import MlflowClient

    MlflowClient(f"sqlite:///{artifact(last, 'config.yaml').cwd()}/mlflow.db").delete_run(
        last.run_id
    )
    assert not sommelier.run(settings).reused


@pytest.mark.parametrize(
    "choice",
    ["filter=verbose", "split=file_order", "target=price", "target=column", "data.group=winery"],
)
def test_the_demo_serves_every_option(choice):
    result = sommelier.run(["data=demo", "model=nb", choice])
    assert result.metrics["majority_f1_macro"] < result.metrics["f1_macro"] <= 1


FEATURES = sorted({*Catalogue().options("features")} - {"embeddings", "columns"})
MODELS = sorted({*Catalogue().options("model")} - {"transformer", "auto", "llm", "answers"})


@pytest.mark.parametrize(
    "pairs",
    [
        pytest.param([*zip(cycle(FEATURES), MODELS * 2)], id="each twice"),
        pytest.param([*product(FEATURES, MODELS)], id="every pair", marks=pytest.mark.slow),
    ],
)
def test_features_and_models_are_saved_and_repeat_themselves(pairs, tmp_path):
    vocabulary = CountVectorizer().fit(demo_reviews()["description"]).get_feature_names_out()
    vectors = np.random.default_rng(0).normal(size=(len(vocabulary), 6)).round(3)
    pd.DataFrame(vectors, vocabulary).to_csv("vectors.txt", sep=" ", header=False)
    results = []
    for features, model in pairs:
        settings = [*SMALL, "split.test=0.03", f"features={features}", f"model={model}"]
        settings += ["features.glove.path=vectors.txt"] * (features == "glove")
        results.append(sommelier.run(settings))
    assert len({result.metrics["f1_macro"] for result in results}) > len(results) / 2
    assert not [*Path("mlruns").rglob("*.pkl")]
    write("vectors.txt", "")
    assert_models_repeat_themselves(results, tmp_path / "elsewhere")


def test_the_api_leaves_the_callers_state_alone(tmp_path):
    open_store(str(tmp_path / "callers.db"))  # MLflow itself takes seconds to make one
    script = f"""
import logging, sys, mlflow, hydra, sommelier
from hydra.core.global_hydra import GlobalHydra

def state():
    root, run = logging.getLogger(), mlflow.active_run()
    return (mlflow.get_tracking_uri(), run.info.run_id, root.level, list(root.handlers),
            logging.root.manager.disable, GlobalHydra.instance().hydra, list(sys.path))

mlflow.set_tracking_uri("sqlite:///{tmp_path}/callers.db")
with hydra.initialize(version_base=None), mlflow.start_run():
    before = state()
    for model in ("nb", "majority"):
        sommelier.run({SMALL} + ["model=" + model, "tracking.uri=sqlite:///ours.db"])
    board = sommelier.compare(tracking_uri="sqlite:///ours.db")
    print(list(board["model"]), state() == before)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "['nb', 'majority'] True\n", done.stderr

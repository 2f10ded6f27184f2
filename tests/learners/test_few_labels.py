import json
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, special
from sklearn.linear_model import LogisticRegression

import sommelier
from sommelier.encoders.base import Encoder
from sommelier.errors import SommelierError
from sommelier.features.embeddings import Embeddings
from sommelier.learners import pretrained, self_training
from sommelier.learners.self_training import UNLABELLED, SelfTraining, Weights
from sommelier.support import cache
from tests.programs import assert_models_repeat_themselves, in_process
from tests.tiny_encoder import write_encoder

FRUITS = ["plum", "lime", "fig"]
BEST = ["experiments=best", "model.embeddings=encoder", "data.text=text", "data.label=label"]


def clouds(rows=900, width=200):
    """Three classes that a few rows describe badly, each with a noisy name."""
    random = np.random.default_rng(0)
    centres, y = random.normal(size=(3, width)), np.arange(rows) % 3
    vectors = centres[y] + 4 * random.normal(size=(rows, width))
    vectors = (vectors - vectors.mean(axis=0)) / vectors.std() / width**0.5
    names = centres + 3 * random.normal(size=centres.shape)
    names /= np.linalg.norm(names, axis=1, keepdims=True)
    return vectors.astype("f"), y, names.astype("f")


def accuracy(vectors, y, names, labels):
    nothing = sparse.csr_matrix((len(y), 0), dtype="f")
    training = SelfTraining(vectors, nothing, np.ones(vectors.shape[1], "f"), names)
    return np.mean(training.scores(training.fit(labels)).argmax(axis=1) == y)


def test_unlabelled_rows_beat_a_logistic_regression_even_under_wrong_names():
    vectors, y, names = clouds()
    plain = LogisticRegression(C=50).fit(vectors[:24], y[:24]).score(vectors, y)
    labels = np.where(np.arange(len(y)) < 24, y, UNLABELLED)
    assert accuracy(vectors, y, names[[1, 2, 0]], labels) > plain + 0.05


def test_classes_with_no_rows_are_learnt_from_their_names():
    vectors, y, names = clouds()
    nearest_name = np.mean((vectors @ names.T).argmax(axis=1) == y)
    assert accuracy(vectors, y, names, np.full(len(y), UNLABELLED)) > nearest_name + 0.1
    two_classes = np.where((np.arange(len(y)) < 150) & (y < 2), y, UNLABELLED)
    assert accuracy(vectors, y, names, two_classes) > 0.85


def test_the_correction_is_a_balanced_logistic_regression():
    vectors, y, _ = clouds(rows=100, width=30)
    vectors, y = vectors[10:][y[10:] * np.arange(90) < 100], y[10:][y[10:] * np.arange(90) < 100]
    ngrams = sparse.random(len(y), 40, 0.1, "csr", "f", 0) / 3
    zero = Weights(np.zeros((30, 3)), np.zeros((40, 3)), np.zeros(3))
    found = self_training._Correction(vectors, ngrams, np.eye(3)[y]).of(zero)
    scores = vectors @ found.of_vectors + ngrams @ found.of_ngrams + found.intercept
    rows = np.c_[vectors, ngrams.toarray()]
    rows = np.c_[rows - rows.mean(axis=0), np.full(len(y), 3**-0.5)]
    settings = {"class_weight": "balanced", "fit_intercept": False, "tol": 1e-8, "max_iter": 999}
    expected = LogisticRegression(C=self_training.COST, **settings).fit(rows, y).predict_proba(rows)
    np.testing.assert_allclose(special.softmax(scores, axis=1), expected, atol=0.03)


@pytest.fixture
def table(workdir):
    """Each text names its fruit, among words of its own that the encoder does not know."""
    pytest.importorskip("onnxruntime")
    pooling = {"1_Pooling/config.json": {"pooling_mode": "mean"}}
    write_encoder(Path("encoder"), pooling, np.eye(5, 4, -1, dtype="<f4"))
    labels = FRUITS * 60
    texts = [f"{fruit} w{row * 7919} x{row * 104729}" for row, fruit in enumerate(labels)]
    return pd.DataFrame({"text": texts, "label": labels})


def test_the_rows_that_a_split_leaves_out_are_learnt_from_and_encoded_once(
    table, monkeypatch, tmp_path
):
    seen, encode = [], Encoder.encode

    def spy(self, texts, *rest):
        seen.extend(texts * cache.enabled())  # timing the finished model is no part of training
        return encode(self, texts, *rest)

    monkeypatch.setattr(Encoder, "encode", spy)
    table.to_csv("fruit.csv", index=False)
    sweep = [*BEST, "data.path=fruit.csv", "split.per_class=3,50"]
    results = sommelier.sweep(sweep)
    assert sorted(seen) == sorted([*table["text"], *FRUITS])
    assert all(result.metrics["f1_macro"] == 1 for result in results)
    unlabelled = len(table) - results[0].metrics["n_test"] - 9
    assert f"9 labelled rows, {unlabelled:.0f} unlabelled" in str(results[0].tags)
    assert "The blend" in str(results[-1].tags)
    shutil.rmtree("encoder")
    assert_models_repeat_themselves(results, tmp_path / "elsewhere")


def test_with_no_labels_the_descriptions_decide(table):
    classes = "target.classes={a: lime, b: fig, c: plum}"
    table[["text"]].to_csv("texts.csv", index=False)
    model = sommelier.run([*BEST, classes, "data.path=texts.csv"]).model
    assert list(model.predict(["plum", "lime w1", "fig fig plum"])) == ["c", "a", "b"]
    sure, unsure = model.answers(["fig", "fig fig plum"])["confidence"]
    assert sure > unsure
    with pytest.raises(SommelierError, match="cannot abstain"):
        model.predict(["fig"], precision=0.9)
    in_process("export", "shipped", "--refit")
    refitted = sommelier.load_model("shipped")
    np.testing.assert_allclose(*(m.predict_proba(FRUITS) for m in (model, refitted)), atol=1e-4)


def test_with_no_labels_a_test_file_gives_a_score(table):
    table[:120].drop(columns="label").to_csv("texts.csv", index=False)
    table[120:].to_csv("test.csv", index=False)
    files = ["data.path=texts.csv", "data.test_path=test.csv", "target.classes=[plum,lime,fig]"]
    metrics = sommelier.run([*BEST, *files]).metrics
    assert (metrics["n_train"], metrics["n_test"], metrics["f1_macro"]) == (0, 60, 1)


def test_evaluate_leaves_out_the_unlabelled_rows_that_were_learnt_from(table):
    table[:120][["text"]].to_csv("texts.csv", index=False)
    table[100:].to_csv("new.csv", index=False)
    sommelier.run([*BEST[:2], "data.path=texts.csv", "target.classes=[plum,lime,fig,Plum]"])
    found = json.loads(in_process("evaluate", "new.csv", "--json").out)
    assert (found["n_twins"], found["n_test"], found["f1_macro"]) == (20, 60, 1)


def test_an_estimator_gives_named_classes_the_type_of_the_labels(table):
    labels = [{"plum": 0, "lime": 1}.get(fruit) for fruit in table["label"]]
    model = sommelier.TextClassifier([*BEST[:2], "target.classes={2: fig}"])
    assert model.fit(table["text"], labels).predict(FRUITS).tolist() == [0, 1, 2]


def test_a_named_class_with_no_row_is_predicted_beside_large_ones(table):
    partly = table.assign(label=table["label"].where(table["label"] != "fig"))
    model = sommelier.run([*BEST, "target.classes=[fig]"], partly).model
    assert list(model.predict(FRUITS)) == FRUITS


@pytest.mark.parametrize(
    ("english", "expected"),
    [(10, ["minilm", "e5"]), (5, ["minilm", "e5", "multilingual"]), (1, ["multilingual"])],
)
def test_the_encoders_follow_the_language(table, monkeypatch, english, expected):
    monkeypatch.setitem(pretrained.ENGLISH, "minilm", Embeddings(model="encoder"))
    texts = ["Plum, lime and 12 fig."] * english + ["Pflaume, Feige, oak", "李子"] * 5
    assert list(pretrained.encoders_for([*texts[:10], "42"])) == expected


@pytest.mark.skipif(not find_spec("transformers"), reason="needs the transformer extra")
def test_a_model_that_cannot_be_downloaded_stops_the_run_before_training(table, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", "nowhere")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("sommelier.learners.extraction.Extraction.fit_blocks", None)
    with pytest.raises(SommelierError, match="downloading it from Hugging Face failed"):
        sommelier.run(["experiments=best"], table)


def test_a_missing_extra_is_named(table, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(SommelierError, match=r"experiments=best needs .*torch.*\[transformer\]"):
        sommelier.run(["experiments=best"], table)

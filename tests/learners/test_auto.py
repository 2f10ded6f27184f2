from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sommelier
from sommelier.learners import auto, weighing
from sommelier.learners.base import HeldOut, Targets
from sommelier.learners.candidates import Candidate, blended
from sommelier.learners.weighing import weigh
from sommelier.tasks import Classes, Number, Predictions
from tests.programs import SMALL, TICKETS, artifact, assert_models_repeat_themselves
from tests.tiny_encoder import write_bert

FILE = [f"data.path={TICKETS}", "data.label=queue", "data.text=body"]
pytestmark = pytest.mark.usefixtures("workdir")


def trials(result):
    return pd.read_csv(artifact(result, "trials.csv"))


def test_weights_recover_a_known_mixture_and_leave_noise_out():
    random = np.random.default_rng(0)
    one, two, noise = random.normal(size=(3, 6000, 3))
    y = (2 * one + two + random.gumbel(size=one.shape)).argmax(axis=1).astype(str)
    found = weigh(Classes(["0", "1", "2"]), y, [one, 100 * two, noise])
    assert found.weights == pytest.approx([2, 0.01, 0], rel=0.1)
    numbers = 1000 + 30 * one[:, 0] + 10 * two[:, 0] + noise[:, 1]
    found = weigh(Number(), numbers, [one[:, :1], two[:, :1], noise[:, :1]])
    assert found.weights == pytest.approx([30, 10, 0], rel=0.02)
    assert found.offsets == pytest.approx([1000], abs=0.2)


def test_it_is_the_default_for_a_table_and_repeats_itself(monkeypatch, tmp_path):
    first = sommelier.run(FILE)
    assert (first.params["model"], first.params["features"]) == ("auto", "auto")
    assert first.metrics["f1_macro"] > 0.8
    assert ("experiments=best" in str(first.tags)) == (trials(first)["score"][0] <= 0.95)
    assert trials(first)["share"][1:].sum() == pytest.approx(1, abs=0.01)
    assert not [*Path("mlruns").rglob("*.pkl")]
    assert_models_repeat_themselves([first], tmp_path / "elsewhere")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setenv("SOMMELIER_CACHE", str(tmp_path / "cold"))
    assert sommelier.run([*FILE, "rerun=true"]).predictions.equals(first.predictions)


def test_named_features_are_the_only_ones_and_share_a_table():
    results = sommelier.sweep([*FILE, "features=bow,lda", "features.lda.topics=12"])
    assert [set(trials(each)["features"].dropna()) for each in results] == [{"bow"}, {"lda"}]
    assert list(sommelier.compare()["rank"]) == [1, 2]


def test_the_test_rows_have_no_say():
    table = pd.read_csv(TICKETS)
    table[:180].to_csv("train.csv")
    found = []
    for test in (table[180:], table[180:].assign(queue=table["queue"][:179:-1].to_numpy())):
        test.to_csv("test.csv")
        found.append(sommelier.run([*FILE, "data.path=train.csv", "data.test_path=test.csv"]))
    assert trials(found[0]).equals(trials(found[1]))
    assert found[0].predictions["confidence"].equals(found[1].predictions["confidence"])


def test_its_folds_keep_groups_together():
    random = np.random.default_rng(0)
    words = [f"w{number}" for number in range(500)]
    texts = [f"author{row // 8} " * 3 + " ".join(random.choice(words, 6)) for row in range(480)]
    labels = random.choice(["a", "b"], 60).repeat(8)
    table = pd.DataFrame({"text": texts, "label": labels, "author": np.arange(480) // 8})
    assert trials(sommelier.run([], table))["score"][0] > 0.9
    assert trials(sommelier.run(["data.group=author"], table))["score"][0] < 0.7


@pytest.mark.parametrize("rows", [12, 50])
def test_few_rows_work(rows):
    result = sommelier.run(["data.label=queue", "data.text=body"], pd.read_csv(TICKETS)[:rows])
    assert result.predictions["confidence"].between(0, 1).all()


def test_many_rows_are_searched_on_a_sample_and_fitted_whole(monkeypatch):
    monkeypatch.setattr(auto, "_TRAINING_ROWS", (150, 150))
    result = sommelier.run([*SMALL, "model=auto", "target=color"])
    assert trials(result)["rows"].between(45, 55).all()
    assert len(result.model.seen.hashes) == 500 and result.metrics["f1_macro"] > 0.8


def test_ordered_labels_are_also_learnt_as_their_number():
    result = sommelier.run([*SMALL, "model=auto"])
    assert set(trials(result)["metric"]) == {"f1_macro", "mae"}
    assert result.metrics["f1_macro"] > sommelier.run([*SMALL, "model=nb"]).metrics["f1_macro"]
    made = result.predictions
    assert list(result.model.predict(made["text"])) == list(made["predicted"])


def test_numbered_labels_are_learnt_as_a_number_only_where_that_helps():
    table = pd.read_csv(TICKETS)
    codes = table.assign(queue=pd.factorize(table["queue"])[0])
    result = sommelier.run(FILE[1:], codes)
    assert result.metrics["f1_macro"] > 0.85 and "predicted_value" not in result.model.answers("x")
    assert trials(result).query("metric == 'mae'")["share"].sum() < 0.2


@pytest.mark.pytorch
@pytest.mark.skipif(not find_spec("transformers"), reason="needs the transformer extra")
def test_an_encoder_that_knows_none_of_the_words_does_no_harm(tmp_path):
    write_bert(Path("bert"), words=["plum", "lime"])
    pretrained = ["experiments=best", "model.encoder=bert", "model.embeddings=null"]
    best, plain = sommelier.run([*FILE, *pretrained]), sommelier.run(FILE)
    assert "transformer" in set(trials(best)["model"])
    assert best.metrics["f1_macro"] > plain.metrics["f1_macro"] - 0.03


@pytest.mark.pytorch
@pytest.mark.skipif(not find_spec("transformers"), reason="needs the transformer extra")
@pytest.mark.parametrize(
    "answers", [["a", "b"], [1.5, 30.5], [["a", "c"], ["b"]]], ids=["classes", "numbers", "sets"]
)
def test_with_many_rows_two_fine_tunings_are_averaged(answers, monkeypatch):
    monkeypatch.setattr(auto, "_MANY_ROWS", 100)
    write_bert(Path("bert"), words=["plum", "lime"])
    texts = [f"{['plum', 'lime'][row % 2]} w{row * 7919}" for row in range(200)]
    table = pd.DataFrame({"text": texts, "label": answers * 100})
    target = ["target=number"] * isinstance(answers[0], float)
    settings = ["features=length", "model=auto", "model.encoder=bert", *target]
    result = sommelier.run(settings, table)
    tuned = trials(result).query("model == 'transformer'").iloc[0]
    assert tuned["rows"] == 20 and tuned["share"] > 0.5
    weights = {path.read_bytes() for path in Path().rglob("mlruns/**/*model.safetensors")}
    assert len(weights) == 2
    assert result.metrics.get("f1_macro", 1) == 1 and result.metrics.get("mae", 0) < 3
    made = result.predictions
    loaded = sommelier.load_model(result.run_id).predict(made["text"])
    pd.testing.assert_series_equal(
        pd.Series(list(loaded)), made["predicted"], check_dtype=False, check_names=False
    )


def test_as_classes_keeps_numbered_labels_from_being_learnt_as_a_number():
    table = pd.read_csv(TICKETS)
    codes = table.assign(queue=pd.factorize(table["queue"])[0])
    result = sommelier.run([*FILE[1:], "target.as_classes=true"], codes)
    assert set(trials(result)["metric"]) == {"f1_macro"}


def test_a_blend_that_is_clearly_worse_than_its_best_member_is_not_taken(monkeypatch):
    random = np.random.default_rng(0)
    y, rows = random.normal(size=400), np.arange(400)
    targets = Targets(Number(), y, None)

    def candidate(noise):
        scores = (y + noise * random.normal(size=400))[:, None]
        return Candidate(f"noise {noise}", "", HeldOut(rows, Predictions(Number(), scores)), None)

    def shares(*noises):
        return [share for _, share in blended(targets, [*map(candidate, noises)]).tried()]

    monkeypatch.setattr(weighing, "_SHRINKAGE", 1e6)  # forces equal weights
    assert shares(0.3, 0.3) == pytest.approx([0.5, 0.5], abs=0.01)
    assert shares(2, 0.1) == [0, 1]

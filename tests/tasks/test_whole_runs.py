"""Numbers, label sets and other columns, through every command."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.preprocessing import MultiLabelBinarizer

import sommelier
from sommelier import SommelierError
from sommelier.learners.base import Inputs
from tests.programs import artifact, in_process, write

pytestmark = pytest.mark.usefixtures("workdir")
TOPICS = ["cats", "dogs", "fish", "owls"]


def posts(rows, seed=0):
    """Each topic in a text adds to its price, and so does its size, which the text omits."""
    random = np.random.default_rng(seed)
    marks = random.random((rows, 4)) < [0.5, 0.4, 0.3, 0.1]
    tags = [[topic for topic, on in zip(TOPICS, row, strict=True) if on] for row in marks]
    filler = [f"w{number}" for number in range(200)]
    texts = [" ".join(random.permutation([*own, *random.choice(filler, 6)])) for own in tags]
    size = random.uniform(1, 9, rows).round(2)
    price = (marks @ [10, 20, 5, 8] + 3 * size + random.normal(size=rows) + 50).round(2)
    return pd.DataFrame({"text": texts, "tags": tags, "size": size, "price": price})


def test_a_number_is_scored_as_scikit_learn_scores_it_and_ranked_by_the_lowest_error():
    write("conf/model/ridge.yaml", "_target_: sklearn.linear_model.Ridge\n")
    models = "model=majority,linear_svm,mlp,ridge,auto"
    results = sommelier.sweep(
        ["data.label=price", "target=number", "features=bow", models], posts(500)
    )
    for result in results:
        made = result.predictions["true"], result.predictions["predicted"]
        assert result.metrics["mae"] == pytest.approx(metrics.mean_absolute_error(*made))
        assert result.metrics["rmse"] == pytest.approx(metrics.root_mean_squared_error(*made))
        assert result.metrics["r2"] == pytest.approx(metrics.r2_score(*made))
        again = result.model.predict(result.predictions["text"])
        assert again == pytest.approx(made[1].to_numpy(), rel=1e-5)
        assert artifact(result, "predicted_against_true.png").stat().st_size
    assert results[0].metrics["mae"] == results[0].metrics["median_mae"]
    board = sommelier.compare()
    assert board["mae"].is_monotonic_increasing
    assert list(board.iloc[-1][["model", "verdict"]]) == ["majority", "worse"]


@pytest.mark.parametrize("model", ["svm", "nb"])
def test_a_model_that_cannot_regress_is_refused_before_any_run(model):
    with pytest.raises(SommelierError, match=f"model={model} cannot predict a number"):
        sommelier.run(["data.label=price", f"model={model}"], posts(200))
    assert not [*Path("mlruns").rglob("*.json")]


def test_a_regressor_is_refused_for_classes_and_ordinal_for_unordered_ones():
    write("conf/model/ridge.yaml", "_target_: sklearn.linear_model.Ridge\n")
    with pytest.raises(SommelierError, match="is a regressor"):
        sommelier.run(["data=demo", "model=ridge"])
    with pytest.raises(SommelierError, match="target=variety has none"):
        sommelier.run(["data=demo", "model=ordinal", "target=variety"])


def test_label_sets_are_scored_as_scikit_learn_scores_them():
    posts(500).to_json("posts.jsonl", orient="records", lines=True)
    models = "model=logreg,nb,svm,auto"
    results = sommelier.sweep(["data.path=posts.jsonl", "data.label=tags", "features=bow", models])
    for result in results:
        binary = MultiLabelBinarizer(classes=TOPICS).fit([]).transform
        made = binary(result.predictions["true"]), binary(result.predictions["predicted"])
        for average in ("macro", "micro"):
            expected = metrics.f1_score(*made, average=average)
            assert result.metrics[f"f1_{average}"] == pytest.approx(expected) and expected > 0.75
        assert (binary(result.model.predict(result.predictions["text"])) == made[1]).all()
    assert not [*Path("mlruns").rglob("*.pkl")]
    assert list(results[0].model.predict(["owls and cats", ""])) == [["cats", "owls"], None]
    assert sommelier.compare()["p_value"][1:].notna().all()

    posts(80, seed=1).to_json("new.jsonl", orient="records", lines=True)
    found = json.loads(in_process("evaluate", "new.jsonl", "--json").out)
    assert found["n_test"] == 80 and found["f1_micro"] > 0.9
    assert json.loads(in_process("predict", "dogs, fish").out) == ["dogs", "fish"]


def test_thresholds_rescue_a_rare_label_that_a_cautious_model_never_gives():
    posts(600).to_json("posts.jsonl", orient="records", lines=True)
    settings = ["model=logreg", "model.C=0.05", "model.class_weight=null", "split=cv"]
    result = sommelier.run(["data.path=posts.jsonl", "data.label=tags", *settings])
    assert result.metrics["recall_macro"] > 0.9
    inner = result.model.predictor.members[0]
    assert "owls" not in inner.predict(Inputs(["owls w1 w2"])).predicted[0]


def test_columns_and_text_share_one_table_and_the_model_takes_a_frame():
    settings = ["data.label=price", "model=linear_svm", "features.columns.names=[size]"]
    text, columns, both = sommelier.sweep(
        [*settings, "features=bow,columns,[bow,columns]"], posts(500)
    )
    assert both.metrics["mae"] < 0.5 * min(text.metrics["mae"], columns.metrics["mae"])
    assert list(sommelier.compare()["verdict"]) == ["best", "worse", "worse"]

    new = posts(40, seed=1)
    expected = both.model.predict(new)
    assert np.abs(expected - new["price"]).mean() < 3
    assert columns.model.predict(new[["size"]]) == pytest.approx(columns.model.predict(new))
    with pytest.raises(SommelierError, match="trained on: text, size"):
        both.model.predict(new["text"])
    new.to_csv("new.csv", sep=";", decimal=",", index=False)
    in_process("predict", "--input", "new.csv", "--output", "out.csv")
    assert pd.read_csv("out.csv")["predicted"].to_numpy() == pytest.approx(expected)
    found = json.loads(in_process("evaluate", "new.csv", "--json").out)
    assert found["mae"] == pytest.approx(np.abs(expected - new["price"]).mean())

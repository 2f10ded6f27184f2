"""Unlabelled rows, and classes that have a name but no rows."""

import numpy as np
import pandas as pd
import pytest

import sommelier
from tests.data.preparing import OWN, dataset, sentences, write

pytestmark = pytest.mark.usefixtures("workdir")

NAMED = "target.classes={a: the first, b: the second}"


@pytest.mark.parametrize(
    "split",
    [
        ["split.validation=0.2"],
        ["split=cv"],
        ["data.group=shop"],
        ["split=time", "split.column=day"],
        ["rules.drop_duplicates=false"],
    ],
)
def test_unlabelled_texts_are_masked_and_tell_nothing_of_scored_rows(split):
    labelled, other = sentences(100), sentences(100, seed=1)
    copies = [text.upper() for text in labelled[:50]] + [f"Re: {text}" for text in labelled[50:]]
    texts = [*labelled, *(f"{text} secret" for text in other), *copies]
    day, shop = np.tile(range(2000, 2100), 3), np.tile(range(100), 3)
    write(text=texts, label=["a", "b"] * 50 + [""] * 200, day=day, shop=shop)
    prepared = dataset(*OWN, *split, "target.mask_terms=[secret]", "split.per_class=4")
    for fold in prepared.folds:
        pool = prepared.unlabelled_texts(fold)
        unscored = np.setdiff1d(range(100), fold.scored)
        related = split[0] in ("data.group=shop", "split=time")
        own = 100 + (unscored if related else np.arange(100))
        edited = 200 + unscored[unscored >= 50]
        assert pool.index.tolist() == [*np.setdiff1d(unscored, fold.train), *own, *edited]
        assert pool[own].tolist() == [other[row - 100] for row in own]


def test_a_table_with_no_labels_has_classes_and_texts_but_no_scored_rows():
    write(text=sentences(30))
    prepared = dataset(*OWN, NAMED)
    assert prepared.task.classes == ["a", "b"] and prepared.descriptions["b"] == "the second"
    assert not prepared.is_scored and len(prepared.unlabelled_texts(prepared.whole)) == 30


@pytest.mark.parametrize(("count", "scored"), [(1, False), (3, False), (10, True)])
def test_too_few_labels_to_test_all_train(count, scored):
    write(text=sentences(30), label=["a", "b"] * 15)
    rows = pd.read_csv("own.csv")
    rows.assign(label=rows["label"][:count]).to_csv("own.csv")
    prepared = dataset(*OWN, NAMED)
    assert prepared.is_scored == scored
    assert len(prepared.whole.train) + len(prepared.whole.test) == count


def test_a_test_file_scores_a_table_with_no_labels():
    texts = sentences(30)
    write(text=texts)
    write("test.csv", text=[f"Re: {texts[0]}", texts[1]], label=["a", "b"])
    prepared = dataset(*OWN, NAMED, "data.test_path=test.csv")
    assert len(prepared.whole.test) == 2
    assert prepared.unlabelled_texts(prepared.whole).tolist() == texts[2:]


def test_a_run_with_too_few_labels_has_no_score_but_its_model_predicts():
    texts = ["red apple", "red cherry", "blue sky", "blue sea", *sentences(20)]
    write(text=texts, label=[*"aabb", *[""] * 20])
    result = sommelier.run([*OWN, "target.classes=[a,b,c]"])
    assert "f1_macro" not in result.metrics and result.metrics["n_train"] == 4
    assert list(result.model.predict(["red rose", "blue bell"])) == ["a", "b"]
    write(text=texts)
    with pytest.raises(sommelier.SommelierError, match="needs labelled rows of two classes"):
        sommelier.run([*OWN, NAMED])

"""TextClassifier and TextRegressor among scikit-learn's tools, and tables other than pandas'."""

import pickle

import mlflow
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score

import sommelier
from sommelier import SommelierError, TextClassifier, TextRegressor
from tests.data.preparing import sentences

pytestmark = pytest.mark.usefixtures("workdir")

QUICK = ["features=tfidf", "model=logreg"]
WORDS = ["refund", "parcel", "password"]
CODES = np.arange(60) % 3
TEXTS = [f"{WORDS[code]} {noise}" for code, noise in zip(CODES, sentences(60, 3), strict=True)]


def test_the_default_is_an_ordinary_classifier_that_writes_no_store(workdir):
    labels = np.array([2, 10, 7])[CODES]
    model = TextClassifier().fit(TEXTS, labels)
    assert is_classifier(model) and model.classes_.tolist() == [2, 7, 10]
    assert model.predict(WORDS).tolist() == [2, 10, 7] and model.score(TEXTS, labels) == 1
    assert model.predict_proba(WORDS).argmax(axis=1).tolist() == [0, 2, 1]
    assert list(workdir.iterdir()) == []
    copy = pickle.loads(pickle.dumps(model))
    assert np.array_equal(copy.predict_proba(TEXTS), model.predict_proba(TEXTS))
    with pytest.raises(NotFittedError):
        clone(model).predict(WORDS)

    model.save("shipped")
    assert (sommelier.load_model("shipped").predict(TEXTS) == labels).all()
    assert sommelier.load_model("shipped").predict(["refund", ""]).tolist() == [2, None]
    assert list(mlflow.pyfunc.load_model("shipped").predict(WORDS)) == ["2", "10", "7"]


def test_cross_validation_scores_both_estimators():
    assert cross_val_score(TextClassifier(QUICK), TEXTS, CODES, cv=2).min() > 0.95
    assert is_regressor(regressor := TextRegressor(QUICK))
    assert cross_val_score(regressor, TEXTS, CODES * 10, cv=2).min() > 0.5


@pytest.mark.parametrize("names", [[True, False, False], [1.0, 0.5, 2.0], ["007", "7", "a#b"]])
def test_labels_come_back_as_they_were_given(names):
    labels = pd.Series(np.array(names)[CODES], index=range(100, 160))
    predicted = TextClassifier(QUICK).fit(pd.Series(TEXTS), labels).predict([*WORDS, ""])
    assert predicted.tolist()[:3] == names and predicted[3] in names
    assert predicted.dtype == labels.to_numpy().dtype


def test_every_labelled_row_trains_and_a_missing_label_is_no_class():
    rare = sentences(20, 1, seed=1)
    labels = [*CODES[:20].tolist(), None]
    model = TextClassifier([*QUICK, "features.tfidf.min_df=1"]).fit([*rare, "other"], labels)
    assert model.predict(rare).tolist() == labels[:20] and model.classes_.dtype == int


def test_lists_of_labels_come_back_as_lists():
    sets = [[[1], [2], [1, 2]][code] for code in CODES]
    assert TextClassifier(QUICK).fit(TEXTS, sets).predict(WORDS).tolist() == sets[:3]


@pytest.mark.parametrize(
    ("overrides", "labels", "message"),
    [
        (QUICK, CODES[:5], "60 texts and 5 labels"),
        (QUICK, np.eye(3)[CODES], "several columns"),
        (QUICK, None, "has no labels"),
        ("model=nb", CODES, "as a list"),
    ],
)
def test_a_mistake_is_explained(overrides, labels, message):
    with pytest.raises(SommelierError, match=message):
        TextClassifier(overrides).fit(TEXTS, labels)


def test_arrow_tables_train_test_and_predict():
    table = pa.table({"text": TEXTS, "label": CODES})
    result = sommelier.run(QUICK, data=table[:45], test_data=table[45:])
    assert result.predictions["text"].tolist() == TEXTS[45:]
    assert result.experiment.startswith("DataFrame of 15 rows, label, fixed test set")
    for texts in (table, table["text"], pa.array(TEXTS)):
        assert (result.model.predict(texts) == CODES).all()
    assert TextClassifier(QUICK).fit(table["text"], table["label"]).score(table, CODES) == 1


def test_a_class_comes_back_in_its_commonest_spelling():
    labels = [*np.array(["a", "b", "c"])[CODES[:-1]], "C"]
    assert TextClassifier(QUICK).fit(TEXTS, labels).classes_.tolist() == ["a", "b", "c"]


def test_a_target_of_the_other_kind_is_refused():
    with pytest.raises(SommelierError, match="Use TextRegressor"):
        TextClassifier([*QUICK, "target=number"]).fit(TEXTS, CODES)


@pytest.mark.parametrize("rows", [6, 8, 10])
def test_a_handful_of_numbers_is_not_stretched_far_beyond_their_range(rows):
    for seed in range(3):
        numbers = np.random.default_rng(seed).random(rows)
        predicted = TextRegressor().fit(TEXTS[:rows], numbers).predict(TEXTS)
        assert -0.3 < predicted.min() <= predicted.max() < 1.3

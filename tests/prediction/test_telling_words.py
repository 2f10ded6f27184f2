import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import ComplementNB, MultinomialNB
from sklearn.svm import SVC

from sommelier.prediction.telling_words import telling_words

WORDS = {"red": "tannin", "rosé": "strawberry", "white": "citrus"}


def fitted(model, classes):
    labels = list(WORDS)[:classes] * 5
    counter = CountVectorizer()
    matrix = counter.fit_transform(f"wine wine wine {WORDS[label]}" for label in labels)
    return model.fit(matrix, labels), counter.get_feature_names_out


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("model", [LogisticRegression, MultinomialNB, ComplementNB])
def test_each_class_is_told_by_its_own_word_not_the_commonest(model, classes):
    first = telling_words(*fitted(model(), classes)).query("rank == 1")
    assert first[["class", "feature"]].to_numpy().tolist() == [
        list(pair) for pair in list(WORDS.items())[:classes]
    ]


@pytest.mark.parametrize("model", [DummyClassifier(), SVC(), SVC(kernel="linear")])
def test_models_without_weights_per_class_have_none(model):
    assert telling_words(*fitted(model, 3)) is None


def test_the_largest_of_many_weights_are_found():
    model = LogisticRegression()
    model.classes_, model.coef_ = list("abc"), np.random.default_rng(0).normal(size=(3, 60_000))
    table = telling_words(model, lambda: range(60_000))
    expected = np.argsort(-model.coef_, axis=1)[:, :15]
    assert table["feature"].astype(int).tolist() == expected.ravel().tolist()

"""What every classifier promises."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.utils.estimator_checks import check_estimator

from sommelier.errors import SommelierError
from sommelier.models.baselines import Majority
from sommelier.models.linear import LinearSVM, Logistic
from sommelier.models.mlp import MLP
from sommelier.models.naive_bayes import NaiveBayes
from sommelier.models.ordinal import Ordinal
from sommelier.models.word_share import WordShareNB

SEEDED = [
    LinearSVM(random_state=0),
    Logistic(random_state=0),
    MLP(hidden=32, random_state=0),
    Ordinal(folds=2, hidden=32, random_state=0),
]
every_model = pytest.mark.parametrize("model", [*SEEDED, NaiveBayes(), WordShareNB()], ids=repr)


def scores(model, X):
    return getattr(model, "predict_proba", getattr(model, "decision_function", None))(X)


@pytest.fixture(scope="module")
def examples():
    random = np.random.default_rng(0)
    y = np.arange(400) % 40
    return sparse.csr_matrix(random.poisson(random.gamma(0.5, size=(40, 30))[y])), y


@pytest.mark.parametrize(
    "model",
    [
        *SEEDED,
        NaiveBayes(),
        WordShareNB(),
        Majority(),
        *(model.as_regressor() for model in (SEEDED[0], SEEDED[2], Majority())),
        *(model.as_multilabel() for model in SEEDED[:3]),
    ],
    ids=repr,
)
def test_passes_the_checks_of_scikit_learn(model):
    results = check_estimator(model, on_fail=None, on_skip=None)
    assert {
        each["check_name"]: each["exception"] for each in results if each["status"] == "failed"
    } == {}


@every_model
def test_scores_depend_on_neither_threads_nor_batch(model, examples, monkeypatch):
    X, y = examples
    fitted = []
    for threads in "13":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        fitted.append(clone(model).fit(X, y))
    together = scores(fitted[0], X)
    np.testing.assert_array_equal(together, scores(fitted[1], X))
    np.testing.assert_allclose(scores(fitted[0], X[7]), together[7:8], atol=1e-9)
    np.testing.assert_array_equal(fitted[0].predict(X), together.argmax(axis=1))
    np.testing.assert_array_equal(fitted[0].predict(X), fitted[0].class_scores(X).argmax(axis=1))


@pytest.mark.parametrize("model", SEEDED, ids=repr)
@pytest.mark.parametrize("factor", [2.0**-20, 2.0**20])
def test_the_scale_of_the_features_does_not_matter(model, factor, examples):
    X, y = examples
    plain, scaled = clone(model).fit(X, y), clone(model).fit(X * factor, y)
    np.testing.assert_allclose(scores(scaled, X * factor), scores(plain, X), atol=1e-4)


@every_model
def test_texts_without_features_get_the_commonest_class(model):
    X = sparse.csr_matrix((30, 4))
    assert set(clone(model).fit(X, ["b"] * 25 + ["a"] * 5).predict(X)) == {"b"}


@every_model
def test_one_class_is_refused(model):
    with pytest.raises(SommelierError, match='only one class, "a"'):
        clone(model).fit(np.eye(3), ["a"] * 3)


@every_model
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_the_quick_path_for_sparse_rows_still_checks_them(model, bad):
    X = sparse.csr_matrix(np.eye(4, dtype=np.float32))
    fitted = clone(model).fit(X, list("abab"))
    with pytest.raises(ValueError, match="3 features"):
        fitted.predict(X[:, :3])
    with pytest.raises(ValueError, match=r"NaN|infinity"):
        fitted.predict(X * np.float32(bad))


def test_the_baselines_answer_as_scikit_learns():
    X, y = np.full((6, 1), np.nan), list("cbbaac")
    for labels in y, list("bbaacb"):
        ours, theirs = Majority().fit(X, labels), DummyClassifier().fit(X, labels)
        np.testing.assert_array_equal(ours.predict(X), theirs.predict(X))
        np.testing.assert_array_equal(ours.predict_proba(X), theirs.predict_proba(X))
    assert list(Majority().as_regressor().fit(X, [1, 2, 3, 5, 8, 900]).predict(X[:2])) == [4, 4]

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

import sommelier
from sommelier.errors import SommelierError
from sommelier.models.base import class_weights
from sommelier.models.linear import LinearSVM, Logistic
from sommelier.support import progress


def word_counts(classes, rows=400):
    """Uneven classes; a few columns are common and most are rare."""
    random = np.random.default_rng(0)
    labels = np.r_[np.arange(classes), random.geometric(2 / (classes + 1), rows) % classes]
    rates = random.gamma(1, size=(classes, 40)) * 2 / np.arange(1, 41)
    return sparse.csr_matrix(random.poisson(rates[labels]).astype(float)), labels


@pytest.mark.parametrize("classes", [2, 5, 35])
@pytest.mark.parametrize("class_weight", [None, "balanced", {1: 4.0}])
@pytest.mark.parametrize(
    ("ours", "theirs"), [(LinearSVM, LinearSVC), (Logistic, LogisticRegression)]
)
def test_solves_the_problem_that_scikit_learn_does(ours, theirs, class_weight, classes):
    X, y = word_counts(classes)
    settings = {"C": 0.05, "class_weight": class_weight, "max_iter": 5000, "random_state": 0}
    model = ours(relative=False, tol=1e-5, **settings).fit(X, y)
    reference = theirs(tol=1e-8, **settings).fit(X, y)
    np.testing.assert_allclose(model.coef_, reference.coef_, atol=1e-3)
    np.testing.assert_allclose(
        model.decision_function(X), reference.decision_function(X), atol=3e-3
    )
    if ours is Logistic:
        np.testing.assert_allclose(model.predict_proba(X), reference.predict_proba(X), atol=1e-3)


@pytest.mark.parametrize("model", [LinearSVM, Logistic])
def test_a_relative_c_is_the_plain_c_on_standardised_features(model):
    X, y = word_counts(4)
    X = X.toarray() * 30 + 1000
    standard = (X - X.mean(axis=0)) / X.var(axis=0).sum() ** 0.5
    relative = model(tol=1e-5, random_state=0).fit(X, y)
    plain = model(tol=1e-5, relative=False, random_state=0).fit(standard, y)
    np.testing.assert_allclose(
        relative.decision_function(X), plain.decision_function(standard), atol=1e-3
    )


@pytest.mark.parametrize("model", [LinearSVM, Logistic])
def test_the_default_tolerance_is_near_the_optimum(model):
    X, y = word_counts(8)
    rough, exact = (
        model(C=3, class_weight="balanced", random_state=0, **settings).fit(X, y)
        for settings in ({}, {"tol": 1e-5})
    )
    assert np.mean(rough.predict(X) == exact.predict(X)) > 0.99
    assert rough.n_iter_ < exact.n_iter_ < exact.max_iter


def test_stopping_short_is_reported():
    notes, listener = [], progress.Listener()
    listener.note = notes.append
    with progress.listening(listener):
        LinearSVM().fit(*word_counts(35))
        assert not notes
        LinearSVM(max_iter=1).fit(*word_counts(35))
    assert len(notes) == 1
    assert "model.max_iter" in notes[0]


def test_sqrt_weights_go_half_way_to_balanced():
    labels = np.repeat([0, 1], [90, 10])
    weights = class_weights("sqrt", np.array(["a", "b"]), labels)
    assert weights[1] / weights[0] == pytest.approx(3)
    assert weights[labels].mean() == pytest.approx(1)


def test_a_weight_of_zero_is_refused():
    with pytest.raises(SommelierError, match="above 0"):
        LinearSVM(class_weight={"0": 0}).fit(*word_counts(3))


def test_weights_find_their_class_by_name():
    classes, labels = np.array(["4", "5"]), np.array([0, 1])
    assert list(class_weights({5: 2}, classes, labels)) == [1, 2]
    with pytest.raises(SommelierError, match=r'"6".*4, 5'):
        class_weights({6: 2}, classes, labels)


def test_the_default_svm_tells_banking_intents_apart(real_data, workdir):
    data = ["data=file", f"data.path={real_data / 'banking77_train.csv'}", "data.label=category"]
    result = sommelier.run([*data, "features=[tfidf,chars]", "model=linear_svm"])
    assert result.metrics["accuracy"] > 0.88

"""Very long texts, and problems too large for the memory."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfTransformer

from sommelier.errors import SommelierError
from sommelier.models import memory
from sommelier.models.linear import LinearSVM, Logistic
from sommelier.models.mlp import MLP
from sommelier.models.naive_bayes import NaiveBayes
from sommelier.models.svm import KernelSVC

MODELS = [
    KernelSVC(C=5, gamma_factor=0.5),
    LinearSVM(random_state=0),
    Logistic(C=10, random_state=0),
    MLP(networks=1, random_state=0),
    NaiveBayes(),
]


def word_counts(rows=600, length=1):
    y = np.arange(rows) % 3
    rates = np.where(np.arange(90) % 3 == y[:, None], 0.3, 0.03) * length
    return np.random.default_rng(0).poisson(rates).astype(np.float32), y


def damped(model):
    svm = isinstance(model, KernelSVC)
    return clone(model).set_params(damp_long_texts=True) if svm else clone(model)


def undamped(model):
    model = clone(model)
    model._damps = False
    return model


@pytest.mark.parametrize("model", MODELS, ids=repr)
@pytest.mark.parametrize("unit", [1, 0.37], ids=["counts", "scaled"])
def test_a_few_pasted_logs_do_no_harm(model, unit):
    X, y = word_counts()
    X[:300:60, :12] += 3000
    X = sparse.csr_matrix(X * unit)
    plain, ours = (
        each.fit(X[:300], y[:300]).score(X[300:], y[300:])
        for each in (undamped(model), damped(model))
    )
    assert ours > 0.93
    assert plain < 0.85


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_damping_leaves_ordinary_texts_alone(model):
    X, y = word_counts()
    X = sparse.csr_matrix(X)
    np.testing.assert_array_equal(
        damped(model).fit(X, y).class_scores(X), undamped(model).fit(X, y).class_scores(X)
    )


def test_the_svm_takes_counts_of_long_texts_as_tfidf_unless_gamma_is_given():
    X, y = word_counts(length=10)
    X = sparse.csr_matrix(X)
    weighted = TfidfTransformer(sublinear_tf=True).fit_transform(X)
    for gamma, expected in ("scale", weighted), (0.01, X):
        model = KernelSVC(gamma=gamma, tol=1e-6)
        np.testing.assert_allclose(
            damped(model).fit(X, y).class_scores(X),
            model.fit(expected, y).class_scores(expected),
            atol=1e-4,
        )


def test_the_svm_reads_a_new_text_far_longer_than_any_it_has_seen():
    X, y = word_counts()
    assert damped(MODELS[0]).fit(X, y).score(X * 100, y) > 0.93


@pytest.mark.parametrize("model", MODELS[:4], ids=repr)
def test_what_cannot_fit_in_memory_is_refused_before_training(model, monkeypatch):
    assert memory.limit() > 1e8
    monkeypatch.setattr(memory, "limit", lambda: 5e7)
    X = sparse.eye(3000, 1_000_000, format="csr")
    with pytest.raises(SommelierError, match=r"needs about .* GB of memory.*(Use|Lower)"):
        clone(model).fit(X, np.arange(3000) % 1000)


def test_prediction_imports_no_numba(tmp_path):
    X, y = word_counts(60)
    fitted = [clone(model).fit(X, y) for model in MODELS[1:]]
    (tmp_path / "models").write_bytes(pickle.dumps((fitted, X)))
    script = f"""
import pickle, sys, sommelier.models.ordinal
models, X = pickle.load(open({str(tmp_path / "models")!r}, "rb"))
print([len(model.predict(X)) for model in models], "numba" in sys.modules)
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.strip() == "[60, 60, 60, 60] False"

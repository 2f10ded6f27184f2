import pickle

import numpy as np
import pytest
from scipy import optimize, sparse, special
from sklearn.base import clone

from sommelier.errors import SommelierError
from sommelier.models import network
from sommelier.models.backprop import OUTPUT_RATE, Epoch, learn
from sommelier.models.losses import HUBER, LABEL_LOGISTIC, SOFTMAX
from sommelier.models.mlp import MLP
from sommelier.models.sparse_rows import SparseRows


def test_learns_what_no_linear_model_can():
    X = np.random.default_rng(0).integers(0, 2, (2000, 6)).astype(float)
    y = np.where(X[:, 0] == X[:, 1], "same", "different")
    assert MLP(dropout=0, random_state=0).fit(X[:1500], y[:1500]).score(X[1500:], y[1500:]) == 1


@pytest.mark.parametrize(("balance", "expected"), [(0, 0.1), (0.5, 0.25), (1, 0.5)])
def test_without_evidence_the_probabilities_are_the_tempered_shares(balance, expected):
    X, y = np.ones((200, 2)), np.repeat(["common", "rare"], [180, 20])
    model = MLP(balance=balance, random_state=0).fit(X, y)
    assert model.predict_proba(X[:1])[0, 1] == pytest.approx(expected, abs=0.02)


def test_one_very_long_text_does_not_derail_training():
    random = np.random.default_rng(0)
    y = random.integers(0, 3, 3000)
    counts = random.poisson(np.where(np.arange(60) % 3 == y[:, None], 0.4, 0.02)).astype(float)
    counts[0] = 40
    X = sparse.csr_matrix(counts)
    assert MLP(random_state=0).fit(X[:2500], y[:2500]).score(X[2500:], y[2500:]) > 0.95


def test_a_runaway_learning_rate_is_refused():
    X = np.random.default_rng(0).normal(size=(300, 5))
    with pytest.raises(SommelierError, match="learning_rate"):
        MLP(learning_rate=1e6, random_state=0).fit(X, np.arange(300) % 3)


@pytest.mark.parametrize(
    ("kind", "truth", "loss"),
    [
        (SOFTMAX, [2.0], lambda out: -special.log_softmax(out)[2]),
        (LABEL_LOGISTIC, [1.0, 0, 1], lambda out: -special.log_expit(out * [1, -1, 1]).sum()),
        (HUBER, [0.1], lambda out: special.huber(1, out[0] - 0.1)),
        (HUBER, [9.0], lambda out: special.huber(1, out[0] - 9)),
    ],
)
def test_a_step_follows_the_gradient(kind, truth, loss):
    random, outputs, unit = np.random.default_rng(0), 1 if kind == HUBER else 3, 2.0
    x = np.array([0.5, 0, -1, 2, 1, 0.25], np.float32)
    shapes = (6, 8), (8,), (outputs, 8), (outputs,)
    before = [random.normal(0, 0.3, shape).astype(np.float32) for shape in shapes]
    after, rate = tuple(each.copy() for each in before), 100.0
    epoch = Epoch(np.zeros(1, int), np.array([rate]), np.ones(6, np.float32), unit, 0)
    row, kept = (SparseRows.of(sparse.csr_matrix(x)) for _ in range(2))
    scratch = np.zeros((2, 8), np.float32), np.zeros(outputs, np.float32)
    learn(after, row, kind, np.array([truth]), epoch, kept, *scratch)

    for index, share in enumerate([1, OUTPUT_RATE, OUTPUT_RATE, OUTPUT_RATE]):

        def loss_at(flat, index=index):
            layers = [*before[:index], flat.reshape(shapes[index]), *before[index + 1 :]]
            hidden = np.maximum(x.astype(float) / unit @ layers[0] + layers[1], 0)
            return loss(layers[2] @ hidden + layers[3])

        gradient = optimize.approx_fprime(before[index].ravel().astype(float), loss_at)
        step = (after[index] - before[index]).ravel() / (rate * share)
        assert np.abs(gradient).max() > 0.01
        np.testing.assert_allclose(step, -gradient, atol=1e-4)


@pytest.mark.parametrize("hidden", [63, 64])
def test_quantised_networks_are_a_third_of_the_size_and_answer_alike(hidden, monkeypatch):
    random, y = np.random.default_rng(0), np.arange(1500) % 3
    words = (
        3 * random.integers(0, 4000, (1500, 30))
        + (y[:, None] + random.poisson(0.5, (1500, 30))) % 3
    )
    X = sparse.csr_matrix(
        (np.ones(words.size), words.ravel(), np.arange(1501) * 30), (1500, 60_000)
    )
    model = MLP(networks=1, hidden=hidden, epochs=2, random_state=0)
    small = clone(model).fit(X[:1200], y[:1200])
    monkeypatch.setattr(network, "_EXACT_FEATURES", X.shape[1])
    whole = model.fit(X[:1200], y[:1200])
    assert len(pickle.dumps(small)) < len(pickle.dumps(whole)) / 3
    difference = whole.class_scores(X[1200:]) - small.class_scores(X[1200:])
    assert 0 < difference.std() < 0.05 * whole.class_scores(X[1200:]).std()

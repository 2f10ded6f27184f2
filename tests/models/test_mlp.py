import numpy as np
import pytest
from scipy import sparse

from sommelier.errors import SommelierError
from sommelier.models.mlp import MLP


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

import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn.naive_bayes import MultinomialNB

from sommelier.models.naive_bayes import NaiveBayes
from sommelier.models.word_share import WordShareNB

COUNTS = sparse.csr_matrix([[2, 1, 0], [1, 0, 0], [1, 0, 3]])
LABELS = ["red", "red", "white"]


def test_word_shares_by_hand():
    model = WordShareNB().fit(COUNTS, LABELS)
    unseen = 1 / (2 + 3 + 1)
    red, white = 2 / 3 * 3 / 4 * unseen, 1 / 3 * 1 / 4 * 3 / 3
    once, repeated, empty = model.predict_proba([[1, 0, 1], [5, 0, 2], [0, 0, 0]])
    assert once == pytest.approx(np.array([red, white]) / (red + white))
    assert repeated == pytest.approx(once)
    assert empty == pytest.approx([2 / 3, 1 / 3])


def test_counts_get_the_textbook_model():
    ours, textbook = NaiveBayes().fit(COUNTS, LABELS), MultinomialNB(alpha=0.1).fit(COUNTS, LABELS)
    np.testing.assert_allclose(ours.predict_proba(COUNTS), textbook.predict_proba(COUNTS))


def test_shares_can_outweigh_the_prior():
    shares = np.repeat([[0.7, 0.3], [0.3, 0.7]], [90, 10], axis=0)
    labels = np.repeat(["common", "rare"], [90, 10])
    assert set(NaiveBayes(words=None).fit(shares, labels).predict(shares)) == {"common"}
    model, textbook = NaiveBayes(words=20), MultinomialNB(alpha=0.1).fit(shares * 20, labels)
    assert list(model.fit(shares, labels).predict(shares)) == list(labels)
    np.testing.assert_allclose(
        model.predict_proba(shares), textbook.predict_proba(shares * 20), 1e-5
    )


@pytest.mark.parametrize("fit_prior", [True, False])
def test_many_classes_are_stored_by_their_counts_and_scored_as_in_the_textbook(fit_prior):
    X = sparse.random(900, 20_000, 0.001, "csr", rng=0, data_rvs=lambda size: np.full(size, 2))
    y = np.arange(900) % 400
    ours, textbook = (
        model(alpha=0.3, fit_prior=fit_prior).fit(X, y) for model in (NaiveBayes, MultinomialNB)
    )
    np.testing.assert_allclose(ours.class_scores(X[:9]), textbook.predict_joint_log_proba(X[:9]))
    assert len(pickle.dumps(ours)) < 10 * X.nnz + 50 * 400
    logs = textbook.feature_log_prob_
    np.testing.assert_allclose(
        next(ours.telling_weights()), logs[0] - logs[1:].mean(axis=0), 0, 1e-9
    )

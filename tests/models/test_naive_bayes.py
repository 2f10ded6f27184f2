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
    np.testing.assert_array_equal(ours.predict_proba(COUNTS), textbook.predict_proba(COUNTS))


def test_shares_can_outweigh_the_prior():
    shares = np.repeat([[0.7, 0.3], [0.3, 0.7]], [90, 10], axis=0)
    labels = np.repeat(["common", "rare"], [90, 10])
    assert set(NaiveBayes(words=None).fit(shares, labels).predict(shares)) == {"common"}
    model, textbook = NaiveBayes(words=20), MultinomialNB(alpha=0.1).fit(shares * 20, labels)
    assert list(model.fit(shares, labels).predict(shares)) == list(labels)
    np.testing.assert_allclose(model.predict_proba(shares), textbook.predict_proba(shares * 20))

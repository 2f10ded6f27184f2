import numpy as np
import pytest


class Population:
    """A classifier with known error rates, and so a known true macro F1."""

    def __init__(self, support, recall, seed=0):
        self.random = np.random.default_rng(seed)
        self.support = np.array(support)
        count = len(support)
        recall = np.broadcast_to(recall, count)
        mistakes = self.support * self.random.gamma(0.5, size=(count, count)) * (1 - np.eye(count))
        shares = mistakes / mistakes.sum(axis=1, keepdims=True)
        self.rates = np.diag(recall) + shares * (1 - recall)[:, None]
        counts = self.rates * self.support[:, None]
        self.f1 = np.mean(2 * np.diag(counts) / (counts.sum(axis=0) + counts.sum(axis=1)))
        self.true = np.repeat(np.arange(count), support)

    def predict(self):
        counts = self.random.multinomial(self.support, self.rates)
        predicted = np.repeat(np.arange(counts.size) % len(counts), counts.ravel())
        return predicted[np.argsort(self.true + self.random.random(len(predicted)))]


@pytest.fixture
def population():
    return Population

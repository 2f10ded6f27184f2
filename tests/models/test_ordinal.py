from itertools import combinations

import numpy as np
import pytest
from sklearn.metrics import f1_score

from sommelier.models.ordinal import Ordinal
from sommelier.models.thresholds import best_thresholds

NAMES = np.array(["poor", "fair", "good", "best"])


def macro_f1(ranks, predicted, thresholds):
    return f1_score(ranks, np.searchsorted(thresholds, predicted), average="macro")


def test_thresholds_match_a_brute_force_search():
    random = np.random.default_rng(0)
    ranks = np.repeat([0, 1, 2], [300, 3000, 100])
    predicted = ranks + random.normal(0, 0.5, len(ranks))
    pairs = combinations(np.linspace(-0.4, 2.4, 15), 2)
    best = max(macro_f1(ranks, predicted, pair) for pair in pairs)
    found = macro_f1(ranks, predicted, best_thresholds(predicted, ranks))
    assert found > best - 0.005
    assert found > macro_f1(ranks, predicted, [0.5, 1.5]) + 0.03


def test_separable_classes_are_cut_apart():
    ranks = np.repeat(np.arange(5), [1, 40, 2, 40, 1])
    assert macro_f1(ranks, ranks * 2.0, best_thresholds(ranks * 2.0, ranks)) == 1


def test_equal_predictions_give_the_commonest_class():
    ranks = np.repeat([0, 1, 2], [2, 9, 3])
    assert np.searchsorted(best_thresholds(np.full(14, 0.3), ranks), 0.3) == 1


@pytest.mark.parametrize(
    "unit", [lambda z: 88 + 3 * z, lambda z: 30 * np.exp(z)], ids=["points", "price"]
)
def test_learns_the_number_and_orders_the_classes_by_it(unit):
    X = np.random.default_rng(0).normal(size=(3000, 4))
    quality = X.sum(axis=1) / 2
    values, labels = unit(quality), NAMES[np.searchsorted([-1, 0, 1.5], quality)]
    model = Ordinal(folds=3, random_state=0).fit(X[:2000], labels[:2000], values[:2000])
    assert f1_score(labels[2000:], model.predict(X[2000:]), average="macro") > 0.9
    scores, numbers = model.scores_and_values(X[2000:])
    np.testing.assert_array_equal(scores, model.decision_function(X[2000:]))
    np.testing.assert_array_equal(numbers, model.predict_value(X[2000:]))
    errors = np.abs(numbers - values[2000:])
    assert np.median(errors) < 0.1 * np.median(np.abs(values - np.median(values)))


def test_thresholds_come_from_rows_that_a_network_has_not_seen():
    """Each row has a word of its own, so training rows can be told apart only by heart."""
    values = np.repeat([0.0, 1.0], [270, 30])
    X = np.eye(300)
    model = Ordinal(folds=3, dropout=0, random_state=0).fit(X, values.astype(str), values)
    by_heart = model.predict_value(X)
    assert by_heart[270:].min() > by_heart[:270].max() + 0.3
    assert model.scale_.undo(model.thresholds_)[0] < 0.2

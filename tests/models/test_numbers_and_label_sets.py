import numpy as np
import pytest
from scipy import optimize, sparse, special
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from sommelier.errors import SommelierError
from sommelier.models.linear import LinearRegressor, LinearSVM, Logistic
from sommelier.models.losses import HUBER_DELTA
from sommelier.models.mlp import MLP
from sommelier.models.ordinal import Ordinal

MODELS = [LinearSVM(random_state=0), Logistic(C=10, random_state=0), MLP(dropout=0, random_state=0)]


def counts_and_signals(rows, signals):
    random = np.random.default_rng(0)
    X = random.poisson(2 / np.arange(1, 21) ** 0.5, (rows, 20)).astype(float)
    signal = X @ random.normal(size=(20, signals))
    return X, (signal - signal.mean(axis=0)) / signal.std(axis=0)


def test_the_regressor_minimises_hubers_loss_with_a_free_intercept():
    X, signal = counts_and_signals(200, 1)
    y = signal[:, 0] + np.random.default_rng(1).standard_t(2, 200)
    model = LinearRegressor(C=0.05, relative=False, tol=1e-6, random_state=0).fit(X, y)

    def objective(weights):
        errors = X @ weights[1:] + weights[0] - model.scale_.apply(y)
        return weights[1:] @ weights[1:] / 2 + 0.05 * 2 * special.huber(HUBER_DELTA, errors).sum()

    best = optimize.minimize(objective, np.zeros(21)).x
    np.testing.assert_allclose(np.r_[model.intercept_, model.coef_[0]], best, atol=1e-3)


@pytest.mark.parametrize("model", [*MODELS, Ordinal(folds=2, dropout=0, random_state=0)], ids=repr)
@pytest.mark.parametrize(
    "unit", [lambda z: 3 * z - 88, lambda z: 30 * np.exp(z)], ids=["linear", "price"]
)
def test_regressors_learn_a_number_despite_one_wild_value(model, unit):
    X, signal = counts_and_signals(1200, 1)
    y = unit(signal[:, 0])
    y[0] = 1e9
    predicted = model.as_regressor().fit(X[:1000], y[:1000]).predict(X[1000:])
    assert np.abs(predicted - y[1000:]).mean() < 0.2 * np.abs(y[1000:] - np.median(y)).mean()


def test_settings_carry_over():
    regressor = Ordinal(folds=3, hidden=7, random_state=5).as_regressor()
    assert (regressor.networks, regressor.hidden, regressor.random_state) == (3, 7, 5)
    model = Logistic(C=3, class_weight="sqrt")
    assert model.as_multilabel().get_params() == model.get_params()


@pytest.mark.parametrize("class_weight", [None, "balanced"])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [(LinearSVM, LinearSVC()), (Logistic, LogisticRegression(solver="liblinear"))],
)
def test_each_label_gets_the_model_that_liblinear_gives_it(ours, theirs, class_weight):
    X, signals = counts_and_signals(300, 35)
    Y = (signals > np.linspace(0, 1.5, 35)).astype(int)
    model = ours(C=0.1, relative=False, class_weight=class_weight, tol=1e-5, random_state=0)
    scores = model.as_multilabel().fit(X, sparse.csr_matrix(Y)).decision_function(X)
    for label in 0, 17, 34:
        weight = Y.sum(axis=0).mean() / Y[:, label].sum() if class_weight else 1
        theirs.set_params(C=0.1, tol=1e-8, class_weight={0: 1, 1: weight}).fit(X, Y[:, label])
        np.testing.assert_allclose(scores[:, label], theirs.decision_function(X), atol=3e-3)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_a_label_may_be_on_no_row_or_on_all(model):
    X, signals = counts_and_signals(1200, 4)
    Y = signals > [0, 1, np.inf, -np.inf]
    predicted = model.as_multilabel().fit(X[:1000], Y[:1000]).predict(X[1000:])
    assert np.all((predicted == Y[1000:]).mean(axis=0) >= [0.9, 0.9, 1, 1])


def test_weights_by_name_are_refused_for_label_sets():
    with pytest.raises(SommelierError, match="balanced, sqrt or null"):
        LinearSVM(class_weight={"a": 2}).as_multilabel().fit(np.eye(2), np.eye(2))

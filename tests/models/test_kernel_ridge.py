import numpy as np
import pytest
from sklearn import kernel_ridge as reference

from sommelier.models import kernel_ridge
from sommelier.models.kernel_ridge import KernelRidge

RANDOM = np.random.default_rng(0)
X, NEW = (5 + RANDOM.normal(size=(rows, 4)).astype("f") for rows in (700, 50))
NUMBERS = np.sin(X[:, 0]) + X[:, 1] + RANDOM.normal(size=len(X)) / 5


def expected(y):
    model = reference.KernelRidge(alpha=0.3, kernel="rbf", gamma=2 / X.var(axis=0).sum())
    return model.fit(X.astype(float), y - y.mean(axis=0)).predict(NEW) + y.mean(axis=0)


@pytest.mark.parametrize(("exact_rows", "tolerance"), [(700, 0.005), (699, 0.1)])
def test_it_gives_scikit_learns_numbers_and_landmarks_come_close(
    monkeypatch, exact_rows, tolerance
):
    monkeypatch.setattr(kernel_ridge, "EXACT_ROWS", exact_rows)
    monkeypatch.setattr(kernel_ridge, "LANDMARKS", 300)
    model = KernelRidge(alpha=0.3, gamma=2).fit(X, NUMBERS)
    assert len(model.rows_) == (700 if exact_rows == 700 else 300)
    assert np.abs(model.predict(NEW) - expected(NUMBERS)).mean() < tolerance


def test_classes_and_label_sets_are_scored_by_their_shares():
    classes = np.array(["c", "a", "b"])[np.digitize(NUMBERS, [3.5, 5])]
    marks = (classes[:, None] == ["a", "b", "c"]).astype(np.int8)
    wanted = np.log(np.log1p(np.exp(10 * expected(marks))))
    model = KernelRidge(alpha=0.3, gamma=2)
    np.testing.assert_allclose(model.fit(X, classes).class_scores(NEW), wanted, atol=0.05)
    np.testing.assert_allclose(model.fit(X, marks).decision_function(NEW), wanted, atol=0.05)

import pickle
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from sommelier.errors import SommelierError
from sommelier.models.sparse_rows import SparseRows
from sommelier.models.svm import KernelSVC, one_vs_one, solver
from sommelier.saving import kinds
from sommelier.support.parallel import thread_map

ROWS, TRAIN = 700, 600


def counts(labels, rng, length=25):
    """Texts whose words follow Zipf's law, bent a little by the class."""
    rates = rng.lognormal(0, 0.6, (labels.max() + 1, 900)) / np.arange(2, 902)
    rates *= length / rates.sum(axis=1, keepdims=True)
    return sparse.csr_matrix(rng.poisson(rates[labels]), dtype=np.float32)


def long_counts(labels, rng):
    """Some dot products fit in a byte and some do not."""
    lengths = np.where(np.arange(len(labels)) % 7, 1, 6).astype(np.float32)
    return sparse.csr_matrix(sparse.diags(lengths) @ counts(labels, rng))


def weights(labels, rng):
    matrix = counts(labels, rng)
    matrix.data *= rng.uniform(-0.3, 1, matrix.nnz).astype(np.float32)
    return matrix


def vectors(labels, rng):
    centres = rng.normal(0, 0.4, (labels.max() + 1, 12))
    return (centres[labels] + rng.normal(size=(len(labels), 12))).astype(np.float32)


def topics(labels, rng):
    """Shares in which all of a row's absent topics have one small value."""
    mass = counts(labels, rng, length=8)[:, :40].toarray() + np.float32(0.05)
    return mass / mass.sum(axis=1, keepdims=True)


def mixed(labels, rng):
    return sparse.hstack([counts(labels, rng), vectors(labels, rng)], format="csr")


def weights_and_vectors(labels, rng):
    return sparse.hstack([weights(labels, rng), vectors(labels, rng)], format="csr")


def words_and_topics(labels, rng):
    return sparse.hstack([topics(labels, rng), counts(labels, rng)], format="csr")


def far_apart(labels, rng):
    """Distances that float32 would lose beside the norms."""
    points = vectors(labels, rng)
    points[::2, 0] += 3000
    return points


def problem(make, classes=3, rows=ROWS):
    rng = np.random.default_rng(0)
    labels = np.minimum(rng.geometric(1.5 / classes, rows) - 1, classes - 1)
    return make(labels, rng), labels


@pytest.fixture(params=["stored", "computed"])
def large_problem_paths(request, monkeypatch):
    """Send a few hundred rows down the paths that otherwise take thousands."""
    monkeypatch.setattr(one_vs_one, "SMALL_CLASS", 16)
    monkeypatch.setattr(solver, "_FEWEST_CHOSEN", 96)
    if request.param == "computed":
        monkeypatch.setattr(solver, "STORED_ROWS", 100)
        monkeypatch.setattr(solver, "_BLOCK_ROWS", 64)


@pytest.mark.usefixtures("large_problem_paths")
@pytest.mark.parametrize(
    ("make", "settings"),
    [
        (counts, {"C": 5, "gamma": 0.02}),
        (counts, {"class_weight": "balanced"}),
        (counts, {"gamma": 3.0}),
        (counts, {"kernel": "linear", "C": 0.05}),
        (long_counts, {"C": 5, "gamma": 0.004}),
        (weights, {"C": 3, "class_weight": {0: 0.5, 2: 4}}),
        (vectors, {"C": 20, "gamma": "auto"}),
        (vectors, {"C": 5, "gamma": 0.02, "class_weight": "balanced"}),
        (vectors, {"C": 100, "gamma": 5e-5}),
        (vectors, {"kernel": "linear", "C": 0.1}),
        (topics, {"C": 100, "gamma": 0.02}),
        (topics, {"kernel": "linear"}),
        (mixed, {}),
        (weights_and_vectors, {}),
        (words_and_topics, {"C": 2}),
        (far_apart, {"gamma": 0.1}),
    ],
)
def test_decisions_are_libsvms(make, settings):
    X, y = problem(make)
    settings = settings | {"tol": 1e-6, "decision_function_shape": "ovo"}
    ours, theirs = (model(**settings).fit(X[:TRAIN], y[:TRAIN]) for model in (KernelSVC, SVC))
    np.testing.assert_allclose(
        ours.decision_function(X[TRAIN:]), theirs.decision_function(X[TRAIN:]), atol=3e-4
    )


@pytest.mark.usefixtures("large_problem_paths")
def test_the_solution_is_optimal_to_the_tolerance():
    X, y = problem(counts, classes=2)
    model = KernelSVC(C=2, gamma=0.02).fit(X, y)
    coef, sign = np.zeros(len(y)), np.where(y == 0, 1, -1)
    coef[model.support_] = model.machines_.coefficients.values
    residual = sign - rbf_kernel(X.astype(float), gamma=0.02) @ coef
    may_rise, may_fall = coef < np.maximum(2 * sign, 0), coef > np.minimum(2 * sign, 0)
    assert residual[may_rise].max() - residual[may_fall].min() < 1.01e-3
    assert abs(coef.sum()) < 1e-9
    assert np.all((sign * coef >= 0) & (sign * coef <= 2))


@pytest.mark.parametrize("classes", [2, 7])
@pytest.mark.parametrize("break_ties", [False, True])
def test_labels_and_scores_are_scikit_learns(classes, break_ties):
    X, y = problem(vectors, classes)
    names = np.array(list("gfedcba"))[y]
    ours, theirs = (
        model(break_ties=break_ties, tol=1e-6).fit(X[:300], names[:300])
        for model in (KernelSVC, SVC)
    )
    scores, labels = ours.decision_function(X), ours.predict(X)
    np.testing.assert_array_equal(labels, theirs.predict(X))
    np.testing.assert_allclose(scores, theirs.decision_function(X), atol=1e-4)
    np.testing.assert_array_equal(ours.n_support_, theirs.n_support_)

    if classes > 2:
        assert np.array_equal(ours.classes_[scores.argmax(axis=1)], labels) == break_ties


@pytest.mark.usefixtures("large_problem_paths")
def test_a_gamma_of_zero_predicts_the_largest_class():
    X, y = problem(counts)
    assert set(KernelSVC(gamma=0).fit(X, y).predict(X)) == {np.bincount(y).argmax()}


def test_gamma_factor_multiplies_scale():
    X, y = problem(counts)
    expected = 3 / (X.shape[1] * X.toarray().var(dtype=float))
    assert KernelSVC(gamma_factor=3).fit(X, y).gamma_ == pytest.approx(expected)
    assert KernelSVC(gamma=0.02, gamma_factor=3).fit(X, y).gamma_ == 0.02


@pytest.mark.usefixtures("large_problem_paths")
@pytest.mark.parametrize(("make", "classes"), [(counts, 2), (mixed, 4), (vectors, 4)])
def test_the_number_of_cores_changes_no_bit(make, classes, monkeypatch):
    X, y = problem(make, classes)

    def scores(_=None):
        return KernelSVC(C=3, gamma=0.02).fit(X, y).decision_function(X).tobytes()

    results = set()
    for cores in "125":
        monkeypatch.setenv("OMP_NUM_THREADS", cores)
        results.add(scores())
    assert results == set(thread_map(scores, range(2)))


@pytest.mark.parametrize("make", [long_counts, topics, mixed])
def test_a_rows_scores_do_not_depend_on_its_batch(make):
    X, y = problem(make, rows=1300)
    model = KernelSVC(decision_function_shape="ovo").fit(X[:300], y[:300])
    together = model.decision_function(X)
    for row in 0, 701, 1299:
        np.testing.assert_allclose(model.decision_function(X[[row]])[0], together[row], atol=1e-5)


def test_new_rows_need_not_resemble_the_training_rows():
    X, y = problem(counts)
    X = X.toarray()
    X[:TRAIN, 500:] = 0
    X[TRAIN:] *= -0.7
    X[-1] = 0
    ours = KernelSVC(tol=1e-6).fit(sparse.csr_array(X[:TRAIN]), y[:TRAIN])
    expected = SVC(tol=1e-6).fit(X[:TRAIN], y[:TRAIN]).decision_function(X[TRAIN:])
    np.testing.assert_allclose(ours.decision_function(X[TRAIN:]), expected, atol=1e-4)


def test_repeated_sparse_entries_add_up_and_the_input_is_left_alone():
    X, y = problem(counts)
    halves = sparse.csr_matrix((X.data.repeat(2) / 2, X.indices.repeat(2), X.indptr * 2), X.shape)
    scores = KernelSVC().fit(halves, y).decision_function(halves)
    np.testing.assert_array_equal(scores, KernelSVC().fit(X, y).decision_function(X))
    assert halves.nnz == 2 * X.nnz


def test_an_unreachable_tolerance_still_ends():
    X, y = problem(vectors)
    np.testing.assert_allclose(
        KernelSVC(tol=1e-30).fit(X, y).decision_function(X),
        KernelSVC(tol=1e-7).fit(X, y).decision_function(X),
        atol=1e-5,
    )


def test_the_pickle_is_smaller_than_scikit_learns():
    X, y = problem(counts, classes=12)
    model = KernelSVC().fit(X, y)
    pickled = pickle.dumps(model)
    assert len(pickled) < 0.7 * len(pickle.dumps(SVC().fit(X, y)))
    np.testing.assert_array_equal(pickle.loads(pickled).predict(X), model.predict(X))


@pytest.mark.parametrize(
    ("settings", "labels", "advice"),
    [
        ({}, np.arange(KernelSVC.max_rows + 1) % 2, "500,001.*linear_svm.*split.train_rows"),
        ({}, ["red", "red"], 'one class, "red"'),
        ({"class_weight": {0: 0}}, [0, 1], "above 0"),
        ({"break_ties": True, "decision_function_shape": "ovo"}, [0, 1], "ovr"),
    ],
)
def test_refusals(settings, labels, advice):
    with pytest.raises(SommelierError, match=advice):
        KernelSVC(**settings).fit(np.ones((len(labels), 1)), labels)


def test_values_whose_squares_overflow_are_refused():
    with pytest.raises(SommelierError, match="Scale the features"):
        KernelSVC().fit([[1.0], [-1e200]], [0, 1])


def test_rows_without_any_feature_give_the_largest_class():
    nothing = sparse.csr_array((5, 3))
    assert set(KernelSVC().fit(nothing, [0, 1, 1, 1, 2]).predict(nothing)) == {1}


def test_scikit_learns_estimator_checks():
    check_estimator(KernelSVC(), on_skip=None)
    adapted = KernelSVC(class_weight="balanced", damp_long_texts=True, correct_intercepts=True)
    check_estimator(adapted, on_skip=None)


def test_square_root_weights_go_half_way_to_balanced():
    X, y = problem(counts)
    weights = np.sqrt(len(y) / np.bincount(y))
    weights /= weights[y].mean()
    ours = KernelSVC(class_weight="sqrt", tol=1e-6).fit(X, y)
    theirs = SVC(class_weight=dict(enumerate(weights)), tol=1e-6).fit(X, y)
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=3e-4)


def test_small_classes_trained_in_tiles_get_libsvms_decisions(monkeypatch):
    monkeypatch.setattr(one_vs_one, "SMALL_CLASS", 30)
    X, y = problem(counts, classes=30)
    settings = {"tol": 1e-6, "class_weight": "balanced", "decision_function_shape": "ovo"}
    ours, theirs = (model(**settings).fit(X[:TRAIN], y[:TRAIN]) for model in (KernelSVC, SVC))
    np.testing.assert_allclose(
        ours.decision_function(X[TRAIN:]), theirs.decision_function(X[TRAIN:]), atol=3e-4
    )


def test_memory_does_not_grow_with_rows_times_pairs(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    y = np.arange(1200) % 300
    X = counts(y, np.random.default_rng(0))
    KernelSVC().fit(X[:9], y[:9]).predict(X[:9])
    tracemalloc.start()
    predicted = KernelSVC(C=100).fit(X, y).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_array_equal(predicted, y)
    assert peak < 60e6  # the decisions on one batch of 1,024 rows would take 367 MB


@pytest.mark.parametrize("classes", [2, 12])
@pytest.mark.parametrize("break_ties", [False, True])
def test_class_scores_lead_with_the_vote_and_show_confidence(classes, break_ties):
    X, y = problem(vectors, classes, rows=1500)
    ours, theirs = (
        model(break_ties=break_ties, tol=1e-6).fit(X[:500], y[:500]) for model in (KernelSVC, SVC)
    )
    scores, predicted = ours.class_scores(X[500:]), theirs.predict(X[500:])
    np.testing.assert_array_equal(scores.astype(np.float32).argmax(axis=1), predicted)
    assert roc_auc_score(predicted == y[500:], scores.max(axis=1)) > 0.65


def test_corrected_intercepts_give_small_classes_their_rows_under_tfidf():
    rng = np.random.default_rng(0)
    y = rng.choice(4, 1500, p=[0.7, 0.1, 0.1, 0.1])
    rates = rng.lognormal(0, 0.8, (4, 3000)) * 0.007
    words = sparse.csr_matrix(rng.poisson(rates[y]))

    def fitted(X, correct):
        model = KernelSVC(
            C=5, gamma_factor=0.5, class_weight="balanced", correct_intercepts=correct
        )
        return model.fit(X[:700], y[:700])

    X = TfidfTransformer().fit_transform(words)
    plain, corrected = (
        f1_score(y[700:], fitted(X, each).predict(X[700:]), average="macro")
        for each in (False, True)
    )
    assert corrected > plain + 0.2
    np.testing.assert_array_equal(
        *(fitted(words, each).class_scores(words) for each in (False, True))
    )


def test_support_vectors_that_were_saved_in_levels_give_the_same_scores():
    X, y = problem(vectors)
    model = KernelSVC().fit(X, y)
    expected, pairs = model.class_scores(X), model.machines_
    dense = pairs.vectors.dense
    levels = SparseRows.of(sparse.csr_array(np.hstack([dense[:, :1], dense - dense[:, :1]])))
    layout = replace(pairs.kernel.layout, common=1 + dense.shape[1])
    old = vars(pairs) | {
        "kernel": replace(pairs.kernel, layout=layout),
        "vectors": pairs.vectors._replace(dense=dense[:, :0], sparse=levels),
    }
    model.machines_ = kinds.restore("svm_pairs", 1, old)
    np.testing.assert_allclose(model.class_scores(X), expected, atol=1e-5)

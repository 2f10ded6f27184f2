"""Numbers, label sets, and the paired test for every metric."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from sommelier.evaluation.interval import interval, mean_interval, share_interval
from sommelier.evaluation.scorecard import score_rows
from sommelier.evaluation.significance import estimate, judge
from sommelier.tasks import Classes, LabelSets, Number
from sommelier.tasks.metrics import F1, MAE
from sommelier.tasks.outcomes import Outcomes
from tests.evaluation.test_statistics import rate

ORDER = ["low", "fair", "high", "top"]
ROWS = 120


def numbers(random):
    true = random.normal(1e6, 3, ROWS)
    return pd.DataFrame({"true": true, "predicted": true + random.gamma(4, 0.5, ROWS) - 1})


def label_sets(random):
    true = random.random((ROWS, 4)) < [0.5, 0.3, 0.2, 0.15]
    predicted = true ^ (random.random(true.shape) < 0.15)
    sides = {"true": true, "predicted": predicted}
    return pd.DataFrame({k: [np.array(ORDER)[row] for row in v] for k, v in sides.items()})


def classes(random):
    true = random.integers(4, size=ROWS)
    scores = np.array([random.dirichlet(1 + 1.5 * row) for row in np.eye(4)[true]])
    given = scores.argmax(axis=1)
    frame = pd.DataFrame(scores, columns=[f"score_{name}" for name in ORDER])
    names = np.array(ORDER)
    frame["confidence"] = scores.max(axis=1)
    return frame.assign(true=names[true], predicted=names[given], value=true, predicted_value=given)


def on_sets(score, **options):
    def indicator(sets):
        return [[name in each for name in ORDER] for each in sets]

    return lambda f: score(indicator(f["true"]), indicator(f["predicted"]), **options)


def on(score, true="true", predicted="predicted", **options):
    return lambda frame: score(frame[true], frame[predicted], **options)


def reference_log_loss(frame):
    return metrics.log_loss(frame["true"], frame[[f"score_{name}" for name in sorted(ORDER)]])


def reference_calibration_error(frame):
    gaps = frame["confidence"] - (frame["true"] == frame["predicted"])
    bins = gaps.groupby(pd.cut(frame["confidence"], np.linspace(0, 1, 16)))
    return (bins.mean().abs() * bins.size()).sum() / len(frame)


MACRO = {
    "precision_macro": metrics.precision_score,
    "recall_macro": metrics.recall_score,
    "f1_macro": metrics.f1_score,
}
NUMBERS = {
    "mae": on(metrics.mean_absolute_error),
    "rmse": on(metrics.root_mean_squared_error),
    "r2": on(metrics.r2_score),
}
SETS = {name: on_sets(score, average="macro") for name, score in MACRO.items()}
SETS["f1_micro"] = on_sets(metrics.f1_score, average="micro")
CLASSES = {name: on(score, average="macro") for name, score in MACRO.items()} | {
    "accuracy": on(metrics.accuracy_score),
    "quadratic_kappa": on(metrics.cohen_kappa_score, labels=ORDER, weights="quadratic"),
    "within_one_accuracy": lambda f: (abs(f["value"] - f["predicted_value"]) <= 1).mean(),
    "mae": on(metrics.mean_absolute_error, "value", "predicted_value"),
    "r2": on(metrics.r2_score, "value", "predicted_value"),
    "log_loss": reference_log_loss,
    "calibration_error": reference_calibration_error,
}
KINDS = [(numbers, Number(), NUMBERS), (label_sets, LabelSets(ORDER), SETS)]
KINDS.append((classes, Classes(ORDER, ordered=True), CLASSES))
every_metric = pytest.mark.parametrize(
    ("make", "metric", "reference"),
    [
        pytest.param(make, metric, references[metric.name], id=f"{task.name} {metric.name}")
        for make, task, references in KINDS
        for metric in task.metrics
        if metric.name in references
    ],
)


@pytest.mark.parametrize(("make", "task", "references"), KINDS)
def test_metrics_equal_scikit_learns(make, task, references):
    frame = make(np.random.default_rng(0)).sample(frac=1, random_state=0)
    found = score_rows(task, frame).metrics
    expected = {name: reference(frame) for name, reference in references.items()}
    assert {name: v for name, v in found.items() if not name.endswith(("_low", "_high"))} == (
        pytest.approx(expected)
    )


@every_metric
def test_every_metric_has_an_interval_as_wide_as_a_plain_bootstraps(make, metric, reference):
    frame = make(np.random.default_rng(0))
    options = {"n_resamples": 50, "method": "percentile", "rng": np.random.default_rng(0)}
    drawn = stats.bootstrap([np.arange(ROWS)], lambda rows: reference(frame.iloc[rows]), **options)
    low, high = interval(frame, metric)
    assert low < reference(frame) < high
    assert 0.7 < (high - low) / (2 * 1.96 * drawn.standard_error) < 1.7


@every_metric
def test_an_estimate_is_scikit_learns_metric_with_each_group_left_out(make, metric, reference):
    frame = make(np.random.default_rng(0)).assign(row=range(ROWS), group=np.arange(ROWS) % 7)
    found = estimate(frame, metric)
    without = np.array([reference(frame[frame["group"] != group]) for group in range(7)])
    assert found.value == pytest.approx(reference(frame))
    assert found.shifts.to_numpy() == pytest.approx((without - without.mean()) * np.sqrt(6 / 7))


@pytest.mark.filterwarnings("error")
def test_empty_sets_and_constant_numbers_have_scores():
    silent = pd.DataFrame(
        {"row": [0, 1, 2], "true": [["a", "a"], [], ["b"]], "predicted": [[]] * 3}
    )
    found = score_rows(LabelSets(["a", "b", "c"]), silent)
    assert (found.metrics["f1_macro"], found.never_predicted) == (0, ["a", "b"])
    assert found.tables["per_class.csv"]["support"].tolist() == [1, 1, 0]
    assert estimate(silent, F1).value == 0
    constant = pd.DataFrame({"true": [0.1] * 3, "predicted": [1.1] * 3})
    expected = {"mae": 1, "rmse": 1, "r2": 0, "mae_low": 1, "mae_high": 1}
    assert score_rows(Number(), constant).metrics == pytest.approx(expected)


ERRORS = {
    "normal errors": (lambda random: np.abs(random.normal(size=100)), np.sqrt(2 / np.pi), None),
    "lognormal errors": (lambda random: random.lognormal(0, 1.25, 100), np.exp(0.78125), None),
    "12 groups": (
        lambda random: random.exponential(size=240) * random.gamma(4, 0.25, 12).repeat(20),
        1,
        np.arange(12).repeat(20),
    ),
}


@pytest.mark.parametrize("name", ERRORS)
def test_the_interval_covers_the_true_mae(name):
    draw, truth, groups = ERRORS[name]
    random = np.random.default_rng(0)
    intervals = [mean_interval(draw(random), groups) for _ in range(300)]
    covered = [low <= truth <= high for low, high in intervals]
    assert 0.92 <= rate(f"coverage, MAE, {name}", covered) <= 0.985


@pytest.mark.parametrize("size", [1, 15])
def test_the_interval_covers_the_true_f1_of_label_sets(size):
    from scipy.sparse import csc_array

    random = np.random.default_rng(0)
    shares = np.array([0.4, 0.2, 0.1, 0.1, 0.05, 0.02])[:, None]
    groups = np.arange(300) // size
    hits, false = 0.6 * shares, 0.05 * (1 - shares)
    truth = np.mean(2 * hits / (shares + hits + false))
    covered = []
    for _ in range(200):
        true = random.random((6, 300)) < shares
        recall = random.uniform(0.2, 1, 300)[groups]  # shared by a row's labels, and by a group
        predicted = random.random((6, 300)) < np.where(true, recall, 0.05)
        sides = (csc_array(side.astype(int)) for side in (true, predicted))
        low, high = share_interval(F1.statistic(Outcomes(*sides)), groups if size > 1 else None)
        covered.append(low <= truth <= high)
    assert 0.92 <= rate(f"coverage, label sets in groups of {size}", covered) <= 0.985


def test_equal_regressors_are_seldom_called_different_and_a_gap_has_no_bound():
    random = np.random.default_rng(0)
    frames = [numbers(random).assign(row=range(ROWS)) for _ in range(100)]
    runs = [estimate(frame, MAE) for frame in frames]
    called = [judge(runs[i] - runs[i - j]).significant for i in range(100) for j in range(1, 6)]
    assert 0.01 <= rate("false positives, MAE", called) <= 0.07
    far = judge(estimate(frames[0].assign(predicted=frames[0]["true"] + 50), MAE) - runs[0])
    assert far.significant and 30 < far.low < far.value < far.high


def test_a_single_miss_has_about_poisson_s_upper_bound():
    high = mean_interval(np.r_[3.0, np.zeros(99)])[1]
    assert high == pytest.approx(3 * stats.gamma.ppf(0.975, 2) / 100, rel=0.15)

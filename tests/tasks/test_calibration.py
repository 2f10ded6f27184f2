import numpy as np
import pytest
from scipy import special, stats

from sommelier.tasks.calibration import ClassCalibration, LabelCalibration
from sommelier.tasks.precision_curve import PrecisionCurve

NAMES = list("abcdef")


def calibration_error(confidence, right):
    return np.abs(np.bincount((confidence * 15).astype(int), confidence - right)).sum() / len(right)


def population(rows, seed):
    """True log odds, and labels drawn from them."""
    random = np.random.default_rng(seed)
    logits = random.normal(size=(rows, 6)) * random.uniform(0.5, 4, (rows, 1))
    return logits, np.array(NAMES)[(logits + random.gumbel(size=logits.shape)).argmax(axis=1)]


@pytest.mark.parametrize(
    ("distort", "error"),
    [
        (lambda z: z * 40 + 76, 0.03),
        (lambda z: z / 50, 0.03),
        (np.arcsinh, 0.03),
        (lambda z: z * np.abs(z), 0.04),  # no temperature undoes this one
    ],
    ids=["sharp", "flat", "squashed", "stretched"],
)
def test_any_scale_of_scores_becomes_the_true_probabilities(distort, error):
    (fitted_on, y), (logits, new) = population(2000, 0), population(20_000, 1)
    calibration = ClassCalibration.fit(distort(fitted_on), y, NAMES)
    found = calibration.apply(distort(logits))
    assert (found.probabilities.argmax(axis=1) == logits.argmax(axis=1)).all()
    assert found.probabilities.sum(axis=1) == pytest.approx(1)
    assert (
        np.abs(found.confidence - special.softmax(logits, axis=1).max(axis=1)).mean() < 1.5 * error
    )
    right = np.array(NAMES)[logits.argmax(axis=1)] == new
    assert calibration_error(found.confidence, right) < error


@pytest.mark.parametrize("rows", [0, 1, 5])
@pytest.mark.parametrize("label", ["a", "b", "unseen"])
def test_a_few_rows_never_make_it_certain(rows, label):
    scores = np.tile([3.0, 1.0], (rows, 1))
    found = ClassCalibration.fit(scores, np.full(rows, label), ["a", "b"]).apply(
        np.array([[3.0, 1.0]])
    )
    assert 0.5 < found.confidence[0] < 0.98


def test_label_sets_get_each_labels_probability_and_that_of_the_whole_set():
    random = np.random.default_rng(0)
    logits = random.normal(-1, 2, size=(6000, 3))
    y = random.random(logits.shape) < special.expit(logits)
    scores = logits * [0.2, 1, 5] + [0.1, 0, -1]
    found = LabelCalibration.fit(scores, y, NAMES[:3]).apply(scores)
    assert np.abs(found.probabilities - special.expit(logits)).mean() < 0.02
    assert calibration_error(found.confidence, ((scores > 0) == y).all(axis=1)) < 0.03


def test_a_threshold_allows_for_the_number_of_rows():
    def record(rows):
        return PrecisionCurve.of(np.linspace(0.998, 1, rows), np.ones(rows, bool))

    assert record(100).threshold(0.98) is None
    assert record(200).threshold(0.98) == (0.998, 1.0)
    reference = stats.binomtest(200, 200, alternative="greater").proportion_ci(0.9).low
    assert record(200).assured()[-1] == pytest.approx(reference)


def test_the_least_sure_rows_are_answered_only_if_their_own_confidence_is_enough():
    curve = PrecisionCurve.of(np.linspace(0.5, 1, 1001), np.ones(1001, bool))
    assert curve.threshold(0.9) == pytest.approx((0.5625, 0.875), abs=0.001)
    assert curve.threshold(0.53)[0] == 0.53
    assert curve.threshold(0.4) == (0.5, 1.0)


def test_a_threshold_keeps_its_promise_on_new_rows():
    reached = []
    for seed in range(200):
        random = np.random.default_rng(seed)
        confidence = random.uniform(0.6, 1, 1500)
        curve = PrecisionCurve.of(confidence, random.random(1500) < confidence)
        least, share = curve.threshold(0.9)
        assert share == (confidence >= least).mean()
        reached.append((1 + least) / 2)
    assert np.mean(np.array(reached) >= 0.9) > 0.87 and 0.9 < np.mean(reached) < 0.925


@pytest.mark.parametrize("rivals", [1, 10])
def test_luck_among_thresholds_and_rivals_is_seldom_granted(rivals):
    """Every threshold of every model falls just short."""
    random, granted = np.random.default_rng(0), []
    for _ in range(100):
        right = max(random.random((rivals, 300)) < 0.899, key=np.sum)
        granted.append(PrecisionCurve.of(random.uniform(0.8, 1, 300), right).threshold(0.9, rivals))
    assert sum(map(bool, granted)) <= 10


@pytest.mark.parametrize("count", [6, 30])
def test_noisy_groups_are_allowed_for(count):
    """One customer in five mislabels a fifth of the rows, so no threshold gives over .96."""
    random, groups = np.random.default_rng(0), np.arange(1200) % count
    by_group = by_row = 0
    for _ in range(100):
        confidence, noisy = random.beta(12, 0.4, 1200), random.random(count) < 0.2
        right = random.random(1200) < confidence * (1 - 0.2 * noisy[groups])
        by_group += bool(PrecisionCurve.of(confidence, right, groups).threshold(0.97))
        by_row += bool(PrecisionCurve.of(confidence, right).threshold(0.97))
    assert by_group <= 10 and by_row > 2 * by_group
    assert PrecisionCurve.of(confidence, np.ones(1200, bool), groups).threshold(0.9)


def test_rows_of_equal_confidence_are_answered_together():
    record = PrecisionCurve.of(np.full(1000, 0.8), np.arange(1000) < 800)
    assert record.threshold(0.9) is None and record.threshold(0.7) == (0.8, 1.0)

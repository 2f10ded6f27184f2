"""Seeded simulations. `pytest -s` prints the rates that docs/comparing.md quotes."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from sommelier.evaluation import interval, significance
from sommelier.evaluation.significance import ALIKE_SPLITS, Estimate, judge, mean_of
from sommelier.tasks.metrics import F1
from sommelier.tasks.outcomes import Outcomes, one_hot

BANDS = [40, 330, 490, 480, 70, 10]
TASKS = {
    "4 even classes": ([150] * 4, 0.7),
    "rare class, recall 0.1": (BANDS, [0.5, 0.7, 0.6, 0.7, 0.4, 0.1]),
    "rare class, recall 0.4": (BANDS, [0.5, 0.7, 0.6, 0.7, 0.4, 0.4]),
    "77 classes of 40 rows": ([40] * 77, np.linspace(0.75, 0.99, 77)),
    "77 classes of 5 rows": ([5] * 77, 0.8),
}


def slow_after_first(*cases, count=1):
    """`make test` simulates the first cases, and `make test-all` the others too."""
    return [*cases[:count], *(pytest.param(case, marks=pytest.mark.slow) for case in cases[count:])]


def estimate(true, predicted, **more):
    columns = {"row": np.arange(len(true)), "true": true, "predicted": predicted}
    return significance.estimate(pd.DataFrame(columns | more), F1)


def f1_interval(true, predicted, groups=None):
    sides = (one_hot(side, true.max() + 1) for side in (true, predicted))
    return interval.share_interval(F1.statistic(Outcomes(*sides)), groups)


def plain_f1(true, predicted):
    return np.mean(
        [
            2
            * np.sum((true == c) & (predicted == c))
            / (np.sum(true == c) + np.sum(predicted == c))
            for c in np.unique(true)
        ]
    )


def grouped(random, groups, size):
    """Two even classes, and an accuracy that varies by group around 0.75, the true macro F1."""
    group = np.repeat(np.arange(groups), size)
    true = random.integers(2, size=len(group))
    accuracy = random.uniform(0.5, 1, groups)[group]
    return group, true, accuracy


def guess(random, true, accuracy):
    return np.where(random.random(len(true)) < accuracy, true, 1 - true)


def rate(name, events):
    print(f"\n{name}: {np.mean(events):.1%} of {len(events)}")
    return np.mean(events)


@pytest.mark.parametrize("task", slow_after_first(*TASKS, count=2))
def test_the_interval_covers_the_true_score(task, population):
    known = population(*TASKS[task])
    covered = []
    for _ in range(300):
        low, high = f1_interval(known.true, known.predict())
        covered.append(low <= known.f1 <= high)
    assert 0.92 <= rate(f"coverage, {task}", covered) <= 0.985


@pytest.mark.parametrize("groups", slow_after_first(8, 60))
def test_the_interval_covers_only_when_groups_are_resampled(groups):
    random = np.random.default_rng(0)
    by_group, by_row = [], []
    for _ in range(300):
        group, true, accuracy = grouped(random, groups, 40)
        predicted = guess(random, true, accuracy)
        for covered, units in ((by_group, group), (by_row, None)):
            low, high = f1_interval(true, predicted, units)
            covered.append(low <= 0.75 <= high)
    assert 0.92 <= rate(f"coverage, {groups} groups", by_group) <= 0.985
    assert np.mean(by_row) < 0.8


def test_merging_many_groups_keeps_the_interval(monkeypatch):
    random = np.random.default_rng(0)
    group, true, accuracy = grouped(random, 1500, 10)
    outcomes = true, guess(random, true, accuracy), group
    merged = np.ptp(f1_interval(*outcomes))
    monkeypatch.setattr(interval, "MOST_GROUPS", 1500)
    assert merged == pytest.approx(np.ptp(f1_interval(*outcomes)), rel=0.08)


def test_one_group_says_nothing():
    true, group = np.arange(100) % 2, np.zeros(100, int)
    assert f1_interval(true, true, group) == (0, 1)
    difference = estimate(true, true, group=group) - estimate(true, 1 - true, group=group)
    assert judge(difference).p_value == 1


@pytest.mark.parametrize("task", slow_after_first(*TASKS, count=2))
def test_equal_classifiers_are_seldom_called_different(task, population):
    known = population(*TASKS[task])
    runs = [estimate(known.true, known.predict()) for _ in range(200)]
    called = [
        judge(runs[i] - runs[i - step]).significant for i in range(200) for step in range(1, 6)
    ]
    assert 0.01 <= rate(f"false positives, {task}", called) <= 0.07


@pytest.mark.parametrize("task", slow_after_first("4 even classes", "rare class, recall 0.4"))
def test_a_table_of_50_equal_runs_seldom_calls_any_worse(task, population):
    known = population(*TASKS[task])
    runs = [estimate(known.true, known.predict()) for _ in range(400)]
    corrected, against_best_only = [], []
    for _ in range(60):
        table = [runs[number] for number in known.random.choice(400, 50, replace=False)]
        best, *others = sorted(table, key=lambda run: -run.value)
        differences = [judge(other - best, pairs=50 * 49 // 2) for other in others]
        corrected.append(any(each.significant for each in differences))
        against_best_only.append(any(each.p_uncorrected < 0.05 / 49 for each in differences))
    assert rate(f"tables with a false verdict, {task}", corrected) <= 0.07
    if task == "4 even classes":
        assert rate("the same, correcting for 49 pairs only", against_best_only) > 0.1


def test_the_paired_test_leaves_out_whole_groups():
    random = np.random.default_rng(0)
    by_group, by_row = [], []
    for _ in range(200):
        group, true, accuracy = grouped(random, 20, 40)
        a, b = guess(random, true, accuracy), guess(random, true, 1.5 - accuracy)
        for called, more in ((by_group, {"group": group}), (by_row, {})):
            called.append(judge(estimate(true, a, **more) - estimate(true, b, **more)).significant)
    assert 0.01 <= rate("false positives, 20 groups", by_group) <= 0.08
    assert np.mean(by_row) > 0.3


def test_noise_between_seeds_counts():
    random = np.random.default_rng(0)
    true = np.arange(1000) % 2
    seeds = [estimate(true, guess(random, true, random.normal(0.75, 0.05))) for _ in range(240)]
    called = []
    for _ in range(200):
        chosen = [seeds[number] for number in random.choice(240, 8, replace=False)]
        called.append(judge(mean_of(chosen[:4]) - mean_of(chosen[4:])).significant)
    assert 0.01 <= rate("false positives, 4 noisy seeds each", called) <= 0.09


def gap_on(rows, gaps):
    """The mean of the rows' gaps."""
    shifts = pd.Series((gaps.mean() - gaps) / len(rows), rows)
    return Estimate(gaps.mean(), shifts, len(rows), pd.Series([0.0]))


def three_splits(random, gap, training_noise):
    """Fifths of one table. Half of a row's variance is the same under every split's models.

    The gap and the noise are in standard errors of one split.
    """
    shared, error, each = random.normal(size=1000), np.sqrt(2 / 200), []
    for _ in range(3):
        rows = random.choice(1000, 200, replace=False)
        own = error * random.normal(gap, training_noise)
        each.append(gap_on(rows, shared[rows] + random.normal(own, 1, 200)))
    return each


@pytest.mark.parametrize(
    ("gap", "training_noise", "least", "most"),
    [(0, 0, 0.02, 0.06), (0, 0.5, 0.02, 0.08), (2, 0, 0.8, 1), (2, 0.5, 0.75, 1)],
)
def test_the_error_rates_across_three_splits(gap, training_noise, least, most):
    random = np.random.default_rng(0)
    tables = (three_splits(random, gap, training_noise) for _ in range(300))
    called = [judge(mean_of(splits, ALIKE_SPLITS)).significant for splits in tables]
    assert least <= rate(f"called different, gap {gap}, noise {training_noise}", called) <= most


def test_one_weak_split_does_not_hide_a_gap_that_two_show():
    noise = stats.zscore(np.random.default_rng(0).normal(size=400))
    splits = [gap_on(400 * k + np.arange(400), noise + z / 20) for k, z in enumerate([4, 4, 0.3])]
    assert [judge(split).p_value < 0.001 for split in splits] == [True, True, False]
    assert judge(mean_of(splits, ALIKE_SPLITS)).p_value < 0.01


def test_a_rare_class_does_not_hide_a_large_difference(population):
    good = population(BANDS, [0.5, 0.7, 0.6, 0.7, 0.4, 0.4])
    poor = population(BANDS, [0.2, 0.5, 0.4, 0.5, 0.1, 0.0])
    differences = [
        estimate(good.true, good.predict()) - estimate(good.true, poor.predict()) for _ in range(20)
    ]
    assert all(judge(difference, pairs=20 * 19 // 2).significant for difference in differences)


def test_a_lead_on_four_rare_rows_counts_as_in_mcnemars_test():
    true = np.repeat([0, 1], [500, 4])
    found = judge(estimate(true, true) - estimate(true, np.zeros_like(true)))
    assert found.p_value == pytest.approx(stats.chi2.sf(4, df=1), rel=0.05)


def test_values_agree_with_scipy_row_by_row(population):
    known = population([400, 300, 200, 100], 0.7)
    true, a = known.true, known.predict()
    b = np.where(known.random.random(1000) < 0.5, a, population(known.support, 0.65, 1).predict())
    options = {"n_resamples": 2000, "vectorized": False, "rng": np.random.default_rng(0)}
    bootstrap = options | {"paired": True, "method": "percentile"}

    expected = stats.bootstrap((true, a), plain_f1, **bootstrap).confidence_interval
    assert f1_interval(true, a) == pytest.approx(expected, abs=0.003)

    found = judge(estimate(true, a) - estimate(true, b))
    expected = stats.bootstrap(
        (true, a, b), lambda t, a, b: plain_f1(t, a) - plain_f1(t, b), **bootstrap
    ).confidence_interval
    assert found.value == pytest.approx(plain_f1(true, a) - plain_f1(true, b))
    assert (found.low, found.high) == pytest.approx(expected, abs=0.003)

    swapped = stats.permutation_test(
        (a, b),
        lambda a, b: plain_f1(true, a) - plain_f1(true, b),
        permutation_type="samples",
        **options,
    )
    assert 0.005 < swapped.pvalue < 0.5
    assert found.p_value == pytest.approx(swapped.pvalue, rel=0.25, abs=0.005)


def test_p_has_no_floor_and_is_one_for_equal_predictions(population):
    good, poor = population([500] * 4, 0.8), population([500] * 4, 0.5)
    a, b = estimate(good.true, good.predict()), estimate(good.true, poor.predict())
    assert 0 < judge(a - b).p_value < 1e-40
    assert judge(a - a).p_value == 1

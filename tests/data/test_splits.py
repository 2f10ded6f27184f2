import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sommelier.data.splits import CrossValidation, FileOrder, Holdout
from sommelier.data.strata import NO_ROWS, Fold, Strata
from tests.data.preparing import OWN, dataset, sentences

NOTHING_GIVEN = Fold(NO_ROWS, NO_ROWS, NO_ROWS)
class_sizes = st.lists(st.integers(2, 80), min_size=2, max_size=8)
seeds = st.integers(0, 1000)


def labels_of(sizes, seed):
    return np.random.default_rng(seed).permutation(np.repeat(np.arange(len(sizes)), sizes))


def divide(split, strata):
    return split.divide(np.arange(len(strata.labels)), strata, NOTHING_GIVEN)


@given(class_sizes, seeds)
def test_holdout_parts_every_row_and_puts_every_class_on_both_sides(sizes, seed):
    labels = labels_of(sizes, seed)
    (fold,) = divide(Holdout(seed=seed), Strata(labels))
    assert sorted([*fold.train, *fold.test]) == list(range(len(labels)))
    assert set(labels[fold.train]) == set(labels[fold.test]) == set(labels)
    assert len(fold.test) == pytest.approx(max(-(-len(labels) // 5), len(sizes)), rel=0.2)


@given(st.lists(st.integers(20, 300), min_size=2, max_size=6), seeds)
def test_each_class_gives_its_share(sizes, seed):
    labels = labels_of(sizes, seed)
    (fold,) = divide(Holdout(seed=seed), Strata(labels))
    assert np.abs(np.bincount(labels[fold.test]) - 0.2 * np.array(sizes)).max() < 5


@given(class_sizes, seeds)
def test_validation_rows_come_from_the_training_rows_only(sizes, seed):
    strata = Strata(labels_of(sizes, seed))
    (plain,) = divide(Holdout(seed=seed), strata)
    (fold,) = divide(Holdout(seed=seed, validation=0.3), strata)
    assert np.array_equal(fold.test, plain.test)
    assert sorted([*fold.train, *fold.validation]) == list(plain.train)
    assert set(strata.labels[fold.train]) == set(strata.labels)


@given(class_sizes, seeds, st.integers(2, 5), st.booleans())
def test_folds_score_each_row_once_and_never_part_a_group(sizes, seed, count, grouped):
    labels = labels_of(sizes, seed)
    groups = np.random.default_rng(seed).integers(0, 12, len(labels)) if grouped else None
    strata = Strata(labels, groups)
    folds = divide(CrossValidation(seed=seed, folds=count), strata)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(len(labels)))
    units = groups if grouped else np.arange(len(labels))
    for fold in folds + divide(Holdout(seed=seed, validation=0.2), strata):
        sides = [set(units[rows]) for rows in (fold.train, fold.validation, fold.test)]
        assert sum(map(len, sides)) == len(set.union(*sides)) == len(set(units))


@given(class_sizes, seeds)
def test_a_smaller_sample_lies_within_a_larger_one(sizes, seed):
    strata = Strata(labels_of(sizes, seed))
    rows = np.arange(sum(sizes))
    small, large = (strata.sample(rows, size, seed) for size in (len(sizes), len(rows) - 1))
    assert set(small) <= set(large)
    assert set(strata.labels[small]) == set(strata.labels)


def test_each_row_of_a_class_is_as_likely_to_be_tested():
    strata = Strata(np.repeat([0, 1], [40, 10]))
    tested = np.concatenate([divide(Holdout(seed=seed), strata)[0].test for seed in range(200)])
    assert 20 < np.bincount(tested).min() <= np.bincount(tested).max() < 62


def test_file_order_trains_on_the_first_rows_of_each_stratum():
    (fold,) = divide(FileOrder(), Strata(np.array([0, 1] * 5 + [1] * 5)))
    assert list(fold.test) == [8, 13, 14]


def test_a_large_table_is_cut_exactly():
    (fold,) = divide(Holdout(), Strata(labels_of([3000, 900, 101], 0)))
    assert len(fold.test) == 801


@pytest.mark.parametrize("split", [["split.validation=0.2"], ["split=cv"], ["data.group=shop"]])
def test_rows_keep_their_side_when_the_table_changes(workdir, split):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        {"text": sentences(1100, 4), "label": random.choice(list("aaabbcde"), 1100)}
    )
    rows["shop"] = random.integers(0, 100, 1100)

    def sides(table):
        table.to_csv("own.csv", index=False)
        prepared = dataset(*OWN, *split)
        parts = [part for fold in prepared.folds for part in (fold.test, fold.validation)]
        return [set(prepared.rows["text"][part]) for part in parts], prepared.test_digest

    before, digest = sides(rows[:1000])
    assert sides(rows[:1000].sample(frac=1, random_state=0)) == (before, digest)
    corrected = rows[:1000].assign(label=np.r_[["e"] * 40, rows["label"][40:1000]])
    for changed in (rows, corrected):
        stayed = [len(old & new) for old, new in zip(before, sides(changed)[0], strict=True)]
        assert sum(stayed) >= 0.95 * sum(map(len, before))


def test_the_same_texts_are_tested_in_every_release(workdir):
    pd.DataFrame({"text": sentences(30, 4), "label": list("abc") * 10}).to_csv("own.csv")
    assert dataset(*OWN).whole.test.tolist() == [1, 6, 10, 15, 24, 25, 29]

import pandas as pd
import pytest

from sommelier import SommelierError
from tests.data.preparing import OWN, dataset, reasons, sentences, table, used, write

pytestmark = pytest.mark.usefixtures("workdir")


def test_every_dropped_row_has_its_reason():
    table([("TEXT number, 3!", "a"), (" ", "a"), ("unlabelled", ""), ("lonely", "c")])
    prepared = dataset(*OWN, "split.min_class_rows=2")
    assert reasons(prepared) == {
        3: "duplicate text",
        21: "no text",
        22: "no label",
        23: "class too small (split.min_class_rows)",
    }
    assert prepared.counts["kept"].tolist() == [24, 23, 22, 21, 20]
    assert {c.name: c.count for c in prepared.audit}["twins_with_different_labels"] == 1


def test_labels_keep_their_form_and_lose_stray_case_and_spaces():
    labels = ["NA", "NA", "None", "None", "007", "007", "7", "7", "Spam", "Spam", " spam "]
    table([(f"other {n}", label) for n, label in enumerate(labels)], count=0)
    assert dataset(*OWN).task.classes == ["007", "7", "NA", "None", "Spam"]


def test_whole_numbers_are_one_label_with_or_without_a_point():
    table([(f"t{n}", label) for n, label in enumerate(["1", "1", "1.10", "1.1"] * 2)], count=0)
    table([("x", "1.0"), ("y", "1.10")], "test.csv", count=0)
    assert dataset(*OWN, "data.test_path=test.csv").task.classes == ["1", "1.1", "1.10"]
    assert dataset(*OWN, "filter.drop.label=1.10").task.classes == ["1", "1.1"]
    table([("x", "one")], "test.csv", count=0)
    with pytest.raises(SommelierError, match="No class of the test rows"):
        dataset(*OWN, "data.test_path=test.csv")


def test_an_unlabelled_copy_never_displaces_a_labelled_row():
    table([("late", ""), ("late", "a")])
    assert reasons(dataset(*OWN)) == {20: "duplicate text"}


def test_texts_that_differ_only_in_a_number_are_shown_with_a_cure_that_works():
    table(
        [(f"{word} ticket {n}", word[0]) for n in range(4) for word in ("aa", "ab", "ba", "bb")],
        count=0,
    )
    cure = dataset(*OWN).summary().split("mask them with ")[1].strip("'.")
    masked = dataset(*OWN, cure)
    assert len(used(masked)) == 4 and "Leak audit" not in masked.summary()


def test_under_cross_validation_the_saved_model_has_as_few_rows_as_the_scored_ones():
    prepared = dataset("data=demo", "split=cv", "split.train_rows=200")
    assert {len(part.train) for part in [*prepared.folds, prepared.whole]} == {200}


@pytest.mark.parametrize("condition", ["keep.year=2", "drop.year=1", "at_least.year=2"])
def test_a_row_that_the_filter_excludes_does_not_displace_its_twin(condition):
    table([(f"text number {n}", "ab"[n % 2]) for n in range(20)], year=[1] * 20 + [2] * 20)
    assert used(dataset(*OWN, f"filter.{condition}"))["row"].tolist() == list(range(20, 40))


def test_texts_that_state_their_label_are_shown_with_a_cure_that_works():
    table([(f"{'x' * n} to {q}", q) for n, q in enumerate(["sales", "legal"] * 10, 1)], count=0)
    assert "20 (100%) of the texts contain their own label" in dataset(*OWN).summary()
    assert "own label" not in dataset(*OWN, "target.mask_labels=true").summary()


@pytest.mark.parametrize(
    ("labels", "kept"), [("ab", "b"), ("aab", "a"), ("abba", "a"), ("abbac", "a"), ("a  ", "a")]
)
def test_of_twins_the_commonest_label_is_kept_and_the_later_on_a_tie(labels, kept):
    table([("same" + "!" * n, label) for n, label in enumerate(labels)])
    prepared = dataset(*OWN)
    assert used(prepared)[["row", "true"]].iloc[20:].to_numpy().tolist() == [
        [20 + labels.index(kept), kept]
    ]
    is_disputed = len(set(labels.strip())) > 1
    assert (f'keeps "{kept}" over' in prepared.summary()) == is_disputed
    assert len(prepared.set_aside) == (is_disputed and len(labels) > 2) * (len(labels) - 1)
    assert prepared.rows["masked"][prepared.set_aside].str.startswith("same").all()


def test_twins_that_the_mask_makes_bring_the_votes_of_their_own_twins():
    table([("order 1", "a")] * 3 + [("order 2", "b"), ("order 3", "b")], count=0)
    rows = pd.read_csv("own.csv")
    write(text=[*rows["text"], *sentences(10)], label=[*rows["label"], *"ab" * 5])
    assert used(dataset(*OWN, 'target.mask_patterns=["[0-9]"]'))["row"][:2].tolist() == [0, 5]


@pytest.mark.parametrize("split", ["split=holdout", "split=cv"])
def test_one_row_classes_are_tested_at_their_share_and_all_reach_the_model(split):
    write(text=sentences(500), label=["a", "b"] * 200 + [f"rare {n}" for n in range(100)])
    prepared = dataset(*OWN, split)
    assert prepared.rows["true"][prepared.whole.train].nunique() == 102
    for part in prepared.folds:
        assert (part.test >= 400).mean() == pytest.approx(0.2, abs=0.08)


def test_a_stray_label_trains_and_is_not_tested():
    table([("one", "typo"), ("two", "tpyo")])
    assert {20, 21} <= set(dataset(*OWN).folds[0].train)


def test_classes_on_one_side_only_are_named():
    table()
    table([("one", "a"), ("two", "bee")], name="test.csv", count=0)
    summary = dataset(*OWN, "data.test_path=test.csv").summary()
    assert "No training rows, so never predicted: bee." in summary
    assert "No test rows, so not in the test scores: b." in summary
    assert "rows, so" not in dataset(*OWN).summary()


def test_too_few_groups_for_the_folds_are_shown():
    table(shop=[n // 8 for n in range(20)])
    assert "Only 3 of 5 folds" in dataset(*OWN, "data.group=shop", "split=cv").summary()


def test_duplicates_go_before_a_filter_counts():
    table([("same", "c")] * 9 + [("different", "c")])
    assert dataset(*OWN, "filter.min_rows=5").task.classes == ["a", "b"]


def test_column_conditions():
    table(shop=["Café", "bar"] * 5 + ["café"] * 10, price=range(20))
    kept = used(
        dataset(*OWN, "filter.keep.shop=CAFÉ", "filter.at_least.price=5", "filter.at_most.price=15")
    )
    assert kept["row"].tolist() == [6, 8, 10, 11, 12, 13, 14, 15]


def test_a_fixed_test_set_is_scored_whole_and_its_twins_leave_training():
    table()
    table([("Text number 4.", "a"), ("new", "b"), ("new", "b"), ("odd", "z")], "test.csv", count=0)
    table([("text number 5", "b"), ("new", "b"), ("more", "a")], "val.csv", count=0)
    prepared = dataset(*OWN, "data.test_path=test.csv", "data.validation_path=val.csv")
    (part,) = prepared.folds
    assert (len(part.train), len(part.validation), len(part.test)) == (18, 2, 4)
    assert prepared.dropped.to_numpy().tolist() == [
        ["data", 4, "twin in the test file"],
        ["data", 5, "twin in the validation file"],
        ["validation", 1, "twin in the test file"],
    ]


def test_texts_that_the_mask_makes_equal_are_twins():
    table(
        [("this is apple pie", "apple"), ("this is pear pie", "pear")]
        + [(f"{n} x", k) for n, k in enumerate(["apple", "pear"] * 2)]
    )
    assert reasons(dataset(*OWN, "target.mask_labels=true"))[20] == "duplicate text once masked"


def test_groups_stay_on_one_side():
    prepared = dataset("data=demo", "data.group=winery")
    (part,) = prepared.folds
    groups = prepared.rows["group"]
    assert not set(groups.iloc[part.train]) & set(groups.iloc[part.test])
    assert len(part.test) / len(used(prepared)) == pytest.approx(0.2, abs=0.02)


def test_fewer_training_rows_leave_the_test_rows_alone():
    whole, part = dataset("data=demo"), dataset("data=demo", "split.train_rows=300")
    assert len(part.folds[0].train) == 300
    assert part.test_digest == whole.test_digest != dataset("data=demo", "split.seed=1").test_digest


def test_wine_targets():
    reviews = pd.DataFrame(
        {
            "variety": ["Shiraz", "Syrah", "Riesling", "Rosé", "Port", "Champagne Blend"] * 4,
            "points": [82, 83, 89, 90, 97, 98] * 4,
            "price": [14.99, 15, 60, None, 30, 59] * 4,
        }
    )
    reviews.assign(description=[f"note {n}" for n in range(24)]).to_csv("wine.csv")

    def labels(*arguments):
        prepared = dataset("data.path=wine.csv", "filter=none", *arguments)
        return prepared.rows["true"].head(6).tolist(), len(prepared.dropped)

    bands = ["acceptable", "good", "very good", "excellent", "superb", "classic"]
    assert labels("target=score") == (bands, 0)
    assert dataset("data.path=wine.csv", "filter=none").task.classes == bands
    assert labels("target=color") == (["red", "red", "white", "rosé", "", ""], 8)
    middle, upper = "15 to under 30", "30 to under 60"
    assert labels("target=price") == (["under 15", middle, "60 and over", "", upper, upper], 4)
    assert labels("target=variety", "target.merge_synonyms=true")[0][:2] == ["Syrah", "Syrah"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["data.label=id"], "looks like an id or free text"),
        (["data.label=text"], "both text and label"),
        (["data.text=body"], "Its columns are: text, label, id"),
        (["filter.min_rows=50"], "no rows remained"),
        (["data.test_path=./own.csv"], "own.csv is given twice"),
        (["filter.keep.label=a"], 'only the class "a"'),
        (["filter.drop.label=[a,bb]"], 'No row has "bb" in column "label"'),
        (["data.group=label"], "two classes in training"),
        (["split.score_test=false"], "Add split.validation"),
        (["target.order=[a]"], "target.order lacks these labels: b"),
    ],
)
def test_unusable_data_is_refused(arguments, message):
    table(id=range(20))
    with pytest.raises(SommelierError) as caught:
        dataset(*OWN, *arguments)
    assert message in str(caught.value)


def test_too_many_classes_are_refused():
    table([(f"t{n}", f"c{n // 2}") for n in range(2002)], count=0)
    with pytest.raises(SommelierError, match="limit is 1,000"):
        dataset(*OWN)


@pytest.mark.parametrize("suffix", ["csv", "json"])
def test_both_layouts_of_the_later_release_give_the_same_rows(real_data, suffix):
    prepared = dataset(f"data.path={real_data}/winemag-130k-head.{suffix}")
    reference = pd.read_csv(real_data / "winemag-130k-head.csv").drop_duplicates("description")
    popular = reference.groupby("variety").filter(lambda rows: len(rows) >= 200)
    assert used(prepared)["row"].tolist() == popular.index.tolist()


def test_a_rows_id_follows_its_content_and_not_its_place():
    table([("same", "a")] * 4)
    before = dataset(*OWN, "rules.drop_duplicates=false", "split=cv")
    rows = pd.read_csv("own.csv")
    pd.concat([pd.DataFrame({"text": [""], "label": ["a"]}), rows]).to_csv("own.csv", index=False)
    after = dataset(*OWN, "rules.drop_duplicates=false", "split=cv")
    assert before.test_digest == after.test_digest
    assert before.rows["id"].tolist() == after.rows["id"].tolist()[1:]
    assert after.rows["id"].is_unique and after.rows["id"].dtype == "int64"

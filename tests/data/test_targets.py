"""Which task a label column poses: classes, a number, or sets of labels."""

import json

import numpy as np
import pandas as pd
import pytest

import sommelier
from sommelier import SommelierError
from sommelier.data.label_cells import stray_numbers
from sommelier.tasks import Classes, LabelSets, Number
from tests.data.preparing import OWN, dataset, labels_of, reasons, sentences, write
from tests.programs import in_process

pytestmark = pytest.mark.usefixtures("workdir")

TEXTS = sentences(1000, words=3)
RANDOM = np.random.default_rng(0)
PRICES = RANDOM.lognormal(3.3, 0.7, 1000)


def labelled(labels, *arguments, name="label"):
    write(text=TEXTS[: len(labels)], **{name: labels})
    return dataset(*OWN, f"data.label={name}", *arguments)


def test_a_number_is_read_as_people_write_it_and_split_evenly_over_its_range():
    prepared = labelled(["", *(f"${price:,.2f}" for price in PRICES[1:])], "target=number")
    true, test = prepared.rows["true"], prepared.whole.test
    assert prepared.task == Number() and reasons(prepared) == {0: "no label"}
    assert true[1:].tolist() == pytest.approx(PRICES[1:], abs=0.006)
    assert np.bincount(pd.qcut(true, 5, labels=False)[test].astype(int)) == pytest.approx(
        [40] * 5, abs=3
    )
    assert f"1 number; {999 - len(test)} training, {len(test)} test rows" in prepared.summary()
    assert len(labelled(PRICES, "split=file_order").whole.test) == 200


@pytest.mark.parametrize(
    "labels",
    [
        PRICES.round(2),
        PRICES.round(),
        PRICES.round(2)[:20],
        [f"{price:.2f} €".replace(".", ",") for price in PRICES],
        RANDOM.uniform(1, 5, 1000).round(1),
        RANDOM.lognormal(2, 1.5, 1000).astype(int),
    ],
)
def test_a_plainly_continuous_label_is_predicted_as_a_number(labels):
    prepared = labelled(labels)
    assert prepared.task == Number() and "predicted as a number" in prepared.summary()


@pytest.mark.parametrize(
    "labels",
    [
        RANDOM.integers(1, 6, 1000),
        RANDOM.integers(0, 21, 1000) / 2,
        RANDOM.integers(0, 77, 1000),
        RANDOM.integers(80, 101, 1000),
        RANDOM.choice(RANDOM.integers(10_000, 99_999, 60), 1000),
        RANDOM.choice(RANDOM.integers(10, 3000, 30), 1000),
        [f"{code:04}" for code in RANDOM.integers(0, 60, 1000) * 7],
    ],
)
def test_ratings_codes_and_class_ids_stay_classes(labels):
    assert labelled(labels).task == Classes(sorted(set(map(str, labels))))


@pytest.mark.parametrize(
    "labels",
    [
        RANDOM.integers(0, 101, 1000),
        RANDOM.integers(2, 42, 1000),
        RANDOM.integers(1, 60, 1000) * 5,
        RANDOM.choice(RANDOM.integers(1000, 99_999, 300) + 3000, 1000),
    ],
    ids=["score", "ids", "steps", "zip codes"],
)
def test_whole_numbers_that_may_be_amounts_or_codes_need_a_setting(labels):
    with pytest.raises(SommelierError, match=r"target=number .* target\.as_classes=true"):
        labelled(labels)
    assert labelled(labels, "target=number").task == Number()


@pytest.mark.parametrize("typo", [9999, -880, 1e300])
def test_a_mistyped_number_is_left_out_and_named(typo):
    points = RANDOM.integers(80, 101, 200).astype(float)
    points[5] = typo
    prepared = labelled(points, "target=number")
    assert reasons(prepared) == {5: "label far from all others"}
    assert f"{typo:g} in row 5 of own.csv" in prepared.summary()


@pytest.mark.parametrize("sigma", [0.7, 1.5])
def test_a_long_tail_is_no_typing_error(sigma):
    draws = np.random.default_rng(0).lognormal(3, sigma, (100, 500))
    assert sum(stray_numbers(pd.Series(draw)).sum() for draw in draws) <= 5


def test_numbers_are_classes_if_the_user_or_the_columns_name_says_so():
    labels = RANDOM.integers(18, 80, 1000)
    assert len(labelled(labels, "target.as_classes=true").task.classes) == 62
    assert len(labelled(labels, name="teamId").task.classes) == 62


def test_a_stray_word_does_not_turn_prices_into_classes():
    with pytest.raises(SommelierError, match=r'looks like a number.*"call us" in data row 1 '):
        labelled(["call us", *PRICES.round()[1:]])


def test_bands_of_ones_own_number_leave_money_in_the_text():
    write(text=[f"{text} for $5" for text in TEXTS[:40]], label=range(40))
    own = dataset(*OWN, "target=bands", "target.cuts=[10]")
    priced = dataset(*OWN, "target=price", "target.column=label", "target.cuts=[10]")
    assert own.task == priced.task == Classes(["under 10", "10 and over"], ordered=True)
    assert "$5" in own.rows["masked"][0] and "$5" not in priced.rows["masked"][0]


def test_points_are_a_number_with_the_scores_mask():
    points = [88, 92] * 10
    texts = [f"{n} points. {text}" for n, text in zip(points, TEXTS, strict=False)]
    write(description=texts, points=points)
    prepared = dataset("data.path=own.csv", "filter=none", "target=points")
    audit = {check.name: check.count for check in prepared.audit}
    assert prepared.task == Number() and prepared.rows["true"].tolist() == points
    assert (audit["texts_with_label"], audit["texts_stating_label"]) == (20, 0)


@pytest.mark.parametrize("form", ["jsonl", "printed", "separated", "fasttext", "columns"])
def test_every_form_of_label_sets_gives_the_same_rows(form, workdir):
    sets = [["joy", "fear"], ["fear", "joy"], ["joy"], ["love", "joy"], ["fear"]] * 8
    rows, arguments = pd.DataFrame({"text": TEXTS[:40], "label": sets}), []
    if form == "jsonl":
        rows.to_json("own.jsonl", orient="records", lines=True)
        arguments = ["data.path=own.jsonl"]
    elif form == "fasttext":
        lines = [f"__label__{' __label__'.join(s)} {text}\n" for text, s in rows.to_numpy()]
        (workdir / "own.txt").write_text("".join(lines))
        arguments = ["data.path=own.txt"]
    elif form == "separated":
        write(text=rows["text"], label=map(", ".join, sets))
        with pytest.raises(SommelierError, match=r"target\.separator=','"):
            dataset(*OWN)
        arguments = ["target.separator=','"]
    elif form == "columns":
        marks = {name: [int(name in s) for s in sets] for name in ("joy", "fear", "love")}
        write(text=rows["text"], **marks)
        arguments = ["data.label=[joy,fear,love]"]
    else:
        rows.to_csv("own.csv")
    prepared = dataset("data=file", *([] if "path" in str(arguments) else OWN[1:]), *arguments)
    assert prepared.task == LabelSets(["fear", "joy", "love"])
    assert prepared.rows["true"].tolist() == [tuple(sorted(each)) for each in sets]


def test_an_empty_list_is_an_answer_among_label_sets_and_a_blank_is_none():
    prepared = labelled([[], None, *[["a", "B"], ["b"], ["b"]] * 10])
    assert prepared.rows["true"][[0, 2]].tolist() == [(), ("a", "b")]
    assert reasons(prepared) == {1: "no label"}


def test_empty_lists_that_end_the_file_need_a_setting():
    labels = [["a", "b"], ["b"], []] * 10 + [[]] * 12
    with pytest.raises(SommelierError, match=r"target\.keep_empty"):
        labelled(labels)
    assert reasons(labelled(labels, "target.keep_empty=true")) == {}
    assert len(reasons(labelled(labels, "target.keep_empty=false"))) == 22


@pytest.mark.parametrize("by", ["text", "label"])
def test_a_row_for_each_label_gives_sets_and_corrections_do_not(by):
    rows = pd.DataFrame({"text": TEXTS[:60], "label": [["a", "b"], ["a"], ["b"]] * 20})
    rows.explode("label").sort_values(by).to_csv("own.csv")
    sets = dataset(*OWN).rows["true"].dropna()
    assert sets.value_counts().to_dict() == {("a", "b"): 20, ("a",): 20, ("b",): 20}
    write(text=TEXTS[:60] + TEXTS[:20], label=["a", "b"] * 30 + ["b", "a"] * 10)
    assert dataset(*OWN).task == Classes(["a", "b"])


def test_lists_of_one_label_and_one_hot_columns_are_classes():
    assert labelled([["a"], ["b"], []] * 10).task == Classes(["a", "b"])
    write(text=TEXTS[:20], a=[1, 0] * 10, b=[0, 1] * 10)
    assert dataset(*OWN, "data.label=[a,b]").task == Classes(["a", "b"])


def test_a_split_gives_each_label_its_share():
    marks = np.random.default_rng(0).random((1000, 5)) < [0.5, 0.3, 0.1, 0.03, 0.01]
    sets = [np.array(list("abcde"))[row].tolist() for row in marks]
    for seed in range(3):
        tested = marks[labelled(sets, f"split.seed={seed}").whole.test].sum(axis=0)
        assert tested == pytest.approx(0.2 * marks.sum(axis=0), abs=6)


@pytest.mark.parametrize(
    ("labels", "argument", "message"),
    [
        ([3] * 20, "target=number", 'only the number "3.0"'),
        (["a", "b"] * 10, "target=number", "is not a number"),
        (range(20), "target=bands", "target.cuts has no value"),
        (
            [["a", "b"], ["a"]] * 10,
            "target.order=[a,b]",
            "target.order, .* are for one label a row",
        ),
        ([["a", "b"]] * 20, "split.seed=0", "two sets of labels"),
        ([["a", f"x{n}", f"y{n}"] for n in range(20)], "split.seed=0", "an id or free text"),
    ],
)
def test_unusable_labels_are_refused(labels, argument, message):
    with pytest.raises(SommelierError, match=message):
        labelled(labels, argument)


def test_named_classes_need_no_row_and_set_the_spelling():
    typed = "{Billing: invoices, refunds, 007: 'spies: all', Nero d'Avola (red):}"
    write(text=TEXTS[:20], label=["billing", "login"] * 10)
    labels = labels_of(f"target.classes={typed}")
    about = {"Billing": "invoices, refunds", "007": "spies: all", "Nero d'Avola (red)": ""}
    assert labels.named == about and set(labels.true) == {"Billing", "login"}
    assert labels.task(labels.known, with_named=True).classes == sorted([*about, "login"])


@pytest.mark.parametrize("columns", [{}, {"label": ""}])
def test_with_named_classes_the_labels_may_be_empty_or_absent(columns):
    write(text=TEXTS[:20], **columns)
    labels = labels_of("target.classes=[01,b]")
    assert list(labels.named) == ["01", "b"] and not labels.known.any()
    with pytest.raises(SommelierError, match=r'has no labels|No column "label"'):
        labels_of()


@pytest.mark.parametrize(
    ("labels", "settings", "expected"),
    [
        (["Refunds", "billing", "a"], ["{refunds: billing}"], ["billing", "billing", "a"]),
        (["a", "b", "c"], ["{a: b, b: a}"], ["b", "a", "c"]),
        ([1, 2, 3], ["{1: low, 2: low}", "target.order=[low,3]"], ["low", "low", "3"]),
        ([["a", "b"], ["a", "c"], ["c"]], ["{b: a}"], [("a",), ("a", "c"), ("c",)]),
    ],
)
def test_classes_are_renamed_and_merged(labels, settings, expected):
    prepared = labelled(labels * 10, f"target.rename={settings[0]}", *settings[1:])
    assert prepared.rows["true"].tolist() == expected * 10


def test_a_renamed_class_that_no_row_has_is_pointed_out():
    assert "no row has the label x." in labelled(["a", "b"] * 10, "target.rename.x=a").summary()


def test_a_new_file_is_renamed_as_the_training_file_was():
    rows = pd.DataFrame({"text": TEXTS[:90], "label": ["it's", "b", "c"] * 30})
    rows["text"] += rows["label"].map({"it's": " refund", "b": " refund", "c": " parcel"})
    settings = ["features=tfidf", "model=nb", "target.rename={it's: b}"]
    assert sommelier.run(settings, data=rows[:60]).params["target.rename"] == '{"it\'s": "b"}'
    rows[60:].to_csv("new.csv")
    assert json.loads(in_process("evaluate", "new.csv", "--json").out)["accuracy"] == 1
